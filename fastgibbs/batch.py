"""Sixteen draws side by side.

One draw is a long chain of dependent steps, so a processor mostly waits. But each draw changes the totals that the next
divides by. So a batch of tokens is proposed at once with *floors*, lower bounds of the totals, in their place. That
overstates topic k by (total + mass) / (floor + mass), so the proposals are then settled in order, each accepted with
the inverse of that probability. A token is drawn alone, from the current counts, if its proposal is rejected or a total
has sunk below its floor. The result is that of one exact draw after another, as long as no two slots share a row, and
no slot's weights depend on another's topic.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.counts import Counts, Table, fetch_rows, terms_of
from fastgibbs.draw import HELD, draw
from fastgibbs.lanes import (
    LANES,
    Floats,
    Lanes,
    aligned_zeros,
    choose_in_rows,
    convert,
    gather,
    inlined,
    lane_numbers,
    load,
    multiply_add,
    seldom,
    store,
    where,
)
from fastgibbs.streams import Stream, uniform_lanes

BATCH = LANES
_BLOCK, _BLOCK_BITS = BATCH * LANES, 8
_ABREAST = 4
_TRIALS, _HOPELESS = 2**24, 2**32 - 1
_SLOTS = np.dtype(
    [(name, np.uint32, BATCH) for name in ("token", "row", "document", "topic", "proposal", "trial")]
    + [("weight", np.float32, BATCH)]
)
_Source = tuple[int, np.uint32, np.float32, np.uint32]


class Batch(NamedTuple):
    """Working memory.

    Attributes:
        slots: One record, so that one register reaches all of it. The caller fills in each slot's `token`, `row`,
            `document`, `topic` and that topic's `weight`. A `proposal` must pass a `trial`, a uniform 24-bit number.
        sums: Each slot's first 16 running sums, then each slot's second 16, and so on.
        floors, scales: For each topic, one family's floor, and 1 / (floor + mass).
        draws_left: Until the floors are renewed.
    """

    slots: NDArray[np.void]
    sums: Floats
    floors: NDArray[np.int32]
    scales: Floats
    draws_left: NDArray[np.int32]


def new_batch(counts: Counts) -> Batch:
    width = counts.table.shape[1]
    return Batch(
        slots=aligned_zeros((1,), _SLOTS),
        sums=aligned_zeros((BATCH * width,), np.float32),
        floors=aligned_zeros((width,), np.int32),
        scales=aligned_zeros((width,), np.float32),
        draws_left=aligned_zeros((1,), np.int32),
    )


@inlined
def expire_floors(batch: Batch) -> None:
    """Call this when the family changes, or anything but `resample` has changed its totals."""
    batch.draws_left[0] = 0


@inlined
def resample(
    counts: Counts, batch: Batch, size: int, weights: Floats, family: int, coming: NDArray[np.uint32], stream: Stream
) -> None:
    """Give each of the first `size` slots a new `topic`, and meanwhile fetch the rows that are `coming` next.

    The caller has taken the tokens out of the table and the weights, but not out of the totals. They are put back
    in the table and the totals.
    """
    batch.draws_left[0] -= size
    if batch.draws_left[0] < 0:
        seldom()
        _renew_floors(counts, batch, family)
    for slot in range(0, size, _ABREAST):
        _sum_abreast(counts, batch, slot, weights)
        fetch_rows(counts.table, coming[slot:], _ABREAST)
    slots, (shares, trials) = batch.slots[0], uniform_lanes(stream)
    proposals, spoilt = _search_sums(batch.sums, counts.table.shape[1] // LANES, shares)
    held = load(slots.weight, 0) == HELD
    store(slots.proposal, 0, where(held, load(slots.topic, 0), proposals))
    store(slots.trial, 0, where(spoilt, _HOPELESS, convert(trials * _TRIALS, np.uint32)))
    _settle(counts, batch, size, weights, family, stream)


@inlined
def _renew_floors(counts: Counts, batch: Batch, family: int) -> None:
    """Set each floor a little under its total: near enough that few proposals fail, far enough to last a while."""
    for k in range(0, counts.totals.shape[1], LANES):
        totals = load(counts.totals, (family, k))
        floors = where(totals > 5, totals - (totals >> 9) - 5, 0)
        store(batch.floors, k, floors)
        store(batch.scales, k, 1 / (convert(floors, np.float32) + counts.mass_of_family[family]))
    batch.draws_left[0] = counts.table.shape[1]


@inlined
def _sum_abreast(counts: Counts, batch: Batch, slot: int, weights: Floats) -> None:
    """Four slots' running sums, together, so that none waits for its own last addition."""
    slots, table, sums = batch.slots[0], counts.table, batch.sums
    first, second = _source(counts, slots, slot), _source(counts, slots, slot + 1)
    third, fourth = _source(counts, slots, slot + 2), _source(counts, slots, slot + 3)
    a = b = c = d = convert(0, np.float32)
    for k in range(0, table.shape[1], LANES):
        scale = load(batch.scales, k)
        a = _add_block(a, first, table, weights, scale, sums, k)
        b = _add_block(b, second, table, weights, scale, sums, k)
        c = _add_block(c, third, table, weights, scale, sums, k)
        d = _add_block(d, fourth, table, weights, scale, sums, k)


@inlined
def _source(counts: Counts, slots: Any, slot: int) -> _Source:
    return slot, slots.row[slot], counts.prior_of_row[slots.row[slot]], slots.document[slot]


@inlined
def _add_block(
    running: Lanes, source: _Source, table: Table, weights: Floats, scale: Lanes, sums: Floats, k: int
) -> Lanes:
    slot, row, prior, document = source
    count = convert(load(table, (row, k)), np.float32)
    running = multiply_add(count + prior, load(weights, document + k) * scale, running)
    store(sums, k * BATCH + slot * LANES, running)
    return running


@inlined
def _search_sums(sums: Floats, blocks: int, shares: Lanes) -> tuple[Lanes, int]:
    """Each slot's topic, a slot to a lane; and the slots whose search rounding has spoilt."""
    chosen, lane_sum, remainder = choose_in_rows(sums, (blocks - 1) * _BLOCK, shares)
    place = lane_numbers() * LANES + chosen
    while blocks > 1:
        jump = (blocks >> 1) * _BLOCK
        place = where(gather(sums[np.uint64(jump - _BLOCK) :], place) <= remainder, place + jump, place)
        blocks -= blocks >> 1
    return (place >> _BLOCK_BITS) * LANES + chosen, lane_sum <= remainder


@inlined
def _settle(counts: Counts, batch: Batch, size: int, weights: Floats, family: int, stream: Stream) -> None:
    slots, totals, floors = batch.slots[0], counts.totals[family], batch.floors
    for slot in range(np.uint64(size)):
        old, new = slots.topic[slot], slots.proposal[slot]
        totals[old] -= 1
        if totals[old] < floors[old]:
            seldom()
            store(slots.trial, 0, _HOPELESS)
            expire_floors(batch)
        # Nearly all proposals pass this first test, which is stricter than the exact one and cheaper.
        if (totals[new] + 1) * np.int64(slots.trial[slot]) >> 24 >= floors[new]:
            seldom()
            mass = np.float64(counts.mass_of_family[family])
            rejected = (totals[new] + mass) * slots.trial[slot] >= (floors[new] + mass) * _TRIALS
            if (rejected or slots.trial[slot] == _HOPELESS) and slots.weight[slot] != HELD:
                word, sums = terms_of(counts, slots.row[slot]), batch.sums[: len(floors)]
                new = draw(word, weights[slots.document[slot] :], sums, stream)
        counts.table[slots.row[slot], new] += 1
        totals[new] += 1
        slots.topic[slot] = new
