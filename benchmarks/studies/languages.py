"""The figures in docs/models.md for three and for five languages.

    python benchmarks/studies/languages.py DATA WORK [news] [retrieval] [dealt]

DATA holds news/ and parallel-europarl/. WORK keeps the runs, and a second call reuses them. No dictionary is used.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from crossview.contrasts import find_contrasts
from crossview.corpus import prepare
from crossview.evaluation.measures import translation_retrieval
from crossview.storage import Run
from crossview.training import train
from crossview.training.tables import community_tokens

DATA, WORK = map(Path, sys.argv[1:3])
EUROPARL = ("en", "es", "de", "fr", "pt")
# The same for two languages as for five, since more topics alone make retrieval easier.
TOPICS = 30


def trained(name, sources, topics=None):
    run = Run(WORK / name)
    if not run.has("prepare"):
        prepare(sources, run)
    return run.model() if run.has("train") else train(run, topics=topics)


def files(corpus, languages):
    return {code: DATA / corpus / f"{code}.jsonl.gz" for code in languages}


def news():
    tokens = community_tokens(trained("news", files("news", ("en", "es", "ru")), 50))
    for name, own in (("as they are", tokens), ("were they of equal size", tokens / tokens.sum(axis=1)[:, None])):
        shared = (own.min(axis=0) >= own.sum(axis=0) / 6).sum()
        print(f"Topics with a sixth of their tokens in each language, {name}: {shared} of 50")


def found(model, pair):
    """How often a block's nearest mixture in the other language is its translation's, over both directions."""
    tagged = model.corpus.tagged
    rows = pd.DataFrame({"id": tagged.documents["id"], "side": tagged.community_of_document}).reset_index()
    rows = rows.pivot(index="id", columns="side", values="index")
    rows = rows[[tagged.languages.index(code) for code in pair]].dropna().to_numpy(int)
    one, other = (model.reported.mixtures[own] for own in rows.T)
    return (translation_retrieval(one, other) + translation_retrieval(other, one)) / 2


def retrieval():
    together = trained("europarl", files("parallel-europarl", EUROPARL), TOPICS)
    print("| Pair | In the run of five | In the run of two |\n|---|--:|--:|")
    for pair in combinations(EUROPARL, 2):
        alone = trained("-".join(pair), files("parallel-europarl", pair), TOPICS)
        print(f"| {', '.join(pair)} | {found(together, pair):.1%} | {found(alone, pair):.1%} |", flush=True)


def dealt():
    """Each block goes to one language, so the sides share no text and differ in nothing but language."""
    blocks = {code: pd.read_json(path, lines=True) for code, path in files("parallel-europarl", EUROPARL).items()}
    for seed in range(2):
        hands = np.array_split(np.random.default_rng(seed).permutation(blocks["en"]["id"]), len(EUROPARL))
        sources = {code: own[own["id"].isin(hand)] for (code, own), hand in zip(blocks.items(), hands, strict=True)}
        result = find_contrasts(trained(f"dealt-{seed}", sources))
        sides = result.findings[["community", "versus"]].astype(str).apply(sorted, axis=1).map(", ".join)
        words = result.findings.groupby(sides.to_numpy())["word"].unique().map(list).to_dict() if len(sides) else {}
        print(f"Deal {seed}: {len(result.table):,} tests. False words: {words or 'none'}", flush=True)


if __name__ == "__main__":
    for study in (news, retrieval, dealt):
        if study.__name__ in sys.argv[3:] or not sys.argv[3:]:
            study()
