"""Two threads against one, and the held-out perplexity of the default shards against that of one shard, on the news."""

from statistics import median

import numpy as np
from corpora import arrays_and_concepts, prepared
from sampler import start, timed_sweeps

from crossview.evaluation.split import split_corpus
from crossview.evaluation.trial import Trial, perplexity, run_trial, token_counts
from crossview.training import TrainSettings
from crossview.training.fitting import pose

SWEEPS, SEEDS, ROUNDS = 500, (0, 1, 2), 80


def speed():
    print("| Corpus | K | Shards | Quickest: one thread, ms | Two | Ratio | Median: one thread, ms | Two | Ratio |")
    print("|---|" + "--:|" * 8)
    for name, topics in (("news", 50), ("news", 175), ("news", 1000), ("tweets", 325)):
        state, _ = timed_sweeps(start(*arrays_and_concepts(name), topics), 50, 2)
        times = {1: [], 2: []}
        # They take turns, so that a busy moment falls on both alike. Odd and even sweeps differ, so two are timed.
        for threads in [1, 2] * ROUNDS:
            state, seconds = timed_sweeps(state, 2, threads)
            times[threads].append(seconds * 500)
        pairs = (map(summary, times.values()) for summary in (min, median))
        cells = " | ".join(f"{one:.1f} | {two:.1f} | {one / two:.2f}" for one, two in pairs)
        shards = " + ".join(str(len(language.shards)) for language in state.languages)
        print(f"| {name} | {topics} | {shards} | {cells} |", flush=True)


def quality():
    split = split_corpus(prepared("news"), 0.1, seed=0)
    print("\n| Shards | Topic words' perplexity, by seed | Mean | Perspective words' | Mean |\n|---|--:|--:|--:|--:|")
    for shards in (1, None):
        scores = []
        for seed in SEEDS:
            problem = pose(split.training, TrainSettings(topics=50, sweeps=SWEEPS, seed=seed, shards=shards))
            likelihoods = run_trial(Trial(problem, split.held_out, split.tracked, threads=2))["log_likelihoods"]
            scores.append(perplexity(likelihoods.sum(axis=1), token_counts(split.held_out).sum(axis=1)))
        cells = (f"{', '.join(f'{score:.0f}' for score in kind)} | {kind.mean():.1f}" for kind in np.transpose(scores))
        print(f"| {shards or 'default'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    speed()
    quality()
