"""The rate test on a word's corpus-wide rate, with both communities given the same mix of topics."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.kernels import OCTAVES, TOP_OCTAVE, Design
from crossview.contrasts.regression import Regression
from crossview.contrasts.tails import normal_deviate

Floats = NDArray[np.float64]


def corpus_wide_test(
    sides: Sequence[Regression], designs: Sequence[Design], counts: Sequence[csr_array], rates: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each term's normal deviate, the first community's chance, and the effective numbers of tokens and of units.

    Args:
        counts: For each community, (terms, documents).
        rates, noise: (2, terms) the corpus-wide rates, and their variances at a rate of 1.
    """
    chance = noise[::-1] / noise.sum(axis=0)
    common = np.maximum((chance * rates).sum(axis=0), 1e-12)
    unit = np.sqrt(common * noise.prod(axis=0) / noise.sum(axis=0))
    terms = len(common)
    tally, rest, spread = np.zeros((2, terms * 2 * OCTAVES)), np.zeros(terms), np.zeros((2, terms))
    leverage = np.zeros(terms)
    for side, design, by_document, share in zip(sides, designs, counts, chance, strict=True):
        contributions = side.by_unit(by_document, design.overall * design.unit_weight[design.unit_of_document])
        term = np.repeat(np.arange(terms), np.diff(contributions.indptr))
        scale, exposure = share / unit, design.unit_overall[contributions.indices]
        score = scale[term] * (contributions.data - common[term] * exposure)
        octave = np.clip(np.frexp(score)[1] - 1 + OCTAVES - TOP_OCTAVE, 0, OCTAVES - 1) + OCTAVES * (score < 0)
        tally += [np.bincount(2 * OCTAVES * term + octave, weights, tally.shape[1]) for weights in (None, score**2)]
        all_units = design.unit_overall @ design.unit_overall
        rest += (scale * common) ** 2 * np.maximum(all_units - np.bincount(term, exposure**2, terms), 0)
        spread += [share**power * np.bincount(term, contributions.data**power, terms) for power in (1, 2)]
        leverage += share**2 * all_units

    inflation = 1 / np.maximum(1 - leverage, 0.01)
    observed = chance.prod(axis=0) * (rates[0] - rates[1]) / unit / np.sqrt(inflation)
    repeats, squares = tally.reshape(2, terms, 2 * OCTAVES)
    z = normal_deviate(observed, chance[0], repeats, squares, rest)
    independent_tokens = (common / unit) ** 2 / np.maximum(inflation * (squares.sum(axis=1) + rest), 1e-12)
    return z, chance[0], independent_tokens, np.maximum(spread[0], 0) ** 2 / np.maximum(spread[1], 1e-300)
