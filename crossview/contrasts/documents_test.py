"""The default test: a word's rate in one topic is compared between two communities, with documents as the evidence."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtr

from crossview.contrasts.effects import effect_sizes
from crossview.contrasts.kernels import INTERACTION, OCTAVES, RATE, Null, tally_scores
from crossview.contrasts.regression import Regression, as_rows
from crossview.contrasts.tails import normal_deviate
from crossview.contrasts.terms import MIN_TOKENS, Terms

Floats = NDArray[np.float64]

MIN_EFFECTIVE_UNITS = 5
# A term's own dispersions count half when this many documents on each side hold it. Other terms supply the rest.
DISPERSION_PRIOR = 50
# A token is shared out by the topics' estimated rates, each raised by this part of the mean rate.
RATE_FLOOR = 0.05
_BLOCK_CELLS, _BLOCK_TOKENS = 20_000, 500_000
_DISPERSION_TERMS = 300


@dataclass(frozen=True)
class _Block:
    """Some terms in the two communities. The arrays' first axis is the community."""

    counts: list[csr_array]
    rates: Floats
    mean_rate: Floats
    dispersion: Floats
    holders: Floats


class DocumentsTest:
    """The rate and interaction tests for one pair of communities, in the topics marked `shared`."""

    def __init__(self, first: Regression, second: Regression, shared: NDArray[np.bool_], words: Terms) -> None:
        self.sides, self.shared = (first, second), shared
        self.exposure = np.array([first.exposure, second.exposure])
        self.variance = np.array([first.variance, second.variance])
        # The corpus-wide rate takes the same mix of topics on both sides, led by the topics that both use.
        estimable = (first.effective_units > 0) & (second.effective_units > 0)
        mix = estimable * self.exposure.prod(axis=0) / np.maximum(self.exposure.sum(axis=0), 1e-9)
        self.topic_weights = mix / max(mix.sum(), 1e-9)
        self.designs = [side.design(self.topic_weights) for side in self.sides]
        self.typical_log_dispersion_ratio = self._typical_log_dispersion_ratio(words)

    def _typical_log_dispersion_ratio(self, words: Terms) -> float:
        """How much burstier words are in the first community, from those about as common in both."""
        tokens = words.tokens([side.sample for side in self.sides])
        rate = (tokens + 1) / np.array([[side.sample.size.sum() + 1] for side in self.sides])
        alike = np.flatnonzero((tokens.min(axis=0) >= MIN_TOKENS) & (np.abs(np.log2(rate[0] / rate[1])) < 1))
        if not len(alike):
            return 0.0
        dispersion = self._read(words, alike[:: len(alike) // _DISPERSION_TERMS + 1]).dispersion
        return float(np.median(np.log(dispersion[0] / dispersion[1])))

    def cells(self, terms: Terms, threads: Executor) -> pd.DataFrame:
        """A row for each term and topic with enough evidence. Signed columns are positive if the first uses more."""
        tokens = terms.tokens([side.sample for side in self.sides]).sum(axis=0)
        load = np.cumsum(np.maximum(tokens / _BLOCK_TOKENS, np.minimum(tokens / 5, len(self.shared)) / _BLOCK_CELLS))
        blocks = np.split(np.arange(len(tokens)), np.flatnonzero(np.diff(load.astype(int))) + 1)
        return pd.concat(threads.map(lambda block: self._test(terms, block), blocks), ignore_index=True)

    def _read(self, terms: Terms, chosen: NDArray[np.int64]) -> _Block:
        counts, rates, mean_rate, dispersion = [], [], [], []
        for side, members in zip(self.sides, terms.members, strict=True):
            counts.append(members[chosen] @ side.sample.counts)
            if side.sample.clustered:
                counts[-1].sort_indices()
            in_topics, mean = side.rates(members[chosen])
            rates.append(in_topics)
            mean_rate.append(mean)
            dispersion.append(side.dispersion(counts[-1], mean))
        holders = np.array([np.diff(matrix.indptr) for matrix in counts], np.float64)
        return _Block(counts, np.array(rates), np.array(mean_rate), np.array(dispersion), holders)

    def _test(self, terms: Terms, chosen: NDArray[np.int64]) -> pd.DataFrame:
        block = self._read(terms, chosen)
        # Cells are chosen by what the communities have together, which says nothing of how they differ.
        pooled_tokens = (block.rates * self.exposure[:, None]).sum(axis=0)
        allowed = (block.rates[0] - block.rates[1]) * terms.direction[chosen, None] >= 0
        term, topic = np.nonzero(self.shared & allowed & (pooled_tokens >= MIN_TOKENS))

        # These are (community, cell, test). The interaction test is the rate test on rates over corpus-wide rates.
        overall = (block.rates @ self.topic_weights)[:, term]
        has_ratio = (overall > 0).all(axis=0) & (block.holders[:, term] > 0).all(axis=0)
        base = np.stack([np.ones_like(overall), np.where(has_ratio, overall, 1)], axis=-1)
        relative = block.rates[:, term, topic, None] / base
        noise = (self.variance[:, topic] * self._dispersions(block)[:, term])[..., None] / base
        # `chance` is the first community's share of the information, and so its chance of getting a document.
        chance = noise[::-1] / noise.sum(axis=0)
        common = (chance * relative).sum(axis=0)
        typical_rate = (pooled_tokens[term, topic] / self.exposure.sum(axis=0)[topic])[:, None] / base.mean(axis=0)
        unit = np.sqrt(typical_rate * noise.prod(axis=0) / noise.sum(axis=0))
        excess = base * common - block.mean_rate[:, term, None]
        level = common * (np.arange(2) == INTERACTION)
        nulls = [Null(block.mean_rate[g], excess[g], level, chance[g] / base[g] / unit) for g in range(2)]

        tally, rest, evidence = self._tally(block, nulls, term, topic, pooled_tokens)
        tokens, squares = evidence[:, :, 2].sum(axis=0), evidence[:, :, 3].sum(axis=0)
        keep = (tokens >= MIN_TOKENS) & (tokens**2 >= MIN_EFFECTIVE_UNITS * squares)

        # Fitting the common rate takes one unit's worth of variance out of the residuals.
        units = np.array([side.effective_units[topic] for side in self.sides])[..., None]
        inflation = 1 / (1 - (chance**2 / units).sum(axis=0))
        observed = chance.prod(axis=0) * (relative[0] - relative[1]) / unit / np.sqrt(inflation)
        repeats, sums = tally[keep].reshape(-1, 2 * OCTAVES, 2).transpose(2, 0, 1)
        score = np.sqrt(sums / np.maximum(repeats, 1)) * np.repeat([1, -1], OCTAVES)
        z = normal_deviate(observed[keep].ravel(), chance[0, keep].ravel(), score, repeats, rest[keep].ravel())
        z = z.reshape(-1, 2)
        z[~has_ratio[keep], INTERACTION] = np.nan

        sum_of_squares = inflation[:, RATE] * (tally[:, RATE, :, 1].sum(axis=1) + rest[:, RATE])
        independent_tokens = (common[:, RATE] / unit[:, RATE]) ** 2 / np.maximum(sum_of_squares, 1e-12)
        counts, documents = evidence[:, keep, 0], evidence[:, keep, 1]
        columns = {
            "term": chosen[term[keep]],
            "topic": topic[keep],
            "tokens": tokens[keep],
            "z_rate": z[:, RATE],
            "z_interaction": z[:, INTERACTION],
            "p_rate": 2 * ndtr(-np.abs(z[:, RATE])),
            "p_interaction": 2 * ndtr(-np.abs(z[:, INTERACTION])),
            "overall_difference": (overall[0] - overall[1])[keep],
            "documents": documents[0],
            "versus_documents": documents[1],
        }
        effects = effect_sizes(counts, self.exposure[:, topic[keep]], chance[0, keep, RATE], independent_tokens[keep])
        return pd.DataFrame(columns | effects)

    def _dispersions(self, block: _Block) -> Floats:
        """Each term's dispersion in the two communities, up to a factor that they share."""
        holders = 2 * block.holders.prod(axis=0) / np.maximum(block.holders.sum(axis=0), 1)
        trust = holders / (holders + DISPERSION_PRIOR)
        own = np.log(block.dispersion[0] / block.dispersion[1])
        return np.exp(np.outer([0.5, -0.5], trust * own + (1 - trust) * self.typical_log_dispersion_ratio))

    def _tally(
        self, block: _Block, nulls: list[Null], term: NDArray[np.int64], topic: NDArray[np.int64], pooled_tokens: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The scores of the units that hold a cell's term and topic, the others' sum of squares, and the counts."""
        cell_of = np.full(pooled_tokens.shape, -1, np.int32)
        cell_of[term, topic] = np.arange(len(term))
        tally, rest = np.zeros((len(term), 2, 2 * OCTAVES, 2)), np.zeros((len(term), 2))
        evidence = np.zeros((2, len(term), 4))
        pooled_rates = pooled_tokens / np.maximum(self.exposure.sum(axis=0), 1e-9)
        for g, (side, (design, moments), null) in enumerate(zip(self.sides, self.designs, nulls, strict=True)):
            profiles = np.maximum(np.stack([block.rates[g], pooled_rates], axis=-1), 0)
            profiles += RATE_FLOOR * np.stack([block.mean_rate[g], block.mean_rate.mean(axis=0)], axis=-1)[:, None]
            remainder, spread = np.zeros_like(rest), np.zeros((len(cell_of), 3))
            outputs = (tally, remainder, spread, evidence[g])
            tally_scores(as_rows(block.counts[g]), design, cell_of, null, profiles.astype(np.float32), *outputs)

            rate, background = null.mean_rate[term, None], side.background[topic, None]
            absent = np.stack([np.broadcast_to(rate, null.level.shape), null.excess, -rate * null.level], axis=-1)
            remainder += (absent @ moments[topic] * absent).sum(axis=-1)
            plain, mixed, overall = spread[term].T[..., None]
            remainder += background**2 * plain - 2 * background * null.level * mixed + null.level**2 * overall
            remainder += rate * (block.dispersion[g, term] * side.background_variance[topic])[:, None]
            rest += null.scale**2 * np.maximum(remainder, 0)
        return tally, rest, evidence
