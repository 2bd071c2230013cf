"""One p-value for a word from those of its windows, and the correction over words."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

Floats = NDArray[np.floating]

_SMALLEST_P = 1e-290


def upper_tail(z: ArrayLike) -> Floats:
    return np.maximum(ndtr(-np.asarray(z, float)), _SMALLEST_P)


def combine(z: Floats, weights: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """For (windows, terms): the one-sided p of Cauchy's combination (Liu and Xie 2020), and the window that leads it.

    A window that leans the other way adds nothing, so that it cannot cancel one that does not.
    """
    total, most, leading = np.zeros(z.shape[1]), np.zeros(z.shape[1]), weights.argmax(axis=0)
    for window, (own, weight) in enumerate(zip(z, weights, strict=True)):
        terms = np.flatnonzero((own > 0) & (weight > 0))
        part = weight[terms] / np.tan(np.pi * upper_tail(own[terms]))
        total[terms] += part
        leading[terms[part > most[terms]]] = window
        most[terms] = np.maximum(most[terms], part)
    return np.arctan2(1, total) / np.pi, leading


def benjamini_hochberg(p: ArrayLike, weights: ArrayLike = 1) -> Floats:
    """The lowest false-discovery rate at which each p would pass, with weights as in Genovese et al. (2006)."""
    p = np.asarray(p, float)
    weights = np.broadcast_to(np.asarray(weights, float), p.shape)
    weighted = p / weights * weights.sum()
    order, q = np.argsort(weighted, kind="stable")[::-1], np.empty(len(p))
    q[order] = np.minimum.accumulate(weighted[order] / np.arange(len(p), 0, -1))
    return np.minimum(q, 1)
