"""One pass over a shard's documents, a group at a time."""

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined, kernel
from fastgibbs.draw import BATCH, Batch, Counts, expire_floors, renew_floors, resample
from fastgibbs.group import Group, Span, Tokens, add_topic_words, enter, leave, tokens_in
from fastgibbs.joint import move_jointly
from fastgibbs.lanes import LANES, prefetch
from fastgibbs.schedule import Schedule
from fastgibbs.streams import Stream, uniform

CONCEPTS, BACKGROUND, FIRST_COMMUNITY = 0, 1, 2


@kernel
def sweep_shard(
    topical: Tokens,
    perspective: Tokens,
    schedule: Schedule,
    counts: Counts,
    first_row_of_community: NDArray[np.int64],
    batch: Batch,
    group: Group,
    exact: bool,
    stream: Stream,
) -> None:
    """Resample every token of a shard. Unless `exact`, topic words ignore the perspective words, as in the paper."""
    for family in range(len(counts.totals)):
        renew_floors(counts, batch, family)
    # The background's totals do not matter, so its floors must never be in the way.
    for k in range(batch.floors.shape[1]):
        batch.floors[BACKGROUND, k] = 0
    for index, community in enumerate(schedule.community_of_group):
        first, stop = schedule.group_start[index], schedule.group_start[index + 1]
        spans, first_row, family = (
            schedule.spans[first:stop],
            first_row_of_community[community],
            FIRST_COMMUNITY + community,
        )
        for member in range(len(spans)):
            _fetch(schedule.spans[min(stop + member, len(schedule.spans) - 1)], topical, perspective)
            enter(group, member, spans[member], topical, perspective, exact)
            for _ in range(int(schedule.joint_moves[first + member] + np.float64(uniform(stream)))):
                move_jointly(topical, perspective, spans[member], counts, first_row, group, member, batch.sums, stream)
                expire_floors(batch, CONCEPTS)
                expire_floors(batch, family)
        _sample_topic_words(topical, spans, schedule.single_moves[first:stop], counts, batch, group, stream)
        if _all_short(spans, len(group.alphas)):
            for member in range(len(spans)):
                _follow_tokens(topical, perspective, spans[member], counts, first_row, family, batch, stream)
        else:
            _sample_perspective_words(perspective, spans, counts, first_row, family, batch, group, stream)
        for member in range(len(spans)):
            leave(group, member, spans[member], topical)


@inlined
def _fetch(span: Span, topical: Tokens, perspective: Tokens) -> None:
    """Bring a document of the next group into the cache."""
    for kind, tokens in enumerate((topical, perspective)):
        for token in range(span[kind, 0], span[kind, 1] + LANES - 1, LANES):
            prefetch(tokens.words, token)
            prefetch(tokens.topics, token)


@inlined
def _next_word(tokens: Tokens, token: np.uint32) -> np.int32:
    return tokens.words[min(token + np.uint64(1), np.uint64(len(tokens.words) - 1))]


@inlined
def _sample_topic_words(
    topical: Tokens,
    spans: NDArray[np.uint32],
    lengths: NDArray[np.int64],
    counts: Counts,
    batch: Batch,
    group: Group,
    stream: Stream,
) -> None:
    """Each document gives one token to each batch, since its weights change with every draw."""
    members = len(lengths)
    for position in range(lengths[0]):
        while lengths[members - 1] <= position:
            members -= 1
        size = np.int64(0)
        for member in range(members):
            token = np.uint32(spans[member, 0, 0] + position)
            old = topical.topics[token]
            # A topic's last token cannot leave its perspective words behind.
            free = np.int64((group.topic_words[member, old] > 1) | (group.perspective_words[member, old] == 0))
            add_topic_words(group, member, old, -free)
            slot = np.uint64(size)
            batch.row[slot], batch.next_row[slot] = topical.words[token], _next_word(topical, token)
            batch.document[slot], batch.topic[slot], group.token_of_slot[slot] = member, old, token
            size += free
        resample(counts, batch, size, group.weights, CONCEPTS, stream)
        for index in range(size):
            topical.topics[group.token_of_slot[index]] = batch.topic[index]
            add_topic_words(group, batch.document[index], batch.topic[index], 1)


@inlined
def _sample_perspective_words(
    perspective: Tokens,
    spans: NDArray[np.uint32],
    counts: Counts,
    first_row: int,
    family: int,
    batch: Batch,
    group: Group,
    stream: Stream,
) -> None:
    """Perspective words leave their document's weights alone, so a batch may hold several from one document.

    It takes them from far apart in the queue, since near neighbours are often the same word.
    """
    queued = 0
    for member in range(len(spans)):
        for token in tokens_in(spans[member], 1):
            group.queue[np.uint64(queued)] = token * np.uint64(BATCH) + np.uint64(member)
            queued += 1
    batches = -(-queued // BATCH)
    for first in range(batches):
        size = (queued - first + batches - 1) // batches
        for slot in range(size):
            entry = group.queue[np.uint64(first + slot * batches)]
            token, batch.document[slot] = entry // np.uint64(BATCH), entry % np.uint64(BATCH)
            batch.row[slot] = first_row + perspective.words[token]
            batch.next_row[slot] = first_row + _next_word(perspective, token)
            batch.topic[slot], group.token_of_slot[slot] = perspective.topics[token], token
        resample(counts, batch, size, group.topic_words, family, stream)
        for slot in range(size):
            perspective.topics[group.token_of_slot[slot]] = batch.topic[slot]


@inlined
def _all_short(spans: NDArray[np.uint32], width: int) -> bool:
    """Whether it is quicker to go through each document's topic words than through all topics."""
    longest = 0
    for member in range(len(spans)):
        longest = max(longest, spans[member, 0, 1] - spans[member, 0, 0])
    return longest * LANES <= width


@inlined
def _follow_tokens(
    topical: Tokens,
    perspective: Tokens,
    span: Span,
    counts: Counts,
    first_row: int,
    family: int,
    batch: Batch,
    stream: Stream,
) -> None:
    """Let each perspective word of a short document choose among the document's topic words, and take that topic."""
    topics, table, sums = topical.topics[span[0, 0] : span[0, 1]], counts.table, batch.sums[0]
    totals, mass = counts.totals[family], counts.mass_of_family[family]
    for token in tokens_in(span, 1):
        row, old = np.uint32(first_row + perspective.words[token]), perspective.topics[token]
        table[row, old] -= 1
        totals[old] -= 1
        total = np.float32(0)
        for index, topic in enumerate(topics):
            total += (np.float32(table[row, topic]) + counts.prior_of_row[row]) / (np.float32(totals[topic]) + mass)
            sums[index] = total
        target, chosen = uniform(stream) * total, 0
        for index in range(len(topics) - 1):
            chosen += sums[index] <= target
        new = perspective.topics[token] = topics[np.uint64(chosen)]
        table[row, new] += 1
        totals[new] += 1
    expire_floors(batch, family)
