"""The joint move, which frees a topic word that its perspective words hold in place."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.counts import Counts, Table, Terms, fetch_rows, recount, terms_of
from fastgibbs.draw import add_follower, as_weights, draw
from fastgibbs.lanes import LANES, Floats, aligned_zeros, called, convert, inlined, load, store
from fastgibbs.schedule import Schedule, Span, Tokens, fetch_document, tokens_in
from fastgibbs.streams import Stream, below, uniform

_LIKELY = 0.3


class JointMemory(NamedTuple):
    """Working memory.

    Attributes:
        alphas: α for each topic, and 0 in the padding.
        topic_words: One document's in each topic; 0 between documents.
        followers: The tokens that point at the topic word in hand.
        products, weights, sums: The steps of its draw, for each topic.
    """

    alphas: Floats
    topic_words: Floats
    followers: NDArray[np.uint64]
    products: NDArray[np.float64]
    weights: Floats
    sums: Floats


def new_joint_memory(schedule: Schedule, alphas: Floats) -> JointMemory:
    topic_words, weights, sums = aligned_zeros((3, len(alphas)), np.float32)
    followers = aligned_zeros((schedule.lengths[:, 1].max(),), np.uint64)
    return JointMemory(alphas, topic_words, followers, aligned_zeros(alphas.shape, np.float64), weights, sums)


@called
def make_joint_moves(
    topical: Tokens,
    perspective: Tokens,
    schedule: Schedule,
    counts: Counts,
    memory: JointMemory,
    first: int,
    stop: int,
    stream: Stream,
) -> None:
    """Make the joint moves of a range of a shard's documents, each at its own rate."""
    spans, last = schedule.spans, len(schedule.spans) - 1
    for index in range(first, stop):
        span = spans[index]
        moves = int(schedule.joint_moves[index] + np.float64(uniform(stream)))
        coming = min(index + 1, last)
        if schedule.joint_moves[coming] > _LIKELY:
            fetch_document(spans[min(index + 4, last)], topical, perspective)
            _fetch_first_words(counts.table, topical, spans[coming, 0], 2)
            _fetch_first_words(counts.table[schedule.first_rows[coming] :], perspective, spans[coming, 1], 6)
        if moves:
            for token in tokens_in(span, 0):
                memory.topic_words[topical.topics[token]] += 1
            for _ in range(moves):
                _move(topical, perspective, span, counts, schedule.first_rows[index], memory, stream)
            for token in tokens_in(span, 0):
                memory.topic_words[topical.topics[token]] = 0


@inlined
def _fetch_first_words(table: Table, tokens: Tokens, bounds: NDArray[np.uint32], most: int) -> None:
    fetch_rows(table, tokens.words[bounds[0] :], min(bounds[1] - bounds[0], most))


@inlined
def _move(
    topical: Tokens,
    perspective: Tokens,
    span: Span,
    counts: Counts,
    first_row: int,
    memory: JointMemory,
    stream: Stream,
) -> None:
    """Move one of a document's topic words together with the perspective words that point at it.

    In the model each perspective word picks a token and takes its topic, so given the topics it points at each of its
    topic's n tokens with probability 1 / n. This draws the pointers, and then the token's topic given them.
    """
    token, topic_words = span[0, 0] + below(stream, span[0, 1] - span[0, 0]), memory.topic_words
    word, old, followers = topical.words[token], topical.topics[token], 0
    for follower in tokens_in(span, 1):
        memory.followers[np.uint64(followers)] = follower
        followers += (perspective.topics[follower] == old) & (uniform(stream) * topic_words[old] < 1)
    for follower in memory.followers[:followers]:
        recount(terms_of(counts, first_row + perspective.words[follower]), old, -1)
    recount(terms_of(counts, word), old, -1)
    topic_words[old] -= 1

    _weigh_topics(perspective, counts, first_row, memory, followers)
    new = topical.topics[token] = draw(terms_of(counts, word), memory.weights, memory.sums, stream)

    recount(terms_of(counts, word), new, 1)
    topic_words[new] += 1
    for follower in memory.followers[:followers]:
        perspective.topics[follower] = new
        recount(terms_of(counts, first_row + perspective.words[follower]), new, 1)


@inlined
def _weigh_topics(perspective: Tokens, counts: Counts, first_row: int, memory: JointMemory, followers: int) -> None:
    """Set the weights to (n + α) · p(followers | topic)."""
    products, alphas, scale = memory.products, memory.alphas, 1.0
    for k in range(0, len(alphas), LANES):
        store(products, k, convert(load(memory.topic_words, k) + load(alphas, k), np.float64))
    for index in range(followers):
        word = perspective.words[memory.followers[index]]
        # The followers enter the counts one after another.
        own, prior, totals, mass = terms_of(counts, first_row + word)
        for earlier in memory.followers[:index]:
            prior += np.float32(perspective.words[earlier] == word)
        scale = add_follower(products, scale, Terms(own, prior, totals, mass + np.float32(index)), 0.0)
    as_weights(products, scale, memory.weights)
