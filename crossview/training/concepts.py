"""Concepts that hold a word of every language, from pairs of translations."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from fastgibbs.corpus import NO_WORD


def complete_pairs(weights: csr_array, vocabulary: tuple[int, ...]) -> NDArray[np.int32]:
    """(links, languages) words: each pair, with the word of every other language that best translates its two.

    Bare pairs would let two languages agree on a topic that a third ignores. With two, the links are the pairs.

    Args:
        weights: As `dictionary_weights` lays them out.
        vocabulary: The number of topic words in each language.
    """
    start, pairs = np.append(0, np.cumsum(vocabulary)), weights.tocoo()
    ends = np.array([pairs.row, pairs.col + start[1]])
    # A weight is 1 + 1/rank, and the rank is what counts.
    closeness = csr_array(coo_array((pairs.data - 1, tuple(ends)), (start[-1], start[-1])))
    closeness = closeness + closeness.T
    links = np.full((pairs.nnz, len(vocabulary)), NO_WORD, np.int32)
    language_of_end = np.searchsorted(start, ends, side="right") - 1
    for language in np.flatnonzero(vocabulary):
        lacking = np.flatnonzero((language_of_end != language).all(axis=0))
        into = closeness[:, start[language] : start[language + 1]]
        votes = (into[ends[0, lacking]] + into[ends[1, lacking]]).tocoo()
        ranked = np.lexsort((votes.col, -votes.data, votes.row))
        best = ranked[np.unique(votes.row[ranked], return_index=True)[1]]
        links[lacking[votes.row[best]], language] = votes.col[best]
    links[np.arange(pairs.nnz), language_of_end] = ends - start[language_of_end]
    return links[np.sort(np.unique(links, axis=0, return_index=True)[1])]
