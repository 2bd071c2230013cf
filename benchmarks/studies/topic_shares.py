"""How often the 95% intervals of prevalence.csv cover the truth, on synthetic corpora that are trained from scratch."""

import sys

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.optimize import linear_sum_assignment

import crossview
from crossview.corpus import Community, TaggedCorpus, build_corpus

TOPICS, NOUNS, VERBS = 5, 500, 50
SHARES = np.array([[0.28, 0.22, 0.2, 0.16, 0.14], [0.2, 0.22, 0.2, 0.2, 0.18]])
SLOPES = np.array([0, 0.16, -0.16, 0, 0])
DESIGNS = {
    "400 documents of 60 nouns": {},
    "With a confounder": {"confounded": True},
    "With a confounder and 40 clusters": {"confounded": True, "cluster_size": 10},
    "Documents of 12 nouns": {"length": 12},
    "2,000 documents": {"documents": 2000},
}


def synthetic(rng, documents=400, length=60, cluster_size=1, confounded=False):
    """A corpus, its documents' mixtures, and each community's true shares at the mean of the confounder."""
    groups = documents // cluster_size
    side = np.arange(groups) % 2
    year = rng.beta(2 + side, 3 - side) - 0.5 if confounded else np.zeros(groups)
    mixtures = SHARES[side] + year[:, None] * SLOPES
    if cluster_size > 1:
        mixtures = np.array([rng.dirichlet(20 * mean) for mean in mixtures])
    side, year, mixtures = (np.repeat(each, cluster_size, axis=0) for each in (side, year, mixtures))
    mixtures = np.array([rng.dirichlet(1.5 * mean + 1e-9) for mean in mixtures])
    nouns, verbs = (rng.dirichlet(np.full(size, 0.05), TOPICS) for size in (NOUNS, VERBS))
    lengths = 2 + rng.poisson(length - 2, documents)
    counts = np.hstack([rng.multinomial(lengths, mixtures @ nouns), rng.multinomial(lengths // 2, mixtures @ verbs)])
    tokens = np.concatenate([rng.permutation(np.repeat(np.arange(len(row)), row)) for row in counts])
    words = [("en", f"noun{n}", "NOUN", "topic") for n in range(NOUNS)]
    words += [("en", f"verb{n}", "VERB", "perspective") for n in range(VERBS)]
    number = np.arange(documents)
    tagged = TaggedCorpus(
        communities=(Community("a", "en"), Community("b", "en")),
        documents=pd.DataFrame({"id": number.astype(str), "year": year, "author": number // cluster_size}),
        community_of_document=side.astype(np.int32),
        texts=pa.chunked_array([[""] * documents]),
        words=pd.DataFrame(words, columns=["language", "word", "pos", "kind"]).assign(name_share=0.0),
        document_start=np.append(0, np.cumsum(counts.sum(axis=1))),
        word_of_token=tokens.astype(np.int32),
        offset_of_token=np.zeros(len(tokens), np.int32),
        length_of_token=np.zeros(len(tokens), np.uint8),
    )
    return build_corpus(tagged, cluster="author" if cluster_size > 1 else None), mixtures, SHARES + year.mean() * SLOPES


def trial(seed, **design):
    corpus, mixtures, shares = synthetic(np.random.default_rng(seed), **design)
    model = crossview.fit(corpus, crossview.TrainSettings(topics=TOPICS, sweeps=300, seed=seed))
    true_topic = linear_sum_assignment(model.reported.mixtures.T @ mixtures, maximize=True)[1]
    table = crossview.find_differences(model, adjust=["year"] * design.get("confounded", 0), threads=1).prevalence
    truths = {"a": shares[0], "b": shares[1], "a - b": shares[0] - shares[1], "year": SLOPES}
    table["truth"] = [
        truths[term][true_topic[topic]] for term, topic in zip(table["term"], table["topic"], strict=True)
    ]
    return table.assign(covered=table["truth"].between(table["low"], table["high"]))


def main(repeats=40):
    print("| Corpus | Shares covered | Differences covered | Estimated over true difference |\n|---|--:|--:|--:|")
    for name, design in DESIGNS.items():
        table = pd.concat(trial(seed, **design) for seed in range(int(repeats)))
        covered, gaps = table.groupby("kind")["covered"].mean(), table[table["kind"] == "difference"]
        size = gaps["estimate"] @ gaps["truth"] / (gaps["truth"] ** 2).sum()
        print(f"| {name} | {covered['share']:.1%} | {covered['difference']:.1%} | {size:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
