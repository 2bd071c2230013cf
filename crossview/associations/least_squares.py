"""The squared error ‖Y − XB‖² of centred data, held so that sparse X and Y stay sparse.

All that the solver needs is X'Y, ‖Y‖² and products with X'X. The three classes that stand for X'X share two methods:
`times(rows, coef)` multiplies by coefficients that are zero outside `rows`, and `restrict(rows)` keeps those features.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from crossview.associations.kernels import sweep_columns, sweep_gram, transposed_product

Matrix = Any  # a NumPy array or a SciPy sparse array, which share no useful static type
Rows = np.ndarray | slice
EVERY_ROW = slice(None)


@dataclass
class Gram:
    """X'X itself."""

    matrix: np.ndarray

    def times(self, rows: Rows, coef: np.ndarray) -> np.ndarray:
        return self.matrix[rows].T @ coef

    def restrict(self, rows: np.ndarray) -> "Gram":
        return Gram(self.matrix[np.ix_(rows, rows)])

    def sweeps(self, coef: np.ndarray, cross: np.ndarray, alpha: float) -> Iterator[None]:
        """Improve `coef` in place, by one pass of coordinate descent for each item drawn."""
        while True:
            sweep_gram(coef, cross, alpha, self.matrix)
            yield


@dataclass
class SparseColumns:
    """X'X as sparse columns and the means that centre them."""

    columns: sparse.csc_array
    means: np.ndarray

    def times(self, rows: Rows, coef: np.ndarray) -> np.ndarray:
        fitted = (self.columns if rows is EVERY_ROW else self.columns[:, rows]) @ coef
        fitted -= self.means[rows] @ coef
        return _transposed_times(self.columns, fitted)

    def restrict(self, rows: np.ndarray) -> "SparseColumns":
        return SparseColumns(self.columns[:, rows], self.means[rows])

    def sweeps(self, coef: np.ndarray, cross: np.ndarray, alpha: float) -> Iterator[None]:
        """Improve `coef` in place, by one pass of coordinate descent for each item drawn."""
        fitted = self.columns @ coef
        fitted_sum = fitted.sum(axis=0)
        while True:
            sweep_columns(coef, cross, alpha, *self._kernel_arrays, fitted, fitted_sum)
            yield

    @cached_property
    def _kernel_arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        columns = self.columns
        curvatures = columns.power(2).sum(axis=0) - columns.shape[0] * self.means**2
        # Unsigned indices spare the kernel its checks for negative ones.
        return columns.indptr.astype(np.uint64), columns.indices.astype(np.uint32), columns.data, self.means, curvatures


@dataclass
class DenseColumns:
    """X'X as a dense X, which is never copied whole, and the means that centre it."""

    columns: np.ndarray
    means: np.ndarray

    def times(self, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        return _transposed_times(self.columns, self._centred(rows) @ coef)

    def restrict(self, rows: np.ndarray) -> Gram:
        centred = self._centred(rows)
        return Gram(centred.T @ centred)

    def _centred(self, rows: np.ndarray) -> np.ndarray:
        # `take` is the quicker on rows that are contiguous, but would copy any other layout whole.
        chosen = self.columns.take(rows, axis=1) if self.columns.flags.c_contiguous else self.columns[:, rows]
        chosen -= self.means[rows]
        return chosen


class LeastSquares:
    """‖Y − XB − intercept‖² as a function of B, for float64 X and two-dimensional Y, each sparse or dense."""

    def __init__(self, X: Matrix, Y: Matrix, fit_intercept: bool = True) -> None:
        X, Y = _canonical(_sparse_if_mostly_zero(X)), _canonical(Y)
        self.samples = X.shape[0]
        weights = np.full(self.samples, fit_intercept / self.samples)
        self.y_means = weights @ Y
        if sparse.issparse(Y):
            self.x_means = weights @ X
            self.cross = centred_product(X, Y, self.x_means, self.y_means)
            self.total = float(Y.data @ Y.data - self.samples * self.y_means @ self.y_means)
        else:
            centred = Y - self.y_means
            products = _transposed_times(X, np.column_stack([weights, centred]))  # one pass over X for both
            self.x_means, self.cross = products[:, 0].copy(), products[:, 1:].copy()
            self.total = float(np.vdot(centred, centred))
        # The correlations of a constant column or output are rounding error, which no penalty is small enough to fit.
        uncentred = abs(self.total) + self.samples * float(self.y_means @ self.y_means)
        noise = 1e-14 * np.abs(self.x_means) * np.sqrt(self.samples * uncentred)
        self.cross[np.abs(self.cross).max(axis=1) <= noise] = 0
        # A duality gap below this is rounding error, in the sum of squares or in centring a constant output.
        self.rounding = 1e-13 * abs(self.total) + 1e-26 * uncentred
        self.gram: Gram | SparseColumns | DenseColumns
        if not sparse.issparse(X):
            self.gram = DenseColumns(X, self.x_means)
        elif X.shape[1] <= 10 * Y.shape[1]:  # with many outputs, X'X is little larger than the coefficients
            self.gram = Gram(centred_product(X, X, self.x_means, self.x_means))
        else:
            self.gram = SparseColumns(X, self.x_means)

    @property
    def alpha_max(self) -> float:
        """The smallest penalty at which every coefficient is zero."""
        return 2 * float(np.abs(self.cross).sum(axis=1).max())

    def error(self, rows: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> float:
        """The squared error of a model that may have been fitted on other data."""
        bias = self.y_means - self.x_means[rows] @ coef - intercept
        explained = np.vdot(coef, 2 * self.cross[rows] - self.gram.restrict(rows).times(EVERY_ROW, coef))
        return float(self.total - explained + self.samples * bias @ bias)


def centred_product(left: Matrix, right: Matrix, left_means: np.ndarray, right_means: np.ndarray) -> np.ndarray:
    """(left − its means)' (right − its means), without centring either."""
    product = left.T @ right
    product = product.toarray(order="C") if sparse.issparse(product) else np.ascontiguousarray(product)
    product -= np.outer(left.shape[0] * left_means, right_means)
    return product


def _transposed_times(X: Matrix, dense: np.ndarray) -> np.ndarray:
    if sparse.issparse(X):
        return transposed_product(X.indptr, X.indices, X.data, np.ascontiguousarray(dense))
    return (dense.T @ X).T


def _sparse_if_mostly_zero(X: Matrix) -> Matrix:
    """Term counts often arrive dense. Going through a mask is several times as quick as SciPy's own conversion."""
    if sparse.issparse(X) or np.mean(X[:: len(X) // 100 + 1] != 0) > 0.1:
        return X
    rows, columns = np.divmod(np.flatnonzero(X != 0), X.shape[1])
    return sparse.coo_array((X[rows, columns], (rows, columns)), X.shape)


def _canonical(matrix: Matrix) -> Matrix:
    if not sparse.issparse(matrix):
        return matrix
    columns = sparse.csc_array(matrix)
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return columns
