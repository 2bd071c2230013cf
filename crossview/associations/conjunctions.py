"""Attributes to words: the kinds of author whose vocabulary stands out, and their words."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import scale

from crossview.associations.authors import Authors
from crossview.associations.features import Vocabulary
from crossview.associations.lasso import MultiOutputLassoCV
from crossview.associations.selection import split_clusters
from crossview.associations.settings import SIGNIFICANT, AssociationSettings
from crossview.associations.significance import correlate

WORDS_LISTED = 10  # in each direction, or all the significant ones if they are more
_CONJUNCTION_COLUMNS = ["conjunction", "rank", "authors", "weight", "significant_terms", "more", "less"]
_TERM_COLUMNS = ["conjunction", "term", "sign", "r", "p", "p_corrected", "rate_inside", "rate_outside", "coefficient"]


def select_conjunctions(
    authors: Authors, vocabulary: Vocabulary, names: list[str], members: sparse.csc_array, settings: AssociationSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The selected conjunctions, heaviest first, and a table of their terms."""
    frequencies = vocabulary.frequencies(authors.counts)
    conjunctions, tables = [], []
    for rank, (column, coefficients) in enumerate(_fit(members, frequencies, authors.clusters, settings), 1):
        inside = members[:, [column]].toarray()[:, 0]
        terms = correlate(frequencies, inside, authors.clusters, len(names) * frequencies.shape[1]).assign(
            conjunction=names[column],
            term=authors.terms[vocabulary.columns],
            rate_inside=1000 * inside @ frequencies / inside.sum(),
            rate_outside=1000 * (1 - inside) @ frequencies / (1 - inside).sum(),
            coefficient=coefficients,
        )
        terms = terms.sort_values(["sign", "p"], ascending=[False, True])[_TERM_COLUMNS]
        found = terms["p_corrected"] <= SIGNIFICANT
        tables.append(terms[found | (terms.groupby("sign").cumcount() < WORDS_LISTED)])
        more, less = (" ".join(terms["term"][found & (terms["sign"] == sign)][:WORDS_LISTED]) for sign in (1, -1))
        weight = np.abs(coefficients).max()
        conjunctions.append((names[column], rank, int(inside.sum()), weight, int(found.sum()), more, less))
    listed = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_TERM_COLUMNS)
    # A city's word also marks the city's young and the city's old. It belongs to the description that fits it best.
    strength = listed["r"].abs().where(listed["p_corrected"] <= SIGNIFICANT).astype(float)
    listed["best_fit"] = strength == strength.groupby(listed["term"]).transform("max")
    return pd.DataFrame(conjunctions, columns=_CONJUNCTION_COLUMNS), listed


def _fit(
    members: sparse.csc_array, frequencies: sparse.csr_array, clusters: np.ndarray, settings: AssociationSettings
) -> list[tuple[int, np.ndarray]]:
    """Each selected column with its coefficients, heaviest first."""
    if not members.shape[1]:
        return []
    # Summed over thousands of outputs, chance alone brings every column close to entering, so the steps are fine.
    folds = split_clusters(clusters, 5, settings.seed)
    lasso = MultiOutputLassoCV(alphas=200, eps=0.02, cv=folds, patience=5, max_selected=settings.max_conjunctions)
    # Not square roots here: their mean grows with the length of a text, which would then pass for a dialect.
    lasso.fit(scale(members, with_mean=False), scale(frequencies.tocsc(), with_mean=False))
    order = np.argsort(-np.abs(lasso.coef_).max(axis=0), kind="stable")[: lasso.support_.sum()]
    return [(column, lasso.coef_[:, column]) for column in order]
