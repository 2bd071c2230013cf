"""The loops over documents. A mixture is sparse, so each touches only the topics that a document has."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

RATE, INTERACTION = 0, 1
# Scores are tallied by sign and by octave. The octaves end at 2 ** TOP_OCTAVE Poisson standard errors.
OCTAVES, TOP_OCTAVE = 10, 3
INFERENCE_PASSES = 6
# A document's topic is left out if it has less than this part of the main one's tokens, or less than this many.
MIN_TOPIC_SHARE, MIN_TOPIC_TOKENS = 0.03, 0.15


class Rows(NamedTuple):
    """A CSR matrix, as numba can take it."""

    start: NDArray[np.int64]
    column: NDArray[np.int32]
    value: NDArray[np.float32]


def as_rows(matrix: csr_array) -> Rows:
    """One set of types for every caller, so that each kernel is compiled once."""
    columns, values = matrix.indices.astype(np.int32, copy=False), matrix.data.astype(np.float32, copy=False)
    return Rows(matrix.indptr.astype(np.int64), columns, values)


class Design(NamedTuple):
    """One community's regression of word counts on mixtures. A unit is a cluster, or else a document.

    A token in document d adds h[d, k] to the estimated rate in topic k, and `overall[d]` to the corpus-wide rate.
    h[d, k] is `background[k]` plus an entry of `influence`, which is laid out as `mixtures.value` is.

    Attributes:
        unit_influence: (units, topics) sums of `influence` times the document's size.
        unit_leverage: Each unit's part in the estimated rate, laid out as `unit_influence.value` is. They add up to 1.
        unit_size, unit_overall, unit_mixtures: Sums of size, and of size times `overall` and `mixtures`.
    """

    mixtures: Rows
    influence: NDArray[np.float32]
    background: NDArray[np.float64]
    overall: NDArray[np.float64]
    unit_of_document: NDArray[np.int32]
    unit_weight: NDArray[np.float64]
    unit_size: NDArray[np.float64]
    unit_overall: NDArray[np.float64]
    unit_influence: Rows
    unit_leverage: NDArray[np.float32]
    unit_mixtures: Rows


class Null(NamedTuple):
    """What the two null hypotheses expect of one community. The last three are (cells, tests).

    Attributes:
        mean_rate: Each term's rate over all topics.
        excess: The cell's rate under the null, less `mean_rate`.
        level, scale: As in `Hypotheses`.
    """

    mean_rate: NDArray[np.float64]
    excess: NDArray[np.float64]
    level: NDArray[np.float64]
    scale: NDArray[np.float64]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def infer_mixtures(
    document_start: NDArray[np.int64],
    words: NDArray[np.int32],
    likelihood: Rows,
    alpha: np.float32,
    beliefs: NDArray[np.float32],
    in_topic: NDArray[np.float32],
    shares: Rows,
) -> None:
    """Fill `shares` by zero-order collapsed variational inference. A word with no likelihood is passed over.

    `beliefs` holds each token's distribution over its word's topics, and `in_topic` their sum.
    """
    start, topic, probability = likelihood
    end = 0
    for document in range(len(document_start) - 1):
        for repeat in range(INFERENCE_PASSES):
            first = 0
            for token in range(document_start[document], document_start[document + 1]):
                row, size = start[words[token]], start[words[token] + 1] - start[words[token]]
                total = np.float32(0)
                for i in range(size):
                    k, belief = np.uint64(topic[np.uint64(row + i)]), np.uint64(first + i)
                    in_topic[k] = max(in_topic[k] - (beliefs[belief] if repeat else np.float32(0)), np.float32(0))
                    # In the first pass each token speaks alone, so that the opening words do not decide.
                    beliefs[belief] = probability[np.uint64(row + i)] * (alpha + in_topic[k] if repeat else alpha)
                    total += beliefs[belief]
                scale = np.float32(1) / total
                for i in range(size):
                    beliefs[np.uint64(first + i)] *= scale
                    in_topic[np.uint64(topic[np.uint64(row + i)])] += beliefs[np.uint64(first + i)]
                first += size
        most, kept = np.float32(0), np.float32(0)
        for tokens in in_topic:
            most = max(most, tokens)
        least = max(MIN_TOPIC_SHARE * float(most), min(MIN_TOPIC_TOKENS, 0.7 * float(most)))
        for column, tokens in enumerate(in_topic):
            if tokens > least:
                shares.column[end], shares.value[end] = column, tokens
                kept += tokens
                end += 1
            in_topic[column] = 0
        for i in range(shares.start[document], end):
            shares.value[i] /= kept
        shares.start[document + 1] = end


@njit(cache=True, nogil=True)
def add_gram(mixtures: Rows, size: NDArray[np.float64], upper: NDArray[np.float64]) -> None:
    """Add Σ size θθ' to one side of the diagonal or the other, and to the diagonal."""
    start, topic, share = mixtures
    for document in range(len(size)):
        for i in range(start[document], start[document + 1]):
            tokens = size[document] * share[i]
            for j in range(i, start[document + 1]):
                upper[topic[i], topic[j]] += tokens * share[j]


@njit(cache=True, nogil=True, fastmath=True)
def fill_influence(
    mixtures: Rows,
    size: NDArray[np.float64],
    inverse: NDArray[np.float64],
    influence: NDArray[np.float32],
    moments: NDArray[np.float64],
) -> None:
    """Set h = inverse θ at each document's own topics, and add Σ size hⁿ over those documents for n = 0, 1, 2."""
    start, topic, share = mixtures
    for document in range(len(size)):
        for i in range(start[document], start[document + 1]):
            h = 0.0
            for j in range(start[document], start[document + 1]):
                h += inverse[topic[i], topic[j]] * share[j]
            influence[i] = h
            moments[0, topic[i]] += size[document]
            moments[1, topic[i]] += size[document] * h
            moments[2, topic[i]] += size[document] * h * h


@njit(cache=True, nogil=True, inline="always")
def add_score(tally: NDArray[np.float64], cell: int, test: int, score: float) -> None:
    """The exponent of a float is its octave."""
    exponent = int(np.float64(score).view(np.int64) >> 52 & 2047) - 1023
    place = min(max(exponent + OCTAVES - TOP_OCTAVE, 0), OCTAVES - 1) + OCTAVES * (score < 0)
    tally[cell, test, place, 0] += 1.0
    tally[cell, test, place, 1] += score * score


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def tally_scores(
    counts: Rows,
    design: Design,
    cell_of: NDArray[np.int32],
    null: Null,
    profiles: NDArray[np.float32],
    tally: NDArray[np.float64],
    remainder: NDArray[np.float64],
    spread: NDArray[np.float64],
    evidence: NDArray[np.float64],
) -> None:
    """Visit the units that hold each term, and add their scores to its cells.

    Args:
        counts: (terms, documents), with the documents of a unit together.
        cell_of: (terms, topics) the row of the outputs, or -1 for a cell that is not tested.
        profiles: (terms, topics, 2) the rates that share out a token: the community's own, and the pooled ones.
        tally: (cells, tests, 2 OCTAVES, 2) the number of scores and the sum of their squares.
        remainder: (cells, tests) loses what the caller's closed-form sum of squares has for the tallied units.
        spread: (terms, 3) gains what the term's tokens add to Σe², Σev and Σv², where e is a unit's residual from
            the mean rate and v is that of its contribution to the corpus-wide rate.
        evidence: (cells, 4) tokens, documents, pooled tokens, and the sum of the units' squared pooled tokens.
    """
    start, topic, share = design.mixtures
    unit_start, unit_topic, unit_influence = design.unit_influence
    term_start, document_of, count_of = counts
    influence, background, overall = design.influence, design.background, design.overall
    unit_weight, unit_size, unit_overall = design.unit_weight, design.unit_size, design.unit_overall
    unit_of, unit_leverage = design.unit_of_document, design.unit_leverage
    mean_rate, excess, level, scale = null
    influenced, pooled = np.zeros(len(background)), np.zeros(len(background))
    for term in range(len(cell_of)):
        entry, rate = term_start[term], mean_rate[term]
        while entry < term_start[term + 1]:
            unit = unit_of[document_of[entry]]
            weight, tokens, overall_tokens = unit_weight[unit], 0.0, 0.0
            while entry < term_start[term + 1] and unit_of[document_of[entry]] == unit:
                document, count = document_of[entry], count_of[entry]
                tokens += weight * count
                overall_tokens += weight * count * overall[document]
                own_total, pooled_total = 1e-30, 1e-30
                for i in range(start[document], start[document + 1]):
                    own_total += share[i] * profiles[term, topic[i], 0]
                    pooled_total += share[i] * profiles[term, topic[i], 1]
                own_factor, pooled_factor = count / own_total, count / pooled_total
                for i in range(start[document], start[document + 1]):
                    k = topic[i]
                    cell = cell_of[term, k]
                    if cell >= 0:
                        influenced[k] += weight * count * influence[i]
                        pooled[k] += pooled_factor * share[i] * profiles[term, k, 1]
                        own = own_factor * share[i] * profiles[term, k, 0]
                        evidence[cell, 0] += own
                        evidence[cell, 1] += min(own, 1.0)
                entry += 1

            expected, overall_expected = rate * unit_size[unit], rate * unit_overall[unit]
            residual, overall_residual = tokens - expected, overall_tokens - overall_expected
            spread[term, 0] += residual * residual - expected * expected
            spread[term, 1] += residual * overall_residual - expected * overall_expected
            spread[term, 2] += overall_residual * overall_residual - overall_expected * overall_expected
            for i in range(unit_start[unit], unit_start[unit + 1]):
                k = unit_topic[i]
                cell = cell_of[term, k]
                if cell < 0:
                    continue
                evidence[cell, 2] += pooled[k]
                evidence[cell, 3] += pooled[k] * pooled[k]
                for test in range(2):
                    base = background[k] * residual - level[cell, test] * overall_residual
                    base_if_absent = level[cell, test] * overall_expected - background[k] * expected
                    in_topic = rate * unit_influence[i] + excess[cell, test] * unit_leverage[i]
                    if_absent = base_if_absent - in_topic
                    remainder[cell, test] -= if_absent * if_absent + base * base - base_if_absent * base_if_absent
                    score = scale[cell, test] * (base + influenced[k] - in_topic)
                    add_score(tally, cell, test, score)
                influenced[k], pooled[k] = 0.0, 0.0


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def tally_mix_scores(
    counts: Rows,
    design: Design,
    cell_start: NDArray[np.int64],
    mix: NDArray[np.int64],
    influence: NDArray[np.float32],
    factors: NDArray[np.float32],
    level: NDArray[np.float32],
    tally: NDArray[np.float64],
    small: NDArray[np.float64],
    seen: NDArray[np.float64],
) -> None:
    """Like `tally_scores`, for cells that are a term and a mix of topics. Every unit has a say in every mix.

    Args:
        cell_start, mix: Where each term's cells begin, and each cell's row of `influence`.
        influence: (mixes, topics) times a document's mixture, what one of its tokens adds to the mix's rate.
        factors: (2, tests, cells) what a score gains from a unit's part in the rate, and loses from its exposure.
        level: What the interaction's score loses from the unit's part in the corpus-wide rate.
        small, seen: (tests, cells) gain the squares of the scores below the lowest octave, and of those that the
            visited units would have without the term.
    """
    start, topic, share = design.mixtures
    unit_start, unit_topic, unit_share = design.unit_mixtures
    term_start, document_of, count_of = counts
    unit_of, overall, unit_overall = design.unit_of_document, design.overall, design.unit_overall
    in_topic, lowest = np.zeros(influence.shape[1], np.float32), np.float32(2.0 ** (TOP_OCTAVE - OCTAVES))
    for term in range(len(cell_start) - 1):
        first, cells = cell_start[term], cell_start[term + 1] - cell_start[term]
        if not cells:
            continue
        # With the term's own cells side by side, the loops over them use vector instructions.
        own = np.empty((len(in_topic), cells), np.float32)
        for cell in range(cells):
            for k in range(len(in_topic)):
                own[k, cell] = influence[mix[first + cell], k]
        part, exposure, scores = np.zeros(cells, np.float32), np.zeros(cells, np.float32), np.zeros(cells, np.float32)
        entry = term_start[term]
        while entry < term_start[term + 1]:
            unit, overall_part = unit_of[document_of[entry]], np.float32(0)
            while entry < term_start[term + 1] and unit_of[document_of[entry]] == unit:
                document, tokens = document_of[entry], design.unit_weight[unit] * count_of[entry]
                overall_part += np.float32(tokens * overall[document])
                for i in range(start[document], start[document + 1]):
                    in_topic[topic[i]] += tokens * share[i]
                entry += 1
            for cell in range(cells):
                part[cell], exposure[cell] = 0, 0
            for i in range(unit_start[unit], unit_start[unit + 1]):
                k = unit_topic[i]
                used, size = in_topic[k], unit_share[i]
                for cell in range(cells):
                    part[cell] += used * own[k, cell]
                    exposure[cell] += size * own[k, cell]
                in_topic[k] = 0
            for test in range(2):
                taken, overall_exposure = overall_part * np.float32(test), np.float32(test * unit_overall[unit])
                for cell in range(cells):
                    at = np.uint64(first + cell)
                    expected = factors[1, test, at] * (exposure[cell] - overall_exposure)
                    score = scores[cell] = factors[0, test, at] * part[cell] - level[at] * taken - expected
                    seen[test, at] += expected * expected
                    small[test, at] += score * score if abs(score) < lowest else np.float32(0)
                for cell in range(cells):
                    if abs(scores[cell]) >= lowest:
                        add_score(tally, first + cell, test, scores[cell])
