"""The best sequence of readings, scored over three tokens at a time."""

import numba
import numpy as np
from numpy.typing import NDArray

MOST_READINGS = 8


@numba.njit(cache=True, nogil=True)
def best_readings(
    first: NDArray[np.int32],
    count: NDArray[np.int32],
    state: NDArray[np.int32],
    score: NDArray[np.int32],
    transitions: NDArray[np.int8],
    back: NDArray[np.uint8],
    best: NDArray[np.int64],
    chosen: NDArray[np.int32],
) -> None:
    """Second-order Viterbi decoding.

    Token t has the readings `first[t]` to `first[t] + count[t]`, each with a `state` and a `score`. A path adds
    its readings' scores and `transitions[a, b, c]` for every three states in a row. Scores are integers, so that
    a sentence's result cannot depend on rounding in what came before it.

    The first two tokens and the last two must have one reading. `back` (tokens, MOST_READINGS, MOST_READINGS) and
    `best` (2, MOST_READINGS, MOST_READINGS, zeroed) are scratch space, and `chosen` (zeroed) receives each token's
    reading, counted from `first`. The caller allocates, which shortens compilation.
    """
    for t in range(2, len(first)):
        before, now = (t + 1) % 2, t % 2
        for c in range(count[t]):
            for b in range(count[t - 1]):
                top = -(2**62)
                for a in range(count[t - 2]):
                    step = transitions[state[first[t - 2] + a], state[first[t - 1] + b], state[first[t] + c]]
                    if best[before, a, b] + step > top:
                        top = best[before, a, b] + step
                        back[t, b, c] = a
                best[now, b, c] = top + score[first[t] + c]
    for t in range(len(first) - 1, 1, -1):
        chosen[t - 2] = back[t, chosen[t - 1], chosen[t]]
