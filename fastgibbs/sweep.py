"""One pass over a shard's documents, a group at a time. Each document of a group gives one token to each batch."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined, kernel
from fastgibbs.corpus import Assignments, Corpus
from fastgibbs.draw import BATCH, Batch, Counts, draw_alone, expire_floors, floats, renew_floors, resample
from fastgibbs.lanes import LANES, aligned_zeros, load, prefetch, store
from fastgibbs.schedule import Schedule
from fastgibbs.streams import Stream, below, uniform

CONCEPTS, BACKGROUND, FIRST_COMMUNITY = 0, 1, 2

_TABULATED = 512
# Keeps sums within float32. A topic with this weight takes the token in any case.
_LARGEST_WEIGHT = 2.0**90


class Group(NamedTuple):
    """Working memory: a row for each document in flight, over topics, and a queue of perspective tokens.

    `weights` is (n + α) · ((n + 1) / n) ^ m, for n `topic_words` and m `perspective_words` in a topic. The second
    factor is how much likelier the perspective words become if the topic gains a token.
    """

    topic_words: NDArray[np.int32]
    perspective_words: NDArray[np.int32]
    weights: NDArray[np.float32]
    empty_weights: NDArray[np.float32]
    weight_table: NDArray[np.float32]
    first_token: NDArray[np.uint64]
    token_of_slot: NDArray[np.uint64]
    queue: NDArray[np.uint64]
    products: NDArray[np.float64]


@lru_cache(maxsize=4)
def _weight_table(alpha: float) -> NDArray[np.float32]:
    # Rows are a little longer than a power of two, or they would all compete for the same places in the cache.
    n, m = np.ogrid[:_TABULATED, : _TABULATED + LANES]
    return np.minimum((n + alpha) * (1 + 1 / np.maximum(n, 1)) ** m, _LARGEST_WEIGHT).astype(np.float32)


def new_group(topics: int, width: int, alpha: float, longest: int) -> Group:
    empty = aligned_zeros((width,), np.float32)
    empty[:topics] = alpha
    topic_words, perspective_words = aligned_zeros((2, BATCH, width), np.int32)
    first_token, token_of_slot = aligned_zeros((2, BATCH), np.uint64)
    return Group(
        topic_words,
        perspective_words,
        aligned_zeros((BATCH + 1, width), np.float32),
        empty,
        _weight_table(alpha),
        first_token,
        token_of_slot,
        queue=aligned_zeros((BATCH * longest + 1,), np.uint64),
        products=aligned_zeros((width,), np.float64),
    )


@inlined
def _add_topic_words(group: Group, member: int, topic: int, change: int) -> None:
    n, m = np.uint32(group.topic_words[member, topic] + change), np.uint32(group.perspective_words[member, topic])
    group.topic_words[member, topic] = n
    if (n | m) < _TABULATED:
        group.weights[member, topic] = group.weight_table[n, m]
    else:
        weight = (n + np.float64(group.empty_weights[0])) * (1.0 + 1.0 / n) ** np.float64(m)
        group.weights[member, topic] = min(weight, _LARGEST_WEIGHT)


@inlined
def _count(counts: Counts, row: int, topic: int, change: int) -> None:
    counts.table[row, topic] += change
    counts.totals[counts.family_of_row[row], topic] += change


@inlined
def _move_jointly(
    corpus: Corpus,
    assignments: Assignments,
    counts: Counts,
    batch: Batch,
    group: Group,
    member: int,
    document: int,
    first_row: int,
    stream: Stream,
) -> None:
    """Move one topic word together with the perspective words that point at it.

    In the model each perspective word picks a token and takes its topic, so given the topics it points at each of its
    topic's n tokens with probability 1 / n. This draws the pointers, and then the token's topic given them.
    """
    topic_of_token, topic_of_perspective = assignments
    token = corpus.topic_start[document]
    token += below(stream, corpus.topic_start[document + 1] - token)
    word, old = corpus.topic_words[token], topic_of_token[token]
    following = 0
    for follower in range(corpus.perspective_start[document], corpus.perspective_start[document + 1]):
        if topic_of_perspective[follower] == old and uniform(stream) * group.topic_words[member, old] < 1:
            group.queue[following] = follower
            following += 1
            _count(counts, first_row + corpus.perspective_words[follower], old, -1)
    _count(counts, word, old, -1)
    group.perspective_words[member, old] -= following
    _add_topic_words(group, member, old, -1)

    products = group.products
    for k in range(len(products)):
        products[k] = group.topic_words[member, k] + group.empty_weights[k]
    for index in range(following):
        follower_word = corpus.perspective_words[group.queue[index]]
        row = np.uint32(first_row + follower_word)
        family = counts.family_of_row[row]
        # The followers enter the counts one after another.
        prior, mass = np.float64(counts.prior_of_row[row]), np.float64(counts.mass_of_family[family]) + index
        for earlier in range(index):
            prior += corpus.perspective_words[group.queue[earlier]] == follower_word
        for k in range(len(products)):
            products[k] *= (counts.table[row, k] + prior) / (counts.totals[family, k] + mass)
        if index % 3 == 2:
            largest = 0.0
            for k in range(len(products)):
                largest = max(largest, products[k])
            for k in range(len(products)):
                products[k] *= 1 / largest
    for k in range(len(products)):
        group.weights[BATCH, k] = products[k]

    new = draw_alone(counts, word, group.weights, BATCH, batch.sums, stream)
    topic_of_token[token] = new
    _count(counts, word, new, 1)
    group.perspective_words[member, new] += following
    _add_topic_words(group, member, new, 1)
    for index in range(following):
        topic_of_perspective[group.queue[index]] = new
        _count(counts, first_row + corpus.perspective_words[group.queue[index]], new, 1)


@inlined
def _enter(corpus: Corpus, assignments: Assignments, group: Group, member: int, document: int, exact: bool) -> None:
    """Count a document's tokens into a row of the group."""
    for k in range(0, group.weights.shape[1], LANES):
        store(group.topic_words, (member, k), 0)
        store(group.perspective_words, (member, k), 0)
        store(group.weights, (member, k), load(group.empty_weights, k))
    for token in _tokens(corpus.perspective_start, document):
        prefetch(corpus.perspective_words, token)
        group.perspective_words[member, assignments.topic_of_perspective[token]] += exact
    for token in _tokens(corpus.topic_start, document):
        prefetch(corpus.topic_words, token)
        _add_topic_words(group, member, assignments.topic_of_token[token], 1)
    group.first_token[member] = corpus.topic_start[document]


@inlined
def _tokens(start: NDArray[np.int64], document: int) -> range:
    """Unsigned, which spares each look-up a test for a negative index."""
    return range(np.uint64(start[document]), np.uint64(start[document + 1]))


@inlined
def _fetch_row(counts: Counts, row: int) -> None:
    for k in range(0, counts.table.shape[1], 2 * LANES):
        prefetch(counts.table, (row, k))


@inlined
def _sample_topic_words(
    corpus: Corpus,
    assignments: Assignments,
    counts: Counts,
    batch: Batch,
    group: Group,
    lengths: NDArray[np.int64],
    stream: Stream,
) -> None:
    topic_of_token, members = assignments.topic_of_token, len(lengths)
    for position in range(lengths[0]):
        while lengths[members - 1] <= position:
            members -= 1
        size = 0
        for member in range(members):
            token = group.first_token[member] + np.uint64(position)
            old, word = topic_of_token[token], np.uint32(corpus.topic_words[token])
            _fetch_row(counts, word)
            # A topic's last token cannot leave its perspective words behind.
            free = np.int64((group.topic_words[member, old] > 1) | (group.perspective_words[member, old] == 0))
            _add_topic_words(group, member, old, -free)
            slot = np.uint64(size)
            batch.row[slot], batch.document[slot], batch.topic[slot] = word, member, old
            group.token_of_slot[slot] = token
            size += free
        resample(counts, batch, size, group.weights, CONCEPTS, stream)
        for index in range(size):
            topic_of_token[group.token_of_slot[index]] = batch.topic[index]
            _add_topic_words(group, batch.document[index], batch.topic[index], 1)


@inlined
def _sample_perspective_words(
    corpus: Corpus,
    assignments: Assignments,
    counts: Counts,
    batch: Batch,
    group: Group,
    documents: NDArray[np.int64],
    first_row: int,
    family: int,
    stream: Stream,
) -> None:
    """Perspective words leave their document's weights alone, so a batch may hold several from one document.

    It takes them from far apart in the queue, since near neighbours are often the same word.
    """
    topic_of_perspective, queued = assignments.topic_of_perspective, 0
    for member, document in enumerate(documents):
        for k in range(0, group.weights.shape[1], LANES):
            store(group.weights, (member, k), floats(group.topic_words, member, k))
        for token in _tokens(corpus.perspective_start, document):
            group.queue[np.uint64(queued)] = token * np.uint64(BATCH) + np.uint64(member)
            queued += 1
    batches = -(-queued // BATCH)
    for first in range(batches):
        size = (queued - first + batches - 1) // batches
        for slot in range(size):
            entry = group.queue[np.uint64(first + slot * batches)]
            token, batch.document[slot] = entry // np.uint64(BATCH), entry % np.uint64(BATCH)
            row = np.uint32(first_row + corpus.perspective_words[token])
            _fetch_row(counts, row)
            batch.row[slot], batch.topic[slot], group.token_of_slot[slot] = row, topic_of_perspective[token], token
        resample(counts, batch, size, group.weights, family, stream)
        for slot in range(size):
            topic_of_perspective[group.token_of_slot[slot]] = batch.topic[slot]


@kernel
def sweep_shard(
    corpus: Corpus,
    assignments: Assignments,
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
    # The background's totals do not matter, and its floors are never renewed.
    for k in range(batch.floors.shape[1]):
        batch.floors[BACKGROUND, k] = 0
    for index in range(len(schedule.group_start) - 1):
        first, stop = schedule.group_start[index], schedule.group_start[index + 1]
        documents = schedule.documents[first:stop]
        community = corpus.community_of_document[documents[0]]
        first_row, family = first_row_of_community[community], FIRST_COMMUNITY + community
        for member, document in enumerate(documents):
            _enter(corpus, assignments, group, member, document, exact)
            for _ in range(int(schedule.joint_moves[first + member] + np.float64(uniform(stream)))):
                _move_jointly(corpus, assignments, counts, batch, group, member, document, first_row, stream)
                expire_floors(batch, CONCEPTS)
                expire_floors(batch, family)
        _sample_topic_words(corpus, assignments, counts, batch, group, schedule.single_moves[first:stop], stream)
        _sample_perspective_words(corpus, assignments, counts, batch, group, documents, first_row, family, stream)
