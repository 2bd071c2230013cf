"""Contrasts and report together, counted in sweeps of the sampler on the same corpus and threads.

    python benchmarks/contrasts.py [news] [million]

`million` is a million tweets drawn with replacement from the real ones. The models are trained once, into .cache.
"""

import sys
import tracemalloc
from dataclasses import replace
from time import perf_counter

import numpy as np
import pandas as pd
from corpora import ROOT, prepared, resampled

import fastgibbs
from crossview.contrasts import contrasts, find_contrasts
from crossview.parallel import Workers
from crossview.report import report
from crossview.storage import Run, load_arrays, save_corpus, write_csv
from crossview.training import train
from crossview.training.fitting import pose
from crossview.training.sampling import Sampler

# Topics, and sweeps of training.
CASES = {"news": (50, 300), "million": (325, 100)}
TIMED_SWEEPS = 10


def trained(name):
    run, source = Run(ROOT / ".cache" / f"contrasts-{name}"), "tweets" if name == "million" else name
    if not run.has("train"):
        corpus = prepared(source)
        if name == "million":
            corpus = resampled(corpus, 1_000_000)
            ids = pd.DataFrame({"id": np.arange(1_000_000).astype(str)})
            corpus = replace(corpus, tagged=replace(corpus.tagged, documents=ids))
        original = Run(ROOT / ".cache" / source)
        with run.stage("prepare", original.record("prepare")) as folder:
            save_corpus(folder, corpus)
            for file in original.record("prepare")["files"]:
                if file.endswith(".csv") and "/" not in file:
                    write_csv(original.table(file), folder / file)
        train(run, topics=CASES[name][0], sweeps=CASES[name][1])
    return run


def seconds(function, *arguments, **options):
    start = perf_counter()
    function(*arguments, **options)
    return perf_counter() - start


def sweep_seconds(run, model):
    """From the trained state, where sweeps are at their fastest."""
    state = Sampler(pose(model.corpus, model.settings), 0, load_arrays(run.file("model/sampler-0.npz"))).state
    state = fastgibbs.step(state, Workers().cores)
    start = perf_counter()
    for _ in range(TIMED_SWEEPS):
        state = fastgibbs.step(state, Workers().cores)
    return (perf_counter() - start) / TIMED_SWEEPS


def peak_megabytes(model):
    tracemalloc.start()
    find_contrasts(model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    print("| Corpus | K | Sweep, s | Contrasts, s | Report, s | Both, in sweeps | Contrasts' memory, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or CASES:
        run = trained(name)
        model = run.model()
        # Measuring the memory first also loads the compiled kernels.
        memory, sweep = peak_megabytes(model), sweep_seconds(run, model)
        testing, writing = seconds(contrasts, run, model=model), seconds(report, run, model=model)
        figures = f"{sweep:.3f} | {testing:.1f} | {writing:.1f} | {(testing + writing) / sweep:.0f} | {memory:.0f}"
        print(f"| {name} | {model.topic_count} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
