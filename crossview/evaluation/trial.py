"""One cell of a comparison: train a model and score it. Arrays in and arrays out, so that it can run anywhere."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastgibbs
from crossview.evaluation.measures import coherence, shared_topics
from crossview.training.sampling import Problem, Sampler
from fastgibbs.heldout import log_likelihoods
from fastgibbs.inference import Topics, fixed_topics

Scores = dict[str, NDArray[Any]]
"""`log_likelihoods` (2, held-out documents), `coherence`, `shared_topics`, and `perplexities` (2, `sweeps`)."""

_TRACKED_SAMPLES = 10


class Trial(NamedTuple):
    problem: Problem
    held_out: fastgibbs.Corpus
    tracked: fastgibbs.Corpus
    threads: int


def run_trial(trial: Trial) -> Scores:
    return train_and_score(trial, Sampler(trial.problem, chain=0))


def train_and_score(trial: Trial, sampler: Sampler) -> Scores:
    """Run the sampler to its end. The final scores are those of its posterior means, which `train` would store."""
    problem, seed = trial.problem, trial.problem.settings.seed

    def topics(concept_counts: NDArray[np.number], word_counts: NDArray[np.number]) -> Topics:
        counts = sampler.state.concepts, concept_counts, word_counts
        return fixed_topics(
            problem.arrays, *counts, problem.priors, within_language=True, seed_counts=sampler.state.seed_counts
        )

    sweeps, perplexities = _tracked_sweeps(problem.settings.sweeps), []
    while not sampler.finished:
        sampler.step(trial.threads)
        if sampler.state.sweeps in sweeps:
            current = topics(fastgibbs.concept_counts(sampler.state), fastgibbs.add_word_counts(sampler.state))
            scores = log_likelihoods(trial.tracked, current, _TRACKED_SAMPLES, seed, trial.threads)
            perplexities.append(perplexity(scores.sum(axis=1), token_counts(trial.tracked).sum(axis=1)))

    sums = sampler.snapshot()
    means = topics(sums["concept_sums"] / sums["samples"], sums["word_sums"] / sums["samples"])
    return {
        "log_likelihoods": log_likelihoods(trial.held_out, means, seed=seed, threads=trial.threads),
        "coherence": np.array(coherence(problem.arrays, sums["concepts"], sums["word_sums"])),
        "shared_topics": np.array(shared_topics(problem.arrays, sums["word_sums"])),
        "sweeps": np.array(sweeps),
        "perplexities": np.transpose(perplexities),
    }


def _tracked_sweeps(sweeps: int) -> list[int]:
    """One early on, and then each eighth of the run."""
    return sorted({sweeps // 16, *(sweeps * eighth // 8 for eighth in range(1, 9))} - {0})


def token_counts(corpus: fastgibbs.Corpus) -> NDArray[np.int64]:
    """(2, documents) topic words and perspective words."""
    return np.array([np.diff(corpus.topic_start), np.diff(corpus.perspective_start)], np.int64)


def perplexity(log_likelihood: Any, tokens: Any) -> Any:
    """NaN where there are no tokens."""
    return np.exp(-log_likelihood / np.where(tokens > 0, tokens, np.nan))
