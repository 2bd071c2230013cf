"""Words to attributes: the terms that the lasso selects among all authors, and what each goes with."""

import numpy as np
import pandas as pd

from crossview.associations.authors import Authors
from crossview.associations.evaluation import Evaluation
from crossview.associations.features import Vocabulary, predictors, standardised_attributes
from crossview.associations.selection import lasso_of_size
from crossview.associations.settings import AssociationSettings
from crossview.associations.significance import correlate


def select_words(
    authors: Authors, vocabulary: Vocabulary, evaluation: Evaluation, settings: AssociationSettings
) -> tuple[pd.DataFrame, float]:
    """A row for each selected term and attribute, heaviest terms first, and the penalty that selected them.

    As many are selected as the folds chose on average, so that the evaluation describes the list.
    """
    everyone = np.arange(len(authors))
    frequencies = vocabulary.frequencies(authors.counts)
    X, Y = predictors(frequencies, everyone, settings), standardised_attributes(authors, everyone)
    solution = lasso_of_size(X, Y, evaluation.size("lasso", "chosen"))

    order = solution.heaviest_first()
    rows = solution.rows[order]
    columns = vocabulary.columns[rows]
    about = {
        "rank": np.arange(1, len(rows) + 1),
        "authors": vocabulary.authors[rows],
        "folds": np.sum([np.isin(columns, fold.selected) for fold in evaluation.folds], axis=0),
    }
    # The same data chose the terms, so the correction counts every term that could have been chosen.
    tests = X.shape[1] * Y.shape[1]
    tables = []
    for name, attribute, coefficients in zip(authors.attributes, Y.T, solution.coef[order].T, strict=True):
        pairs = pd.DataFrame({"term": authors.terms[columns], "attribute": name})
        tested = correlate(frequencies, attribute, authors.clusters, tests).iloc[rows].reset_index(drop=True)
        tables.append(pairs.join(tested).assign(coefficient=coefficients, **about))
    return pd.concat(tables).sort_values("rank", kind="stable", ignore_index=True), solution.alpha
