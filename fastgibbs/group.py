"""The documents that are being sampled side by side, and their weights for each topic."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined
from fastgibbs.draw import BATCH
from fastgibbs.lanes import LANES, aligned_zeros, load, store

Span = NDArray[np.uint32]
"""(2, 2): where a document's topic words, and its perspective words, start and stop."""

_TABULATED = 512
# Keeps sums within float32. A topic with this weight takes the token in any case.
_LARGEST_WEIGHT = 2.0**90


class Tokens(NamedTuple):
    """The tokens of one kind."""

    words: NDArray[np.int32]
    topics: NDArray[np.uint16]


class Group(NamedTuple):
    """Working memory: a row over topics for each member document, and a queue of perspective tokens.

    `weights` is (n + α) · ((n + 1) / n) ^ m, for n `topic_words` and m `perspective_words` in a topic. The second
    factor is how much likelier the perspective words become if the topic gains a token. Between groups the counts are
    0. The last row of `weights` is spare.
    """

    topic_words: NDArray[np.float32]
    perspective_words: NDArray[np.uint32]
    weights: NDArray[np.float32]
    weight_table: NDArray[np.float32]
    alphas: NDArray[np.float32]
    token_of_slot: NDArray[np.uint32]
    queue: NDArray[np.uint64]
    products: NDArray[np.float64]


@lru_cache(maxsize=4)
def _weight_table(alpha: float) -> NDArray[np.float32]:
    # Rows are a little longer than a power of two, or they would all compete for the same places in the cache.
    n, m = np.ogrid[:_TABULATED, : _TABULATED + LANES]
    return np.minimum((n + alpha) * (1 + 1 / np.maximum(n, 1)) ** m, _LARGEST_WEIGHT).astype(np.float32)


def new_group(topics: int, width: int, alpha: float, most_perspective_words: int) -> Group:
    alphas, weights = aligned_zeros((width,), np.float32), aligned_zeros((BATCH + 1, width), np.float32)
    alphas[:topics] = weights[:, :topics] = alpha
    return Group(
        topic_words=aligned_zeros((BATCH, width), np.float32),
        perspective_words=aligned_zeros((BATCH, width), np.uint32),
        weights=weights,
        weight_table=_weight_table(alpha),
        alphas=alphas,
        token_of_slot=aligned_zeros((BATCH,), np.uint32),
        queue=aligned_zeros((BATCH * most_perspective_words,), np.uint64),
        products=aligned_zeros((width,), np.float64),
    )


@inlined
def tokens_in(span: Span, kind: int) -> range:
    """Unsigned, which spares each look-up a test for a negative index."""
    return range(np.uint64(span[kind, 0]), np.uint64(span[kind, 1]))


@inlined
def add_topic_words(group: Group, member: int, topic: int, change: int) -> None:
    count = group.topic_words[member, topic] + np.float32(change)
    group.topic_words[member, topic] = count
    n, m = np.uint32(np.int32(count)), group.perspective_words[member, topic]
    if (n | m) < _TABULATED:
        group.weights[member, topic] = group.weight_table[n, m]
    else:
        weight = (n + np.float64(group.alphas[0])) * (1.0 + 1.0 / n) ** np.float64(m)
        group.weights[member, topic] = min(weight, _LARGEST_WEIGHT)


@inlined
def enter(group: Group, member: int, span: Span, topical: Tokens, perspective: Tokens, exact: bool) -> None:
    """Count a document's tokens into a row. Unless `exact`, its perspective words carry no weight."""
    if exact:
        for token in tokens_in(span, 1):
            group.perspective_words[member, perspective.topics[token]] += 1
    for token in tokens_in(span, 0):
        add_topic_words(group, member, topical.topics[token], 1)


@inlined
def leave(group: Group, member: int, span: Span, topical: Tokens) -> None:
    """Empty a row again, by its tokens if they are few."""
    if 4 * (span[0, 1] - span[0, 0]) < len(group.alphas):
        for token in tokens_in(span, 0):
            topic = topical.topics[token]
            group.topic_words[member, topic] = group.perspective_words[member, topic] = 0
            group.weights[member, topic] = group.alphas[0]
        return
    for k in range(0, len(group.alphas), LANES):
        store(group.topic_words, (member, k), 0)
        store(group.perspective_words, (member, k), 0)
        store(group.weights, (member, k), load(group.alphas, k))
