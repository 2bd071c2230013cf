"""A chain's working memory: count tables, shards and scratch space. All of it can be rebuilt from the chain's state."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.batch import BATCH, new_batch
from fastgibbs.by_document import new_group, sweep_by_document
from fastgibbs.by_word import new_word, order_by_word, sweep_by_word
from fastgibbs.corpus import NO_WORD, Assignments, Concepts, Corpus, Priors, SeedCounts, is_link
from fastgibbs.counts import CONCEPTS, FIRST_COMMUNITY, Counts, Table, count_type, count_words, new_counts
from fastgibbs.draw import Weighing, weighing_for
from fastgibbs.joint import new_joint_memory
from fastgibbs.lanes import LANES, Floats, aligned_zeros, kernel, load, padded, store
from fastgibbs.links import Links, lay_out_links
from fastgibbs.lists import new_lists
from fastgibbs.packing import pack
from fastgibbs.schedule import Schedule, plan

_MOST_TOPICS_BY_DOCUMENT = 400


class Shard(NamedTuple):
    """Some of a language's documents, which are sampled apart from the rest.

    Attributes:
        schedule: The documents.
        counts: The language's own if this is its only shard, and otherwise a copy.
        sweep: The kernel, by document or by word.
        memory: The order of the tokens and the scratch space, as that kernel takes them.
    """

    schedule: Schedule
    counts: Counts
    sweep: Callable[..., None]
    memory: tuple[Any, ...]


class Language(NamedTuple):
    """One language's working memory.

    Attributes:
        counts: As they stood when the shards were last merged.
        links: Where its words' links are in the link counts.
        shards: An empty list if it has no documents.
        copies: The shards' tables, stacked; empty unless there are several.
        word_ranges: Its topic words, cut into jobs for `wake` and `rest`.
        urns: Scratch space for each of those jobs.
    """

    counts: Counts
    links: Links
    shards: list[Shard]
    copies: Table
    word_ranges: list[tuple[int, int]]
    urns: Floats


class Workspace(NamedTuple):
    """Each language's working memory, and the totals that their counts share."""

    languages: tuple[Language, ...]
    totals: NDArray[np.int32]


def new_workspace(
    corpus: Corpus,
    concepts: Concepts,
    priors: Priors,
    seed_counts: SeedCounts,
    assignments: Assignments,
    *,
    exact: bool,
    shards: int | None,
    by_word: bool | None,
) -> tuple[Workspace, Table]:
    """A workspace in which every language rests, and link counts that hold only the seed counts so far."""
    topics, linked = seed_counts.shape[1], is_link(concepts)
    width, seeds_of_links = padded(topics), seed_counts.tocsr()[linked].tocoo()
    links, link_rows = lay_out_links(concepts[linked], seeds_of_links.sum(axis=1) > 0, corpus.topic_vocabulary)
    tables = [count_words(corpus, assignments, language, width) for language in corpus.languages]
    link_counts = aligned_zeros((link_rows, width), count_type(tables, concepts, seed_counts))
    link_counts[seeds_of_links.coords] = seeds_of_links.data
    totals = aligned_zeros((FIRST_COMMUNITY + len(corpus.language_of_community), width), np.int32)
    totals[CONCEPTS, :topics] = seed_counts.sum(axis=0)

    languages = []
    for language in corpus.languages:
        table = aligned_zeros(tables[language].shape, link_counts.dtype)
        table[:] = tables[language]
        counts = new_counts(corpus, concepts, priors, language, table, totals)
        # A link's seed counts reach the table when the language wakes. Those of a word alone stay there.
        word = np.where(linked, NO_WORD, concepts[:, language])[seed_counts.row]
        alone = word != NO_WORD
        table[word[alone], seed_counts.col[alone]] += seed_counts.data[alone].astype(table.dtype)
        schedules = plan(corpus, language, max(table.size, 1), shards, exact)
        weighing = weighing_for(topics, priors.alpha)
        languages.append(_new_language(corpus, counts, links[language], schedules, weighing, by_word))
    return Workspace(tuple(languages), totals), link_counts


def _new_language(
    corpus: Corpus, counts: Counts, links: Links, schedules: list[Schedule], weighing: Weighing, by_word: bool | None
) -> Language:
    copies = aligned_zeros((len(schedules) if len(schedules) > 1 else 0, *counts.table.shape), counts.table.dtype)
    copies[:] = counts.table
    views = [counts._replace(table=copy, totals=aligned_zeros(counts.totals.shape, np.int32)) for copy in copies]
    shards = [_new_shard(corpus, *own, weighing, by_word) for own in zip(schedules, views or [counts], strict=False)]
    jobs = max(len(shards), 1)
    urns = aligned_zeros((jobs, 3, padded(np.diff(links.start).max(initial=1))), np.float32)
    return Language(counts, links, shards, copies, _word_ranges(counts.table, links, jobs), urns)


def _new_shard(corpus: Corpus, schedule: Schedule, counts: Counts, weighing: Weighing, by_word: bool | None) -> Shard:
    width = counts.table.shape[1]
    by_word = width > _MOST_TOPICS_BY_DOCUMENT if by_word is None else by_word
    memory: tuple[Any, ...]
    if by_word:
        order = order_by_word(corpus, schedule, width)
        memory = order, new_word(width), new_lists(np.diff(order.part_start).max(), order.entries, weighing)
    else:
        memory = pack(corpus, schedule, counts), new_batch(counts), new_group(BATCH, weighing)
    sweep = sweep_by_word if by_word else sweep_by_document
    return Shard(schedule, counts, sweep, (new_joint_memory(schedule, weighing.alphas), *memory))


def _word_ranges(table: Table, links: Links, parts: int) -> list[tuple[int, int]]:
    """Ranges of words that take `rest` about equally long."""
    degree = np.diff(links.start)
    work = np.cumsum(degree * table.shape[1] // 4 + (degree > 1) * table[: len(degree)].sum(axis=1, dtype=np.int64))
    cuts = np.searchsorted(work, np.linspace(0, work.max(initial=0), parts + 1)[1:-1])
    return list(pairwise([0, *cuts.tolist(), len(degree)]))


@kernel
def merge(table: Table, copies: Table, rows: tuple[int, int]) -> None:
    """Share every copy's changes, in a range of rows. Unsigned counts may wrap on the way; they end up right."""
    for row in range(np.uint64(rows[0]), np.uint64(rows[1] if len(copies) else rows[0])):
        for k in range(0, table.shape[1], LANES):
            before = merged = load(table, (row, k))
            for copy in range(len(copies)):
                merged = merged + (load(copies, (copy, row, k)) - before)
            store(table, (row, k), merged)
            for copy in range(len(copies)):
                store(copies, (copy, row, k), merged)
