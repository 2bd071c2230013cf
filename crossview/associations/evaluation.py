"""Five-fold comparison of the lasso's terms with the full vocabulary and with three other ways to shrink it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import special
from sklearn.utils.sparsefuncs import mean_variance_axis

from crossview.associations.authors import Authors
from crossview.associations.features import learn_vocabulary, predictors, standardised_attributes
from crossview.associations.least_squares import Matrix
from crossview.associations.ridge import correlation_shares, principal_axes, standard_error
from crossview.associations.selection import (
    SIZES,
    Selector,
    Split,
    by_lasso,
    candidate_sizes,
    leading_columns,
    predict_by_size,
    split_clusters,
    tune,
)
from crossview.associations.settings import AssociationSettings
from crossview.parallel import Workers
from crossview.progress import progress_bar

FOLDS = 5
FEATURES = ("lasso", "full", "svd", "frequent", "variance")
MEAN = "(mean)"


@dataclass(frozen=True)
class FoldResult:
    """One fold's outcome.

    Attributes:
        sizes: The size "chosen" in training, the "paper" size, and that of the "full" vocabulary.
        predictions: The test authors' standardised attributes as predicted, for each kind of features and size.
        selected: The columns in the counts of the lasso's terms at the chosen size.
    """

    test: np.ndarray
    sizes: dict[str, int]
    predictions: dict[tuple[str, int], np.ndarray]
    selected: np.ndarray

    def size(self, features: str, point: str | int) -> int:
        if features == "full":
            return self.sizes["full"]
        return self.sizes[point] if isinstance(point, str) else point


def evaluate_fold(authors: Authors, settings: AssociationSettings, split: Split) -> FoldResult:
    """Fit everything on the training authors alone, and predict the others."""
    train, test = split
    vocabulary = learn_vocabulary(authors, train, settings)
    frequencies = vocabulary.frequencies(authors.counts)
    X, Y = predictors(frequencies, train, settings), standardised_attributes(authors, train)[train]
    sizes, paper = candidate_sizes(len(train), X.shape[1])
    predictions = {}

    def assess(name: str, features: Matrix, select: Selector, sizes: list[int]) -> tuple[int, np.ndarray | slice]:
        known = features[train]
        tuning = tune(known, Y, authors.clusters[train], select, sizes, settings.seed)
        selections = select(known, Y, sizes)
        by_size = predict_by_size(known, Y, features[test], selections)
        for size, penalty, predicted in zip(sizes, tuning.penalties, by_size, strict=True):
            predictions[name, size] = predicted[:, penalty].copy()
        return sizes[tuning.chosen], selections[tuning.chosen]

    chosen, selected = assess("lasso", X, by_lasso, sizes)
    assess("full", X, leading_columns, [X.shape[1]])
    assess("svd", X @ principal_axes(X[train], sizes[-1]), leading_columns, sizes)
    for name, merit in zip(("frequent", "variance"), mean_variance_axis(frequencies[train], 0), strict=True):
        assess(name, X[:, np.argsort(-merit, kind="stable")[: sizes[-1]]], leading_columns, sizes)
    return FoldResult(
        test, {"chosen": chosen, "paper": paper, "full": X.shape[1]}, predictions, vocabulary.columns[selected]
    )


class Evaluation:
    """The folds' results, as tables. Each r is the mean over folds, weighted by their authors."""

    def __init__(self, authors: Authors, settings: AssociationSettings, workers: Workers) -> None:
        splits = split_clusters(authors.clusters, FOLDS, settings.seed)
        self.folds: list[FoldResult] = []
        with progress_bar("Evaluating folds", FOLDS) as advance:
            for fold in workers.map(partial(evaluate_fold, authors, settings), splits):
                self.folds.append(fold)
                advance(1)
        self._names = list(authors.attributes)
        self._actual = standardised_attributes(authors, np.arange(len(authors)))
        self._clusters = np.concatenate([authors.clusters[fold.test] for fold in self.folds])

    def at(self, point: str | int) -> pd.DataFrame:
        """Each attribute's r for each kind of features, at the "chosen" size, the "paper" size or a number."""
        rows = [
            (features, self.size(features, point), name, shares.mean(), standard_error(shares, self._clusters))
            for features in FEATURES
            for name, shares in zip(self._names, self._shares(features, point).T, strict=True)
        ]
        return pd.DataFrame(rows, columns=["features", "size", "attribute", "r", "se"])

    def path(self) -> pd.DataFrame:
        """`at` for each size that all folds tried, with the full vocabulary once."""
        sizes = [size for size in SIZES if all(("lasso", size) in fold.predictions for fold in self.folds)]
        table = pd.concat(map(self.at, sizes)).drop_duplicates(["features", "size", "attribute"])
        return table.sort_values(
            "features", key=lambda names: names.map(FEATURES.index), kind="stable", ignore_index=True
        )

    def comparisons(self) -> pd.DataFrame:
        """The lasso against each rival, paired by author, for each attribute and for their mean."""
        rows = []
        for point in ("chosen", "paper"):
            size, lasso = self.size("lasso", point), _with_mean(self._shares("lasso", point))
            for rival in FEATURES[1:]:
                other = _with_mean(self._shares(rival, point))
                for name, ours, theirs in zip([MEAN, *self._names], lasso.T, other.T, strict=True):
                    difference, se = np.mean(ours - theirs), standard_error(ours - theirs, self._clusters)
                    p = 2 * special.ndtr(-abs(difference) / max(se, 1e-9))
                    rows.append((point, size, rival, name, ours.mean(), theirs.mean(), difference, se, p))
        columns = ["at", "size", "versus", "attribute", "r_lasso", "r_versus", "difference", "se", "p"]
        return pd.DataFrame(rows, columns=columns)

    def size(self, features: str, point: str | int) -> int:
        """The mean over the folds."""
        return round(sum(fold.size(features, point) for fold in self.folds) / len(self.folds))

    def _shares(self, features: str, point: str | int) -> np.ndarray:
        return np.concatenate(
            [
                correlation_shares(fold.predictions[features, fold.size(features, point)], self._actual[fold.test])
                for fold in self.folds
            ]
        )


def _with_mean(shares: np.ndarray) -> np.ndarray:
    return np.column_stack([shares.mean(axis=1), shares])
