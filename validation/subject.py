"""The sampler under test, driven through the same two calls that training makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array

import fastgibbs
from crossview.models import Design, Words
from crossview.models.design import Integers
from crossview.training import TrainSettings


@dataclass(frozen=True)
class Subject:
    """By default, the sampler as it is shipped. Every other choice is wrong on purpose, to show that checks can fail.

    Attributes:
        sampler: `exact`, or the `paper`'s update, in which topic words ignore the perspective words.
        alpha_factor, beta_factor, perspective_beta_factor: The sampler's priors, as multiples of the model's.
    """

    sampler: str = "exact"
    alpha_factor: float = 1
    beta_factor: float = 1
    perspective_beta_factor: float = 1

    def __post_init__(self) -> None:
        TrainSettings(sampler=self.sampler)  # Refuses an unknown name.

    def priors(self, alpha: float, beta: float, perspective_beta: float) -> fastgibbs.Priors:
        return fastgibbs.Priors(
            alpha * self.alpha_factor, beta * self.beta_factor, perspective_beta * self.perspective_beta_factor
        )

    def start(self, design: Design, words: Words, seed: int, shards: int = 1, **options: Any) -> fastgibbs.State:
        corpus = fastgibbs.Corpus(
            np.cumsum([0, *design.topic_lengths]),
            words.topic.astype(np.int32),
            np.cumsum([0, *design.perspective_lengths]),
            words.perspective.astype(np.int32),
            np.array(design.community_of_document),
            np.array(design.language_of_community),
            design.topic_vocabulary,
            design.perspective_vocabulary,
        )
        priors, exact = self.priors(design.alpha, design.beta, design.perspective_beta), self.sampler == "exact"
        concepts, options = np.array(design.concepts), {"seed_counts": coo_array(design.seed_table.T), **options}
        return fastgibbs.init(corpus, concepts, design.topics, priors, seed, exact=exact, shards=shards, **options)


def states(
    state: fastgibbs.State, draws: int, every: int = 1, warmup: int = 0, threads: int = 1
) -> Iterator[fastgibbs.State]:
    """Run a chain and yield some of its states. The next sweep overwrites each."""
    for sweep in range(1 - warmup, draws * every + 1):
        state = fastgibbs.step(state, threads)
        if sweep > 0 and sweep % every == 0:
            yield state


def topic_draws(state: fastgibbs.State, draws: int, every: int = 1, warmup: int = 0) -> Integers:
    """(draws, tokens) topics: those of the topic words, and then those of the perspective words."""
    return np.array([np.concatenate(drawn.assignments) for drawn in states(state, draws, every, warmup)], np.int64)


def as_assignments(topics: Words) -> fastgibbs.Assignments:
    return fastgibbs.Assignments(*(own.astype(np.uint16) for own in topics))


def seeds(random: np.random.Generator, count: int) -> list[int]:
    return random.integers(2**31, size=count).tolist()
