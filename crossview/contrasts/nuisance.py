"""The two regressions that compare like with like: who would write a unit, and how often it would use a word."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import expit

Floats = NDArray[np.floating]

# To bound time and memory, the regressions are fitted to at most this many units of each side.
MOST_UNITS = 20_000


@dataclass(frozen=True)
class Features:
    """A table of (units, features) that is too large to hold. It is the blocks `rows @ loadings`, side by side.

    With `owner`, the blocks have a row for each stretch of text, and `owner` is the row of each unit.
    """

    blocks: list[tuple[csr_array, Floats]]
    owner: NDArray[np.int64] | None = None

    @staticmethod
    def block(table: csr_array) -> tuple[csr_array, Floats]:
        """A table whose columns are features as they stand."""
        return table, np.eye(table.shape[1], dtype=np.float32)

    def evened(self, width: int) -> "Features":
        """Scaled so that a ridge lets each block explain as much as one of this width, however few features it has."""
        blocks = [(rows, loadings * (width / max(loadings.shape[1], 1)) ** 0.5) for rows, loadings in self.blocks]
        return Features(blocks, self.owner)

    def rows(self, units: NDArray[np.int64]) -> Floats:
        units = units if self.owner is None else self.owner[units]
        return np.hstack([rows[units] @ loadings for rows, loadings in self.blocks], dtype=np.float32)

    def weighted_sums(self, weights: csr_array) -> Floats:
        """`weights @ table`."""
        if self.owner is not None:
            arrays = weights.data, self.owner[weights.indices].astype(weights.indices.dtype), weights.indptr
            weights = csr_array(arrays, (weights.shape[0], self.blocks[0][0].shape[0]))
        return np.hstack([weights @ rows @ loadings for rows, loadings in self.blocks], dtype=np.float32)

    def predict(self, coefficients: Floats) -> Floats:
        """`table @ coefficients`."""
        parts = np.split(coefficients, np.cumsum([loadings.shape[1] for _, loadings in self.blocks[:-1]], dtype=int))
        total = np.sum([rows @ (loadings @ part) for (rows, loadings), part in zip(self.blocks, parts, strict=True)], 0)
        return total if self.owner is None else total[self.owner]


def _sample(side: NDArray[np.int8], size: Floats) -> tuple[NDArray[np.int64], Floats]:
    """The units to fit on, and how many units each stands for."""
    chance = np.minimum(MOST_UNITS / np.maximum(np.bincount(side, size > 0, 2), 1), 1)[side] * (size > 0)
    sample = np.flatnonzero(np.random.default_rng(0).random(len(side)) < chance)
    return sample, 1 / chance[sample]


def fit_propensity(features: Features, side: NDArray[np.int8], size: Floats, ridge: float) -> Floats:
    """The chance that a token of each unit is the first side's, by ridge logistic regression."""
    from sklearn.linear_model import LogisticRegression

    sample, stands_for = _sample(side, size)
    table, weights = features.rows(sample), size[sample] * stands_for
    if len(np.unique(side[sample])) < 2 or not table.shape[1]:
        return np.full(len(side), (size @ (side == 0) + 0.5) / (size.sum() + 1), np.float32)
    regression = LogisticRegression(C=1 / ridge, solver="newton-cholesky", tol=1e-3)
    regression.fit(table, side[sample] == 0, weights / weights.mean())
    return expit(features.predict(regression.coef_[0]) + regression.intercept_[0]).astype(np.float32)


class RateRegression:
    """Ridge least squares of a word's rate on the features, weighted by size, with slopes that the sides share."""

    def __init__(
        self, features: Features, side: NDArray[np.int8], size: Floats, ridge: float, imbalance: Floats
    ) -> None:
        """`imbalance` is (windows, features): the differences between the sides' mean features."""
        sample, _ = _sample(side, size)
        size, table = size[sample], features.rows(sample)
        first_units = np.count_nonzero(side == 0)
        cut = np.searchsorted(sample, first_units)
        # Each side has its own intercept, or features that tell the sides apart would explain the difference itself.
        for own in (slice(cut), slice(cut, None)):
            table[own] -= size[own] @ table[own] / max(size[own].sum(), 1)
        gram = (table.T @ (table * size[:, None])).astype(float)
        gram += ridge * max(size.sum(), 1) / max(len(size), 1) * np.eye(len(gram))
        self._directions = solve(gram, imbalance.T, assume_a="pos").T.astype(np.float32)
        self._sides = (sample[:cut], table[:cut]), (sample[cut:] - first_units, table[cut:])

    def explained(self, side: int, counts: csr_array) -> Floats:
        """(windows, terms) what one side's (units, terms) counts add to the differences that the imbalance explains."""
        sample, table = self._sides[side]
        return self._directions @ (counts[sample].T @ table).T
