"""The marginal log-likelihood of a logit mixed model, with its exact gradient.

As in lme4, the log odds are Xβ + ZΛu, where u is standard normal and Λ is a Cholesky factor of the random effects'
covariance. The integral over u is approximated around its mode: by Laplace's method, or by adaptive Gauss-Hermite
quadrature where each group has one effect. docs/experiment.md derives the gradient.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.linalg import block_diag
from scipy.special import expit, gammaln
from statsmodels.base.model import LikelihoodModel

_HESSIAN_STEP = 1e-5


@dataclass(frozen=True)
class Grouping:
    """The random effects of one grouping factor, such as participants."""

    group_of_row: np.ndarray  # 0 .. groups - 1
    columns: np.ndarray  # rows x effects
    free: np.ndarray  # effects x effects: the entries of Λ that are estimated

    @property
    def groups(self) -> int:
        return int(self.group_of_row.max()) + 1

    @property
    def width(self) -> int:
        return self.columns.shape[1]


class Curvature:
    """H = I + A'WA, factorised. It is block diagonal in the first grouping; the rest form a dense Schur complement."""

    def __init__(self, blocks: np.ndarray, cross: np.ndarray, rest: np.ndarray) -> None:
        self.blocks = blocks + np.eye(blocks.shape[1])
        self.block_inverse = 1 / self.blocks if blocks.shape[1] == 1 else np.linalg.inv(self.blocks)
        self.shape = (blocks.shape[0] * blocks.shape[1], len(rest))
        self.reduced = (self.block_inverse @ cross).reshape(self.shape)
        self.schur = rest + np.eye(len(rest)) - cross.reshape(self.shape).T @ self.reduced

    def solve(self, vector: np.ndarray) -> np.ndarray:
        head, tail = vector[: self.shape[0]], vector[self.shape[0] :]
        solved = np.einsum("gij,gj->gi", self.block_inverse, head.reshape(len(self.blocks), -1)).ravel()
        if not tail.size:
            return solved
        tail = np.linalg.solve(self.schur, tail - self.reduced.T @ head)
        return np.concatenate([solved - self.reduced @ tail, tail])

    def log_determinant(self) -> float:
        return np.linalg.slogdet(self.blocks)[1].sum() + np.linalg.slogdet(self.schur)[1]

    def inverse(self) -> np.ndarray:
        """The blocks, cross part and rest of H⁻¹, flat and in that order."""
        rest = np.linalg.inv(self.schur)
        cross = -self.reduced @ rest
        by_group = (*self.blocks.shape[:2], self.shape[1])
        blocks = self.block_inverse - cross.reshape(by_group) @ self.reduced.reshape(by_group).transpose(0, 2, 1)
        return np.concatenate([blocks.ravel(), cross.ravel(), rest.ravel()])


class Likelihood(LikelihoodModel):
    """The model that statsmodels fits. Its parameters are β followed by the free entries of Λ.

    Each row has `successes` in `trials`. Put the grouping with the most effects first.
    """

    def __init__(
        self, successes: np.ndarray, trials: np.ndarray, fixed: np.ndarray, groupings: list[Grouping], points: int
    ) -> None:
        super().__init__(successes / trials, fixed, hasconst=False)
        counts = np.stack([trials, successes, trials - successes])[:, trials > 1]
        self.log_binomials = gammaln(counts + 1).sum(axis=1) @ [1, -1, -1]
        # Repeats of a condition by one participant count as one binomial row, which saves most of the work.
        keys = np.column_stack([fixed, *(g.columns for g in groupings), *(g.group_of_row for g in groupings[::-1])])
        order = np.lexsort(keys.T)
        starts = np.flatnonzero(np.r_[True, np.diff(keys[order], axis=0).any(axis=1)])
        rows = order[starts]
        self.successes = np.add.reduceat(successes[order], starts)
        self.trials = np.add.reduceat(trials[order], starts)
        self.fixed = fixed[rows]
        self.random = np.hstack([g.columns[rows] for g in groupings])
        self.free = block_diag(*(g.free for g in groupings)).astype(bool)

        offsets = np.cumsum([0, *(g.groups * g.width for g in groupings)])
        self.effect_of_entry = np.hstack(
            [
                offset + g.group_of_row[rows, None] * g.width + np.arange(g.width)
                for g, offset in zip(groupings, offsets, strict=False)
            ]
        )
        self.mode = np.zeros(offsets[-1])
        self._lay_out_curvature(groupings[0])
        self.nodes, weights = hermegauss(points)
        self.log_weights = np.log(weights / weights.sum()) + self.nodes**2 / 2
        self.data.param_names = [f"p{index}" for index in range(fixed.shape[1] + self.free.sum())]
        self._last: tuple[bytes, float, np.ndarray] = (b"", np.nan, np.empty(0))

    def loglike(self, params: np.ndarray) -> float:
        return self._at(params)[0] + self.log_binomials

    def score(self, params: np.ndarray) -> np.ndarray:
        return self._at(params)[1]

    def hessian(self, params: np.ndarray) -> np.ndarray:
        """By differences of the exact gradient. The modes are left at `params`."""
        rows = np.array([self.score(params + step) for step in _HESSIAN_STEP * np.eye(len(params))])
        rows -= self.score(params)
        return (rows + rows.T) / (2 * _HESSIAN_STEP)

    def _at(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """statsmodels asks for the value and the gradient in turn, and one pass gives both."""
        if parameters.tobytes() != self._last[0]:
            self._last = (parameters.tobytes(), *self._evaluate(parameters))
        return self._last[1:]

    def _lay_out_curvature(self, first: Grouping) -> None:
        """Find where each row's pairs of effects fall among the stored parts of H."""
        head = first.groups * first.width
        tail = len(self.mode) - head
        self.part_shapes = [(first.groups, first.width, first.width), (first.groups, first.width, tail), (tail, tail)]
        self.part_ends = np.cumsum([np.prod(shape) for shape in self.part_shapes])
        row, column = self.effect_of_entry[:, :, None], self.effect_of_entry[:, None, :]
        low, high = np.minimum(row, column), np.maximum(row, column)
        self.cell_of_pair = np.select(
            [high < head, low < head],
            [row * first.width + column % first.width, self.part_ends[0] + low * tail + high - head],
            self.part_ends[1] + (row - head) * tail + column - head,
        )

    def _curvature(self, pairs: np.ndarray, weight: np.ndarray) -> Curvature:
        cells = np.bincount(self.cell_of_pair.ravel(), (pairs * weight[:, None, None]).ravel(), self.part_ends[-1])
        first, second, _ = self.part_ends
        blocks, cross, rest = self.part_shapes
        # Both orders of a pair fall in the same cell of the cross part.
        return Curvature(
            cells[:first].reshape(blocks), cells[first:second].reshape(cross) / 2, cells[second:].reshape(rest)
        )

    def _spread(self, loadings: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Au: one value for each row."""
        return np.einsum("ij,ij->i", loadings, effects[self.effect_of_entry])

    def _gather(self, loadings: np.ndarray, values: np.ndarray) -> np.ndarray:
        """A'v: one value for each effect."""
        return np.bincount(self.effect_of_entry.ravel(), (loadings * values[:, None]).ravel(), len(self.mode))

    def _log_joint(self, log_odds: np.ndarray, effects: np.ndarray) -> float:
        return self.successes @ log_odds - self.trials @ softplus(log_odds) - effects @ effects / 2

    def _find_mode(self, offset: np.ndarray, loadings: np.ndarray) -> tuple[float, Curvature]:
        """Newton's method with step halving, from the last mode. Sets `mode` and `log_odds`."""
        pairs = loadings[:, :, None] * loadings[:, None, :]
        self.log_odds = offset + self._spread(loadings, self.mode)
        height = self._log_joint(self.log_odds, self.mode)
        for _ in range(200):
            chance = expit(self.log_odds)
            curvature = self._curvature(pairs, self.trials * chance * (1 - chance))
            step = curvature.solve(self._gather(loadings, self.successes - self.trials * chance) - self.mode)
            if not np.abs(step).max() > 1e-11:
                break
            change = self._spread(loadings, step)
            while (new := self._log_joint(self.log_odds + change, self.mode + step)) < height - 1e-10 * abs(height):
                step, change = step / 2, change / 2
            self.mode, self.log_odds, height = self.mode + step, self.log_odds + change, new
        return height, curvature

    def factor(self, parameters: np.ndarray) -> np.ndarray:
        """Λ for all groupings together, block diagonal."""
        factor = np.zeros(self.free.shape)
        factor[self.free] = parameters[self.fixed.shape[1] :]
        return factor

    def _evaluate(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood and its gradient."""
        offset = self.fixed @ parameters[: self.fixed.shape[1]]
        loadings = self.random @ self.factor(parameters)
        height, curvature = self._find_mode(offset, loadings)
        chance = expit(self.log_odds)
        residual, weight = self.successes - self.trials * chance, self.trials * chance * (1 - chance)
        mode = self.mode[self.effect_of_entry]

        # First the derivatives by each row's offset and loadings, with the mode and the curvature held still.
        if len(self.nodes) == 1:
            by_offset, by_loading, by_mode, by_spread = residual, residual[:, None] * mode, 0.0, 1.0
        else:
            height, by_offset, by_loading, by_mode, by_spread = self._quadrature(offset, loadings[:, 0], curvature)

        # Then what flows through the curvature, and through the mode by the implicit function theorem.
        solved = by_spread * np.einsum("ijk,ik->ij", curvature.inverse()[self.cell_of_pair], loadings)
        by_log_odds = -np.einsum("ij,ij->i", solved, loadings) * weight * (0.5 - chance)
        adjoint = curvature.solve(self._gather(loadings, by_log_odds) + by_mode)
        indirect = by_log_odds - weight * self._spread(loadings, adjoint)
        by_loading += indirect[:, None] * mode + residual[:, None] * adjoint[self.effect_of_entry]
        by_loading -= weight[:, None] * solved
        gradient = np.concatenate([(by_offset + indirect) @ self.fixed, (self.random.T @ by_loading)[self.free]])
        return height - curvature.log_determinant() / 2, gradient

    def _quadrature(self, offset: np.ndarray, loading: np.ndarray, curvature: Curvature) -> tuple:
        """The log of the weighted sum over nodes, and its derivatives by offsets, loadings, modes and log spreads."""
        group = self.effect_of_entry[:, 0]
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        shifts = self.nodes[:, None] * np.sqrt(curvature.block_inverse.ravel())
        effects = self.mode + shifts  # nodes x groups
        log_odds = offset + loading * effects[:, group]
        normaliser = softplus(log_odds)
        heights = np.add.reduceat(self.successes * log_odds - self.trials * normaliser, starts, axis=1)
        heights += self.log_weights[:, None] - effects**2 / 2
        top = heights.max(axis=0)
        shares = np.exp(heights - top)
        total = shares.sum(axis=0)
        shares /= total

        residual = self.successes - self.trials * np.exp(log_odds - normaliser)
        slopes = shares * (np.add.reduceat(residual * loading, starts, axis=1) - effects)
        return (
            (top + np.log(total)).sum(),
            np.einsum("ki,ki->i", shares[:, group], residual),
            np.einsum("ki,ki->i", (shares * effects)[:, group], residual)[:, None],
            slopes.sum(axis=0),
            1 + (slopes * shifts).sum(axis=0)[group, None],
        )


def softplus(values: np.ndarray) -> np.ndarray:
    """log(1 + exp(x)) without overflow; several times as fast as `np.logaddexp`."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))
