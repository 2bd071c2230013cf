"""The collapsed draw, for both kinds of word: p(k) ∝ weight of k in the document · probability of the word in k.

Topic k lies in lane k % 16. A lane is chosen by its sum, and then a topic by the running sums down the lane.
"""

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined
from fastgibbs.counts import Counts, probabilities, terms_of
from fastgibbs.lanes import (
    LANES,
    Lanes,
    convert,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    running_sum,
    store,
    total_of,
    where,
)
from fastgibbs.streams import Stream, uniform

Floats = NDArray[np.float32]


@inlined
def find_in_sums(sums: Floats, width: int, lane_sums: Lanes, target: np.float32) -> np.uint64:
    """The position whose stretch of the running sums holds the target. Rounding can, very rarely, find an empty one."""
    ends = running_sum(lane_sums)
    remainders, positions = target - (ends - lane_sums), lane_numbers()
    for block in range(0, width - LANES, LANES):
        positions = where(load(sums, block) <= remainders, positions + LANES, positions)
    return np.uint64(lane(positions, lowest_bit((ends > target) | 1 << (LANES - 1))))


@inlined
def draw_alone(counts: Counts, row: int, weights: Floats, sums: Floats, stream: Stream) -> np.uint32:
    """Draw one token's topic from the current counts, which leave it out."""
    terms, width, running = terms_of(counts, row), counts.table.shape[1], convert(0, np.float32)
    for k in range(0, width, LANES):
        running = running + probabilities(terms, k) * load(weights, k)
        store(sums, k, running)
    while True:
        topic = find_in_sums(sums, width, running, uniform(stream) * total_of(running))
        if weights[topic] > 0:
            return np.uint32(topic)
