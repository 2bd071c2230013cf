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
    Lanes,
    aligned_zeros,
    convert,
    gather,
    lane,
    lane_numbers,
    load,
    lowest_bit,
    prefetch,
    running_sum,
    store,
    transpose,
    where,
)
from fastgibbs.streams import Stream, uniform, uniform_lanes

Weights = NDArray[np.float32]
BATCH = LANES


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
    """Working memory. The caller fills `row`, `document` (a row of the weights) and `topic` for each slot.

    `next_row` is a guess at a row that the next batch will need.
    """

    row: NDArray[np.uint32]
    next_row: NDArray[np.uint32]
    document: NDArray[np.uint32]
    topic: NDArray[np.uint32]
    family: NDArray[np.uint32]
    proposal: NDArray[np.uint32]
    accepted_below: NDArray[np.int32]
    sums: NDArray[np.float32]
    lane_sums: NDArray[np.float32]
    floors: NDArray[np.int32]
    scales: NDArray[np.float32]
    draws_since_floors: NDArray[np.int32]


def new_batch(counts: Counts) -> Batch:
    row, next_row, document, topic, family, proposal = aligned_zeros((6, BATCH), np.uint32)
    return Batch(
        row,
        next_row,
        document,
        topic,
        family,
        proposal,
        accepted_below=aligned_zeros((BATCH,), np.int32),
        sums=aligned_zeros((BATCH, counts.table.shape[1]), np.float32),
        lane_sums=aligned_zeros((LANES, BATCH), np.float32),
        floors=aligned_zeros(counts.totals.shape, np.int32),
        scales=aligned_zeros(counts.totals.shape, np.float32),
        draws_since_floors=aligned_zeros((len(counts.totals),), np.int32),
    )


@inlined
def floats(table: NDArray[np.integer], row: int, column: int) -> Lanes:
    return convert(load(table, (row, column)), np.float32)


@inlined
def recount(counts: Counts, row: int, topic: int, change: int) -> None:
    counts.table[row, topic] += change
    counts.totals[counts.family_of_row[row], topic] += change


@inlined
def renew_floors(counts: Counts, batch: Batch, family: int) -> None:
    """Set each floor a little under its total: near enough that few proposals fail, far enough to last a while."""
    for k in range(0, counts.totals.shape[1], LANES):
        totals = load(counts.totals, (family, k))
        floors = where(totals > 5, totals - (totals >> 9) - 5, 0)
        store(batch.floors, (family, k), floors)
        store(batch.scales, (family, k), 1 / (convert(floors, np.float32) + counts.mass_of_family[family]))
    batch.draws_since_floors[family] = 0


@inlined
def expire_floors(batch: Batch, family: int) -> None:
    batch.draws_since_floors[family] = batch.floors.shape[1]


@inlined
def draw_alone(counts: Counts, row: int, weights: Weights, document: int, sums: Weights, stream: Stream) -> np.uint32:
    """Draw one token's topic from the current counts, which leave it out.

    Topic k lies in lane k % 16. A lane is chosen by its sum, and then a topic by the running sums down the lane.
    """
    family, width = counts.family_of_row[row], sums.shape[1]
    prior, mass, running = counts.prior_of_row[row], counts.mass_of_family[family], convert(0, np.float32)
    for k in range(0, width, LANES):
        probability = (floats(counts.table, row, k) + prior) / (floats(counts.totals, family, k) + mass)
        running = running + probability * load(weights, (document, k))
        store(sums, (0, k), running)
    ends = running_sum(running)
    while True:
        target = uniform(stream) * lane(ends, LANES - 1)
        topic = lowest_bit((ends > target) | 1 << (LANES - 1))
        remainder = lane(target - (ends - running), topic)
        blocks = width // LANES
        while blocks > 1:
            jump = (blocks >> 1) * LANES
            topic += jump & -np.int64(sums[0, np.uint64(topic + jump - LANES)] <= remainder)
            blocks -= blocks >> 1
        # Rounding can, very rarely, land on a topic of weight 0.
        if weights[document, np.uint64(topic)] > 0:
            return np.uint32(topic)


@inlined
def _search_all(batch: Batch, share: Lanes) -> tuple[Lanes, int]:
    """The search of `draw_alone` for all slots at once, a slot to a lane. Also marks those that rounding spoilt."""
    sums, lane_sums, width = batch.sums, batch.lane_sums, batch.sums.shape[1]
    transpose(sums, width - LANES, lane_sums)
    total = convert(0, np.float32)
    for index in range(LANES):
        total = total + load(lane_sums, (index, 0))
    target, topic = share * total, convert(0, np.uint32)
    end = before = convert(0, np.float32)
    chosen_sum = load(lane_sums, (0, 0))
    for index in range(1, LANES):
        end = end + load(lane_sums, (index - 1, 0))
        passed = end <= target
        topic, before = where(passed, index, topic), where(passed, end, before)
        chosen_sum = where(passed, load(lane_sums, (index, 0)), chosen_sum)
    remainder, blocks = target - before, width // LANES
    while blocks > 1:
        jump = (blocks >> 1) * LANES
        passed = gather(sums, lane_numbers() * width + topic + (jump - LANES)) <= remainder
        topic = where(passed, topic + jump, topic)
        blocks -= blocks >> 1
    return topic, chosen_sum <= remainder


@inlined
def resample(counts: Counts, batch: Batch, size: int, weights: Weights, main_family: int, stream: Stream) -> None:
    """Give each of the first `size` slots a new `topic`, and keep the counts up to date.

    No slot's weights may depend on another slot's topic. Its rows are of `main_family` or the background.
    """
    table, totals, width = counts.table, counts.totals, counts.table.shape[1]
    batch.draws_since_floors[main_family] += size
    if batch.draws_since_floors[main_family] > width:
        renew_floors(counts, batch, main_family)

    # A word that is in the batch twice must wait for its first token's result.
    rows, waiting = load(batch.row, 0), 0
    for slot in range(BATCH - 1):
        waiting |= (rows == batch.row[slot]) & -2 << slot
    for slot in range(size):
        table[batch.row[slot], batch.topic[slot]] -= ~waiting >> slot & 1

    for slot in range(size):
        row, next_row, document = batch.row[slot], batch.next_row[slot], batch.document[slot]
        family, prior, running = counts.family_of_row[row], counts.prior_of_row[row], convert(0, np.float32)
        batch.family[slot] = family
        prefetch(counts.prior_of_row, next_row)
        prefetch(counts.family_of_row, next_row)
        for k in range(0, width, LANES):
            factor = load(batch.scales, (family, k)) * load(weights, (document, k))
            running = running + (floats(table, row, k) + prior) * factor
            store(batch.sums, (slot, k), running)
            prefetch(table, (next_row, k))
    share, trial = uniform_lanes(stream)
    proposals, spoilt = _search_all(batch, share)
    store(batch.proposal, 0, proposals)

    # Accept with probability (floor + mass) / (total + mass): that is, if the total turns out to be below a limit.
    floors = convert(gather(batch.floors, load(batch.family, 0) * width + proposals), np.float32)
    limits = floors + (floors + counts.mass_of_family[main_family]) * (trial / (1 - trial))
    limits = where((limits < 2.0**30) & (load(batch.family, 0) == main_family), limits, 2.0**30)
    store(batch.accepted_below, 0, where(waiting | spoilt, 0, convert(limits, np.int32) + 1))

    for slot in range(size):
        row, family, old, new = batch.row[slot], batch.family[slot], batch.topic[slot], batch.proposal[slot]
        totals[family, old] -= 1
        if totals[family, old] < batch.floors[family, old]:
            store(batch.accepted_below, 0, 0)
            expire_floors(batch, family)
        if totals[family, new] >= batch.accepted_below[slot]:
            table[row, old] -= waiting >> slot & 1
            new = draw_alone(counts, row, weights, batch.document[slot], batch.sums, stream)
        table[row, new] += 1
        totals[family, new] += 1
        batch.topic[slot] = new
