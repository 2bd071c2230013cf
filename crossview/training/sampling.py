"""One chain from its first sweep to its last: M-steps, traces and sums over samples. Arrays only, so it can travel."""

from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

import fastgibbs
from crossview.errors import InputError
from crossview.storage.arrays import expect_indices
from crossview.storage.files import expect
from crossview.training.concepts import complete_pairs
from crossview.training.settings import TrainSettings
from fastgibbs import matching
from fastgibbs.corpus import SeedCounts
from fastgibbs.estimates import DocumentCounts
from fastgibbs.profiles import word_profiles

Snapshot = dict[str, NDArray[Any]]
"""All that a chain needs to go on exactly as if it had not stopped."""

MAX_COUNTS = 200_000_000
SUMS = ("samples", "word_sums", "concept_sums", *(f"document_{name}" for name in DocumentCounts._fields))

_TRACES = ("trace_sweeps", "log_joint", "topic_sizes")
_TRACE_EVERY = 10
_SAMPLES = 40
_MIXTURE_ENTRIES = 36_000_000
# Log prior odds of a match: for a pair that no dictionary lists, and for each unit of a listed pair's weight.
UNLISTED_ODDS = -2.0
ODDS_PER_WEIGHT = 2.5


@dataclass(frozen=True)
class Problem:
    """A corpus as arrays, its `dictionary_weights`, completed settings, and their `seed_rows`."""

    arrays: fastgibbs.Corpus
    dictionary: csr_array
    settings: TrainSettings
    seeds: NDArray[np.int64] = field(default_factory=lambda: np.zeros((0, 3), np.int64))

    def __post_init__(self) -> None:
        counts = int(fastgibbs.first_rows(self.arrays)[-1]) * self.topics
        if counts > MAX_COUNTS:
            raise InputError(
                f"Words × communities × topics comes to {counts:,} counts; the limit is {MAX_COUNTS:,}. "
                "Choose fewer topics or a smaller vocabulary."
            )
        self.settings.check_languages(len(self.arrays.languages))
        if self.settings.variant != TrainSettings.variant and not self.dictionary.nnz:
            raise InputError(
                f"The variant {self.settings.variant} needs two languages with dictionary links between their nouns."
            )

    @property
    def topics(self) -> int:
        assert self.settings.topics is not None
        return self.settings.topics

    @property
    def priors(self) -> fastgibbs.Priors:
        assert self.settings.alpha is not None
        return fastgibbs.Priors(self.settings.alpha, self.settings.beta, self.settings.perspective_beta)

    def concepts(self, pairs: matching.Pairs) -> fastgibbs.Concepts:
        return matching.concepts_from(pairs, self.arrays.topic_vocabulary, self.settings.includes_unmatched)

    def dictionary_pairs(self) -> matching.Pairs:
        """The links that a chain starts with: pairs of words or, with more languages, a column for each."""
        if self.settings.variant.startswith("single"):
            return matching.best_matching(self.dictionary)
        return complete_pairs(self.dictionary, self.arrays.topic_vocabulary)

    def seed_counts(self, concepts: fastgibbs.Concepts) -> SeedCounts | None:
        return matching.seed_counts_from(self.seeds, self.arrays, concepts, self.topics) if len(self.seeds) else None

    def sample_sweeps(self) -> range:
        """Evenly spaced over the last fifth of the run and after the last M-step, from the end backwards."""
        sweeps = self.settings.sweeps
        span = min(ceil(sweeps / 5), sweeps - max(self.settings.match_at or (0,)))
        return range(sweeps, sweeps - span, -max(span // _SAMPLES, 1))

    def mixture_sweeps(self) -> range:
        """Fewer of the same, where many short documents would otherwise fill the memory."""
        samples, tokens = self.sample_sweeps(), len(self.arrays.topic_words)
        if len(self.arrays.community_of_document) * self.topics <= _MIXTURE_ENTRIES:
            return samples
        return samples[:: ceil(len(samples) / max(_MIXTURE_ENTRIES // tokens, 4))]


class Sampler:
    """A chain in progress."""

    def __init__(self, problem: Problem, chain: int, snapshot: Snapshot | None = None) -> None:
        self.problem = problem
        self._seed = int(np.random.SeedSequence([problem.settings.seed, chain]).generate_state(1, np.uint64)[0])
        self._sample_sweeps, self._mixture_sweeps = problem.sample_sweeps(), problem.mixture_sweeps()
        stored = snapshot or {}
        if stored:
            assignments = fastgibbs.Assignments(stored["topic_of_token"], stored["topic_of_perspective"])
            self.state = self._start(stored["concepts"], assignments, int(stored["sweeps"]), stored["link_counts"])
        else:
            self.state = self._start(problem.concepts(problem.dictionary_pairs()))
        # A run's last sweep is traced too, but no longer belongs in the trace once the run is extended.
        traced = None if self.finished else self.state.sweeps // _TRACE_EVERY
        self._trace = {name: list(stored.get(name, ())[:traced]) for name in _TRACES}
        self._sums = {name: np.array(stored[name]) for name in SUMS if name in stored}

    def _start(
        self,
        concepts: fastgibbs.Concepts,
        assignments: fastgibbs.Assignments | None = None,
        sweeps: int = 0,
        link_counts: NDArray[np.integer] | None = None,
    ) -> fastgibbs.State:
        problem, settings = self.problem, self.problem.settings
        return fastgibbs.init(
            problem.arrays,
            concepts,
            problem.topics,
            problem.priors,
            self._seed,
            seed_counts=problem.seed_counts(concepts),
            exact=settings.sampler == "exact",
            shards=settings.shards,
            assignments=assignments,
            link_counts=link_counts,
            sweeps=sweeps,
        )

    @property
    def finished(self) -> bool:
        return self.state.sweeps >= self.problem.settings.sweeps

    def step(self, threads: int) -> None:
        self.state = fastgibbs.step(self.state, threads)
        sweeps = self.state.sweeps
        if sweeps % _TRACE_EVERY == 0 or self.finished:
            values = (sweeps, fastgibbs.log_joint(self.state), fastgibbs.topic_sizes(self.state))
            for trace, value in zip(self._trace.values(), values, strict=True):
                trace.append(value)
        if sweeps in self._sample_sweeps:
            self._add_sample()
        if sweeps in (self.problem.settings.match_at or ()):
            self.state = self._start(self.problem.concepts(self.rematch()), self.state.assignments, sweeps)

    def rematch(self) -> matching.Pairs:
        """The M-step, on the current topics."""
        state, settings, listed = self.state, self.problem.settings, self.problem.dictionary.copy()
        if settings.match_weights == "paper":
            words, partners = fastgibbs.topic_word_counts(state)
            return matching.rematch(words, partners, listed, 0.0, plug_in_beta=settings.beta)
        topic_of_token = state.assignments.topic_of_token
        first, second = (word_profiles(state.corpus, topic_of_token, state.topics, side) for side in (0, 1))
        listed.data = listed.data * ODDS_PER_WEIGHT - UNLISTED_ODDS
        return matching.rematch(first, second, listed, UNLISTED_ODDS)

    def _add_sample(self) -> None:
        state, sums = self.state, self._sums
        sums["samples"] = np.array(sums.get("samples", 0) + 1)
        sums["word_sums"] = fastgibbs.add_word_counts(state, sums.get("word_sums"))
        sums["concept_sums"] = sums.get("concept_sums", 0) + fastgibbs.concept_counts(state)
        if state.sweeps in self._mixture_sweeps:
            before = document_sums(sums, len(state.corpus.community_of_document))
            after = before.plus(state.corpus.topic_start, state.assignments.topic_of_token, state.topics)
            sums |= {f"document_{name}": array for name, array in after._asdict().items()}

    def snapshot(self) -> Snapshot:
        """Views of the chain's arrays, which the next step changes."""
        state = self.state
        return {
            "sweeps": np.array(state.sweeps),
            "concepts": state.concepts,
            "link_counts": state.link_counts,
            "shards": np.array(max(state.shards)),
            **state.assignments._asdict(),
            **{name: np.array(trace) for name, trace in self._trace.items()},
            **self._sums,
        }


def document_sums(snapshot: Snapshot, documents: int) -> DocumentCounts:
    if "document_start" not in snapshot:
        return DocumentCounts.empty(documents)
    return DocumentCounts(*(snapshot[f"document_{name}"] for name in DocumentCounts._fields))


def check_snapshot(problem: Problem, snapshot: Snapshot) -> None:
    """Kernels check no bounds, and a stored snapshot may be someone else's. Starting a chain checks the assignments."""
    if "word_sums" in snapshot:
        shape = fastgibbs.first_rows(problem.arrays)[-1], problem.topics
        expect_indices("word_sums", snapshot["word_sums"], shape, 0, 2**31)
    documents = len(problem.arrays.community_of_document)
    sums = document_sums(snapshot, documents)
    expect_indices("document_topics", sums.topics, sums.tokens.shape, 0, problem.topics)
    expect_indices("document_start", sums.start, (documents + 1,), 0, len(sums.topics) + 1)
    expect((np.diff(sums.start) >= 0).all(), "document_start is out of order")
    expect_indices(
        "link_counts", snapshot["link_counts"], snapshot["link_counts"].shape, 0, len(problem.arrays.topic_words) + 1
    )
    Sampler(problem, 0, without_sums(snapshot))


def without_sums(snapshot: Snapshot) -> Snapshot:
    """What a finished chain needs in order to be extended."""
    return {name: array for name, array in snapshot.items() if name not in SUMS}
