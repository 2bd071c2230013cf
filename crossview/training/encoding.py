"""Between a corpus's rows of words and the sampler's numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from crossview.corpus.prepared import Corpus
from crossview.corpus.tagged import TaggedCorpus

if TYPE_CHECKING:
    import fastgibbs

KINDS = ("topic", "perspective")


@dataclass(frozen=True)
class Vocabulary:
    """The modelled words, numbered from 0 within each kind and language.

    Attributes:
        rows: `rows[kind][language][number]` is a row of the corpus's words; kinds in the order of `KINDS`.
            A corpus of one language has a second, with no words.
        number_of_row, kind_of_row: The other way round; -1 for a word that is not modelled.
    """

    languages: tuple[str, ...]
    rows: list[list[NDArray[np.intp]]]
    number_of_row: NDArray[np.int32]
    kind_of_row: NDArray[np.int8]

    def sizes(self, kind: int) -> tuple[int, ...]:
        return tuple(map(len, self.rows[kind]))

    def concept_rows(self, concepts: fastgibbs.Concepts) -> NDArray[np.int32]:
        """Concepts as rows of the corpus's words."""
        sides = [np.append(rows, -1)[numbers] for rows, numbers in zip(self.rows[0], concepts.T, strict=True)]
        return np.column_stack(sides).astype(np.int32)

    def concept_numbers(self, rows: NDArray[np.int32]) -> fastgibbs.Concepts:
        return np.where(rows >= 0, self.number_of_row[rows], -1)


def vocabulary_of(corpus: Corpus) -> Vocabulary:
    words, languages = corpus.tagged.words, corpus.tagged.languages
    language, sides = pd.Index(languages).get_indexer(words["language"]), range(max(len(languages), 2))
    kind_of_row = np.where(corpus.word_is_modelled, (words["kind"] == KINDS[1]).to_numpy(), -1).astype(np.int8)
    rows = [[np.flatnonzero((kind_of_row == kind) & (language == side)) for side in sides] for kind in (0, 1)]
    number_of_row = np.full(len(words), -1, np.int32)
    for own in (*rows[0], *rows[1]):
        number_of_row[own] = np.arange(len(own))
    return Vocabulary(languages, rows, number_of_row, kind_of_row)


def kind_of_token(tagged: TaggedCorpus, vocabulary: Vocabulary, chosen: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Each token's kind; -1 if its word is not modelled or its document not chosen."""
    kinds = vocabulary.kind_of_row[tagged.word_of_token]
    kinds[np.repeat(~chosen, np.diff(tagged.document_start))] = -1
    return kinds


def encode(tagged: TaggedCorpus, vocabulary: Vocabulary, chosen: NDArray[np.bool_]) -> fastgibbs.Corpus:
    """The sampler's arrays. Documents that are not chosen are there, but empty, so that numbers stay the same."""
    import fastgibbs  # numba is slow to import, and reading a model does not need it

    kinds = kind_of_token(tagged, vocabulary, chosen)
    arrays: list[NDArray[Any]] = []
    for kind in (0, 1):
        tokens = np.flatnonzero(kinds == kind)
        arrays += [
            np.searchsorted(tokens, tagged.document_start),
            vocabulary.number_of_row[tagged.word_of_token[tokens]],
        ]
    languages = np.array([vocabulary.languages.index(community.language) for community in tagged.communities], np.int32)
    sizes = vocabulary.sizes(0), vocabulary.sizes(1)
    return fastgibbs.Corpus(arrays[0], arrays[1], arrays[2], arrays[3], tagged.community_of_document, languages, *sizes)


def dictionary_weights(corpus: Corpus, vocabulary: Vocabulary) -> csr_array:
    """The weight of each pair of modelled topic words that translate each other.

    Rows are the words of each language in turn but the last, and columns those of each but the first.
    """
    first, second = (corpus.translations[side].to_numpy(np.intp) for side in ("first", "second"))
    kept = (vocabulary.kind_of_row[first] == 0) & (vocabulary.kind_of_row[second] == 0)
    rows, columns = (pd.Index(np.concatenate(own)) for own in (vocabulary.rows[0][:-1], vocabulary.rows[0][1:]))
    places = rows.get_indexer(first[kept]), columns.get_indexer(second[kept])
    return coo_array((corpus.translations["weight"].to_numpy(float)[kept], places), (len(rows), len(columns))).tocsr()
