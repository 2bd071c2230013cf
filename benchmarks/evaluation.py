"""What the M-step, held-out scoring and the variants cost, in sweeps of the default variant on the news at K = 175.

The M-step is timed whole, with the restart of the chain, and on the full vocabulary of up to 5,000 nouns a language.
"""

from dataclasses import replace
from time import perf_counter

import numpy as np
from corpora import prepared

import fastgibbs
from crossview.evaluation.split import split_corpus
from crossview.training import VARIANTS, TrainSettings
from crossview.training.fitting import pose
from crossview.training.sampling import Sampler
from fastgibbs.heldout import log_likelihoods
from fastgibbs.inference import fixed_topics, infer

TOPICS, UNTIMED, ROUNDS = 175, 60, 20


def seconds(work):
    began = perf_counter()
    work()
    return perf_counter() - began


def sweep(sampler):
    sampler.state = fastgibbs.step(sampler.state)


def m_step(sampler, weights):
    state = sampler.state
    sampler.problem = problem = replace(
        sampler.problem, settings=replace(sampler.problem.settings, match_weights=weights)
    )
    concepts = problem.concepts(sampler.rematch())
    fastgibbs.init(state.corpus, concepts, TOPICS, state.priors, assignments=state.assignments)


def apply(function, state, documents):
    counts = fastgibbs.concept_counts(state), fastgibbs.add_word_counts(state)
    function(documents, fixed_topics(state.corpus, state.concepts, *counts, state.priors, within_language=True))


def main():
    corpus = prepared("news")
    samplers = {name: Sampler(pose(corpus, TrainSettings(topics=TOPICS, variant=name)), 0) for name in VARIANTS}
    for sampler in samplers.values():
        for _ in range(UNTIMED):
            sweep(sampler)
    # The variants take turns, so that a busy moment falls on all alike.
    rounds = [[seconds(lambda each=each: sweep(each)) for each in samplers.values()] for _ in range(ROUNDS)]
    costs = {f"A sweep of {name}": cost for name, cost in zip(VARIANTS, np.median(rounds, axis=0), strict=True)}

    state, held_out = samplers[VARIANTS[0]].state, split_corpus(corpus, 0.1, seed=0).held_out
    inferring = samplers["single-infer-include"]
    for name, work in (
        ("An M-step", lambda: m_step(inferring, "bayes")),
        ("An M-step with the paper's weights", lambda: m_step(inferring, "paper")),
        ("Perplexity of a tenth of the documents", lambda: apply(log_likelihoods, state, held_out)),
        ("Inference for a tenth of the documents", lambda: apply(infer, state, held_out)),
    ):
        costs[name] = min(seconds(work) for _ in range(2))  # the first call may compile

    print("| Work, on one thread | Seconds | In default sweeps |\n|---|--:|--:|")
    for name, cost in costs.items():
        print(f"| {name} | {cost:.3f} | {cost / costs[f'A sweep of {VARIANTS[0]}']:.2f} |")


if __name__ == "__main__":
    main()
