"""Two threads against one, and the held-out perplexity of the default shards against that of one shard, on the news."""

from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import numpy as np
from corpora import arrays_and_concepts, prepared
from sampler import start, timed_sweeps

from crossview.evaluation.split import split_corpus
from crossview.evaluation.trial import Trial, perplexity, run_trial, token_counts
from crossview.training import TrainSettings
from crossview.training.fitting import pose

SWEEPS, SEEDS = 500, (0, 1, 2)
# Corpus, documents if it is resampled, topics, and timed turns. The last two have about the paper's numbers of tokens.
CASES = [
    ("news", None, 50, 150),
    ("news", None, 175, 150),
    ("news", None, 1000, 150),
    ("tweets", None, 325, 150),
    ("news", 90_000, 200, 25),
    ("tweets", 1_700_000, 325, 25),
]


def speed():
    print("| Corpus | Tokens | K | Shards | One thread, ms | Two | Ratio | Quickest turns | Two separate chains |")
    print("|---|" + "--:|" * 8)
    for name, documents, topics, turns in CASES:
        arrays, concepts = arrays_and_concepts(name, documents)
        state, other = (timed_sweeps(start(arrays, concepts, topics), 50, 2)[0] for _ in range(2))
        times, tokens = np.zeros((turns, 3)), len(arrays.topic_words) + len(arrays.perspective_words)
        # They take turns, so that a busy moment falls on all alike. Odd and even sweeps differ, so two are timed.
        with ThreadPoolExecutor(1) as pool:
            for turn in times:
                state, turn[0] = timed_sweeps(state, 2, 1)
                state, turn[1] = timed_sweeps(state, 2, 2)
                # Two chains that share nothing show what the second core is worth on this machine.
                began, beside = perf_counter(), pool.submit(timed_sweeps, other, 2, 1)
                state, other = timed_sweeps(state, 2, 1)[0], beside.result()[0]
                turn[2] = (perf_counter() - began) / 2
        (one, two, separate), quickest = times.mean(axis=0) * 500, times.min(axis=0)
        shards = " + ".join(map(str, state.shards))
        ratios = f"{one / two:.2f} | {quickest[0] / quickest[1]:.2f} | {one / separate:.2f}"
        print(f"| {name} | {tokens:,} | {topics} | {shards} | {one:.1f} | {two:.1f} | {ratios} |", flush=True)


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
