"""A shard's tokens sorted by word. It follows from the words alone, so it is worked out once for all sweeps."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import Corpus
from fastgibbs.lanes import padded
from fastgibbs.schedule import Schedule

SLOTS_AHEAD = 3
# Enough that a word has many tokens in a part, and few enough that the part's lists stay in the cache.
_ENTRIES_IN_A_PART = 300_000


class WordOrder(NamedTuple):
    """A shard's documents in parts, and each part's tokens in runs of one row: topic words, then perspective words.

    Attributes:
        list_start: Where each document's list of topics starts, among those of its part; and `entries`, their room.
        slots: (tokens, 2) each run's tokens in turn, with their documents' numbers in the part.
        first_runs: Where the runs of a part and a kind of word start, at `2 * part + kind`.
    """

    part_start: NDArray[np.int64]
    list_start: NDArray[np.uint32]
    entries: int
    slots: NDArray[np.uint32]
    row_of_run: NDArray[np.uint32]
    run_start: NDArray[np.uint64]
    first_runs: NDArray[np.int64]


def order_by_word(corpus: Corpus, schedule: Schedule, width: int) -> WordOrder:
    lengths = schedule.lengths
    room = np.minimum(padded(lengths[:, 0]), width)
    before = np.cumsum(room) - room
    part_start = np.flatnonzero(np.diff(before // _ENTRIES_IN_A_PART, prepend=-1, append=-1))
    list_start = before - np.repeat(before[part_start[:-1]], np.diff(part_start))
    lengths[:, 0] *= schedule.single_moves

    # The sweep looks a few slots, and one run, past the end.
    slots, filled, rows_of_runs, run_lengths = np.zeros((lengths.sum() + SLOTS_AHEAD, 2), np.uint32), 0, [], []
    for part in (slice(*bounds) for bounds in pairwise(part_start)):
        for kind, words in enumerate((corpus.topic_words, corpus.perspective_words)):
            own = lengths[part, kind]
            member = np.repeat(np.arange(len(own)), own)
            tokens = np.arange(len(member)) + (schedule.spans[part, kind, 0] - (np.cumsum(own) - own))[member]
            rows = words[tokens] + kind * schedule.first_rows[part][member]
            # NumPy sorts narrow integers in linear time.
            order = np.argsort(rows.astype(np.min_scalar_type(rows.max(initial=0))), kind="stable")
            slots[filled : filled + len(order)] = np.column_stack([tokens[order], member[order]])
            filled += len(order)
            tokens_of_row = np.bincount(rows)
            rows_of_runs.append(np.flatnonzero(tokens_of_row))
            run_lengths.append(tokens_of_row[rows_of_runs[-1]])
    return WordOrder(
        part_start,
        list_start.astype(np.uint32),
        int((list_start + room).max()),
        slots,
        np.concatenate([*rows_of_runs, [0]]).astype(np.uint32),
        np.cumsum(np.concatenate([[0], *run_lengths]), dtype=np.uint64),
        np.cumsum([0, *map(len, rows_of_runs)]),
    )
