"""A Markov chain: its state, `init` and `step`. The loop is the caller's."""

from functools import partial
from itertools import pairwise, permutations, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastgibbs.corpus import (
    MAX_TOPICS,
    NO_WORD,
    Assignments,
    Concepts,
    Corpus,
    Priors,
    SeedCounts,
    checked,
    checked_concepts,
    checked_seed_counts,
    degrees,
    is_link,
    require_below,
)
from fastgibbs.counts import BACKGROUND, CONCEPTS, FIRST_COMMUNITY, Counts, Table
from fastgibbs.lanes import aligned_zeros, padded
from fastgibbs.links import Links, lay_out_links, rest, wake
from fastgibbs.schedule import MAX_SHARDS, plan
from fastgibbs.shards import Shard, merge, new_shard, sample
from fastgibbs.streams import Stream, streams
from fastgibbs.tallies import count_words, follows_topic_words, random_assignments
from fastgibbs.threads import Job, in_stages
from fastgibbs.tokens import Tokens
from fastgibbs.weights import weighing_for

# As β grows without limit a word says nothing about its topic, which is what relegation means. In float32 this is it.
_ENDLESS_PRIOR = 2.0**60


class Language(NamedTuple):
    """A language's counts and shards. With several shards each has a copy of the counts, stacked in `copies`."""

    counts: Counts
    links: Links
    shards: list[Shard]
    copies: Table
    word_ranges: list[tuple[int, int]]
    urns: NDArray[np.float32]


class State(NamedTuple):
    """A chain after `sweeps` sweeps. `step` writes to its arrays, so keep only the newest state.

    `sweeps`, `assignments` and `link_counts` are enough for `init` to continue it exactly.

    Attributes:
        link_counts: The resting languages' tokens of each link in each topic; see `links`.
    """

    corpus: Corpus
    concepts: Concepts
    topics: int
    priors: Priors
    seed_counts: SeedCounts
    exact: bool
    seed: int
    sweeps: int
    assignments: Assignments
    link_counts: Table
    languages: tuple[Language, ...]

    @property
    def order(self) -> list[int]:
        """The languages as the next sweep takes them. It starts with the one that is awake, where the last ended."""
        return [(turn - self.sweeps) % len(self.languages) for turn in range(len(self.languages))]


def init(
    corpus: Corpus,
    concepts: Concepts,
    topics: int,
    priors: Priors,
    seed: int = 0,
    *,
    seed_counts: SeedCounts | None = None,
    exact: bool = True,
    shards: int | None = None,
    by_word: bool | None = None,
    assignments: Assignments | None = None,
    link_counts: Table | None = None,
    sweeps: int = 0,
) -> State:
    """Start a chain, at random or from given assignments.

    Args:
        seed_counts: Pseudo-counts of concepts in the topics that they seed, as `seed_counts_from` makes them.
        exact: False gives the paper's update, in which topic words ignore the perspective words.
        shards: Shards for each language; None chooses from the size of the data. One shard is an exact Gibbs sampler.
            Several see each other's moves only at the end of a sweep, and can run on several threads.
        by_word: Whether a sweep goes word by word, or else document by document. Both sample the same distribution,
            and None chooses the quicker.
        link_counts: With `assignments` and `sweeps`, those of an earlier state. Without them they are drawn afresh,
            which is exact if no word has two concepts, and otherwise only a starting point.
    """
    corpus = checked(corpus)
    concepts = checked_concepts(concepts, corpus.topic_vocabulary)
    if not 1 <= topics <= MAX_TOPICS or not 1 <= (1 if shards is None else shards) <= MAX_SHARDS:
        raise ValueError(f"topics must be from 1 to {MAX_TOPICS}, and shards from 1 to {MAX_SHARDS}")
    if not all(1e-4 <= prior <= 1e4 for prior in priors):
        raise ValueError("priors must be from 0.0001 to 10,000")
    if (np.diff(corpus.perspective_start)[np.diff(corpus.topic_start) == 0] > 0).any():
        raise ValueError("a document with perspective words needs a topic word")
    priors, seed_counts = Priors(*map(float, priors)), checked_seed_counts(seed_counts, len(concepts), topics)
    assignments = random_assignments(corpus, topics, seed) if assignments is None else assignments
    for given, words in zip(assignments, (corpus.topic_words, corpus.perspective_words), strict=True):
        require_below(np.reshape(given, len(words)), topics, "assignments")
    assignments = Assignments(*(np.array(given, np.uint16) for given in assignments))
    if not follows_topic_words(corpus.documents, assignments, np.full(topics, -1)):
        raise ValueError("a perspective word must be in the topic of one of its document's topic words")

    linked, seeds_of_links = concepts[is_link(concepts)], seed_counts.tocsr()[is_link(concepts)].tocoo()
    links_of_language, link_rows = lay_out_links(linked, seeds_of_links.sum(axis=1) > 0, corpus.topic_vocabulary)
    tables = [count_words(corpus, assignments, language, padded(topics)) for language in corpus.languages]
    count_type = _count_type(tables, concepts, seed_counts)
    totals = aligned_zeros((FIRST_COMMUNITY + len(corpus.language_of_community), padded(topics)), np.int32)
    totals[CONCEPTS, :topics] = seed_counts.sum(axis=0)

    def lay_out(language: int) -> Language:
        table = aligned_zeros(tables[language].shape, count_type)
        table[:] = tables[language]
        counts = _counts(corpus, concepts, priors, language, table, totals)
        # A link's seed counts reach the table when the language wakes. Those of a lone word stay there.
        word = np.where(is_link(concepts), NO_WORD, concepts[:, language])[seed_counts.row]
        table[word[word != NO_WORD], seed_counts.col[word != NO_WORD]] += seed_counts.data[word != NO_WORD].astype(
            count_type
        )
        schedules = plan(corpus, language, max(counts.table.size, 1), shards, exact)
        copies = aligned_zeros((len(schedules) if len(schedules) > 1 else 0, *counts.table.shape), counts.table.dtype)
        copies[:] = counts.table
        views = [counts._replace(table=copy, totals=aligned_zeros(totals.shape, np.int32)) for copy in copies]
        shard_list = [
            new_shard(corpus, schedule, view, weighing_for(topics, priors.alpha), by_word)
            for schedule, view in zip(schedules, views or [counts], strict=False)
        ]
        links, parts = links_of_language[language], max(len(schedules), 1)
        urns = aligned_zeros((parts, 3, padded(np.diff(links.start).max(initial=1))), np.float32)
        return Language(counts, links, shard_list, copies, _word_ranges(counts.table, links, parts), urns)

    resting_counts = aligned_zeros((link_rows, padded(topics)), count_type)
    languages = tuple(map(lay_out, corpus.languages))
    state = State(
        corpus, concepts, topics, priors, seed_counts, exact, seed, sweeps, assignments, resting_counts, languages
    )
    awake, *resting = (languages[each] for each in state.order)
    if link_counts is None:
        resting_counts[seeds_of_links.coords] = seeds_of_links.data
        for turn, language in enumerate(resting, 1):
            numbers = streams(turn * MAX_SHARDS, seed, sweeps, 1)[-MAX_SHARDS:]
            in_stages([_waking(state, language), _resting(state, language, numbers)], threads=1)
    else:
        resting_counts[:] = link_counts
        # The awake language's parts are no longer among the resting tokens, so waking must not take them out again.
        resting_counts[np.setdiff1d(awake.links.parts, awake.links.resting)] = 0
    in_stages([_waking(state, awake)], threads=1)
    return state


def step(state: State, threads: int = 1) -> State:
    """Resample every token once. The result does not depend on `threads`."""
    turns = [state.languages[each] for each in state.order]
    jobs = max(len(language.word_ranges) for language in state.languages)
    numbers = streams(2 * len(turns) * jobs, state.seed, state.sweeps).reshape(len(turns), 2, jobs, -1)
    stages = []
    for language, following, (to_sample, to_rest) in zip_longest(turns, turns[1:], numbers):
        stages.append(_sampling(state, language, to_sample))
        if following is not None and len(state.link_counts):
            # The jobs that draw the topic words' concepts merge their rows too, which spares the threads a wait.
            merging = _merging(language, first_row=len(language.links.start) - 1)
            stages += [_resting(state, language, to_rest) + merging, _waking(state, following)]
        else:
            stages.append(_merging(language))
    in_stages(stages, threads)
    return state._replace(sweeps=state.sweeps + 1)


def _sampling(state: State, language: Language, numbers: Stream) -> list[Job]:
    corpus = state.corpus
    sides = Tokens(corpus.topic_words, state.assignments[0]), Tokens(corpus.perspective_words, state.assignments[1])

    def sweep_shard(shard: Shard, stream: Stream) -> None:
        if len(language.copies):
            np.copyto(shard.counts.totals, language.counts.totals)
        sample(shard, *sides, state.exact, stream)

    return [partial(sweep_shard, shard, stream) for shard, stream in zip(language.shards, numbers, strict=False)]


def _merging(language: Language, first_row: int = 0) -> list[Job]:
    """Bring the shards' changes together, in the totals and in the table from `first_row` on."""
    counts, copies = language.counts, language.copies
    if not len(copies):
        return []

    def merge_totals() -> None:
        counts.totals[:] += sum(shard.counts.totals - counts.totals for shard in language.shards)

    cuts = (first_row + (len(counts.table) - first_row) * part // len(copies) for part in range(len(copies) + 1))
    return [*(partial(merge, counts.table, copies, rows) for rows in pairwise(cuts)), merge_totals]


def _resting(state: State, language: Language, numbers: Stream) -> list[Job]:
    """Merge the rows of the topic words, and draw their concepts."""
    table = language.counts.table

    def draw(words: tuple[int, int], urn: NDArray[np.float32], stream: Stream) -> None:
        merge(table, language.copies, words)
        rest(table, language.links, state.link_counts, words, state.priors.beta, urn, stream)

    return [partial(draw, *part) for part in zip(language.word_ranges, language.urns, numbers, strict=False)]


def _waking(state: State, language: Language) -> list[Job]:
    arguments = language.counts.table, language.copies, language.links, state.link_counts
    return [partial(wake, *arguments, words) for words in language.word_ranges]


def _count_type(tables: list[NDArray[np.int32]], concepts: Concepts, seed_counts: SeedCounts) -> DTypeLike:
    """16-bit counts halve the memory traffic. They are safe if no row could overflow when it is awake."""
    tokens = [table.sum(axis=1) for table in tables]
    most = [own.copy() for own in tokens]
    for words, own in zip(concepts[seed_counts.row].T, most, strict=True):
        np.add.at(own, words[words != NO_WORD], seed_counts.data[words != NO_WORD])
    for language, other in permutations(range(len(tables)), 2):
        pairs = concepts[:, [language, other]]
        words, partners = np.unique(pairs[is_link(pairs)], axis=0).T
        np.add.at(most[language], words, tokens[other][partners])
    return np.uint16 if max(own.max(initial=0) for own in most) < 2**16 else np.int32


def _counts(
    corpus: Corpus, concepts: Concepts, priors: Priors, language: int, table: Table, totals: NDArray[np.int32]
) -> Counts:
    """One language's counts. Its tokens are added to `totals`, which all languages share."""
    vocabulary = corpus.topic_vocabulary[language]
    degree = degrees(concepts, language, vocabulary)
    communities = np.flatnonzero(corpus.language_of_community == language)
    perspective_families = np.repeat(FIRST_COMMUNITY + communities, corpus.perspective_vocabulary[language])
    family_of_row = np.append(np.where(degree > 0, CONCEPTS, BACKGROUND), perspective_families).astype(np.uint32)
    prior_of_row = np.full(len(table), priors.perspective_beta, np.float32)
    prior_of_row[:vocabulary] = np.where(degree > 0, degree * priors.beta, _ENDLESS_PRIOR)
    perspective_mass = (
        np.maximum(corpus.perspective_vocabulary, 1)[corpus.language_of_community] * priors.perspective_beta
    )
    mass_of_family = np.array([len(concepts) * priors.beta, _ENDLESS_PRIOR, *perspective_mass], np.float32)
    for family in np.unique(family_of_row):
        totals[family] += table[family_of_row == family].sum(axis=0, dtype=np.int32)
    return Counts(table, totals, prior_of_row, family_of_row, mass_of_family)


def _word_ranges(table: Table, links: Links, parts: int) -> list[tuple[int, int]]:
    """Ranges of words that take `rest` about equally long."""
    degree = np.diff(links.start)
    work = np.cumsum(degree * table.shape[1] // 4 + (degree > 1) * table[: len(degree)].sum(axis=1, dtype=np.int64))
    cuts = np.searchsorted(work, np.linspace(0, work.max(initial=0), parts + 1)[1:-1])
    return list(pairwise([0, *cuts.tolist(), len(degree)]))
