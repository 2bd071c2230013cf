"""Tests of a word's rate in text that has the same mix of topics in both communities.

One topic's rate is hard to tell from those of the topics that come with it, and a subject often spans several. A mix
as real documents have it needs no such telling apart, so its rate is known far more precisely.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.kernels import INTERACTION, OCTAVES, as_rows, tally_mix_scores
from crossview.contrasts.regression import Regression, pseudo_inverse
from crossview.contrasts.scores import Hypotheses

Floats = NDArray[np.float64]

WHOLE_CORPUS = 0
# In choosing the text around a topic, another topic counts for at most this much of it.
RELATED_WEIGHT = 1 / 3


class Mixes:
    """The mix of the whole corpus, and then that of the text around each shared topic.

    Attributes:
        weights: (topics, mixes) each topic's share.
        around: For each shared topic, the number of its mix.
        variance: (community, mixes) of the estimated rate, for a word of rate 1 and dispersion 1.
        units: (community, mixes) how many equal units would say as much.
        designs: For each community, what `Regression.design` gives.
    """

    def __init__(self, sides: Sequence[Regression], shared: NDArray[np.bool_]) -> None:
        self.sides, self.around = sides, np.cumsum(shared)
        chosen = np.zeros((len(shared), 1 + shared.sum()))
        chosen[:, WHOLE_CORPUS], chosen[shared, 1:] = 1, _relatedness(sides, shared)
        # Of the two communities' mixes in the chosen text, this compromise compares them most precisely.
        first, second = (side.gram for side in sides)
        weights = first @ (pseudo_inverse(first + second) @ (second @ chosen))
        self.weights = weights / np.maximum(weights.sum(axis=0), 1e-9)
        influence = np.array([side.inverse @ self.weights for side in sides])
        self.variance = np.maximum((influence * self.weights).sum(axis=1), 1e-30)
        self.designs = [side.design(own[:, WHOLE_CORPUS]) for side, own in zip(sides, influence, strict=True)]
        self._influence = np.ascontiguousarray(influence.transpose(0, 2, 1), np.float32)
        # For each test, the sum of squared scores of a word of rate 1 that no unit holds.
        tests = np.stack([influence, influence - influence[..., [WHOLE_CORPUS]]], axis=1)
        self._squares = np.array(
            [(side.unit_gram @ own * own).sum(axis=1).T for side, own in zip(sides, tests, strict=True)]
        )
        self.units = 1 / np.maximum(self._squares[..., 0], 1e-9)

    def test(
        self, counts: Sequence[csr_array], rates: Floats, dispersions: Floats, term: NDArray, mix: NDArray
    ) -> tuple[Hypotheses, Floats, Floats]:
        """The hypotheses of the cells (`term`, `mix`), which are sorted by term, and what `deviates` gives for them.

        Args:
            counts: For each community, (terms, documents).
            rates: (community, terms, mixes).
            dispersions: (community, terms).
        """
        null = Hypotheses(
            rates[:, term, mix], rates[:, term, WHOLE_CORPUS], self.variance[:, mix], dispersions[:, term]
        )
        tally, rest = np.zeros((len(term), 2, 2 * OCTAVES, 2)), np.zeros((len(term), 2))
        cell_start = np.searchsorted(term, np.arange(rates.shape[1] + 1))
        for g, (design, _) in enumerate(self.designs):
            small, seen = np.zeros((2, 2, len(term)))
            factors = np.array([null.scale[g].T, (null.scale[g] * null.expected[g]).T], np.float32, order="C")
            level = (null.scale[g] * null.level)[:, INTERACTION].astype(np.float32)
            influence = self._influence[g]
            tally_mix_scores(as_rows(counts[g]), design, cell_start, mix, influence, factors, level, tally, small, seen)
            unseen = (null.scale[g] * null.expected[g]) ** 2 * self._squares[g, mix] - seen.T
            rest += small.T + np.maximum(unseen, 0)
        return null, *null.deviates(tally, rest, self.units[:, mix], np.ones(len(term), bool))


def _relatedness(sides: Sequence[Regression], shared: NDArray[np.bool_]) -> Floats:
    """(shared, shared) 1 for a topic with itself; for two, by the part of their meeting that is more than chance."""
    together = np.sum([side.gram[np.ix_(shared, shared)] for side in sides], axis=0)
    sizes = np.array([side.gram.sum(axis=0)[shared] / np.sqrt(side.total_size) for side in sides])
    related = RELATED_WEIGHT * np.maximum(1 - sizes.T @ sizes / np.maximum(together, 1e-30), 0)
    np.fill_diagonal(related, 1)
    return related
