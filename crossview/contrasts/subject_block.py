"""Some subjects in one community: what a document's tokens add to a word's rate in each, and the units' scores."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from crossview.contrasts.kernels import INTERACTION, RATE, Design, Rows, add_score
from crossview.contrasts.regression import Regression
from crossview.contrasts.scores import Hypotheses

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]


class Cells(NamedTuple):
    """The subject in which each of some terms is tested, sorted. `rates` (cells, topics) are what the null expects."""

    subject: NDArray[np.int64]
    rates: Singles


class SubjectBlock:
    """The last axis of each array is the subject.

    Attributes:
        membership: How much each document belongs.
        influence: What a token of each document adds to the rate.
        exposure: Perspective tokens in the subject.
        variance, units: As in `Mixes`.
    """

    def __init__(self, side: Regression, design: Design, membership: Singles, gain: Floats, shift: Floats) -> None:
        """A token's influence is its document's membership times `gain`, plus its mixture times `shift`."""
        self.design, self.membership = design, membership
        self.exposure = (side.sample.size.astype(np.float32) @ membership).astype(np.float64)
        influence = side.mixtures @ shift.astype(np.float32)
        influence += membership * gain.astype(np.float32)
        variance = np.einsum("d,ds,ds->s", side.size.astype(np.float32), influence, influence)
        self.variance = variance.astype(np.float64) + 1e-30
        influence *= side.weight.astype(np.float32)[:, None]
        self.influence, self._unit_influence = influence, side.sum_tokens(influence)
        squares = np.einsum("us,us->s", self._unit_influence, self._unit_influence, dtype=np.float64)
        self.units = 1 / np.maximum(squares, 1e-9)
        overall = design.unit_overall
        cross = overall.astype(np.float32) @ self._unit_influence
        self._interaction_squares = squares - 2 * cross + overall @ overall

    def tally(self, counts: Rows, cells: Cells, null: Hypotheses, g: int, tally: Floats) -> tuple[Floats, Floats]:
        """Add the scores of community `g`'s units that hold each cell's term. `counts` is (cells, documents).

        Returns the other units' (cells, tests) sums of squares, and for each cell: the tokens in the subject, their
        documents, and the tokens' squared memberships.
        """
        topics, subjects = cells.rates.shape[1], self.membership.shape[1]
        half = np.zeros((topics, topics, subjects), np.float32)
        if len(cells.subject):
            _add_grams(self.design.unit_mixtures, self.design.unit_size, self._unit_influence, half)
        unseen = np.empty((len(cells.subject), 2))
        unseen[:, INTERACTION] = null.expected[g, :, INTERACTION] ** 2 * self._interaction_squares[cells.subject]
        for subject in np.unique(cells.subject):
            own = slice(*np.searchsorted(cells.subject, [subject, subject + 1]))
            rates, form = cells.rates[own], np.ascontiguousarray(half[..., subject])
            unseen[own, RATE] = (rates @ form * rates).sum(axis=1)
        unseen *= null.scale[g] ** 2
        evidence, factors = np.zeros((len(unseen), 3)), np.stack([null.scale[g], null.expected[g], null.level], axis=-1)
        arrays = self.membership, self.influence, self._unit_influence
        _tally_scores(counts, self.design, cells, *arrays, factors, tally, unseen, evidence)
        return np.maximum(unseen, 0), evidence.T


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add_grams(mixtures: Rows, size: Floats, influence: Singles, half: Singles) -> None:
    """Make `half[..., s]` a matrix whose quadratic form in λ is Σ (influence[s] θ·λ)² over the units."""
    start, topic, tokens = mixtures
    squares = np.empty(influence.shape[1], np.float32)
    for unit in range(len(size)):
        for subject in range(len(squares)):
            squares[subject] = (influence[unit, subject] / np.float32(size[unit])) ** 2
        for i in range(start[unit], start[unit + 1]):
            for j in range(i, start[unit + 1]):
                first, second = np.uint64(topic[i]), np.uint64(topic[j])
                both = tokens[i] * tokens[j] * np.float32(1 + (i != j))
                for subject in range(len(squares)):
                    half[first, second, subject] += both * squares[subject]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _tally_scores(
    counts: Rows,
    design: Design,
    cells: Cells,
    membership: Singles,
    influence: Singles,
    unit_influence: Singles,
    factors: Floats,
    tally: Floats,
    unseen: Floats,
    evidence: Floats,
) -> None:
    """`unseen` loses the squares of the scores that the visited units would have without the term."""
    term_start, document_of, count_of = counts
    start, topic, tokens = design.unit_mixtures
    unit_of, unit_weight, unit_size = design.unit_of_document, design.unit_weight, design.unit_size
    overall, unit_overall, (subjects, rates) = design.overall, design.unit_overall, cells
    for cell in range(len(subjects)):
        entry, stop, subject = term_start[cell], term_start[cell + 1], subjects[cell]
        while entry < stop:
            unit, part, overall_part = unit_of[document_of[entry]], 0.0, 0.0
            while entry < stop and unit_of[document_of[entry]] == unit:
                document, count = document_of[entry], count_of[entry]
                share = membership[document, subject]
                part += count * influence[document, subject]
                overall_part += count * unit_weight[unit] * overall[document]
                evidence[cell, 0] += count * share
                evidence[cell, 1] += share
                evidence[cell, 2] += count * share * share
                entry += 1
            by_topics, exposure = np.float32(0), unit_influence[unit, subject]
            for i in range(np.uint64(start[unit]), np.uint64(start[unit + 1])):
                by_topics += tokens[i] * rates[cell, np.uint64(topic[i])]
            by_topics *= exposure / np.float32(unit_size[unit])
            for test in range(2):
                scale, rate, level = factors[cell, test, 0], factors[cell, test, 1], factors[cell, test, 2]
                expected = by_topics if test == RATE else rate * (exposure - unit_overall[unit])
                unseen[cell, test] -= (scale * expected) ** 2
                add_score(tally, cell, test, scale * (part - level * overall_part - expected))
