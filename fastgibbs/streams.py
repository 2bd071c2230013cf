"""Random numbers (SplitMix64). A stream is an explicit array, so a job's numbers do not depend on its thread."""

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined

Stream = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)


def streams(count: int, *key: int) -> NDArray[np.uint64]:
    """Unrelated streams for a key, as rows long enough that threads share no cache line."""
    rows = np.empty((count, 16), np.uint64)
    rows[:, 0] = np.random.SeedSequence(key).generate_state(count, np.uint64)
    return rows


@inlined
def bits_at(position: np.uint64) -> np.uint64:
    bits = (position ^ (position >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def reserve(stream: Stream, count: int) -> np.uint64:
    """Take `count` numbers from the stream, to be read with `uniform_at`."""
    start = stream[0]
    stream[0] = start + np.uint64(count) * _STEP
    return start


@inlined
def uniform_at(start: np.uint64, index: int) -> np.float32:
    """A number in [0, 1)."""
    bits = bits_at(start + np.uint64(index) * _STEP)
    return np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24)


@inlined
def uniform(stream: Stream) -> np.float32:
    return uniform_at(reserve(stream, 1), 0)


@inlined
def below(stream: Stream, limit: int) -> int:
    """An integer in [0, limit)."""
    return int(((bits_at(reserve(stream, 1)) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))
