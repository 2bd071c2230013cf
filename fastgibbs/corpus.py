"""What the sampler is given."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

MAX_TOPICS = 4096
NO_WORD = -1

Concepts = NDArray[np.int32]
"""(concepts, languages): a topic word of each language, or NO_WORD.

A word with a concept of its own is in no other. A word in no concept is relegated to its language's background.
"""


SeedCounts: TypeAlias = coo_array
"""(concepts, topics) whole pseudo-counts that seed topics: topic k's prior is Dirichlet(β + column k)."""

MAX_SEED_COUNT = 2**30


class Documents(NamedTuple):
    """The part of a corpus that kernels take. Its type is the same for any number of languages, to compile once."""

    topic_start: NDArray[np.int64]
    topic_words: NDArray[np.int32]
    perspective_start: NDArray[np.int64]
    perspective_words: NDArray[np.int32]
    community_of_document: NDArray[np.int32]


class Corpus(NamedTuple):
    """Documents as flat arrays. Words are numbered from 0 within their language and kind.

    Document d holds `topic_words[topic_start[d]:topic_start[d + 1]]`, and likewise its perspective words.
    Both vocabularies have a size for each language, which may be 0.
    """

    topic_start: NDArray[np.int64]
    topic_words: NDArray[np.int32]
    perspective_start: NDArray[np.int64]
    perspective_words: NDArray[np.int32]
    community_of_document: NDArray[np.int32]
    language_of_community: NDArray[np.int32]
    topic_vocabulary: tuple[int, ...]
    perspective_vocabulary: tuple[int, ...]

    @property
    def languages(self) -> range:
        return range(len(self.topic_vocabulary))

    @property
    def documents(self) -> Documents:
        return Documents(*self[:5])

    @property
    def language_of_document(self) -> NDArray[np.int32]:
        return self.language_of_community[self.community_of_document]


class Priors(NamedTuple):
    """Symmetric Dirichlet parameters: of documents over topics, topics over concepts, and perspectives over words."""

    alpha: float
    beta: float = 0.02
    perspective_beta: float = 0.02


class Assignments(NamedTuple):
    """The topic of each topic-word token (z) and of each perspective-word token (x)."""

    topic_of_token: NDArray[np.uint16]
    topic_of_perspective: NDArray[np.uint16]


def checked(corpus: Corpus) -> Corpus:
    """The corpus in the kernels' own types. Kernels do not check bounds, so this does."""
    kinds = (np.int64, np.int32, np.int64, np.int32, np.int32, np.int32)
    arrays = [np.require(array, kind, ["C", "W"]) for array, kind in zip(corpus, kinds, strict=False)]
    vocabularies = (tuple(map(int, sizes)) for sizes in (corpus.topic_vocabulary, corpus.perspective_vocabulary))
    corpus = Corpus._make([*arrays, *vocabularies])
    if len(corpus.topic_vocabulary) != len(corpus.perspective_vocabulary):
        raise ValueError("both vocabularies must have a size for each language")
    require_below(corpus.language_of_community, len(corpus.languages), "languages")
    require_below(corpus.community_of_document, len(corpus.language_of_community), "communities")
    for start, words, sizes in (
        (corpus.topic_start, corpus.topic_words, corpus.topic_vocabulary),
        (corpus.perspective_start, corpus.perspective_words, corpus.perspective_vocabulary),
    ):
        lengths = np.diff(start)
        spans_tokens = len(lengths) == len(corpus.community_of_document) and start[0] == 0 and start[-1] == len(words)
        if not spans_tokens or (lengths < 0).any():
            raise ValueError("document starts must rise from 0 to the number of tokens")
        require_below(start[-1:], 2**32, "token numbers")
        require_below(words, np.repeat(np.array(sizes, np.int32)[corpus.language_of_document], lengths), "words")
    return corpus


def checked_concepts(concepts: Concepts, vocabulary: tuple[int, ...]) -> Concepts:
    concepts = np.array(concepts, np.int32, ndmin=2)
    if concepts.shape[1:] != (len(vocabulary),):
        raise ValueError("a concept must have a word, or NO_WORD, for each language")
    require_below(concepts + 1, np.array(vocabulary) + 1, "the concepts' words")
    if len(concepts) == 0 or (concepts == NO_WORD).all(axis=1).any():
        raise ValueError("there must be a concept, and each must hold a word")
    alone = concepts[~is_link(concepts)]
    for language, words in enumerate(vocabulary):
        if (degrees(concepts, language, words)[degrees(alone, language, words) > 0] > 1).any():
            raise ValueError("a word with a concept of its own cannot be in another")
    return concepts


def checked_seed_counts(seed_counts: SeedCounts | None, concepts: int, topics: int) -> SeedCounts:
    given = coo_array((concepts, topics) if seed_counts is None else seed_counts, dtype=np.float64)
    if given.shape != (concepts, topics):
        raise ValueError("seed counts must have a row for each concept and a column for each topic")
    if not ((given.data >= 0) & (given.data == np.rint(given.data))).all() or given.sum() > MAX_SEED_COUNT:
        raise ValueError(f"seed counts must be whole, not negative, and at most {MAX_SEED_COUNT:,} in all")
    return given.astype(np.int32).tocsr().tocoo()


def is_link(concepts: Concepts) -> NDArray[np.bool_]:
    """Whether each concept has words of several languages."""
    return (concepts != NO_WORD).sum(axis=1) > 1


def degrees(concepts: Concepts, language: int, vocabulary: int) -> NDArray[np.int64]:
    """The number of concepts that hold each topic word of a language."""
    words = concepts[:, language]
    return np.bincount(words[words != NO_WORD], minlength=vocabulary)


def require_below(values: NDArray[np.integer], limit: int | NDArray[np.integer], what: str) -> None:
    if ((values < 0) | (values >= limit)).any():
        raise ValueError(f"{what} are out of range")
