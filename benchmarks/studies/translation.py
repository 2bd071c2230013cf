"""The figures in docs/dictionaries.md: how well the shares translate, and how well the topics are shared.

    python benchmarks/studies/translation.py DATA WORK

DATA holds news/, parallel-ntrex/, parallel-wmt/ and dict-wiktionary/. WORK keeps the prepared runs. Everything is
learned from the news, which is not parallel, and judged on translations that it never saw.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from crossview.corpus import prepare, tag_like
from crossview.evaluation import infer_tagged
from crossview.storage import Run
from crossview.training import train

DATA, WORK = map(Path, sys.argv[1:3])
WIKTIONARY = {"es": ["en-es-enwiktionary.txt.gz", "es-en-enwiktionary.txt.gz"], "ru": ["en-ru-enwiktionary.dsl.dz"]}
EVIDENCE = {"Encoder": (None, False), "Wiktionary": ("none", True), "Both": (None, True)}
TOPICS, SEEDS, SAMPLES, LEAST_TOKENS = 50, 3, 50, 20


def sources(name, language):
    return {code: DATA / name / f"{code}.jsonl.gz" for code in ("en", language)}


def agreement(corpus, parallel):
    """The mean, over perspective words, of the correlation between a word's counts and those translated into it."""
    size = len(parallel.words)
    tokens = (np.ones(len(parallel.word_of_token)), parallel.word_of_token, parallel.document_start)
    counts = csr_array(tokens, shape=(len(parallel.documents), size), copy=True)
    pair = pd.factorize(parallel.documents["id"])[0]
    both = (csr_array((np.ones(len(pair)), (pair, np.arange(len(pair))))) @ counts)[np.bincount(pair) == 2]
    words = np.flatnonzero((parallel.words["kind"] == "perspective").to_numpy() & (both.sum(axis=0) >= LEAST_TOKENS))
    shares = csr_array((corpus.shares["share"], (corpus.shares["word"], corpus.shares["translation"])), (size, size))
    own, translated = (pd.DataFrame(each[:, words].toarray()) for each in (both, both @ shares))
    with np.errstate(invalid="ignore", divide="ignore"):
        return own.corrwith(translated).fillna(0).mean()


def main():
    print("| English with | Evidence | Agreement | Shared topics | NTREX | WMT |\n|---|---|--:|--:|--:|--:|")
    for language, files in WIKTIONARY.items():
        for name, (encoder, listed) in EVIDENCE.items():
            run = Run(WORK / f"{language}-{name}")
            if not run.has("prepare"):
                dictionaries = [DATA / "dict-wiktionary" / file for file in files if listed]
                prepare(sources("news", language), run, encoder=encoder, dictionaries=dictionaries, tagger="builtin")
            parallel = [tag_like(run, sources(f"parallel-{each}", language)) for each in ("ntrex", "wmt")]
            shared, found = [], []
            for seed in range(SEEDS):
                model = train(run, topics=TOPICS, seed=seed, overwrite=True)
                first, second = (counts.sum(axis=0) for counts in model.reported.word_counts)
                shared.append(np.count_nonzero(np.minimum(first, second) >= (first + second) / 4))
                found.append([infer_tagged(model, each, SAMPLES).retrieval()["accuracy"].mean() for each in parallel])
            cells = [f"{agreement(model.corpus, parallel[1]):.2f}", ", ".join(map(str, shared))]
            cells += [f"{accuracy:.1%}" for accuracy in np.mean(found, axis=0)]
            print(f"| {language} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
