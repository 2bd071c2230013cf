"""Which shard and group each document is in. It follows from the data alone, never from the number of threads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import Corpus
from fastgibbs.draw import BATCH

MAX_SHARDS = 64
_TOKENS_FOR_TWO_SHARDS = 50_000
_TOKENS_IN_A_SHARD = 100_000
_RUNS_IN_A_SHARD = 32
_SORTING_WINDOW = 2048
_CROWDED = 8


class Schedule(NamedTuple):
    """A shard's documents in the order of their visits, cut into groups of one community, longest first.

    Attributes:
        spans: (documents, 2, 2) where the document's topic words, and its perspective words, start and stop.
        single_moves: How many of the document's topic words move one by one: all or none.
        joint_moves: The mean number of joint moves in the document in a sweep.
    """

    spans: NDArray[np.uint32]
    group_start: NDArray[np.int64]
    community_of_group: NDArray[np.int32]
    single_moves: NDArray[np.int64]
    joint_moves: NDArray[np.float32]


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
    # In a crowded document single moves almost never succeed, and their weights can overflow.
    crowded = exact & (ratio > _CROWDED)
    single_moves = np.where(crowded, 0, topic_words)
    joint_moves = np.where(crowded, topic_words, exact * joint_moves).astype(np.float32)

    position = np.arange(len(documents))
    stretch = corpus.community_of_document[documents] * np.int64(len(documents)) + position // _SORTING_WINDOW
    order = np.lexsort((-single_moves, stretch))
    starts_group = (position - np.searchsorted(stretch, stretch)) % BATCH == 0
    group_start = np.append(np.flatnonzero(starts_group), len(documents))
    visited = documents[order]
    spans = np.empty((len(visited), 2, 2), np.uint32)
    for kind, start in enumerate((corpus.topic_start, corpus.perspective_start)):
        spans[:, kind, 0], spans[:, kind, 1] = start[visited], start[visited + 1]
    return Schedule(
        spans,
        group_start,
        corpus.community_of_document[visited[group_start[:-1]]],
        single_moves[order],
        joint_moves[order],
    )
