"""A sweep that takes a word at a time and weighs only the topics that each document uses. It suits many topics.

The word's probabilities in all topics are kept at hand. A token's draw then has three parts: its own topic, where it
mostly stays; its document's other topics, by the excess of their weights over α; and α for all topics but its own.
Perspective words have no α.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import Corpus
from fastgibbs.counts import Counts, Terms, fetch_rows, probabilities, probability, recount, terms_of
from fastgibbs.draw import HELD, cumulate, find_in_sums
from fastgibbs.joint import JointMemory, make_joint_moves
from fastgibbs.lanes import (
    LANES,
    Floats,
    Lanes,
    aligned_zeros,
    convert,
    inlined,
    kernel,
    lane,
    load,
    multiply_add,
    padded,
    prefetch,
    running_sum,
    seldom,
    store,
    take,
    total_of,
)
from fastgibbs.lists import (
    VACANT,
    Lists,
    add_topic_word,
    build,
    clear,
    entry_for,
    fetch_list,
    find_in_block,
    remove_topic_word,
    weight_without_one,
)
from fastgibbs.schedule import Schedule, Tokens
from fastgibbs.streams import Stream, uniform

_UNKNOWN = np.int64(-1)
_SLOTS_AHEAD = 3
# Enough that a word has many tokens in a part, and few enough that the part's lists stay in the cache.
_ENTRIES_IN_A_PART = 300_000


class WordOrder(NamedTuple):
    """A shard's documents in parts, and each part's tokens in runs of one row: topic words, then perspective words.

    It follows from the words alone, so it is worked out once for all sweeps.

    Attributes:
        part_start: Each part's first document.
        list_start: Where each document's list of topics starts, among those of its part; and `entries`, their room.
        slots: (tokens, 2) each run's tokens in turn, with their documents' numbers in the part.
        row_of_run, run_start: Each run's row of the table, and its first slot.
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
    slots, filled, rows_of_runs, run_lengths = np.zeros((lengths.sum() + _SLOTS_AHEAD, 2), np.uint32), 0, [], []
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


class Word(NamedTuple):
    """Working memory: the word's probability in each topic, and running sums over a list and over all topics."""

    probabilities: Floats
    listed_sums: Floats
    alpha_sums: Floats


class _Parts(NamedTuple):
    """The three parts of a draw; the listed one as a sum for each lane. `held` is whether the weight is HELD."""

    held: bool
    own: np.float32
    listed: Lanes
    alphas: np.float32


def new_word(width: int) -> Word:
    return Word(aligned_zeros((VACANT + 1,), np.float32), *aligned_zeros((2, width), np.float32))


@kernel
def sweep_by_word(
    topical: Tokens,
    perspective: Tokens,
    schedule: Schedule,
    counts: Counts,
    joint_memory: JointMemory,
    order: WordOrder,
    word: Word,
    lists: Lists,
    exact: bool,
    stream: Stream,
) -> None:
    """Resample a shard's tokens. Unless `exact`, topic words ignore the perspective words, as in the paper."""
    for part in range(len(order.part_start) - 1):
        first, stop = order.part_start[part], order.part_start[part + 1]
        make_joint_moves(topical, perspective, schedule, counts, joint_memory, first, stop, stream)
        for index in range(first, stop):
            build(lists, index - first, order.list_start[index], schedule.spans[index], topical, perspective, exact)
        for kind, tokens in enumerate((topical, perspective)):
            for run in range(order.first_runs[2 * part + kind], order.first_runs[2 * part + kind + 1]):
                fetch_rows(counts.table, order.row_of_run[run + 1 :], 1)
                _sample_run(
                    tokens.topics, kind == 0, terms_of(counts, order.row_of_run[run]), order, run, word, lists, stream
                )
        for member in range(stop - first):
            clear(lists, member)


@inlined
def _sample_run(
    topics: NDArray[np.uint16],
    topical: bool,
    terms: Terms,
    order: WordOrder,
    run: int,
    word: Word,
    lists: Lists,
    stream: Stream,
) -> None:
    alphas, in_topic, running = lists.weighing.alphas, word.probabilities, convert(0, np.float32)
    for k in range(0, len(alphas), LANES):
        store(in_topic, k, probabilities(terms, k))
        running = running + load(in_topic, k) * load(alphas, k)
    alpha, alpha_sum = (np.float64(alphas[0]), np.float64(total_of(running))) if topical else (0.0, 0.0)

    summed_member, summed_topic, entry, lane_sums = 0, VACANT, np.uint64(0), convert(0, np.float32)
    for slot in range(order.run_start[run], order.run_start[run + 1]):
        coming = slot + np.uint64(_SLOTS_AHEAD)
        prefetch(order.slots, (slot + 64, 0))
        prefetch(topics, order.slots[coming, 0])
        fetch_list(lists, order.slots[coming, 1], topical)

        token, member = order.slots[slot, 0], order.slots[slot, 1]
        old = topics[token]
        before, without, in_topic[old] = in_topic[old], probability(terms, old, -1), 0
        # If the token before was of this document and topic too, and stayed, its sums still hold.
        if (member != summed_member) | (old != summed_topic):
            entry, lane_sums = _sum_list(word, lists, member, lists.excess if topical else lists.topic_words, old)
        summed_member, summed_topic = member, old
        weight = weight_without_one(lists, entry) if topical else lists.topic_words[entry]
        parts = _Parts(weight == HELD, weight * without, lane_sums, np.float32(alpha_sum - alpha * before))
        new, new_entry = _choose(word, lists, member, old, topical, parts, stream)
        if new == old:
            in_topic[old] = before
            continue

        topics[token], summed_topic = new, VACANT
        recount(terms, old, -1)
        recount(terms, new, 1)
        after = probability(terms, new, 0)
        alpha_sum += alpha * (np.float64(without) - before + after - in_topic[new])
        in_topic[old], in_topic[new] = without, after
        if topical:
            remove_topic_word(lists, entry, weight)
            add_topic_word(lists, entry_for(lists, member, new) if new_entry == _UNKNOWN else np.uint64(new_entry), new)


@inlined
def _sum_list(word: Word, lists: Lists, member: int, weights: Floats, topic: int) -> tuple[np.uint64, Lanes]:
    """Fill in the running sums over a list. Returns a topic's entry, or the empty one, and the last sums."""
    start, entry, running = np.int64(lists.bounds[member, 0]), np.int64(len(weights) - 1), convert(0, np.float32)
    for block in range(start, lists.bounds[member, 1], LANES):
        running = multiply_add(take(word.probabilities, lists.topics, block), load(weights, block), running)
        store(word.listed_sums, block - start, running)
        entry = find_in_block(lists, block, topic, entry)
    return np.uint64(entry), running


@inlined
def _choose(
    word: Word,
    lists: Lists,
    member: int,
    old: np.uint16,
    topical: bool,
    parts: _Parts,
    stream: Stream,
) -> tuple[np.uint16, np.int64]:
    """A topic, and its entry if that is known. A draw that rounding lands on a topic of weight 0 is made again."""
    alphas, listed = lists.weighing.alphas, lane(running_sum(parts.listed), LANES - 1)
    while True:
        share = uniform(stream)
        target = share * listed + (share * (parts.own + parts.alphas) - parts.own)
        if (target < 0) | parts.held:
            return old, _UNKNOWN
        if target < listed:
            start, stop = np.int64(lists.bounds[member, 0]), np.int64(lists.bounds[member, 1])
            entry = np.uint64(start) + find_in_sums(word.listed_sums, stop - start, parts.listed, target)
            if word.probabilities[lists.topics[entry]] > 0:
                return lists.topics[entry], np.int64(entry)
        elif topical:
            lane_sums = cumulate(word.probabilities, alphas, 0.0, word.alpha_sums)
            topic = find_in_sums(word.alpha_sums, len(alphas), lane_sums, target - listed)
            if alphas[topic] * word.probabilities[topic] > 0:
                return np.uint16(topic), _UNKNOWN
        seldom()
