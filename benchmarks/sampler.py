"""The full exact model beside plain LDA in tomotopy, topica and MALLET, on the same tokens, K, priors and threads.

    python benchmarks/sampler.py [CORPUS:TOPICS:THREADS ...]     time for each token and sweep
    python benchmarks/sampler.py --likelihood CORPUS:TOPICS      time to reach each peer's log-likelihood
    python benchmarks/sampler.py --languages [CORPUS:TOPICS ...] five languages against two, in CPU time

MALLET is included when MALLET_HOME names the folder that holds dist/mallet.jar.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import numpy as np
from corpora import arrays_and_concepts, as_plain_lda, in_more_languages, word_lists

import fastgibbs

BETA = 0.02
# Sparse samplers speed up as the topics form, so the first sweeps are not timed.
UNTIMED, TIMED = 75, 25
CASES = (
    *("news:175:1", "news:175:2", "tweets:325:1", "tweets:325:2", "news:20:1", "news:50:1", "news:1000:1"),
    *("kos:100:1", "ap:100:1", "poliblog5k:100:1"),
)


def run_tomotopy(documents, topics, threads, untimed, timed):
    import tomotopy

    model = tomotopy.LDAModel(k=topics, alpha=50 / topics, eta=BETA, seed=1)
    model.optim_interval = 0
    for words in documents:
        model.add_doc(words)
    model.train(untimed, workers=threads)
    start = perf_counter()
    model.train(timed, workers=threads)
    return perf_counter() - start, model.ll_per_word * model.num_words


def run_topica(sampler, documents, topics, threads, untimed, timed):
    import topica

    model = topica.LDA(topics, alpha_sum=50, beta=BETA, optimize_interval=0, num_threads=threads, sampler=sampler)
    corpus = topica.Corpus.from_documents(documents)
    reached = {0: perf_counter()}
    model.fit(
        corpus,
        iters=untimed + timed,
        num_samples=1,
        sample_interval=1,
        keep_theta_draws=False,
        check_every=0,
        progress=lambda sweep, *_: reached.setdefault(sweep, perf_counter()),
        progress_interval=timed,
    )
    return reached[untimed + timed] - reached[untimed], model.log_likelihood()


def run_mallet(documents, topics, threads, untimed, timed):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "documents.txt"
        path.write_text("\n".join(map(" ".join, documents)), encoding="ascii")
        program = [
            "java",
            "-cp",
            Path(os.environ["MALLET_HOME"]) / "dist/*",
            Path(__file__).with_name("TimeMallet.java"),
        ]
        arguments = [*program, path, topics, 50 / topics, BETA, threads, untimed, timed]
        output = subprocess.run(list(map(str, arguments)), check=True, capture_output=True, text=True).stdout
    return tuple(map(float, output.split()[-2:]))


PEERS = {"tomotopy": run_tomotopy, "topica": partial(run_topica, "sparse")}
PEERS |= {"MALLET": run_mallet} if "MALLET_HOME" in os.environ else {}


def start(arrays, concepts, topics, shards=None):
    begin = partial(
        fastgibbs.init, arrays, concepts, topics, fastgibbs.Priors(50 / topics, BETA, BETA), 1, shards=shards
    )
    fastgibbs.step(begin())  # loads the compiled kernels
    return begin()


def timed_sweeps(state, sweeps, threads):
    began = perf_counter()
    for _ in range(sweeps):
        state = fastgibbs.step(state, threads)
    return state, perf_counter() - began


def as_text(documents):
    return [list(map(str, words.tolist())) for words in documents]


def speed(cases):
    print(f"| Corpus | Tokens | K | Threads | crossview | {' | '.join(PEERS)} | Fastest peer ÷ crossview |")
    print("|---|" + "--:|" * (5 + len(PEERS)))
    for case in cases:
        name, topics, threads = case.split(":")
        topics, threads = int(topics), int(threads)
        arrays, concepts = arrays_and_concepts(name)
        documents = as_text(word_lists(arrays))
        tokens = sum(map(len, documents))
        state, _ = timed_sweeps(start(arrays, concepts, topics), UNTIMED, threads)
        # A shared machine's speed drifts, so ours is timed between the peers and the median is taken.
        ours, theirs = [], []
        for run in PEERS.values():
            theirs.append(run(documents, topics, threads, UNTIMED, TIMED)[0])
            state, spent = timed_sweeps(state, TIMED, threads)
            ours.append(spent)
        seconds = [median(ours), *theirs]
        times = " | ".join(f"{each / TIMED / tokens * 1e9:.1f}" for each in seconds)
        print(
            f"| {name} | {tokens:,} | {topics} | {threads} | {times} | {min(seconds[1:]) / seconds[0]:.1f} |",
            flush=True,
        )


def likelihood(case, sweeps=500):
    """Our sampler as plain LDA on one shard: exact and on one thread, like the peers."""
    name, topics = case.split(":")
    documents = word_lists(arrays_and_concepts(name)[0])
    tokens, state, curve = (
        sum(map(len, documents)),
        start(*as_plain_lda(documents), int(topics), shards=1),
        [(0.0, -float("inf"))],
    )
    print("| Peer | Log-likelihood a token | Its seconds | Our sweeps | Our seconds | Peer ÷ crossview |")
    print("|---|" + "--:|" * 5)
    for peer, run in (PEERS | {"topica warp": partial(run_topica, "warp")}).items():
        seconds, target = run(as_text(documents), int(topics), 1, 0, sweeps)
        while curve[-1][1] < target and curve[-1][0] < seconds:
            state, spent = timed_sweeps(state, 10, 1)
            curve.append((curve[-1][0] + spent, fastgibbs.log_joint(state)))
        step = next((index for index, (_, reached) in enumerate(curve) if reached >= target), None)
        ours = f"{10 * step} | {curve[step][0]:.1f} | {seconds / curve[step][0]:.1f}" if step else "not reached | |"
        print(f"| {peer} | {target / tokens:.3f} | {seconds:.1f} | {ours} |", flush=True)


def languages(cases, turns=15):
    print("| Corpus | K | Two languages, ns | Five | Ratio |\n|---|" + "--:|" * 4)
    for case in cases:
        name, topics = case.split(":")
        problems = [in_more_languages(*arrays_and_concepts(name), count) for count in (2, 5)]
        states = [timed_sweeps(start(*problem, int(topics)), UNTIMED, 1)[0] for problem in problems]
        times = np.zeros((turns, 2))
        # They take turns, so that a busy moment falls on both. In ten sweeps each language goes first equally often.
        for turn, which in np.ndindex(times.shape):
            began = process_time()
            state = states[which] = timed_sweeps(states[which], 10, 1)[0]
            times[turn, which] = (process_time() - began) / 10 / sum(map(len, state.assignments)) * 1e9
        two, five = np.median(times, axis=0)
        print(
            f"| {name} | {topics} | {two:.1f} | {five:.1f} | {np.median(times[:, 1] / times[:, 0]):.2f} |", flush=True
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--likelihood", case]:
            likelihood(case)
        case ["--languages", *cases]:
            languages(cases or ("news:50", "news:175", "tweets:325"))
        case cases:
            speed(cases or CASES)
