"""Minimise ‖Y − XB‖² + α Σ_p max_t |B_pt| by working sets, until the duality gap proves the answer."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from crossview.associations.least_squares import EVERY_ROW, Gram, LeastSquares, SparseColumns

SWEEPS_BETWEEN_CHECKS = 5
FEWEST_NEW_ROWS = 20


@dataclass(frozen=True)
class Solution:
    """The fit at one penalty. `coef` holds the selected `rows` of B; `objective` is within `gap` of the least."""

    alpha: float
    rows: np.ndarray
    coef: np.ndarray
    intercept: np.ndarray
    objective: float
    gap: float
    sweeps: int

    def heaviest_first(self) -> np.ndarray:
        """Positions in `rows` and `coef`, from the largest coefficient down."""
        return np.argsort(-np.abs(self.coef).max(axis=1), kind="stable")


def solve_path(
    problem: LeastSquares, alphas: Iterable[float], tol: float, max_iter: int, start: np.ndarray | None = None
) -> Iterator[Solution]:
    """Solve at each penalty in turn, each from the last answer, until the gap is at most `tol` times the objective."""
    cross, total = problem.cross, problem.total
    rows = np.empty(0, np.intp) if start is None else np.flatnonzero(start.any(axis=1))
    coef = cross[rows] if start is None else start[rows]
    pull = cross - problem.gram.times(rows, coef) if rows.size else cross
    for alpha in map(float, alphas):
        sweeps = 0
        while True:
            strength = np.abs(pull).sum(axis=1)
            objective, gap = _objective_and_gap(coef, cross[rows], pull[rows], strength.max(), total, alpha)
            target = tol * objective + problem.rounding
            if gap <= target:
                break
            if sweeps >= max_iter:
                message = f"The duality gap is still {gap:.3g} after {sweeps} sweeps; raise max_iter or tol."
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
                break
            working, complete = _working_set(strength, rows, alpha)
            block = np.zeros((working.size, cross.shape[1]))
            block[np.searchsorted(working, rows)] = coef
            # Precision is wasted while features that belong in the model are still outside the set.
            wanted = target / 2 if complete else max(target / 2, gap / 10)
            gram = problem.gram.restrict(working)
            sweeps += _descend(gram, block, cross[working], total, alpha, wanted, max_iter - sweeps)
            selected = block.any(axis=1)
            rows, coef = working[selected], block[selected]
            pull = cross - problem.gram.times(rows, coef)
        yield Solution(alpha, rows, coef, problem.y_means - problem.x_means[rows] @ coef, objective, gap, sweeps)


def _objective_and_gap(
    coef: np.ndarray, cross: np.ndarray, pull: np.ndarray, strongest: float, total: float, alpha: float
) -> tuple[float, float]:
    """`pull` is X'R on the rows of `coef`. The dual point is R, shrunk until every row of 2X'R has ℓ1 norm ≤ α."""
    overlap = np.vdot(pull, coef)
    error = max(total - np.vdot(cross, coef) - overlap, 0.0)
    penalty = alpha * np.abs(coef).max(axis=1).sum()
    shrink = alpha / max(alpha, 2 * strongest)
    return float(error + penalty), float(max((1 - shrink) ** 2 * error + penalty - 2 * shrink * overlap, 0.0))


def _working_set(strength: np.ndarray, active: np.ndarray, alpha: float) -> tuple[np.ndarray, bool]:
    """The active rows and those nearest to entering, and whether that takes in every row that would enter now."""
    outside = np.setdiff1d(np.arange(strength.size), active, assume_unique=True)
    outside = outside[np.argsort(-strength[outside], kind="stable")]
    entering = np.count_nonzero(2 * strength[outside] > alpha)
    room = max(3 * active.size, 5 * FEWEST_NEW_ROWS)
    return np.union1d(active, outside[: min(entering + entering // 2 + FEWEST_NEW_ROWS, room)]), bool(entering <= room)


def _descend(
    gram: Gram | SparseColumns,
    coef: np.ndarray,
    cross: np.ndarray,
    total: float,
    alpha: float,
    wanted_gap: float,
    max_sweeps: int,
) -> int:
    """Improve `coef` in place until the working set's own gap is small enough. Returns the sweeps taken."""

    def measure(candidate: np.ndarray) -> tuple[float, float]:
        pull = cross - gram.times(EVERY_ROW, candidate)
        return _objective_and_gap(candidate, cross, pull, np.abs(pull).sum(axis=1).max(), total, alpha)

    sweeps = 0
    while True:
        steps = min(SWEEPS_BETWEEN_CHECKS, max_sweeps - sweeps)
        history = np.array([coef.copy(), *(coef.copy() for _ in islice(gram.sweeps(coef, cross, alpha), steps))])
        sweeps += steps
        objective, gap = measure(coef)
        if gap <= wanted_gap or sweeps >= max_sweeps:
            return sweeps
        guess = _extrapolate(history)
        if measure(guess)[0] < objective:
            coef[:] = guess


def _extrapolate(history: np.ndarray) -> np.ndarray:
    """Anderson's guess at the limit of the iterates, which saves most sweeps when features are correlated."""
    steps = np.diff(history, axis=0).reshape(len(history) - 1, -1)
    weights = np.linalg.lstsq(steps @ steps.T, np.ones(len(steps)), rcond=None)[0]
    return np.tensordot(weights / weights.sum(), history[1:], axes=1) if weights.sum() > 0 else history[-1]
