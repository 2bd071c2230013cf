"""The vocabulary and its scaling, learnt from some authors and applied to any."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize

from crossview.associations.authors import Authors
from crossview.associations.settings import AssociationSettings
from crossview.errors import InputError


@dataclass(frozen=True)
class Vocabulary:
    """The terms that enough authors use: their `columns` in the counts, and how many `authors` use each."""

    columns: np.ndarray
    authors: np.ndarray
    capped: bool

    def frequencies(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Each term's share of all that an author wrote, terms outside the vocabulary included."""
        return sparse.csr_array(normalize(counts, "l1"))[:, self.columns]


def learn_vocabulary(authors: Authors, train: np.ndarray, settings: AssociationSettings) -> Vocabulary:
    """The vocabulary of the authors in `train`, most widely used first."""
    needed = settings.authors_for_a_term(len(authors))
    users = np.bincount(authors.counts[train].indices, minlength=len(authors.terms))
    columns = np.flatnonzero(users >= needed)
    if len(columns) < 2:
        raise InputError(
            f"Fewer than two terms are used by {needed} of {len(train):,} training authors. "
            "Lower --min-authors, or join each author's rows with --group-by."
        )
    kept = columns[np.lexsort((authors.terms[columns], -users[columns]))][: settings.max_terms]
    return Vocabulary(kept, users[kept], len(kept) < len(columns))


def predictors(frequencies: sparse.csr_array, train: np.ndarray, settings: AssociationSettings) -> sparse.csr_array:
    """Square roots keep one prolific user of a term from deciding its weight; scaling gives rare terms a chance."""
    if settings.plain_frequencies:
        return frequencies
    roots = frequencies.sqrt()
    return sparse.csr_array(StandardScaler(with_mean=False).fit(roots[train]).transform(roots))


def standardised_attributes(authors: Authors, train: np.ndarray) -> np.ndarray:
    values = authors.attributes.to_numpy(float)
    return StandardScaler().fit(values[train]).transform(values)
