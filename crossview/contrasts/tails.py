"""How often dealing the documents to the communities at random gives a difference as large as the one observed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, ndtr, ndtri

Floats = NDArray[np.float64]

# Nearer the centre the saddlepoint formula is 0/0, and the normal curve does as well.
_CENTRE = 0.2
_MAX_STEPS = 60


def two_sided(deviate: ArrayLike) -> Floats:
    """The p-value of a standard normal deviate."""
    return 2 * ndtr(-np.abs(np.asarray(deviate, float)))


def deviate_of(p: ArrayLike) -> Floats:
    """The positive deviate that has this two-sided p-value."""
    return -ndtri(np.asarray(p, float) / 2)


def normal_deviate(
    observed: Floats, chance: Floats, repeats: Floats, sums: Floats, rest: Floats, unlike: Floats | float = 0
) -> Floats:
    """The standard normal deviate with the same tail probability as `observed` has in Σ score · (B − chance).

    Each B is an independent coin that shows 1 with probability `chance`. The tail is Barndorff-Nielsen's
    saddlepoint approximation, which follows the skew of uneven communities and of words that come in bursts.

    Args:
        observed, chance: One value a test.
        repeats, sums: (tests, bins) the number of scores in each bin of like size, and their sum of squares. The first
            half of the bins hold the positive scores.
        rest: The sum of squares of any further scores, small enough to add up to a normal variable.
        unlike: From 0 to 1, the part that is given up of what the deviate has over that of the normal curve.
    """
    score = np.sqrt(sums / np.maximum(repeats, 1)) * np.repeat([1, -1], sums.shape[1] // 2)
    squares = sums.sum(axis=1) + rest
    deviation = np.sqrt(np.maximum(chance * (1 - chance) * squares, 1e-300))
    deviate = observed / deviation
    far = np.flatnonzero(np.abs(deviate) > _CENTRE)
    sign = np.sign(deviate[far])
    # A trace of normal noise keeps the saddlepoint finite when every score fell on one side.
    normal = np.maximum(rest[far] / squares[far], 0.01)
    standard = score[far] * (sign / deviation[far])[:, None]
    plain = np.abs(deviate)
    deviate[far] = sign * _upper_deviate(plain[far], chance[far, None], standard, repeats[far], normal)
    return deviate - unlike * (deviate - np.clip(deviate, -plain, plain))


def _upper_deviate(observed: Floats, chance: Floats, score: Floats, repeats: Floats, normal: Floats) -> Floats:
    """Solve K'(tilt) = observed for the cumulant function K, by Newton's method inside a bracket."""
    log_odds, weighted = logit(chance), repeats * score
    tilt, low, high = observed.copy(), np.zeros_like(observed), observed / normal
    curvature = np.ones_like(observed)
    open_ = np.arange(len(observed))
    for _ in range(_MAX_STEPS):
        now = tilt[open_]
        tilted = expit(log_odds[open_] + now[:, None] * score[open_])
        gap = (weighted[open_] * (tilted - chance[open_])).sum(axis=1) + normal[open_] * now - observed[open_]
        curvature[open_] = (weighted[open_] * score[open_] * tilted * (1 - tilted)).sum(axis=1) + normal[open_]
        low[open_], high[open_] = np.where(gap < 0, now, low[open_]), np.where(gap > 0, now, high[open_])
        step = now - gap / curvature[open_]
        inside = (step >= low[open_]) & (step <= high[open_])
        tilt[open_] = np.where(inside, step, (low[open_] + high[open_]) / 2)
        open_ = open_[np.abs(tilt[open_] - now) > 1e-4 * now]
        if not len(open_):
            break
    shift = tilt[:, None] * score
    each = np.logaddexp(np.log1p(-chance), np.log(chance) + shift) - chance * shift
    cumulant = (repeats * each).sum(axis=1) + normal * tilt**2 / 2
    root = np.sqrt(np.maximum(2 * (tilt * observed - cumulant), 1e-12))
    return np.maximum(root + np.log(tilt * np.sqrt(curvature) / root) / root, 0)
