"""Shards: parts of a language's documents that are sampled apart, each with its own copy of the counts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastgibbs.batch import BATCH, new_batch
from fastgibbs.by_document import sweep_by_document
from fastgibbs.by_word import new_word, sweep_by_word
from fastgibbs.compiling import kernel
from fastgibbs.corpus import Corpus
from fastgibbs.counts import Counts, Table
from fastgibbs.group import new_group
from fastgibbs.joint import new_joint_memory
from fastgibbs.lanes import LANES, load, store
from fastgibbs.lists import new_lists
from fastgibbs.packing import pack
from fastgibbs.schedule import Schedule
from fastgibbs.streams import Stream
from fastgibbs.tokens import Tokens
from fastgibbs.weights import Weighing
from fastgibbs.word_order import order_by_word

_MOST_TOPICS_BY_DOCUMENT = 400


class Shard(NamedTuple):
    """`memory` is the order of the tokens and the working memory, as the shard's kind of sweep takes them."""

    schedule: Schedule
    counts: Counts
    sweep: Callable[..., None]
    memory: tuple[Any, ...]


def new_shard(corpus: Corpus, schedule: Schedule, counts: Counts, weighing: Weighing, by_word: bool | None) -> Shard:
    width = counts.table.shape[1]
    by_word = width > _MOST_TOPICS_BY_DOCUMENT if by_word is None else by_word
    memory: tuple[Any, ...]
    if by_word:
        order = order_by_word(corpus, schedule, width)
        memory = order, new_word(width), new_lists(np.diff(order.part_start).max(), order.entries, weighing)
    else:
        memory = pack(corpus, schedule, counts), new_batch(counts), new_group(BATCH, weighing)
    sweep = sweep_by_word if by_word else sweep_by_document
    return Shard(schedule, counts, sweep, (new_joint_memory(schedule, weighing.alphas), *memory))


def sample(shard: Shard, topical: Tokens, perspective: Tokens, exact: bool, stream: Stream) -> None:
    shard.sweep(topical, perspective, shard.schedule, shard.counts, *shard.memory, exact, stream)


@kernel
def merge(table: Table, copies: Table, rows: tuple[int, int]) -> None:
    """Share every copy's changes, in a range of rows. Unsigned counts may wrap on the way; they end up right."""
    for row in range(np.uint64(rows[0]), np.uint64(rows[1] if len(copies) else rows[0])):
        for k in range(0, table.shape[1], LANES):
            before = merged = load(table, (row, k))
            for copy in range(len(copies)):
                merged = merged + (load(copies, (copy, row, k)) - before)
            store(table, (row, k), merged)
            for copy in range(len(copies)):
                store(copies, (copy, row, k), merged)
