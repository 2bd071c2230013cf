"""Choosing how many terms to keep, and the ridge penalty for them, by cross-validation among training authors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold

from crossview.associations.lasso import lasso_path
from crossview.associations.least_squares import Matrix
from crossview.associations.ridge import correlation_shares, ridge_predictions, standard_error
from crossview.associations.solver import Solution

INNER_FOLDS = 3
SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 125, 200, 320, 500)
PAPER_SHARE = 0.07
PATH_RATIO, PATH_STEPS = 0.92, 100

Split = tuple[np.ndarray, np.ndarray]
# From training data and the sizes wanted, the columns to keep at each size.
Selector = Callable[[Matrix, np.ndarray, Sequence[int]], Sequence[np.ndarray | slice]]


def split_clusters(clusters: np.ndarray, folds: int, seed: int) -> list[Split]:
    """Random folds of about equal size that keep each cluster whole."""
    shuffled = np.random.default_rng(seed).permutation(clusters.max() + 1)[clusters]
    return list(GroupKFold(folds).split(clusters, groups=shuffled))


def candidate_sizes(authors: int, terms: int) -> tuple[list[int], int]:
    """The sizes to try, and the one among them that is 7% of the vocabulary, or as near as the authors allow."""
    most = min(SIZES[-1], terms, authors // 2)
    paper = min(max(1, round(PAPER_SHARE * terms)), authors // 2)
    return sorted({*(size for size in SIZES if size < most), paper, most}), paper


def _rough_path(X: Matrix, Y: np.ndarray) -> Iterator[Solution]:
    return lasso_path(X, Y, alphas=PATH_STEPS + 1, eps=PATH_RATIO**PATH_STEPS, tol=1e-4)


def _first_of_size(path: Iterator[Solution], sizes: Sequence[int]) -> Iterator[Solution]:
    """For each size, the first solution on the path with at least that many terms, or else the path's last."""
    solution = next(path)
    for size in sizes:
        while solution.rows.size < size and (following := next(path, None)):
            solution = following
        yield solution


def by_lasso(X: Matrix, Y: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Where the path steps past a size, the terms with the smallest coefficients are left out."""
    fewer = [size for size in sizes if size < X.shape[1]]
    solutions = _first_of_size(_rough_path(X, Y), fewer)
    selections = [
        solution.rows[solution.heaviest_first()[:size]] for size, solution in zip(fewer, solutions, strict=True)
    ]
    return selections + [np.arange(X.shape[1])] * (len(sizes) - len(fewer))


def lasso_of_size(X: Matrix, Y: np.ndarray, size: int) -> Solution:
    """The exact solution at about the largest penalty that selects `size` terms."""
    [rough] = _first_of_size(_rough_path(X, Y), [size])
    [exact] = _first_of_size(lasso_path(X, Y, alphas=rough.alpha * PATH_RATIO ** np.linspace(-1, 1, 21)), [size])
    return exact


def leading_columns(X: Matrix, Y: np.ndarray, sizes: Sequence[int]) -> list[slice]:
    """For features that were ranked without looking at the attributes."""
    return [slice(size) for size in sizes]


def predict_by_size(
    X: Matrix, Y: np.ndarray, X_test: Matrix, selections: Sequence[np.ndarray | slice]
) -> Iterator[np.ndarray]:
    for columns in selections:
        yield ridge_predictions(X[:, columns], Y, X_test[:, columns])


@dataclass(frozen=True)
class Tuning:
    """For each size, the index of its best ridge penalty; and the index of the size to use."""

    penalties: np.ndarray
    chosen: int


def tune(X: Matrix, Y: np.ndarray, clusters: np.ndarray, select: Selector, sizes: Sequence[int], seed: int) -> Tuning:
    """Score every size and ridge penalty by mean r over the attributes, and take the fewest terms that do well.

    Selection is repeated within each fold: terms chosen on the same authors would seem to need no shrinkage.
    The chosen size is the smallest within one standard error of the best.
    """
    held_out, shares = [], []
    for train, test in split_clusters(clusters, INNER_FOLDS, seed):
        X_train = X[train]
        predictions = predict_by_size(X_train, Y[train], X[test], select(X_train, Y[train], sizes))
        shares.append([correlation_shares(each, Y[test, None]).mean(axis=2) for each in predictions])
        held_out.append(clusters[test])
    scores = np.concatenate(shares, axis=1)  # sizes × authors × penalties
    penalties = scores.mean(axis=1).argmax(axis=1)
    scores = scores[np.arange(len(sizes)), :, penalties]
    losses = scores[scores.mean(axis=1).argmax()] - scores
    close = [loss.mean() <= standard_error(loss, np.concatenate(held_out)) for loss in losses]
    return Tuning(penalties, close.index(True))
