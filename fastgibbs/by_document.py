"""A sweep that takes a group of documents at a time and weighs every topic. It is the quicker one for few topics."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.batch import Batch, expire_floors, resample
from fastgibbs.counts import Counts, Terms, probability, recount, terms_of
from fastgibbs.draw import Weighing, weight_of
from fastgibbs.joint import JointMemory, make_joint_moves
from fastgibbs.lanes import LANES, Floats, aligned_zeros, convert, inlined, kernel, load, prefetch, store
from fastgibbs.packing import PERSPECTIVE, Packing
from fastgibbs.schedule import Schedule, Span, Tokens, fetch_document, tokens_in
from fastgibbs.streams import Stream, uniform

_SLOTS_AHEAD, _TOKENS_AHEAD = 192, 8


class Group(NamedTuple):
    """Working memory of the documents that are sampled side by side: a row over topics for each, end to end.

    A `document` is where a member's row starts.

    Attributes:
        topic_words, perspective_words: Counts, which are 0 between groups. The first are floats, since they are the
            perspective words' weights.
        weights: The topic words' weights.
    """

    topic_words: Floats
    perspective_words: NDArray[np.uint32]
    weights: Floats
    weighing: Weighing


def new_group(members: int, weighing: Weighing) -> Group:
    shape = members, len(weighing.alphas)
    counts = (aligned_zeros(shape, kind).ravel() for kind in (np.float32, np.uint32))
    weights = aligned_zeros(shape, np.float32)
    weights[:] = weighing.alphas
    return Group(next(counts), next(counts), weights.ravel(), weighing)


@kernel
def sweep_by_document(
    topical: Tokens,
    perspective: Tokens,
    schedule: Schedule,
    counts: Counts,
    joint_memory: JointMemory,
    packing: Packing,
    batch: Batch,
    group: Group,
    exact: bool,
    stream: Stream,
) -> None:
    """Resample a shard's tokens. Unless `exact`, topic words ignore the perspective words, as in the paper."""
    width, starts = counts.table.shape[1], packing.batch_start
    for index in range(len(packing.group_start) - 1):
        first, stop = packing.group_start[index], packing.group_start[index + 1]
        make_joint_moves(topical, perspective, schedule, counts, joint_memory, first, stop, stream)
        spans, short = schedule.spans[first:stop], True
        for member, span in enumerate(spans):
            fetch_document(schedule.spans[min(stop + member, len(schedule.spans) - 1)], topical, perspective)
            _enter(group, np.uint64(member * width), span, topical, perspective, exact)
            short &= (span[0, 1] - span[0, 0]) * LANES <= width

        phases = packing.phase_start[3 * index : 3 * index + 4]
        for phase in range(PERSPECTIVE if short else 3):
            topics = perspective.topics if phase == PERSPECTIVE else topical.topics
            store(batch.slots[0].weight, 0, 0)
            expire_floors(batch)
            family = counts.family_of_row[packing.rows[starts[phases[phase]]]]
            for number in range(phases[phase], phases[phase + 1]):
                size = _load_batch(packing, np.uint64(number), width, batch)
                if short:
                    size = _drop_held(topics, size, batch, group)
                following = phases[3] if short and number + 1 == phases[PERSPECTIVE] else number + 1
                coming = packing.rows[starts[np.uint64(following)] :]
                _sample_batch(topics, phase != PERSPECTIVE, counts, family, size, batch, group, coming, stream)
        if short:
            first_slot, stop_slot = np.uint64(starts[phases[PERSPECTIVE]]), np.uint64(starts[phases[3]])
            _follow_topic_words(topical, perspective, spans, counts, packing, first_slot, stop_slot, batch.sums, stream)
        for member, span in enumerate(spans):
            _leave(group, np.uint64(member * width), span, topical)


@inlined
def _load_batch(packing: Packing, number: int, width: int, batch: Batch) -> np.uint64:
    slots, first = batch.slots[0], packing.batch_start[number]
    _fetch_slots(packing, first + _SLOTS_AHEAD)
    store(slots.token, 0, load(packing.tokens, first))
    store(slots.row, 0, load(packing.rows, first))
    store(slots.document, 0, convert(load(packing.members, first), np.uint32) * width)
    return np.uint64(packing.batch_start[number + np.uint64(1)] - first)


@inlined
def _drop_held(topics: NDArray[np.uint16], size: np.uint64, batch: Batch, group: Group) -> np.uint64:
    """Spare the draws of tokens that their perspective words hold in place. Short documents have many."""
    slots, kept = batch.slots[0], np.uint64(0)
    for slot in range(size):
        token, row, document = slots.token[slot], slots.row[slot], slots.document[slot]
        slots.token[kept], slots.row[kept], slots.document[kept] = token, row, document
        place = document + topics[token]
        kept += np.uint64((group.topic_words[place] > np.float32(1)) | (group.perspective_words[place] == 0))
    return kept


@inlined
def _sample_batch(
    topics: NDArray[np.uint16],
    topical: bool,
    counts: Counts,
    family: int,
    size: np.uint64,
    batch: Batch,
    group: Group,
    coming: NDArray[np.uint32],
    stream: Stream,
) -> None:
    slots = batch.slots[0]
    for slot in range(size):
        old = slots.topic[slot] = topics[slots.token[slot]]
        counts.table[slots.row[slot], old] -= 1
        if topical:
            slots.weight[slot] = _add_topic_words(group, slots.document[slot] + old, -1)
    resample(counts, batch, np.int64(size), group.weights if topical else group.topic_words, family, coming, stream)
    for slot in range(size):
        new = topics[slots.token[slot]] = slots.topic[slot]
        if topical:
            _add_topic_words(group, slots.document[slot] + new, 1)


@inlined
def _fetch_slots(packing: Packing, slot: int) -> None:
    prefetch(packing.tokens, slot)
    prefetch(packing.rows, slot)
    prefetch(packing.members, slot)


@inlined
def _follow_topic_words(
    topical: Tokens,
    perspective: Tokens,
    spans: NDArray[np.uint32],
    counts: Counts,
    packing: Packing,
    first: np.uint64,
    stop: np.uint64,
    sums: Floats,
    stream: Stream,
) -> None:
    """Let each perspective word of short documents choose one of its document's topic words."""
    fetched, (_, prior, totals, mass) = first, terms_of(counts, packing.rows[first])
    for slot in range(first, stop):
        while fetched < min(slot + np.uint64(_TOKENS_AHEAD), stop):
            _fetch_slots(packing, fetched + _SLOTS_AHEAD)
            for token in tokens_in(spans[packing.members[fetched]], 0):
                prefetch(counts.table, (packing.rows[fetched], topical.topics[token]))
            fetched += np.uint64(1)
        span, token = spans[packing.members[slot]], packing.tokens[slot]
        terms, topics = (
            Terms(counts.table[packing.rows[slot]], prior, totals, mass),
            topical.topics[span[0, 0] : span[0, 1]],
        )
        recount(terms, perspective.topics[token], -1)
        total = np.float32(0)
        for index, topic in enumerate(topics):
            total = sums[index] = total + probability(terms, topic, 0)
        target, chosen = uniform(stream) * total, 0
        for index in range(len(topics) - 1):
            chosen += sums[index] <= target
        new = perspective.topics[token] = topics[np.uint64(chosen)]
        recount(terms, new, 1)


@inlined
def _add_topic_words(group: Group, place: np.uint64, change: int) -> np.float32:
    """Change the count at `document + topic`, and return the new weight."""
    count = group.topic_words[place] + np.float32(change)
    weight = weight_of(group.weighing, count, group.perspective_words[place])
    group.topic_words[place], group.weights[place] = count, weight
    return weight


@inlined
def _enter(group: Group, document: np.uint64, span: Span, topical: Tokens, perspective: Tokens, exact: bool) -> None:
    """Count a document's tokens into a row. Unless `exact`, its perspective words carry no weight."""
    if exact:
        for token in tokens_in(span, 1):
            group.perspective_words[document + perspective.topics[token]] += 1
    for token in tokens_in(span, 0):
        _add_topic_words(group, document + topical.topics[token], 1)


@inlined
def _leave(group: Group, document: np.uint64, span: Span, topical: Tokens) -> None:
    """Empty a row again, by its tokens if they are few."""
    alphas = group.weighing.alphas
    if 4 * (span[0, 1] - span[0, 0]) < len(alphas):
        for token in tokens_in(span, 0):
            place = document + topical.topics[token]
            group.topic_words[place] = group.perspective_words[place] = 0
            group.weights[place] = alphas[0]
        return
    for k in range(0, len(alphas), LANES):
        store(group.topic_words, document + k, 0)
        store(group.perspective_words, document + k, 0)
        store(group.weights, document + k, load(alphas, k))
