"""The multi-output lasso with an ℓ1,∞ penalty, as scikit-learn estimators."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from crossview.associations.least_squares import LeastSquares, Matrix
from crossview.associations.solver import Solution, solve_path

TOLERANCE = 1e-7
MAX_SWEEPS = 100_000
_X_CHECKS: dict[str, Any] = {"accept_sparse": "csc", "dtype": np.float64}
_Y_CHECKS: dict[str, Any] = {**_X_CHECKS, "ensure_2d": False}


def lasso_path(
    X: Matrix,
    y: Matrix,
    *,
    alphas: int | Sequence[float] | np.ndarray = 50,
    eps: float = 1e-2,
    fit_intercept: bool = True,
    tol: float = TOLERANCE,
    max_iter: int = MAX_SWEEPS,
) -> Iterator[Solution]:
    """Yield a warm-started `Solution` for each penalty, largest first. Each is computed only when it is asked for.

    `alphas` lists the penalties, or counts them: they then fall geometrically from the smallest that selects nothing
    to `eps` times that.
    """
    X, y = check_array(X, **_X_CHECKS), check_array(y, **_Y_CHECKS)
    problem = LeastSquares(X, _output_columns(X, y), fit_intercept)
    return solve_path(problem, _penalties(problem, alphas, eps), tol, max_iter)


class _LinearModel(MultiOutputMixin, RegressorMixin, BaseEstimator):
    def predict(self, X: Matrix) -> np.ndarray:
        """Predict every output for each row of X."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse=("csr", "csc"), dtype=np.float64)
        return X @ self.coef_.T + self.intercept_

    def _keep(self, solution: Solution, one_dimensional: bool) -> Self:
        coef = np.zeros((solution.coef.shape[1], self.n_features_in_))
        coef[:, solution.rows] = solution.coef.T
        self.coef_: np.ndarray = coef[0] if one_dimensional else coef
        self.intercept_ = solution.intercept[0] if one_dimensional else solution.intercept
        self.support_ = coef.any(axis=0)
        self.objective_, self.dual_gap_, self.n_iter_ = solution.objective, solution.gap, solution.sweeps
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MultiOutputLasso(_LinearModel):
    """Minimise ‖Y − XB − intercept‖² + alpha · Σ_p max_t |B_pt|, which drops a feature for all outputs at once.

    X and Y may each be sparse or dense. Fitting stops when the duality gap is at most `tol` times the objective, or
    with a warning after `max_iter` sweeps. `warm_start` begins from the previous fit.

    Fitted attributes: `coef_` (outputs × features), `intercept_`, `support_` (a mask of the selected features),
    `objective_`, `dual_gap_` and `n_iter_`.

    >>> X = [[0, 1], [1, 0], [2, 1], [3, 0]]
    >>> MultiOutputLasso(alpha=1).fit(X, [[0, 0], [1, -1], [2, -2], [3, -3]]).support_.tolist()
    [True, False]
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        tol: float = TOLERANCE,
        max_iter: int = MAX_SWEEPS,
        warm_start: bool = False,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start

    def fit(self, X: Matrix, y: Matrix) -> Self:
        """Fit on X (samples × features) and y (samples, or samples × outputs)."""
        X, y = validate_data(self, X, y, validate_separately=(_X_CHECKS, _Y_CHECKS))
        problem = LeastSquares(X, _output_columns(X, y), self.fit_intercept)
        start = np.atleast_2d(self.coef_).T if self.warm_start and hasattr(self, "coef_") else None
        if start is not None and start.shape != problem.cross.shape:
            raise ValueError("warm_start needs the same numbers of features and outputs as the previous fit.")
        [solution] = solve_path(problem, _checked([self.alpha]), self.tol, self.max_iter, start)
        return self._keep(solution, y.ndim == 1)


class MultiOutputLassoCV(_LinearModel):
    """`MultiOutputLasso` at the penalty with the least cross-validated squared error.

    `alphas` and `eps` are those of `lasso_path`, and `cv` is anything that scikit-learn takes. The search ends early
    after `patience` penalties with a worse error than the best, or before more than `max_selected` features enter.

    Further fitted attributes: `alpha_`, and for the penalties tried `alphas_` and `mse_path_` (penalties × folds).
    """

    def __init__(
        self,
        *,
        alphas: int | Sequence[float] | np.ndarray = 50,
        eps: float = 1e-3,
        cv: Any = 5,
        patience: int | None = None,
        max_selected: int | None = None,
        fit_intercept: bool = True,
        tol: float = TOLERANCE,
        max_iter: int = MAX_SWEEPS,
    ) -> None:
        self.alphas = alphas
        self.eps = eps
        self.cv = cv
        self.patience = patience
        self.max_selected = max_selected
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Matrix, y: Matrix, groups: np.ndarray | None = None) -> Self:
        """Choose the penalty and fit on all the data. `groups` goes to the splitter."""
        X, y = validate_data(self, X, y, validate_separately=(_X_CHECKS, _Y_CHECKS))
        Y = _output_columns(X, y)
        problem = LeastSquares(X, Y, self.fit_intercept)
        alphas = _penalties(problem, self.alphas, self.eps)
        folds = [self._fold_errors(X, Y, train, test, alphas) for train, test in check_cv(self.cv).split(X, Y, groups)]
        errors: list[list[float]] = []
        for solution in solve_path(problem, alphas, self.tol, self.max_iter):
            if errors and self.max_selected is not None and solution.rows.size > self.max_selected:
                break
            errors.append([next(fold) for fold in folds])
            means = np.mean(errors, axis=1)
            if means.argmin() == len(means) - 1:
                best = solution
            elif self.patience is not None and np.sum(means[means.argmin() :] > means.min()) >= self.patience:
                break
        self.alpha_, self.alphas_, self.mse_path_ = best.alpha, alphas[: len(errors)], np.array(errors)
        return self._keep(best, y.ndim == 1)

    def _fold_errors(
        self, X: Matrix, Y: Matrix, train: np.ndarray, test: np.ndarray, alphas: np.ndarray
    ) -> Iterator[float]:
        problem, held_out = LeastSquares(X[train], Y[train], self.fit_intercept), LeastSquares(X[test], Y[test])
        # The penalty must outweigh chance correlations, and those grow as the root of the number of samples.
        for solution in solve_path(problem, alphas * np.sqrt(len(train) / X.shape[0]), self.tol, self.max_iter):
            yield held_out.error(solution.rows, solution.coef, solution.intercept) / (len(test) * Y.shape[1])


def _output_columns(X: Matrix, y: Matrix) -> Matrix:
    check_consistent_length(X, y)
    return y if sparse.issparse(y) else y.reshape(len(y), -1)


def _penalties(problem: LeastSquares, alphas: Any, eps: float) -> np.ndarray:
    if isinstance(alphas, Integral):
        alphas = (problem.alpha_max or 1.0) * np.geomspace(1, eps, int(alphas))
    return np.sort(_checked(alphas))[::-1]


def _checked(alphas: Any) -> np.ndarray:
    alphas = np.asarray(alphas, dtype=float)
    if alphas.ndim != 1 or not alphas.size or not np.all(np.isfinite(alphas) & (alphas > 0)):
        raise ValueError(f"Each penalty must be a positive number; got {alphas.tolist()}.")
    return alphas
