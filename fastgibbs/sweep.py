"""One pass over a shard's documents, a group at a time. Each document of a group gives one token to each batch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined, kernel
from fastgibbs.corpus import Assignments, Corpus
from fastgibbs.draw import BATCH, Batch, Counts, draw_alone, renew_bounds, resample
from fastgibbs.lanes import LANES, aligned_zeros, load, splat, store
from fastgibbs.schedule import Schedule
from fastgibbs.streams import Stream, below, uniform

CONCEPTS, BACKGROUND, FIRST_COMMUNITY = 0, 1, 2

_TABULATED = 128
# Keeps sums within float32. A topic with this weight takes the token in any case.
_LARGEST_WEIGHT = 2.0**90


class Group(NamedTuple):
    """Working memory: a row for each document in flight, over topics.

    `weights` is (n + α) · ((n + 1) / n) ^ m, for n `topic_words` and m `perspective_words` in a topic. The second
    factor is how much likelier the perspective words become if the topic gains a token.
    """

    topic_words: NDArray[np.float32]
    perspective_words: NDArray[np.float32]
    weights: NDArray[np.float32]
    empty_weights: NDArray[np.float32]
    weight_table: NDArray[np.float32]
    first_token: NDArray[np.uint64]
    length: NDArray[np.int64]
    token_of_slot: NDArray[np.uint64]
    followers: NDArray[np.int64]
    products: NDArray[np.float64]


def new_group(topics: int, width: int, alpha: float, longest: int) -> Group:
    n, m = np.ogrid[:_TABULATED, :_TABULATED]
    table = np.minimum((n + alpha) * (1 + 1 / np.maximum(n, 1)) ** m, _LARGEST_WEIGHT).astype(np.float32)
    empty = aligned_zeros((1, width), np.float32)
    empty[0, :topics] = alpha
    topic_words, perspective_words, weights = aligned_zeros((3, BATCH, width), np.float32)
    first_token, token_of_slot = aligned_zeros((2, 2 * BATCH), np.uint64)
    length, followers = aligned_zeros((BATCH,), np.int64), aligned_zeros((longest,), np.int64)
    products = aligned_zeros((width,), np.float64)
    return Group(
        topic_words, perspective_words, weights, empty, table, first_token, length, token_of_slot, followers, products
    )


@inlined
def _reweigh(group: Group, member: int, topic: int) -> None:
    n, m = group.topic_words[member, topic], group.perspective_words[member, topic]
    if n + m < _TABULATED:
        group.weights[member, topic] = group.weight_table[np.uint32(n), np.uint32(m)]
    else:
        weight = (n + group.empty_weights[0, 0]) * (1.0 + 1.0 / n) ** np.float64(m)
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
            group.followers[following] = follower
            following += 1
            _count(counts, first_row + corpus.perspective_words[follower], old, -1)
    _count(counts, word, old, -1)
    group.topic_words[member, old] -= 1
    group.perspective_words[member, old] -= following

    products = group.products
    for k in range(len(products)):
        products[k] = group.topic_words[member, k] + group.empty_weights[0, k]
    for index in range(following):
        follower_word = corpus.perspective_words[group.followers[index]]
        row = np.uint32(first_row + follower_word)
        family = counts.family_of_row[row]
        # The followers enter the counts one after another.
        prior, mass = np.float64(counts.prior_of_row[row]), np.float64(counts.mass_of_family[family]) + index
        for earlier in range(index):
            prior += corpus.perspective_words[group.followers[earlier]] == follower_word
        for k in range(len(products)):
            products[k] *= (counts.table[row, k] + prior) / (counts.totals[family, k] + mass)
        if index % 3 == 2:
            largest = 0.0
            for k in range(len(products)):
                largest = max(largest, products[k])
            for k in range(len(products)):
                products[k] *= 1 / largest
    for k in range(len(products)):
        group.weights[member, k] = products[k]

    new = draw_alone(counts, word, group.weights, member, batch.sums, stream)
    topic_of_token[token] = new
    _count(counts, word, new, 1)
    group.topic_words[member, new] += 1
    group.perspective_words[member, new] += following
    for index in range(following):
        topic_of_perspective[group.followers[index]] = new
        _count(counts, first_row + corpus.perspective_words[group.followers[index]], new, 1)


@inlined
def _sample_topic_words(
    corpus: Corpus, assignments: Assignments, counts: Counts, batch: Batch, group: Group, members: int, stream: Stream
) -> None:
    topic_of_token = assignments.topic_of_token
    for position in range(group.length[0]):
        while group.length[members - 1] <= position:
            members -= 1
        size = 0
        for member in range(members):
            token = group.first_token[member] + np.uint64(position)
            old = topic_of_token[token]
            # A topic's last token cannot leave its perspective words behind.
            free = (group.topic_words[member, old] > 1) | (group.perspective_words[member, old] == 0)
            group.topic_words[member, old] -= np.float32(free)
            _reweigh(group, member, old)
            slot = np.uint64(size)
            batch.row[slot], batch.document[slot], batch.topic[slot] = corpus.topic_words[token], member, old
            group.token_of_slot[slot] = token
            size += free
        resample(counts, batch, size, group.weights, CONCEPTS, stream)
        for index in range(size):
            document, new = batch.document[index], batch.topic[index]
            topic_of_token[group.token_of_slot[index]] = new
            group.topic_words[document, new] += np.float32(1)
            _reweigh(group, document, new)


@inlined
def _sample_perspective_words(
    corpus: Corpus,
    assignments: Assignments,
    counts: Counts,
    batch: Batch,
    group: Group,
    members: int,
    first_row: int,
    family: int,
    stream: Stream,
) -> None:
    """Perspective words leave their document's weights alone, so a batch may hold several from one document."""
    topic_of_perspective = assignments.topic_of_perspective
    remaining = 0
    for member in range(members):
        remaining += group.length[member]
    member = position = 0
    while remaining:
        size = min(remaining, BATCH)
        remaining -= size
        for slot in range(size):
            while position == group.length[member]:
                member, position = member + 1, 0
            token = group.first_token[member] + np.uint64(position)
            position += 1
            batch.row[slot] = first_row + corpus.perspective_words[token]
            batch.document[slot], batch.topic[slot] = member, topic_of_perspective[token]
            group.token_of_slot[slot] = token
        resample(counts, batch, size, group.topic_words, family, stream)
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
        renew_bounds(counts, batch, family)
    for index in range(len(schedule.group_start) - 1):
        first = schedule.group_start[index]
        members = schedule.group_start[index + 1] - first
        community = corpus.community_of_document[schedule.documents[first]]
        first_row, family = first_row_of_community[community], FIRST_COMMUNITY + community

        for member in range(members):
            document = schedule.documents[first + member]
            start, stop = np.uint64(corpus.topic_start[document]), np.uint64(corpus.topic_start[document + 1])
            for k in range(0, group.weights.shape[1], LANES):
                store(group.topic_words, member, k, splat(0))
                store(group.perspective_words, member, k, splat(0))
            for token in range(start, stop):
                group.topic_words[member, assignments.topic_of_token[token]] += np.float32(1)
            if exact:
                for token in range(
                    np.uint64(corpus.perspective_start[document]), np.uint64(corpus.perspective_start[document + 1])
                ):
                    group.perspective_words[member, assignments.topic_of_perspective[token]] += np.float32(1)
                for _ in range(int(schedule.joint_moves[first + member] + uniform(stream))):
                    _move_jointly(corpus, assignments, counts, batch, group, member, document, first_row, stream)
                    batch.draws_since_bounds[CONCEPTS] = batch.draws_since_bounds[family] = group.weights.shape[1]
            for k in range(0, group.weights.shape[1], LANES):
                store(group.weights, member, k, load(group.empty_weights, 0, k))
            for token in range(start, stop):
                _reweigh(group, member, assignments.topic_of_token[token])
            group.first_token[member], group.length[member] = start, schedule.single_moves[first + member]
        _sample_topic_words(corpus, assignments, counts, batch, group, members, stream)

        for member in range(members):
            document = schedule.documents[first + member]
            group.first_token[member] = corpus.perspective_start[document]
            group.length[member] = corpus.perspective_start[document + 1] - corpus.perspective_start[document]
        _sample_perspective_words(corpus, assignments, counts, batch, group, members, first_row, family, stream)
