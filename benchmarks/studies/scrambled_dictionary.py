"""How much of a scrambled fifth of the dictionary `single-infer-include` restores, on synthetic corpora.

    python benchmarks/studies/scrambled_dictionary.py

Word w of one language translates as word w of the other. Documents have 60 nouns.
"""

import numpy as np
from scipy.sparse import csr_array

import fastgibbs
from crossview.training import TrainSettings
from crossview.training.sampling import Problem, Sampler

LENGTH, SWEEPS, FREQUENT = 60, 300, 100


def sparse(topics, words, random):
    return random.dirichlet(np.full(words, 20 / words), topics)


def zipfian(topics, words, random):
    overall = 1 / (10 + random.permutation(words))
    return random.dirichlet(40 * overall / overall.sum(), topics)


def disjoint(topics, words, random):
    return np.kron(np.eye(topics), random.dirichlet(np.ones(words // topics)))


def restoration(phi, documents, random):
    topics, words = phi.shape
    counts = random.multinomial(LENGTH, random.dirichlet(np.full(topics, 0.2), documents) @ phi)
    tokens, start = np.repeat(np.tile(np.arange(words), documents), counts.ravel()), np.arange(documents + 1) * LENGTH
    arrays = start, tokens, 0 * start, tokens[:0], np.arange(documents) % 2, np.arange(2)
    scrambled, partner = random.permutation(words)[: words // 5], np.arange(words)
    partner[scrambled] = np.roll(scrambled, 1)
    dictionary = csr_array((np.full(words, 2.0), (np.arange(words), partner)))
    settings = TrainSettings(topics, SWEEPS, "single-infer-include").completed(len(tokens), documents)
    sampler = Sampler(Problem(fastgibbs.Corpus(*arrays, (words, words), (0, 0)), dictionary, settings), 0)
    while not sampler.finished:
        sampler.step(1)
    concepts = sampler.state.concepts
    right = np.isin(np.arange(words), concepts[concepts[:, 0] == concepts[:, 1], 0])
    restored = right[scrambled[counts.sum(axis=0)[scrambled] >= FREQUENT]]
    broken = (~right & (partner == np.arange(words))).sum()
    return f"{restored.sum()} of {len(restored)} ({restored.mean():.0%}) | {broken} of {words - len(scrambled)}"


if __name__ == "__main__":
    print("| Topics | K | Nouns | Documents | Scrambled pairs restored | Right pairs broken |\n|---|" + "--:|" * 5)
    for kind, topics, words, documents in (
        (sparse, 10, 400, 2000),
        (sparse, 40, 1500, 4000),
        (zipfian, 20, 1600, 3000),
        (disjoint, 6, 300, 1500),
    ):
        random = np.random.default_rng(1)
        result = restoration(kind(topics, words, random), documents, random)
        print(f"| {kind.__name__} | {topics} | {words:,} | {documents:,} | {result} |", flush=True)
