"""The collapsed draw, for both kinds of word: p(k) ∝ weight of k in the document · (count + prior) / (total + mass).

One draw is a long chain of dependent steps, so a processor mostly waits. A batch of tokens is therefore proposed side
by side, with lower bounds in place of the totals, and then settled in order by rejection. A token whose proposal is
rejected or out of date is drawn again from the current counts. The result is that of one exact draw after another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined
from fastgibbs.lanes import (
    LANES,
    aligned_zeros,
    greater,
    lane,
    load,
    lowest_bit,
    running_sum,
    splat,
    store,
    where_greater,
)
from fastgibbs.streams import Stream, reserve, uniform, uniform_at

Weights = NDArray[np.float32]
BATCH = 16


class Counts(NamedTuple):
    """One language's sufficient statistics. A row is a topic word, or a community's perspective word.

    The rows of a family share their totals: the concepts, the background, and each community's perspective words.
    """

    table: NDArray[np.integer]
    totals: NDArray[np.int32]
    prior_of_row: NDArray[np.float32]
    family_of_row: NDArray[np.uint32]
    mass_of_family: NDArray[np.float32]


class Batch(NamedTuple):
    """Working memory. The caller fills `row`, `document` (a row of the weights) and `topic` for each slot."""

    row: NDArray[np.uint32]
    document: NDArray[np.uint32]
    topic: NDArray[np.uint32]
    proposal: NDArray[np.uint32]
    remainder: NDArray[np.float32]
    sums: NDArray[np.float32]
    bounds: NDArray[np.float32]
    scales: NDArray[np.float32]
    draws_since_bounds: NDArray[np.int32]
    slot_of_row: NDArray[np.uint8]


def new_batch(counts: Counts) -> Batch:
    rows, width = counts.table.shape
    row, document, topic, proposal = aligned_zeros((4, 2 * BATCH), np.uint32)
    return Batch(
        row,
        document,
        topic,
        proposal,
        remainder=aligned_zeros((BATCH,), np.float32),
        sums=aligned_zeros((BATCH, width), np.float32),
        bounds=aligned_zeros(counts.totals.shape, np.float32),
        scales=aligned_zeros(counts.totals.shape, np.float32),
        draws_since_bounds=aligned_zeros((len(counts.totals) + LANES,), np.int32),
        slot_of_row=aligned_zeros((rows,), np.uint8),
    )


@inlined
def renew_bounds(counts: Counts, batch: Batch, family: int) -> None:
    """Set each bound a little under its total: near enough that few proposals fail, far enough to last a while."""
    mass, zero = splat(counts.mass_of_family[family]), splat(0)
    for k in range(0, counts.totals.shape[1], LANES):
        lowered = load(counts.totals, family, k) * splat(1 - 1 / 512) - splat(4)
        bound = where_greater(lowered, zero, lowered, zero) + mass
        store(batch.bounds, family, k, bound)
        store(batch.scales, family, k, splat(1) / bound)
    batch.draws_since_bounds[family] = 0


@inlined
def _choose_lane(sums: Weights, slot: int, share: np.float32) -> tuple[np.uint32, np.float32]:
    """Topic k lies in lane k % 16. Returns the lane that holds the draw, and how far into it the draw falls."""
    weight_of_lane = load(sums, slot, sums.shape[1] - LANES)
    ends = running_sum(weight_of_lane)
    target = splat(share) * splat(lane(ends, LANES - 1))
    chosen = lowest_bit(greater(ends, target) | 1 << (LANES - 1))
    return np.uint32(chosen), lane(target - (ends - weight_of_lane), chosen)


@inlined
def _halve(sums: Weights, slot: int, topic: np.uint32, remainder: np.float32, jump: int) -> np.uint32:
    """One step of a binary search down a lane, without a branch."""
    passed = sums[slot, np.uint32(topic + jump - LANES)] <= remainder
    return np.uint32(topic + (jump & -np.int64(passed)))


@inlined
def draw_alone(counts: Counts, row: int, weights: Weights, document: int, sums: Weights, stream: Stream) -> np.uint32:
    """Draw one token's topic from the current counts, which leave it out."""
    family = counts.family_of_row[row]
    prior, mass, running = splat(counts.prior_of_row[row]), splat(counts.mass_of_family[family]), splat(0)
    for k in range(0, sums.shape[1], LANES):
        probability = (load(counts.table, row, k) + prior) / (load(counts.totals, family, k) + mass)
        running = running + probability * load(weights, document, k)
        store(sums, 0, k, running)
    while True:
        topic, remainder = _choose_lane(sums, 0, uniform(stream))
        blocks = sums.shape[1] // LANES
        while blocks > 1:
            topic = _halve(sums, 0, topic, remainder, (blocks >> 1) * LANES)
            blocks -= blocks >> 1
        # Rounding can, very rarely, land on a topic of weight 0.
        if weights[document, topic] > 0:
            return topic


@inlined
def _propose(counts: Counts, batch: Batch, size: int, weights: Weights, numbers: np.uint64) -> None:
    sums = batch.sums
    for slot in range(size):
        row, document = batch.row[slot], batch.document[slot]
        family, prior, running = counts.family_of_row[row], splat(counts.prior_of_row[row]), splat(0)
        for k in range(0, sums.shape[1], LANES):
            factor = load(batch.scales, family, k) * load(weights, document, k)
            running = running + (load(counts.table, row, k) + prior) * factor
            store(sums, slot, k, running)
    for slot in range(size):
        batch.proposal[slot], batch.remainder[slot] = _choose_lane(sums, slot, uniform_at(numbers, slot))
    blocks = sums.shape[1] // LANES
    while blocks > 1:
        for slot in range(size):
            batch.proposal[slot] = _halve(
                sums, slot, batch.proposal[slot], batch.remainder[slot], (blocks >> 1) * LANES
            )
        blocks -= blocks >> 1


@inlined
def resample(counts: Counts, batch: Batch, size: int, weights: Weights, main_family: int, stream: Stream) -> None:
    """Give each of the first `size` slots a new `topic`, and keep the counts up to date.

    No slot's weights may depend on another slot's topic. Its rows are of `main_family` or the background.
    """
    table, totals = counts.table, counts.totals
    batch.draws_since_bounds[main_family] += size
    if 2 * batch.draws_since_bounds[main_family] > table.shape[1]:
        renew_bounds(counts, batch, main_family)

    # A word that is in the batch twice must wait for its first token's result.
    waiting = 0
    for slot in range(size):
        row = batch.row[slot]
        earlier = batch.slot_of_row[row]
        repeated = np.int64((earlier < slot) & (batch.row[earlier] == row))
        batch.slot_of_row[row] = slot
        waiting |= repeated << slot
        table[row, batch.topic[slot]] -= 1 - repeated

    numbers = reserve(stream, 2 * BATCH)
    _propose(counts, batch, size, weights, numbers)

    outdated = waiting
    for slot in range(size):
        row, document, old, new = batch.row[slot], batch.document[slot], batch.topic[slot], batch.proposal[slot]
        family = counts.family_of_row[row]
        mass = counts.mass_of_family[family]
        totals[family, old] -= 1
        if np.float32(totals[family, old]) + mass < batch.bounds[family, old]:
            outdated = -1
            batch.draws_since_bounds[main_family] = table.shape[1]
        trial = uniform_at(numbers, BATCH + slot) * (np.float32(totals[family, new]) + mass)
        if outdated >> slot & 1 or trial >= batch.bounds[family, new] or weights[document, new] == 0:
            table[row, old] -= waiting >> slot & 1
            new = draw_alone(counts, row, weights, document, batch.sums, stream)
        table[row, new] += 1
        totals[family, new] += 1
        batch.topic[slot] = new
