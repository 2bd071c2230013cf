"""A Markov chain: its state, `init` and `step`. The loop is the caller's."""

from functools import partial
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import (
    MAX_TOPICS,
    Assignments,
    Concepts,
    Corpus,
    Documents,
    Priors,
    SeedCounts,
    checked,
    checked_concepts,
    checked_seed_counts,
    require_below,
)
from fastgibbs.counts import Table
from fastgibbs.lanes import kernel
from fastgibbs.links import rest, wake
from fastgibbs.schedule import MAX_SHARDS, Tokens
from fastgibbs.streams import Stream, streams
from fastgibbs.threads import Job, in_stages
from fastgibbs.workspace import Language, Shard, Workspace, merge, new_workspace


class State(NamedTuple):
    """A chain after `sweeps` sweeps. `step` writes to its arrays, so keep only the newest state.

    Only `sweeps`, `assignments` and `link_counts` change. Given those, `init` continues the chain exactly.

    Attributes:
        corpus, concepts: The data, checked and in the kernels' types.
        topics, priors, seed_counts: The model: the number of topics, and its Dirichlet priors.
        exact: False for the paper's update.
        seed: With `sweeps`, the key of each sweep's random numbers.
        sweeps: How many have been made.
        assignments: Each token's topic.
        link_counts: How tokens are dealt among their words' concepts, as `links` explains.
        workspace: Working memory, which follows from the rest and is never stored.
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
    workspace: Workspace

    @property
    def shards(self) -> list[int]:
        """The number of shards of each language."""
        return [len(language.shards) for language in self.workspace.languages]


def in_turn(state: State) -> list[Language]:
    """The languages as the next sweep takes them. It starts with the one that is awake, where the last sweep ended."""
    languages = state.workspace.languages
    return [languages[(turn - state.sweeps) % len(languages)] for turn in range(len(languages))]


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
    assignments = _random_assignments(corpus, topics, seed) if assignments is None else assignments
    for given, words in zip(assignments, (corpus.topic_words, corpus.perspective_words), strict=True):
        require_below(np.reshape(given, len(words)), topics, "assignments")
    assignments = Assignments(*(np.array(given, np.uint16) for given in assignments))
    if not _follows_topic_words(corpus.documents, assignments, np.full(topics, -1)):
        raise ValueError("a perspective word must be in the topic of one of its document's topic words")

    workspace, counts = new_workspace(
        corpus, concepts, priors, seed_counts, assignments, exact=exact, shards=shards, by_word=by_word
    )
    state = State(corpus, concepts, topics, priors, seed_counts, exact, seed, sweeps, assignments, counts, workspace)
    awake, *resting = in_turn(state)
    if link_counts is None:
        for turn, language in enumerate(resting, 1):
            numbers = streams(turn * MAX_SHARDS, seed, sweeps, 1)[-MAX_SHARDS:]
            in_stages([_waking(state, language), _resting(state, language, numbers)], threads=1)
    else:
        counts[:] = link_counts
        # The awake language's parts are no longer among the resting tokens, so waking must not take them out again.
        counts[np.setdiff1d(awake.links.parts, awake.links.resting)] = 0
    in_stages([_waking(state, awake)], threads=1)
    return state


def step(state: State, threads: int = 1) -> State:
    """Resample every token once. The result does not depend on `threads`."""
    turns = in_turn(state)
    jobs = max(len(language.word_ranges) for language in turns)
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
        shard.sweep(*sides, shard.schedule, shard.counts, *shard.memory, state.exact, stream)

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


def _random_assignments(corpus: Corpus, topics: int, seed: int) -> Assignments:
    """Topic words uniformly; each perspective word as the model would have it, from one of its document's."""
    random = np.random.default_rng(seed)
    topic_of_token = random.integers(topics, size=len(corpus.topic_words), dtype=np.uint16)
    lengths = np.diff(corpus.perspective_start)
    followed = random.integers(np.repeat(corpus.topic_start[:-1], lengths), np.repeat(corpus.topic_start[1:], lengths))
    return Assignments(topic_of_token, topic_of_token[followed])


@kernel
def _follows_topic_words(corpus: Documents, assignments: Assignments, last_seen_in: NDArray[np.int64]) -> bool:
    """Whether each perspective word is in a topic of one of its document's topic words."""
    for document in range(len(corpus.community_of_document)):
        for token in range(corpus.topic_start[document], corpus.topic_start[document + 1]):
            last_seen_in[assignments.topic_of_token[token]] = document
        for token in range(corpus.perspective_start[document], corpus.perspective_start[document + 1]):
            if last_seen_in[assignments.topic_of_perspective[token]] != document:
                return False
    return True
