"""The default test: a word's rate in one topic is compared between two communities, with documents as the evidence."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.by_subjects import SubjectSearch, Usage, unsettled_terms
from crossview.contrasts.effects import effect_sizes
from crossview.contrasts.kernels import INTERACTION, OCTAVES, RATE, Null, as_rows, tally_scores
from crossview.contrasts.mixes import WHOLE_CORPUS, Mixes
from crossview.contrasts.regression import Regression
from crossview.contrasts.result import P_VALUES
from crossview.contrasts.scores import Hypotheses, unlikeness
from crossview.contrasts.subjects import Subjects
from crossview.contrasts.tails import two_sided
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
    mix_rates: Floats

    @cached_property
    def tokens(self) -> Floats:
        return np.array([counts.sum(axis=1, dtype=np.float64) for counts in self.counts])


class DocumentsTest:
    """The rate and interaction tests for one pair of communities, in the topics marked `shared`."""

    def __init__(self, first: Regression, second: Regression, shared: NDArray[np.bool_], words: Terms) -> None:
        self.sides, self.shared = (first, second), shared
        self.exposure = np.array([first.exposure, second.exposure])
        self.variance = np.array([first.variance, second.variance])
        self.mixes = Mixes(self.sides, shared)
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

    def cells(self, terms: Terms, threads: Executor, subjects: Subjects | None) -> pd.DataFrame:
        """A row for each term and topic with enough evidence. Signed columns are positive if the first uses more."""
        tokens = terms.tokens([side.sample for side in self.sides]).sum(axis=0)
        load = np.cumsum(np.maximum(tokens / _BLOCK_TOKENS, np.minimum(tokens / 5, len(self.shared)) / _BLOCK_CELLS))
        blocks = np.split(np.arange(len(tokens)), np.flatnonzero(np.diff(load.astype(int))) + 1)

        def test(chosen: NDArray[np.int64]) -> tuple[pd.DataFrame, pd.DataFrame, Usage]:
            block = self._read(terms, chosen)
            usage = self._usage(block)
            return self._within_topics(block), self._corpus_wide(block, usage.tokens_in_topics), usage

        within, corpus_wide, usages = zip(*threads.map(test, blocks), strict=True)
        cells = pd.concat(within + corpus_wide, ignore_index=True)
        unsettled = unsettled_terms(cells)
        if subjects is not None and len(subjects.leading) and len(unsettled):
            usage = Usage(*(np.hstack(parts)[:, unsettled] for parts in zip(*usages, strict=True)))
            del usages  # The search is where memory peaks.
            unlike = float(unlikeness(self.typical_log_dispersion_ratio))
            search = SubjectSearch(self.mixes, self.shared, subjects, terms.take(unsettled), usage, unlike)
            searched = search.cells(threads)
            cells = pd.concat([cells, searched.assign(term=unsettled[searched["term"]])], ignore_index=True)
        return cells.assign(**{f"p_{test}": two_sided(cells[f"z_{test}"]) for test in P_VALUES})

    def _read(self, terms: Terms, chosen: NDArray[np.int64]) -> _Block:
        counts, rates, plausible, mean_rate, dispersion = [], [], [], [], []
        for side, members in zip(self.sides, terms.members, strict=True):
            counts.append(side.sample.count_terms(members[chosen]))
            in_topics, mean = side.rates(members[chosen])
            rates.append(in_topics)
            mean_rate.append(mean)
            dispersion.append(side.dispersion(counts[-1], mean))
            plausible.append(side.plausible_rates(in_topics, mean, dispersion[-1]))
        holders = np.array([np.diff(matrix.indptr) for matrix in counts], np.float64)
        arrays = map(np.array, (rates, plausible, mean_rate, dispersion, holders, rates @ self.mixes.weights))
        return _Block(chosen, terms.direction[chosen], counts, *arrays)

    def _within_topics(self, block: _Block) -> pd.DataFrame:
        # Cells are chosen by what the communities have together, which says nothing of how they differ.
        pooled_tokens = (block.rates * self.exposure[:, None]).sum(axis=0)
        allowed = (block.rates[0] - block.rates[1]) * block.direction[:, None] >= 0
        term, topic = np.nonzero(self.shared & allowed & (pooled_tokens >= MIN_TOKENS))

        dispersions, overall = self._dispersions(block), block.mix_rates[..., WHOLE_CORPUS]
        typical_rate = pooled_tokens[term, topic] / self.exposure.sum(axis=0)[topic]
        rates, variance = block.rates[:, term, topic], self.variance[:, topic]
        null = Hypotheses(rates, overall[:, term], variance, dispersions[:, term], typical_rate)
        tally, rest, evidence = self._tally(block, null, term, topic, pooled_tokens)
        tokens, squares = evidence[:, :, 2].sum(axis=0), evidence[:, :, 3].sum(axis=0)
        keep = (tokens >= MIN_TOKENS) & (tokens**2 >= MIN_EFFECTIVE_UNITS * squares)
        units = np.array([side.effective_units[topic] for side in self.sides])
        z, independent_tokens = null.deviates(tally, rest, units, keep)

        term, topic, support = term[keep], topic[keep], null.support()[keep]
        mix = self.mixes.around[topic]
        _, z_around, _ = self.mixes.test(block.counts, block.mix_rates, dispersions, term, mix)
        counts, documents = evidence[:, keep, 0], evidence[:, keep, 1]
        columns = {
            "term": block.terms[term],
            "scope": "topic",
            "topic": topic,
            "tokens": tokens[keep],
            "z_rate": z[:, RATE],
            "z_interaction": z[:, INTERACTION],
            "z_around_rate": z_around[:, RATE],
            "z_around_interaction": z_around[:, INTERACTION],
            "support_rate": support[:, RATE],
            "support_interaction": support[:, INTERACTION],
            "documents": documents[0],
            "versus_documents": documents[1],
            "in_topic": counts[0],
            "versus_in_topic": counts[1],
        }
        chance = null.chance[0, keep, RATE]
        return pd.DataFrame(
            columns | effect_sizes(counts, self.exposure[:, topic], chance, independent_tokens, z[:, RATE])
        )

    def _usage(self, block: _Block) -> Usage:
        in_topics = block.plausible_rates * self.exposure[:, None]
        in_topics *= (block.tokens / np.maximum(in_topics.sum(axis=2), 1e-30))[..., None] * self.shared
        # A subject holds only a part of a cluster, so the screen takes documents as the units.
        bursts = [side.document_bursts(counts) for side, counts in zip(self.sides, block.counts, strict=True)]
        dispersion = self._dispersions(block) * np.sqrt(np.minimum(block.dispersion, bursts).prod(axis=0))
        return Usage(block.mix_rates[..., WHOLE_CORPUS].copy(), dispersion, in_topics)

    def _corpus_wide(self, block: _Block, in_topics: Floats) -> pd.DataFrame:
        """The terms that live mostly in shared topics, each under its main topic in the community that uses it more."""
        overall = block.mix_rates[..., WHOLE_CORPUS]
        tokens = block.tokens
        allowed = (overall[0] - overall[1]) * block.direction >= 0
        in_shared, dispersions = in_topics.sum(axis=(0, 2)), self._dispersions(block)
        allowed &= self._holding_units(block, dispersions) >= MIN_EFFECTIVE_UNITS
        term = np.flatnonzero(allowed & (tokens.sum(axis=0) >= MIN_TOKENS) & (in_shared > tokens.sum(axis=0) / 2))
        mix = np.full(len(term), WHOLE_CORPUS)
        null, deviates, independent_tokens = self.mixes.test(block.counts, block.mix_rates, dispersions, term, mix)
        z, size = deviates[:, RATE], np.maximum(self.exposure.sum(axis=1, keepdims=True), 1)
        tokens, raw = tokens[:, term], np.subtract(*(tokens[:, term] / size))
        topic = in_topics[(z < 0).astype(int), term].argmax(axis=1)
        columns = {
            "term": block.terms[term],
            "scope": "corpus",
            "topic": topic,
            "tokens": tokens.sum(axis=0),
            "z_rate": z,
            # A difference that appears only after adjusting for topics cannot be shown in the text.
            "support_rate": (raw * z > 0).astype(float),
            "support_interaction": 0.0,
            "documents": block.holders[0, term],
            "versus_documents": block.holders[1, term],
            "count": tokens[0],
            "versus_count": tokens[1],
            "in_topic": in_topics[0, term, topic],
            "versus_in_topic": in_topics[1, term, topic],
        }
        adjusted = np.maximum(overall[:, term], 0) * size
        return pd.DataFrame(effect_sizes(adjusted, size, null.chance[0, :, RATE], independent_tokens, z) | columns)

    def _holding_units(self, block: _Block, dispersions: Floats) -> Floats:
        """The effective number of units, both sides pooled, that each term's corpus-wide rate rests on."""
        noise = self.mixes.variance[:, [WHOLE_CORPUS]] * dispersions
        total, squares = np.zeros((2, len(block.terms)))
        for g, (side, (design, _)) in enumerate(zip(self.sides, self.mixes.designs, strict=True)):
            sums, sums_of_squares = side.unit_sums(block.counts[g], design.overall)
            total += noise[1 - g] * sums
            squares += noise[1 - g] ** 2 * sums_of_squares
        return np.maximum(total, 0) ** 2 / np.maximum(squares, 1e-300)

    def _dispersions(self, block: _Block) -> Floats:
        """Each term's dispersion in the two communities, up to a factor that they share."""
        holders = 2 * block.holders.prod(axis=0) / np.maximum(block.holders.sum(axis=0), 1)
        trust = holders / (holders + DISPERSION_PRIOR)
        own = np.log(block.dispersion[0] / block.dispersion[1])
        return np.exp(np.outer([0.5, -0.5], trust * own + (1 - trust) * self.typical_log_dispersion_ratio))

    def _tally(
        self,
        block: _Block,
        hypotheses: Hypotheses,
        term: NDArray[np.int64],
        topic: NDArray[np.int64],
        pooled_tokens: Floats,
    ) -> tuple[Floats, Floats, Floats]:
        """The scores of the units that hold a cell's term and topic, the others' sum of squares, and the counts."""
        cell_of = np.full(pooled_tokens.shape, -1, np.int32)
        cell_of[term, topic] = np.arange(len(term))
        tally, rest = np.zeros((len(term), 2, 2 * OCTAVES, 2)), np.zeros((len(term), 2))
        evidence = np.zeros((2, len(term), 4))
        pooled_rates = np.maximum(pooled_tokens, 0) / np.maximum(self.exposure.sum(axis=0), 1e-9)
        pooled_rates += RATE_FLOOR * block.mean_rate.mean(axis=0)[:, None]
        for g, (side, (design, moments)) in enumerate(zip(self.sides, self.mixes.designs, strict=True)):
            excess = hypotheses.expected[g] - block.mean_rate[g, term, None]
            null = Null(block.mean_rate[g], excess, hypotheses.level, hypotheses.scale[g])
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
