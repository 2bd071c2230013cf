"""Random numbers (SplitMix64). A stream is an explicit array, so a job's numbers do not depend on its thread."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgibbs.lanes import LANES, Lanes, convert, inlined, lane_numbers

Stream = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)


def streams(count: int, *key: int) -> NDArray[np.uint64]:
    """Unrelated streams for a key, as rows long enough that threads share no cache line."""
    rows = np.empty((count, 16), np.uint64)
    rows[:, 0] = np.random.SeedSequence(key).generate_state(count, np.uint64)
    return rows


@inlined
def _mix(position: Any) -> Any:
    bits = (position ^ (position >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _advance(stream: Stream, count: int) -> np.uint64:
    start = stream[0]
    stream[0] = start + np.uint64(count) * _STEP
    return start


@inlined
def uniform(stream: Stream) -> np.float32:
    """A number in [0, 1)."""
    return np.float32(np.int32(_mix(_advance(stream, 1)) >> np.uint64(40))) * np.float32(2.0**-24)


@inlined
def uniform_lanes(stream: Stream) -> tuple[Lanes, Lanes]:
    """Twice 16 numbers in [0, 1)."""
    bits = _mix(convert(lane_numbers(), np.uint64) * _STEP + _advance(stream, LANES))
    low, high = convert(bits, np.int32) >> 8, convert(bits >> 40, np.int32)
    return convert(low, np.float32) * 2.0**-24, convert(high, np.float32) * 2.0**-24


@inlined
def below(stream: Stream, limit: int) -> np.int64:
    """An integer in [0, limit)."""
    return np.int64(((_mix(_advance(stream, 1)) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))
