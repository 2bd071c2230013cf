"""Each community's documents, as the tests see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.corpus.prepared import Corpus
from crossview.corpus.tagged import TaggedCorpus


@dataclass(frozen=True)
class Sample:
    """One community's modelled documents that have a perspective word. A unit is a cluster, or else a document.

    Attributes:
        community: Index into `tagged.communities`.
        documents: Their numbers in the corpus, those of a unit together.
        counts: (rows of `tagged.words`, documents) perspective tokens, whether or not the model has the word.
        size: Perspective tokens in each document.
    """

    community: int
    name: str
    language: str
    documents: NDArray[np.int64]
    unit_of_document: NDArray[np.int32]
    counts: csr_array
    size: NDArray[np.float64]

    @property
    def clustered(self) -> bool:
        return bool(len(self.documents) and self.unit_of_document[-1] < len(self.documents) - 1)

    def count_terms(self, members: csr_array) -> csr_array:
        """(terms, documents) tokens of (terms, words) `members`, with the documents of a unit together."""
        counts = members @ self.counts
        if self.clustered:
            counts.sort_indices()
        return counts

    @cached_property
    def word_totals(self) -> NDArray[np.float64]:
        return self.counts.sum(axis=1, dtype=np.float64)


def token_matrix(tagged: TaggedCorpus, kept: NDArray[np.bool_]) -> csr_array:
    """(documents, rows of `tagged.words`) with an entry of 1 for each kept token. Duplicates are not yet summed."""
    start = np.searchsorted(np.flatnonzero(kept), tagged.document_start)
    start = start.astype(np.promote_types(np.int32, np.min_scalar_type(-start[-1] - 1)))
    ones = np.ones(start[-1], np.float32)
    return csr_array((ones, tagged.word_of_token[kept], start), shape=(len(start) - 1, len(tagged.words)))


def read_samples(corpus: Corpus, communities: set[int]) -> dict[int, Sample]:
    """Count these communities' perspective words in the whole tagged text, so that no cut-off makes a contrast."""
    tagged = corpus.tagged
    counts = token_matrix(tagged, (tagged.words["kind"] == "perspective").to_numpy()[tagged.word_of_token])
    size = np.diff(counts.indptr).astype(np.float64)
    samples = {}
    for community in communities:
        documents = np.flatnonzero(
            (tagged.community_of_document == community) & corpus.document_is_modelled & (size > 0)
        )
        units = np.arange(len(documents))
        if corpus.cluster_of_document is not None:
            documents = documents[np.argsort(corpus.cluster_of_document[documents], kind="stable")]
            units = np.unique(corpus.cluster_of_document[documents], return_inverse=True)[1]
        by_word = counts[documents].T.tocsr()
        by_word.sum_duplicates()
        name, language = tagged.communities[community].name, tagged.communities[community].language
        samples[community] = Sample(
            community, name, language, documents, units.astype(np.int32), by_word, size[documents]
        )
    return samples
