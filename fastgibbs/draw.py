"""The collapsed draw, for training and inference alike: p(k) ∝ weight of k in the document · p(word | k).

For a topic word that moves alone the weight is (n + α) · ((n + 1) / n) ^ m, where the document has n other topic words
and m perspective words in the topic. The second factor is how much likelier those become if the topic gains a token.
For one that moves with its *followers*, the perspective words that point at it, it is (n + α) · p(followers | k).
For a perspective word it is n.

Topic k lies in lane k % 16. A lane is chosen by its sum, and then a topic by the running sums down the lane.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.counts import Terms, probabilities
from fastgibbs.lanes import (
    LANES,
    Floats,
    Lanes,
    aligned_zeros,
    by_type,
    convert,
    inlined,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    padded,
    running_sum,
    seldom,
    store,
    total_of,
    where,
)
from fastgibbs.streams import Stream, uniform

Likelihood = Terms | Floats
"""p(word | k) for each topic: the counts that give it, or a row of fixed probabilities."""
_likelihoods = by_type(load, probabilities)

HELD = 2.0**90
"""Stands for an infinite weight: a token whose own topic has it is *held*, and stays without a draw.

With n = 0 and m > 0 the token is the last that those perspective words can follow, so only a joint move frees it.
Finite weights are capped at the same value, which keeps their sums within float32.
"""

_TABULATED = 512
# Rows are a little longer than a power of two, or they would all compete for the same places in the cache.
_ROW = _TABULATED + LANES


class Weighing(NamedTuple):
    """`alphas` is α for each topic, and 0 in a row's padding."""

    alphas: Floats
    table: Floats


@lru_cache(maxsize=4)
def weighing_for(topics: int, alpha: float) -> Weighing:
    alphas = aligned_zeros((padded(topics),), np.float32)
    alphas[:topics] = alpha
    n, m = np.ogrid[:_TABULATED, :_ROW]
    table = np.minimum((n + alpha) * (1 + 1 / np.maximum(n, 1)) ** m, HELD).astype(np.float32)
    table[0, 1:] = HELD
    return Weighing(alphas, table.ravel())


@inlined
def weight_of(weighing: Weighing, topic_words: np.float32, m: np.uint32) -> np.float32:
    n = np.uint32(np.int32(topic_words))
    if (n | m) < _TABULATED:
        return weighing.table[n * np.uint64(_ROW) + m]
    seldom()
    return np.float32(min((n + np.float64(weighing.alphas[0])) * (1.0 + 1.0 / n) ** np.float64(m), HELD))


@inlined
def cumulate(word: Likelihood, weights: Floats, offset: float, sums: Floats) -> Lanes:
    """Fill `sums` with the running sums of p(word | k) · (weight + offset) down each lane, and return the last."""
    running = convert(0, np.float32)
    for k in range(0, len(sums), LANES):
        running = running + _likelihoods(word, k) * (load(weights, k) + offset)
        store(sums, k, running)
    return running


@inlined
def find_in_sums(sums: Floats, width: int, lane_sums: Lanes, target: np.float32) -> np.uint64:
    """The position whose stretch of the running sums holds the target. Rounding can, very rarely, find an empty one."""
    ends = running_sum(lane_sums)
    remainders, positions = target - (ends - lane_sums), lane_numbers()
    for block in range(0, width - LANES, LANES):
        positions = where(load(sums, block) <= remainders, positions + LANES, positions)
    return np.uint64(lane(positions, lowest_bit((ends > target) | 1 << (LANES - 1))))


@inlined
def pick(sums: Floats, lane_sums: Lanes, possible: Floats, stream: Stream) -> np.uint32:
    """Draw a topic after `cumulate`. If rounding finds one where `possible` is 0, draw again."""
    while True:
        topic = find_in_sums(sums, len(sums), lane_sums, uniform(stream) * total_of(lane_sums))
        if possible[topic] > 0:
            return np.uint32(topic)


@inlined
def draw(word: Likelihood, weights: Floats, sums: Floats, stream: Stream) -> np.uint32:
    """One token's topic. `sums` is working memory, as wide as a row."""
    return pick(sums, cumulate(word, weights, 0.0, sums), weights, stream)


@inlined
def add_follower(product: NDArray[np.float64], scale: float, word: Likelihood, offset: float) -> float:
    """Multiply by `scale` · (p(word | k) + offset). Returns the next scale, which keeps a long product in range."""
    total = convert(0, np.float64)
    for k in range(0, len(product), LANES):
        block = load(product, k) * scale * convert(_likelihoods(word, k) + offset, np.float64)
        store(product, k, block)
        total = total + block
    return 1 / total_of(total)


@inlined
def as_weights(product: NDArray[np.float64], scale: float, weights: Floats) -> None:
    """Finish the product, after its last follower."""
    for k in range(0, len(product), LANES):
        store(weights, k, convert(load(product, k) * scale, np.float32))
