"""Which shard each document is in, and how it moves. It follows from the data alone, never from the threads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import Corpus
from fastgibbs.counts import first_perspective_rows
from fastgibbs.lanes import inlined, prefetch

MAX_SHARDS = 64
_TOKENS_FOR_TWO_SHARDS = 50_000
_TOKENS_IN_A_SHARD = 100_000
_RUNS_IN_A_SHARD = 32
_SORTING_WINDOW = 2048
_CROWDED = 8


Span = NDArray[np.uint32]
"""(2, 2): where a document's topic words, and its perspective words, start and stop."""


class Tokens(NamedTuple):
    """The tokens of one kind."""

    words: NDArray[np.int32]
    topics: NDArray[np.uint16]


class Schedule(NamedTuple):
    """A shard's documents, in stretches of one community, each with its longest documents first.

    Attributes:
        spans: (documents, 2, 2) where the document's topic words, and its perspective words, start and stop.
        first_rows: Where the perspective words of the document's community start in the table.
        single_moves: Whether the document's topic words move one by one.
        joint_moves: The mean number of joint moves in the document in a sweep.
    """

    spans: NDArray[np.uint32]
    first_rows: NDArray[np.uint32]
    single_moves: NDArray[np.bool_]
    joint_moves: NDArray[np.float32]
    stretch_start: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        """(documents, 2) topic words and perspective words."""
        return (self.spans[..., 1] - self.spans[..., 0]).astype(np.int64)


@inlined
def tokens_in(span: Span, kind: int) -> range:
    """Unsigned, which spares each look-up a test for a negative index."""
    return range(np.uint64(span[kind, 0]), np.uint64(span[kind, 1]))


@inlined
def fetch_document(span: Span, topical: Tokens, perspective: Tokens) -> None:
    """Start to bring a document into the cache."""
    for kind, tokens in enumerate((topical, perspective)):
        prefetch(tokens.words, span[kind, 0])
        for line in range(((span[kind, 1] - span[kind, 0]) >> 5) + 2):
            prefetch(tokens.topics, span[kind, 0] + (line << 5))


def default_shards(tokens: int, table_cells: int) -> int:
    """A power of two, small enough that copying the count table for each shard costs little."""
    if tokens < _TOKENS_FOR_TWO_SHARDS:
        return 1
    most = min(tokens // _TOKENS_IN_A_SHARD, 4 * tokens // table_cells, 16)
    return 1 << (max(most, 2).bit_length() - 1)


def plan(corpus: Corpus, language: int, table_cells: int, shards: int | None, exact: bool) -> list[Schedule]:
    """Deal a language's documents to shards, in runs, so that each shard sees every part of the corpus."""
    documents = np.flatnonzero((corpus.language_of_document == language) & (np.diff(corpus.topic_start) > 0))
    documents = documents[np.argsort(corpus.community_of_document[documents], kind="stable")]
    topic_words, perspective_words = np.diff(corpus.topic_start), np.diff(corpus.perspective_start)
    tokens = (topic_words + perspective_words)[documents]
    total = max(int(tokens.sum()), 1)
    shards = shards or default_shards(total, table_cells)
    shard_of_document = (np.cumsum(tokens) - tokens) * (shards * _RUNS_IN_A_SHARD) // total % shards
    dealt = [documents[shard_of_document == shard] for shard in np.unique(shard_of_document)]
    return [_schedule(corpus, own, topic_words[own], perspective_words[own], exact) for own in dealt]


def _schedule(
    corpus: Corpus,
    documents: NDArray[np.int64],
    topic_words: NDArray[np.int64],
    perspective_words: NDArray[np.int64],
    exact: bool,
) -> Schedule:
    # Joint moves are dear, so they go where perspective words would otherwise hold the topic words in place.
    ratio = perspective_words / topic_words
    chance_of_being_held = 1 - (1 - 1 / topic_words) ** perspective_words
    joint_moves = np.minimum(topic_words * chance_of_being_held**6, _CROWDED * ratio / topic_words)
    # In a crowded document single moves seldom or never succeed, and their weights can overflow.
    crowded = exact & (ratio > np.where(topic_words == 1, 0, _CROWDED))
    joint_moves = np.where(crowded, topic_words, exact * joint_moves).astype(np.float32)

    community = corpus.community_of_document[documents]
    stretch = community * np.int64(len(documents)) + np.arange(len(documents)) // _SORTING_WINDOW
    # Neighbours of the same lengths fill their batches, and make the sweep's loops predictable.
    order = np.lexsort((perspective_words, -topic_words, crowded, stretch))
    visited = documents[order]
    spans = np.empty((len(visited), 2, 2), np.uint32)
    for kind, start in enumerate((corpus.topic_start, corpus.perspective_start)):
        spans[:, kind, 0], spans[:, kind, 1] = start[visited], start[visited + 1]
    first_rows = first_perspective_rows(corpus)[community].astype(np.uint32)
    stretch_start = np.flatnonzero(np.diff(stretch, prepend=-1, append=-1))
    return Schedule(spans, first_rows, ~crowded[order], joint_moves[order], stretch_start)
