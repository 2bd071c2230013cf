"""Which tokens are drawn side by side. It follows from the words alone, so it is worked out once for all sweeps."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.batch import BATCH
from fastgibbs.corpus import Corpus, Documents
from fastgibbs.counts import Counts
from fastgibbs.lanes import inlined, kernel
from fastgibbs.schedule import Schedule, tokens_in

PERSPECTIVE = 2
"""A group's last phase. The two before it are numbered as their families: concepts, and background."""

_TRIES = 8


class Packing(NamedTuple):
    """A shard's documents in groups, each group's tokens in three phases, and each phase in batches.

    Attributes:
        tokens, rows, members: For each slot of each batch in turn; a member is a document's place in its group.
        batch_start: Each batch's first slot.
        phase_start: Each phase's first batch, at `3 * group + phase`.
    """

    group_start: NDArray[np.int64]
    tokens: NDArray[np.uint32]
    rows: NDArray[np.uint32]
    members: NDArray[np.uint8]
    batch_start: NDArray[np.uint32]
    phase_start: NDArray[np.int64]


class _Queue(NamedTuple):
    """A phase's tokens, as `token * BATCH + member`, in lines that each give one token to a batch."""

    entries: NDArray[np.uint64]
    heads: NDArray[np.int64]
    stops: NDArray[np.int64]
    spare: NDArray[np.uint64]
    place_of_word: NDArray[np.int64]


def pack(corpus: Corpus, schedule: Schedule, counts: Counts) -> Packing:
    firsts = np.concatenate([np.arange(*stretch, BATCH) for stretch in pairwise(schedule.stretch_start)])
    lengths, rows = schedule.lengths.sum(axis=1), len(counts.table)
    # The sweep reads up to two batches past the end.
    slots = (np.zeros(lengths.sum() + 2 * BATCH, kind) for kind in (np.uint32, np.uint32, np.uint8, np.uint32))
    packing = Packing(np.append(firsts, len(lengths)), *slots, np.zeros(3 * len(firsts) + 1, np.int64))  # type: ignore[call-arg]
    entries, spare = np.empty((2, np.add.reduceat(lengths, firsts).max()), np.uint64)
    queue = _Queue(entries, np.zeros(BATCH, np.int64), np.zeros(BATCH, np.int64), spare, np.zeros(rows, np.int64))
    _pack(corpus.documents, schedule, counts.family_of_row, packing, queue, np.full(rows, -1))
    return packing._replace(batch_start=packing.batch_start[: packing.phase_start[-1] + 1].copy())


@kernel
def _pack(
    corpus: Documents,
    schedule: Schedule,
    family_of_row: NDArray[np.uint32],
    packing: Packing,
    queue: _Queue,
    last_batch_of_row: NDArray[np.int64],
) -> None:
    slot = batch = 0
    for group in range(len(packing.group_start) - 1):
        first, stop = packing.group_start[group], packing.group_start[group + 1]
        for phase in range(3):
            kind = phase // PERSPECTIVE
            words = corpus.perspective_words if kind else corpus.topic_words
            first_row, queued = kind * schedule.first_rows[first], 0
            for member in range(BATCH):
                queue.heads[member] = queued
                if first + member < stop and (kind or schedule.single_moves[first + member]):
                    for token in tokens_in(schedule.spans[first + member], kind):
                        if kind or family_of_row[words[token]] == phase:
                            queue.entries[queued] = token * np.uint64(BATCH) + np.uint64(member)
                            queued += 1
                    _bring_repeats_together(queue, queue.entries[queue.heads[member] : queued], words)
                queue.stops[member] = queued
            if kind:
                # Perspective words leave their document's weights alone, so a batch may hold several from one.
                for line in range(BATCH):
                    queue.heads[line], queue.stops[line] = queued * line // BATCH, queued * (line + 1) // BATCH
            end = slot + queued
            while slot < end:
                for line in range(BATCH):
                    head = queue.heads[line]
                    for place in range(head, min(queue.stops[line], head + _TRIES)):
                        token, member = divmod(queue.entries[place], np.uint64(BATCH))
                        row = first_row + words[token]
                        if last_batch_of_row[row] != batch:
                            last_batch_of_row[row], queue.entries[place] = batch, queue.entries[head]
                            packing.tokens[slot], packing.rows[slot], packing.members[slot] = token, row, member
                            queue.heads[line] += 1
                            slot += 1
                            break
                batch += 1
                packing.batch_start[batch] = slot
            packing.phase_start[3 * group + phase + 1] = batch


@inlined
def _bring_repeats_together(queue: _Queue, entries: NDArray[np.uint64], words: NDArray[np.int32]) -> None:
    """A counting sort by word, in order of first use, so that a word's later tokens find its row in the cache."""
    places, end = queue.place_of_word, 0
    for index, entry in enumerate(entries):
        queue.spare[index] = entry
        places[words[entry // np.uint64(BATCH)]] -= 1
    for entry in queue.spare[: len(entries)]:
        word = words[entry // np.uint64(BATCH)]
        if places[word] < 0:
            places[word], end = end, end - places[word]
        entries[places[word]] = entry
        places[word] += 1
    for entry in entries:
        places[words[entry // np.uint64(BATCH)]] = 0
