"""Two threads against one, and the held-out perplexity of the default shards against that of one shard, on the news."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from corpora import arrays_and_concepts, prepared
from sampler import start, timed_sweeps

from crossview.evaluation.split import split_corpus
from crossview.evaluation.trial import Trial, perplexity, run_trial, token_counts
from crossview.training import TrainSettings
from crossview.training.fitting import pose

SWEEPS, SEEDS, SWEEPS_IN_A_ROUND = 500, (0, 1, 2), 4


def speed():
    print("| Corpus | K | Shards | One thread, ms a sweep | Two threads | Ratio | Ratio for two separate chains |")
    print("|---|" + "--:|" * 6)
    for name, topics in (("news", 50), ("news", 175), ("news", 1000), ("tweets", 325)):
        state, other = (timed_sweeps(start(*arrays_and_concepts(name), topics), 50, 2)[0] for _ in range(2))
        rounds = []
        # They take turns, so that a busy moment falls on all alike. Chains that share nothing show the machine's limit.
        with ThreadPoolExecutor(2) as pool:
            for _ in range(20):
                state, one = timed_sweeps(state, SWEEPS_IN_A_ROUND, 1)
                state, two = timed_sweeps(state, SWEEPS_IN_A_ROUND, 2)
                (state, first), (other, second) = pool.map(
                    timed_sweeps, (state, other), [SWEEPS_IN_A_ROUND] * 2, (1, 1)
                )
                rounds.append((one, two, max(first, second) / 2))
        one, two, separate = np.median(rounds, axis=0) * 1000 / SWEEPS_IN_A_ROUND
        shards = " + ".join(str(len(language.shards)) for language in state.languages)
        cells = f"{one:.1f} | {two:.1f} | {one / two:.2f} | {one / separate:.2f}"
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
