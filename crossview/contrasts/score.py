"""The statistic: in one window, the difference between two sides' weighted rates, with its variance by cluster."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.floating]
Z_95 = float(ndtri(0.975))


class Sums(NamedTuple):
    """Sums over one window, each (sides, terms). y is a term's count in a unit, and M the unit's size.

    A unit has its window's weight w, its overlap weight a = w·|g − e|, and b = w·√(c·e(1 − e)), the size that a
    would have if the sides were dealt afresh. Squares and products are of a cluster's totals.
    """

    tokens: Floats  # w·y
    clusters: Floats  # those that have the term, each with its largest w
    weighted: Floats  # a·y
    square: Floats  # (a·y)²
    product: Floats  # (a·y)(a·M)
    dealt_square: Floats  # (b·y)²
    dealt_product: Floats  # (b·y)(b·M)


class Score(NamedTuple):
    """For each term in one window.

    Attributes:
        rate: The mean of the two sides' weighted rates, for each token of size.
        lean: The adjusted difference of the rates over their sum: from -1 to 1, and positive for the first side.
        error: The standard error of `lean`.
        allowance: The part of `lean` that is not counted: chiefly as much again as the adjustment took off it.
    """

    rate: Floats
    lean: Floats
    error: Floats
    allowance: Floats

    def z(self, least_ratio: float, margin: float = 1) -> Floats:
        """The signed z-score for a ratio beyond `margin`, or 0 if the estimate is under `least_ratio`."""
        beyond = np.maximum(np.abs(self.lean) - self.allowance - _lean_of(margin), 0)
        return np.sign(self.lean) * (np.abs(self.lean) >= _lean_of(least_ratio)) * beyond / self.error


def _lean_of(ratio: float) -> float:
    return (ratio - 1) / (ratio + 1)


@njit(cache=True, nogil=True, fastmath=True)
def tally(
    counts: tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]],
    members: NDArray[np.int64],
    window: NDArray[np.float32],
    size: NDArray[np.float32],
    other_chance: NDArray[np.float32],
    calibration: float,
    cluster: NDArray[np.int32],
    part: NDArray[np.int32],
    sums: NDArray[np.float64],
) -> None:
    """Add one side's `members` of a window, in rising order, to (parts, terms and then size, fields of `Sums`).

    `counts` are the CSR arrays of the side's (units, terms). A part is a side or a source. `other_chance` is |g − e|,
    and `calibration` is c.
    """
    start, term, count = counts
    last = sums.shape[1] - 1
    open_cluster, touched, used = np.zeros((last + 1, 3)), np.empty(last + 2, np.uint32), 0
    for place, unit in enumerate(members):
        w, chance, own = window[place], other_chance[unit], sums[part[unit]]
        a, b, end = w * chance, w * np.sqrt(calibration * chance * (1 - chance)), np.uint64(start[unit + 1])
        for entry in range(np.uint64(start[unit]), end + np.uint64(1)):
            t, y = (np.uint32(term[entry]), count[entry]) if entry < end else (np.uint32(last), size[unit])
            holds = w * min(y, np.float32(1))
            touched[used] = t
            used += open_cluster[t, 2] == 0 and holds > 0
            open_cluster[t, 0] += a * y
            open_cluster[t, 1] += b * y
            open_cluster[t, 2] = max(open_cluster[t, 2], holds)
            own[t, 0] += w * y
        if place + 1 == len(members) or cluster[members[place + 1]] != cluster[unit]:
            total_size, dealt_size = open_cluster[last, 0], open_cluster[last, 1]
            for t in touched[:used]:
                total, dealt_total = open_cluster[t, 0], open_cluster[t, 1]
                own[t, 1] += open_cluster[t, 2]
                own[t, 2] += total
                own[t, 3] += total * total
                own[t, 4] += total * total_size
                own[t, 5] += dealt_total * dealt_total
                own[t, 6] += dealt_total * dealt_size
                open_cluster[t, 0] = open_cluster[t, 1] = open_cluster[t, 2] = 0
            used = 0


def rescale(sums: Sums, scale: Floats) -> Sums:
    """The sums if each side's counts were multiplied by (2, terms) `scale`."""
    linear = {name: getattr(sums, name) * scale for name in ("tokens", "weighted", "product", "dealt_product")}
    return sums._replace(square=sums.square * scale**2, dealt_square=sums.dealt_square * scale**2, **linear)


def score(term: Sums, size: Sums, explained: Floats) -> Score:
    """`explained` is the difference in rates that the regression puts down to what the sides' units are about."""
    with np.errstate(divide="ignore", invalid="ignore"):
        rates, plain = term.weighted / size.weighted, term.tokens / size.tokens
        rate = rates.mean(axis=0)
        lean = np.clip((rates[0] - rates[1] - explained) / (2 * rate), -1, 1)
        allowance = np.maximum((plain[0] - plain[1]) / plain.sum(axis=0) * np.sign(lean) - np.abs(lean), 0)
        # The variance is that of the weighted difference, so what the regression adds to it cannot count.
        allowance += np.maximum(np.abs(lean) - (rates[0] - rates[1]) / (2 * rate) * np.sign(lean), 0)
        observed = (term.square - 2 * rate * term.product + rate**2 * size.square) / size.weighted**2
        dealt = term.dealt_square - 2 * rate * term.dealt_product + rate**2 * size.dealt_square
        # The first variance is too small if a small side happens to lack the word, and the second if it has a few uses.
        variance = np.maximum(observed.sum(axis=0), dealt.sum(axis=0) * (1 / size.weighted).mean() ** 2)
        error = np.sqrt(variance) / (2 * rate)
    known = np.isfinite(lean) & (error > 1e-6)
    rate, lean, allowance = (np.where(known, figure, 0) for figure in (rate, lean, allowance))
    return Score(rate, lean, np.where(known, error, np.inf), allowance)


def effect_sizes(lean: Floats, error: Floats, tokens: Floats) -> dict[str, Floats]:
    """The log2 ratio of the rates, with Wilson's 95% interval, which leaves out 0 just when lean / error rejects."""
    spread = (Z_95 * np.minimum(error, 1e3)) ** 2
    half = np.sqrt(spread * (1 - lean**2) + spread**2)
    # Half a token on each side keeps the ratio finite for a word that one side never uses.
    leans = np.array([lean * tokens / (tokens + 1), (lean - half) / (1 + spread), (lean + half) / (1 + spread)])
    leans = np.where(np.abs(leans) > 1 - 1e-9, np.sign(leans), leans)
    with np.errstate(divide="ignore"):
        ratio, low, high = np.log2(1 + leans) - np.log2(1 - leans)
    return {"log2_ratio": np.clip(ratio, low, high), "log2_low": low, "log2_high": high}
