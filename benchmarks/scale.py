"""Corpora of the paper's sizes and a tenth of them, from tagged input to report: each stage's time and peak memory.

    python benchmarks/scale.py [SWEEPS [short|long ...]]

The documents are resampled from the tagged news: a short one is a stretch of an article, and a long one draws its
words from an article with replacement.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
from corpora import DICTIONARIES, prepared

# Documents, tokens, topics.
SIZES = {"short": (1_600_000, 12_700_000, 325), "long": (64_000, 22_000_000, 200)}
COMMAND = Path(sys.executable).with_name("crossview")


def write_sources(folder, name, fraction):
    corpus, random = prepared("news"), np.random.default_rng(0)
    tagged, (documents, tokens, _) = corpus.tagged, SIZES[name]
    words, topical = tagged.words["word"].to_numpy(object), (tagged.words["kind"] == "topic").to_numpy()
    articles = [
        each[corpus.word_is_modelled[each]] for each in np.split(tagged.word_of_token, tagged.document_start[1:-1])
    ]
    for number, community in enumerate(tagged.communities):
        own = [
            articles[row] for row in np.flatnonzero(tagged.community_of_document == number) if len(articles[row]) > 60
        ]
        lengths = 4 + random.poisson(tokens / documents - 4, int(documents * fraction / 2))
        with (folder / f"{community.name}.jsonl").open("w", encoding="utf-8") as file:
            for length, choice, place in zip(
                lengths, random.integers(len(own), size=len(lengths)), random.random(len(lengths)), strict=True
            ):
                article = own[choice]
                start = int(place * (len(article) - length))
                rows = article[start : start + length] if name == "short" else random.choice(article, length)
                lists = {"topic_words": words[rows[topical[rows]]], "perspective_words": words[rows[~topical[rows]]]}
                print(json.dumps({kind: each.tolist() for kind, each in lists.items()}), file=file)


def measure(*arguments):
    """Seconds and peak gigabytes of one command."""
    start = perf_counter()
    process = subprocess.Popen([COMMAND, *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"crossview {arguments[0]} failed")
    return perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def main(sweeps="200", *names):
    print("| Corpus | Size | prepare | train | contrasts | report | Total seconds |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in names or SIZES:
        for fraction in (0.1, 1):
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                # In a process of its own, or its memory would count towards the commands' peaks.
                subprocess.run([sys.executable, __file__, "--write", folder, name, str(fraction)], check=True)
                sources = [f"{language}={folder / language}.jsonl" for language in ("en", "es")]
                dictionaries = [f"--dictionary={path}" for path in DICTIONARIES]
                run = folder / "run"
                stages = [
                    measure("prepare", *sources, *dictionaries, "--keep-duplicates", "-o", run),
                    measure("train", run, "--topics", SIZES[name][2], "--sweeps", sweeps),
                    measure("contrasts", run),
                    measure("report", run),
                ]
            cells = " | ".join(f"{seconds:.1f} s, {memory:.2f} GB" for seconds, memory in stages)
            print(f"| {name} | {fraction:.0%} | {cells} | {sum(seconds for seconds, _ in stages):.0f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write_sources(Path(sys.argv[2]), sys.argv[3], float(sys.argv[4]))
    else:
        main(*sys.argv[1:])
