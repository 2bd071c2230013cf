"""A search for the subject in which a word's rates differ most, for contrasts that the model's topics cut across.

A word's rate is that of the documents that belong to the subject, adjusted to a mix of topics common to both
communities. Every subject is screened cheaply, and the promising ones get the tests of `mixes`.
"""

from concurrent.futures import Executor
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.effects import effect_sizes
from crossview.contrasts.kernels import INTERACTION, OCTAVES, RATE, as_rows
from crossview.contrasts.mixes import WHOLE_CORPUS, Mixes
from crossview.contrasts.regression import is_balanced, pseudo_inverse, squared
from crossview.contrasts.scores import Hypotheses
from crossview.contrasts.subject_block import Cells, SubjectBlock
from crossview.contrasts.subjects import Subjects
from crossview.contrasts.tails import deviate_of, two_sided
from crossview.contrasts.terms import MIN_TOKENS, Terms

Floats = NDArray[np.float64]

# A subject is compared if the communities' mixes of topics in it have this part in common,
MIN_COMMON_MIX = 0.5
# and each has the evidence of this many documents or clusters on it.
MIN_SUBJECT_UNITS = 10
# A term that differs by this deviate anywhere passes any correction, and needs no search.
CLEAR_DEVIATE = 6
# Rough deviates of the rate and the interaction. A subject below either is taken to say nothing.
SCREEN = 3, 1.5
# A subject's weight grows with this power of the word's bursts there. If one community is burstier throughout, bursts
# point to it, and so the power falls to 0.
BURST_POWER = 4
# A term is tested in one subject of each block. Blocks are smaller in a large corpus, to bound the memory.
_BLOCK_CELLS, _BLOCK_SUBJECTS = 4_000_000, (4, 32)


class Usage(NamedTuple):
    """Terms as the two communities use them. The arrays are (community, terms).

    Attributes:
        overall: The corpus-wide rate.
        dispersion: Variance over mean.
        tokens_in_topics: (community, terms, topics).
    """

    overall: Floats
    dispersion: Floats
    tokens_in_topics: Floats


def unsettled_terms(cells: pd.DataFrame) -> NDArray[np.int64]:
    """The terms that have been tested in a topic, but are not sure to be found."""
    clear = np.fmin(cells["z_rate"].abs(), cells["z_around_rate"].abs()) * cells["support_rate"] > CLEAR_DEVIATE
    clear &= cells["log2_low"] * cells["log2_high"] > 0
    return np.setdiff1d(cells["term"][cells["scope"] == "topic"], cells["term"][clear])


class SubjectSearch:
    """The search for one pair of communities, in subjects whose main topic is marked `shared`.

    `unlike` is the `unlikeness` of the communities' bursts for a typical word.
    """

    def __init__(
        self, mixes: Mixes, shared: NDArray[np.bool_], subjects: Subjects, terms: Terms, usage: Usage, unlike: float
    ) -> None:
        self.mixes, self.sides, self.shared, self.subjects = mixes, mixes.sides, shared, subjects
        self.terms, self.usage, self.burst_power = terms, usage, BURST_POWER * (1 - unlike)
        self.memberships = [subjects.memberships(side.sample.documents) for side in self.sides]
        self.inverse = pseudo_inverse(self.sides[0].gram + self.sides[1].gram)
        weighted = [side.term_tokens(members) for side, members in zip(self.sides, terms.members, strict=True)]
        self.pooled_rates = (weighted[0] + weighted[1]) @ self.inverse
        # A word is in many terms across languages, so sums over documents are made for words.
        used = [np.unique(members.indices) for members in terms.members]
        self.members = [members[:, rows] for members, rows in zip(terms.members, used, strict=True)]
        self.words = [side.sample.counts[rows] for side, rows in zip(self.sides, used, strict=True)]
        self.squared_words = [squared(words) for words in self.words]

    def cells(self, threads: Executor) -> pd.DataFrame:
        """A row for each term that was searched, with its strongest subject if any passed the screen.

        Its `around` deviates allow for the search: they stand for the harmonic mean of p over all subjects.
        """
        leading, documents = self.subjects.leading, sum(len(side.sample.documents) for side in self.sides)
        # For each subject, a block holds a few numbers for each document and one for each two topics.
        size = np.clip(_BLOCK_CELLS // max(documents, len(self.shared) ** 2 // 4), *_BLOCK_SUBJECTS)
        # However many the threads, few blocks are in memory at once.
        blocks, turns = -(-len(leading) // size), 2 if size == _BLOCK_SUBJECTS[0] else 4

        def search(turn: int) -> list[tuple[pd.DataFrame, Floats]]:
            return [self._search(leading[block::blocks]) for block in range(turn, blocks, turns)]

        parts, weights = zip(*chain.from_iterable(threads.map(search, range(turns))), strict=True)
        cells, weight = pd.concat(parts, ignore_index=True), np.sum(weights, axis=0)

        sign = np.sign(cells["z_rate"])
        rate = np.abs(cells["z_rate"]) * cells["support_rate"]
        both = np.minimum(rate, np.fmax(cells["z_interaction"] * sign, 0) * cells["support_interaction"])
        share = cells.pop("weight") / weight[cells["term"]]
        of_rate, of_both = (share / two_sided(np.minimum(z, 30)) for z in (rate, both))
        for name, evidence in (("z_around_rate", of_rate), ("z_around_interaction", of_both)):
            pooled = evidence.groupby([cells["term"], sign]).transform("sum")
            cells[name] = sign * deviate_of(np.minimum(1 / pooled, 1))
        order = np.lexsort((-of_rate, -np.abs(cells["z_around_rate"])))
        searched = pd.DataFrame({"term": np.flatnonzero(weight), "scope": "subject"})
        cells = searched.merge(cells.iloc[order].drop_duplicates("term"), how="left")
        nothing = {"topic": 0, "tokens": 0, "support_rate": 0, "support_interaction": 0}
        return cells.fillna(nothing).astype({"topic": int})

    def _search(self, nouns: NDArray[np.int64]) -> tuple[pd.DataFrame, Floats]:
        """The tests in a block of subjects, and each term's weight in all of them."""
        blocks, mix, comparable = self._blocks(nouns)
        prominence = (mix - self.mixes.weights[:, [WHOLE_CORPUS]]).T
        comparable &= self.shared[prominence.argmax(axis=1)]
        sides = zip(self.members, self.words, blocks, strict=True)
        rates = np.array([members @ (words @ block.influence) for members, words, block in sides])
        tokens = rates[0] * blocks[0].exposure + rates[1] * blocks[1].exposure
        weight = tokens * self._bursts(blocks) ** self.burst_power * (comparable & (tokens >= MIN_TOKENS))
        rough = self._screen(rates, np.array([block.variance for block in blocks]))
        promise = weight * np.exp(np.minimum(rough, 30, dtype=np.float64) ** 2 / 2) * (rough > 0)
        term = np.flatnonzero(promise.any(axis=1))
        term = term[np.argsort(promise[term].argmax(axis=1), kind="stable")]
        subject = promise[term].argmax(axis=1)
        # The row goes under a topic that stands out in the subject, and in which the word is common.
        side = (rates[1, term, subject] > rates[0, term, subject]).astype(int)
        in_topics = self.usage.tokens_in_topics[side, term] / np.maximum([own.exposure for own in self.sides], 1)[side]
        topic = (prominence[subject] * (in_topics + 1e-12) * self.shared).argmax(axis=1)
        in_topic = self.usage.tokens_in_topics[:, term, topic]
        columns = self._test(blocks, mix, term, subject, rates[:, term, subject].astype(np.float64)) | {
            "term": term,
            "topic": topic,
            "noun": nouns[subject],
            "tokens": tokens[term, subject],
            "weight": weight[term, subject],
            "in_topic": in_topic[0],
            "versus_in_topic": in_topic[1],
        }
        return pd.DataFrame(columns), weight.sum(axis=1)

    def _blocks(self, nouns: NDArray[np.int64]) -> tuple[list[SubjectBlock], Floats, NDArray[np.bool_]]:
        """The subjects in each community, their (topics, subjects) common mix, and whether they can be compared."""
        memberships = [of(nouns) for of in self.memberships]
        in_topics = np.array([side.topic_tokens(own) for side, own in zip(self.sides, memberships, strict=True)])
        size = np.maximum(in_topics.sum(axis=1), 1e-9)
        mix = in_topics / size[:, None]
        # Each side makes up the part of the gap between the two mixes that it can estimate better.
        shift = self.inverse @ (mix[1] - mix[0])
        total = np.maximum(1 + self.sides[0].gram.sum(axis=0) @ shift, 1e-9)
        gains, shifts, designs = 1 / (size * total), (shift / total, -shift / total), self.mixes.designs
        blocks = [SubjectBlock(self.sides[g], designs[g][0], memberships[g], gains[g], shifts[g]) for g in (0, 1)]
        comparable = is_balanced(size / np.array([[side.total_size] for side in self.sides]))
        comparable &= mix.min(axis=0).sum(axis=0) >= MIN_COMMON_MIX
        comparable &= np.minimum(blocks[0].units, blocks[1].units) >= MIN_SUBJECT_UNITS
        return blocks, (mix[0] + self.sides[0].gram @ shift) / total, comparable

    def _bursts(self, blocks: list[SubjectBlock]) -> Floats:
        """(terms, subjects) squared counts for each token of text, both sides pooled.

        Heavy use by one side makes them large, yet they do not say which side, so they can weigh the tests.
        """
        squares, size = np.zeros(()), np.array(1e-9)
        for side, members, words, block in zip(self.sides, self.members, self.squared_words, blocks, strict=True):
            shares = block.membership * side.weight.astype(np.float32)[:, None]
            shares *= shares
            squares = squares + members @ (words @ shares)
            size = size + side.sample.size.astype(np.float32) @ shares
        return squares / size

    def _screen(self, rates: NDArray[np.float32], variance: Floats) -> NDArray[np.float32]:
        """(terms, subjects) the size of the rate's quasi-Poisson deviate, or 0 if the cell is not worth a test."""

        def deviate(base: Floats) -> NDArray[np.float32]:
            first, second = rates * (1 / base).astype(np.float32)[..., None]
            noise = (self.usage.dispersion / base).astype(np.float32)[..., None] * variance.astype(np.float32)[:, None]
            return (first - second) / np.sqrt(noise[0] * np.abs(second) + noise[1] * np.abs(first) + 1e-30)

        rate, interaction = deviate(np.ones((2, 1))), deviate(np.maximum(self.usage.overall, 1e-9))
        direction = self.terms.direction[:, None]
        sign = np.where(direction == 0, np.sign(rate), direction)
        return np.abs(rate) * ((rate * sign > SCREEN[RATE]) & (interaction * sign > SCREEN[INTERACTION]))

    def _test(
        self, blocks: list[SubjectBlock], mix: Floats, term: NDArray, subject: NDArray, rates: Floats
    ) -> dict[str, Floats]:
        sizes = np.array([[block.variance, block.exposure, block.units] for block in blocks])
        variance, exposure, units = sizes[..., subject].swapaxes(0, 1)
        null = Hypotheses(rates, self.usage.overall[:, term], variance, self.usage.dispersion[:, term])
        # What the topics explain of a word's spread over the documents is not noise.
        pooled = self.pooled_rates[term]
        in_subject = (pooled * mix.T[subject]).sum(axis=1)
        cells = Cells(subject, (pooled + (null.expected[0, :, RATE] - in_subject)[:, None]).astype(np.float32))
        tally = np.zeros((len(term), 2, 2 * OCTAVES, 2))
        tallied = [
            block.tally(as_rows(side.sample.count_terms(members[term])), cells, null, g, tally)
            for g, (block, side, members) in enumerate(zip(blocks, self.sides, self.terms.members, strict=True))
        ]
        rests, evidence = zip(*tallied, strict=True)
        z, independent_tokens = null.deviates(tally, rests[0] + rests[1], units, np.ones(len(term), bool))

        counts, documents, squares = np.swapaxes(evidence, 0, 1)
        token, chance = (squares.sum(axis=0) + 1e-9) / (counts.sum(axis=0) + 1e-9), null.chance[0, :, RATE]
        # A difference that is mostly made by adjusting for topics cannot be shown in the text.
        shown, support = np.clip(np.subtract(*(counts / exposure)) / np.subtract(*rates), 0, 1), null.support()
        effects = effect_sizes(counts, exposure, chance, independent_tokens, z[:, RATE] * shown, token)
        return effects | {
            "z_rate": z[:, RATE],
            "z_interaction": z[:, INTERACTION],
            "support_rate": support[:, RATE] * (shown >= 0.5),
            "support_interaction": support[:, INTERACTION],
            "documents": documents[0],
            "versus_documents": documents[1],
        }
