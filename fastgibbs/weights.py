"""A topic's weight in a document: (n + α) · ((n + 1) / n) ^ m, for n topic words and m perspective words in the topic.

The second factor is how much likelier the perspective words become if the topic gains a token.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fastgibbs.compiling import inlined
from fastgibbs.draw import Floats
from fastgibbs.lanes import LANES, aligned_zeros, padded, seldom

HELD = 2.0**90
"""The weight of a topic that takes the token in any case, above all one whose perspective words have no other."""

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
