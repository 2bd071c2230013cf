"""The chain's long-run frequencies against a brute-force posterior that shares no code with it."""

from collections import Counter
from itertools import product
from math import exp, lgamma

import numpy as np
import pytest

import fastgibbs
from fastgibbs import Corpus, Priors

PRIORS = Priors(alpha=0.4, beta=0.3, perspective_beta=0.25)
MULTIPLE = [(0, 0), (0, 1), (1, 1), (2, -1)]
RELEGATED = [(0, 0), (0, 1)]
# (community, topic words, perspective words); communities 0 and 2 speak the first language.
MIXED = [(0, [0, 1], [0, 1]), (1, [1, 0], [0]), (2, [0], [0]), (0, [2], [])]
REPEATS = [(0, [0, 0], [0, 0]), (0, [0], [0]), (1, [1, 1], [1])]
CROWDED = [(0, [0], [0] * 5 + [1] * 4), (0, [1], [1, 1]), (1, [1], [0])]


def corpus_of(documents):
    starts = [np.cumsum([0] + [len(document[kind]) for document in documents]) for kind in (1, 2)]
    words = [np.array([word for document in documents for word in document[kind]], int) for kind in (1, 2)]
    communities = np.array([document[0] for document in documents])
    return Corpus(starts[0], words[0], starts[1], words[1], communities, np.array([0, 1, 0]), (3, 2), (2, 2))


def urn(draws, size, prior):
    """The probability of a sequence under a symmetric Dirichlet-multinomial."""
    log = lgamma(size * prior) - lgamma(size * prior + len(draws))
    return exp(log + sum(lgamma(count + prior) - lgamma(prior) for count in Counter(draws).values()))


def posterior(documents, concepts, topics):
    options = []
    for _, topic_words, perspective_words in documents:
        each_z = product(range(topics), repeat=len(topic_words))
        options.append([(z, x) for z in each_z for x in product(set(z), repeat=len(perspective_words))])
    weights = {}
    for choice in product(*options):
        weight, matched, perspectives = 1.0, [], {}
        for (community, topic_words, perspective_words), (z, x) in zip(documents, choice, strict=True):
            weight *= urn(z, topics, PRIORS.alpha) * np.prod([z.count(k) / len(z) for k in x])
            for word, k in zip(topic_words, z, strict=True):
                if holders := [c for c in concepts if c[community % 2] == word]:
                    matched.append([(k, c) for c in holders])
            for word, k in zip(perspective_words, x, strict=True):
                perspectives.setdefault((community, k), []).append(word)
        weight *= np.prod([urn(words, 2, PRIORS.perspective_beta) for words in perspectives.values()])
        weight *= sum(
            np.prod([urn([c for j, c in picks if j == k], len(concepts), PRIORS.beta) for k in range(topics)])
            for picks in product(*matched)
        )
        weights[sum((z for z, _ in choice), ()) + sum((x for _, x in choice), ())] = weight
    return np.array(list(weights)), np.array(list(weights.values())) / sum(weights.values())


def same_topic(states):
    first, second = np.triu_indices(states.shape[1], 1)
    return (states[:, first] == states[:, second]).astype(float)


def largest_error(documents, concepts, topics, exact=True, sweeps=20_000):
    """Over all pairs of tokens, the error in P(same topic), in Monte Carlo standard errors."""
    state = fastgibbs.init(corpus_of(documents), np.array(concepts), topics, PRIORS, seed=1, exact=exact)
    visited = []
    for _ in range(sweeps):
        state = fastgibbs.step(state)
        visited.append(np.concatenate(state.assignments))
    batches = same_topic(np.array(visited)).reshape(100, sweeps // 100, -1).mean(axis=1)
    states, probabilities = posterior(documents, concepts, topics)
    errors = batches.mean(axis=0) - probabilities @ same_topic(states)
    return np.max(np.abs(errors) / (batches.std(axis=0) / 10 + 1e-9))


@pytest.mark.parametrize(
    ("documents", "concepts", "topics"),
    [(MIXED, MULTIPLE, 2), (MIXED, RELEGATED, 2), (REPEATS, MULTIPLE, 3), (CROWDED, MULTIPLE, 18)],
    ids=["multiple", "relegated", "repeated words", "crowded documents"],
)
def test_the_chain_samples_the_enumerated_posterior(documents, concepts, topics):
    assert largest_error(documents, concepts, topics) < 4


def test_the_check_fails_when_topic_words_ignore_perspective_words():
    assert largest_error(MIXED, MULTIPLE, 2, exact=False) > 8
