"""The default test: a word's rate in one topic is compared between two communities, with documents as the evidence."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.corpus_wide import corpus_wide_test
from crossview.contrasts.effects import effect_sizes
from crossview.contrasts.kernels import INTERACTION, OCTAVES, RATE, Null, as_rows, tally_scores
from crossview.contrasts.regression import Regression
from crossview.contrasts.tails import normal_deviate, two_sided
from crossview.contrasts.terms import MIN_TOKENS, Terms

Floats = NDArray[np.float64]

MIN_EFFECTIVE_UNITS = 5
# A term's own dispersions count half when this many documents on each side hold it. Other terms supply the rest.
DISPERSION_PRIOR = 50
# To choose cells, a token is shared out by the topics' pooled rates, each raised by this part of the mean rate.
RATE_FLOOR = 0.05
_BLOCK_CELLS, _BLOCK_TOKENS = 20_000, 500_000
_DISPERSION_TERMS = 300


@dataclass(frozen=True)
class _Block:
    """Some terms in the two communities. The arrays' first axis is the community."""

    terms: NDArray[np.int64]
    direction: NDArray[np.int64]
    counts: list[csr_array]
    rates: Floats
    plausible_rates: Floats
    mean_rate: Floats
    dispersion: Floats
    holders: Floats


class DocumentsTest:
    """The rate and interaction tests for one pair of communities, in the topics marked `shared`."""

    def __init__(self, first: Regression, second: Regression, shared: NDArray[np.bool_], words: Terms) -> None:
        self.sides, self.shared = (first, second), shared
        self.exposure = np.array([first.exposure, second.exposure])
        self.variance = np.array([first.variance, second.variance])
        # The corpus-wide rate takes the same mix of topics on both sides: the one that compares them most precisely.
        mix = first.gram @ np.linalg.pinv(first.gram + second.gram, rtol=1e-8, hermitian=True) @ second.gram.sum(axis=1)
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

        def test(chosen: NDArray[np.int64]) -> list[pd.DataFrame]:
            block = self._read(terms, chosen)
            return [self._within_topics(block), self._corpus_wide(block)]

        cells = pd.concat([part for parts in threads.map(test, blocks) for part in parts], ignore_index=True)
        return cells.assign(p_rate=two_sided(cells["z_rate"]), p_interaction=two_sided(cells["z_interaction"]))

    def _read(self, terms: Terms, chosen: NDArray[np.int64]) -> _Block:
        counts, rates, plausible, mean_rate, dispersion = [], [], [], [], []
        for side, members in zip(self.sides, terms.members, strict=True):
            counts.append(members[chosen] @ side.sample.counts)
            if side.sample.clustered:
                counts[-1].sort_indices()
            in_topics, mean = side.rates(members[chosen])
            rates.append(in_topics)
            mean_rate.append(mean)
            dispersion.append(side.dispersion(counts[-1], mean))
            plausible.append(side.plausible_rates(in_topics, mean, dispersion[-1]))
        holders = np.array([np.diff(matrix.indptr) for matrix in counts], np.float64)
        return _Block(
            chosen, terms.direction[chosen], counts, *map(np.array, (rates, plausible, mean_rate, dispersion, holders))
        )

    def _within_topics(self, block: _Block) -> pd.DataFrame:
        # Cells are chosen by what the communities have together, which says nothing of how they differ.
        pooled_tokens = (block.rates * self.exposure[:, None]).sum(axis=0)
        allowed = (block.rates[0] - block.rates[1]) * block.direction[:, None] >= 0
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
        z = normal_deviate(observed[keep].ravel(), chance[0, keep].ravel(), repeats, sums, rest[keep].ravel())
        z = z.reshape(-1, 2)
        z[~has_ratio[keep], INTERACTION] = np.nan
        # Least squares can put a rate below zero. That part of a difference is no evidence of use.
        difference, possible = (np.subtract(*rates[:, keep]) for rates in (relative, np.maximum(relative, 0)))
        support = np.divide(possible, difference, out=np.ones_like(difference), where=difference != 0)

        sum_of_squares = inflation[:, RATE] * (tally[:, RATE, :, 1].sum(axis=1) + rest[:, RATE])
        independent_tokens = (common[:, RATE] / unit[:, RATE]) ** 2 / np.maximum(sum_of_squares, 1e-12)
        counts, documents = evidence[:, keep, 0], evidence[:, keep, 1]
        columns = {
            "term": block.terms[term[keep]],
            "scope": "topic",
            "topic": topic[keep],
            "tokens": tokens[keep],
            "z_rate": z[:, RATE],
            "z_interaction": z[:, INTERACTION],
            "support_rate": support[:, RATE],
            "support_interaction": support[:, INTERACTION],
            "overall_difference": (overall[0] - overall[1])[keep],
            "documents": documents[0],
            "versus_documents": documents[1],
        }
        exposure = self.exposure[:, topic[keep]]
        effects = effect_sizes(counts, exposure, chance[0, keep, RATE], independent_tokens[keep], z[:, RATE])
        return pd.DataFrame(columns | effects | {"in_topic": counts[0], "versus_in_topic": counts[1]})

    def _corpus_wide(self, block: _Block) -> pd.DataFrame:
        """The terms that live mostly in shared topics, each under its main topic in the community that uses it more."""
        overall = block.rates @ self.topic_weights
        tokens = np.array([counts.sum(axis=1, dtype=np.float64) for counts in block.counts])
        in_topics = block.plausible_rates * self.exposure[:, None]
        in_topics *= (tokens / np.maximum(in_topics.sum(axis=2), 1e-30))[..., None] * self.shared
        allowed = (overall[0] - overall[1]) * block.direction >= 0
        in_shared = in_topics.sum(axis=(0, 2))
        term = np.flatnonzero(allowed & (tokens.sum(axis=0) >= MIN_TOKENS) & (in_shared > tokens.sum(axis=0) / 2))
        variance = np.array([[side.overall_variance(self.topic_weights)] for side in self.sides])
        z, chance, independent_tokens, units = corpus_wide_test(
            self.sides,
            [design for design, _ in self.designs],
            [counts[term] for counts in block.counts],
            overall[:, term],
            variance * self._dispersions(block)[:, term],
        )
        keep = units >= MIN_EFFECTIVE_UNITS
        term, z, size = term[keep], z[keep], np.maximum(self.exposure.sum(axis=1, keepdims=True), 1)
        tokens, raw = tokens[:, term], np.subtract(*(tokens[:, term] / size))
        topic = in_topics[(z < 0).astype(int), term].argmax(axis=1)
        columns = {
            "term": block.terms[term],
            "scope": "corpus",
            "topic": topic,
            "tokens": tokens.sum(axis=0),
            "z_rate": z,
            "z_interaction": np.nan,
            # A difference that appears only after adjusting for topics cannot be shown in the text.
            "support_rate": (raw * z > 0).astype(float),
            "support_interaction": 0.0,
            "overall_difference": z,
            "documents": block.holders[0, term],
            "versus_documents": block.holders[1, term],
            "count": tokens[0],
            "versus_count": tokens[1],
            "in_topic": in_topics[0, term, topic],
            "versus_in_topic": in_topics[1, term, topic],
        }
        adjusted = np.maximum(overall[:, term], 0) * size
        return pd.DataFrame(effect_sizes(adjusted, size, chance[keep], independent_tokens[keep], z) | columns)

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
        pooled_rates = np.maximum(pooled_tokens, 0) / np.maximum(self.exposure.sum(axis=0), 1e-9)
        pooled_rates += RATE_FLOOR * block.mean_rate.mean(axis=0)[:, None]
        for g, (side, (design, moments), null) in enumerate(zip(self.sides, self.designs, nulls, strict=True)):
            profiles = np.stack([block.plausible_rates[g], pooled_rates], axis=-1)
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
