"""Held-out likelihood and inference against enumeration."""

from itertools import product

import numpy as np
import pytest

import fastgibbs
from fastgibbs import Corpus, Priors
from fastgibbs.heldout import log_likelihoods
from fastgibbs.inference import fixed_topics, infer

WORDS, ALPHA = 6, 0.3
DOCUMENTS = {
    "mixed": ([0, 1, 2, 1], [0, 3, 3]),
    "no perspective word": ([4, 0, 5], []),
    "one topic word": ([2], [0, 1, 1, 4, 5, 2, 2]),
    "crowded": ([3, 1], [0, 0, 0, 5, 5, 5, 5, 2, 1]),
}


def corpus_of(documents):
    starts = [np.cumsum([0] + [len(document[kind]) for document in documents]) for kind in (0, 1)]
    words = [np.array([word for document in documents for word in document[kind]], int) for kind in (0, 1)]
    communities = np.zeros(len(documents), int)
    return Corpus(starts[0], words[0], starts[1], words[1], communities, np.array([0]), (WORDS, 0), (WORDS, 0))


def random_topics(size):
    counts = np.random.default_rng(size).negative_binomial(0.7, 0.05, (2 * WORDS, size))
    concepts = np.column_stack([np.arange(WORDS), np.full(WORDS, -1)])
    return fixed_topics(corpus_of([]), concepts, counts[:WORDS], counts, Priors(ALPHA, 0.2, 0.2), within_language=True)


def enumerated(topics, topic_words, perspective_words):
    """Every z, with p(z, topic words) and p(perspective words | z)."""
    table = topics.table.astype(float)
    states = np.array(list(product(range(topics.size), repeat=len(topic_words))))
    joint = np.ones(len(states))
    for position, word in enumerate(topic_words):
        earlier = (states[:, :position] == states[:, [position]]).sum(axis=1)
        joint *= (earlier + ALPHA) / (position + topics.size * ALPHA) * table[word, states[:, position]]
    said = np.prod([table[WORDS + word, states].mean(axis=1) for word in perspective_words], axis=0)
    return states, joint, said


@pytest.mark.parametrize("size", [1, 3, 18])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_estimate_matches_enumeration(name, size):
    topics = random_topics(size)
    _, joint, said = enumerated(topics, *DOCUMENTS[name])
    exact = np.log([joint.sum(), (joint * said).sum() / joint.sum()])
    # Many followers on few tokens make the chain slow, and the standard error 0.015 in place of 0.002.
    close = pytest.approx(exact, abs=0.06 if name == "crowded" else 0.01)
    assert log_likelihoods(corpus_of([DOCUMENTS[name]]), topics, 40_000)[:, 0] == close


@pytest.mark.parametrize("name", ["mixed", "crowded"])
def test_the_estimate_is_unbiased_even_from_a_short_chain(name):
    topics, corpus = random_topics(3), corpus_of([DOCUMENTS[name]])
    _, joint, said = enumerated(topics, *DOCUMENTS[name])
    logs = np.array([log_likelihoods(corpus, topics, 4, seed)[:, 0].cumsum() for seed in range(2000)])
    ratios = np.exp(logs) / [joint.sum(), (joint * said).sum()]
    assert (np.abs(ratios.mean(axis=0) - 1) < 4 * ratios.std(axis=0) / np.sqrt(len(ratios))).all()


@pytest.mark.parametrize("size", [3, 18])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_inference_gives_the_enumerated_posterior(name, size):
    topics, (topic_words, perspective_words) = random_topics(size), DOCUMENTS[name]
    states, joint, said = enumerated(topics, topic_words, perspective_words)
    posterior, in_topic = joint * said / (joint * said).sum(), states[..., None] == np.arange(size)
    of_tokens, counts = np.tensordot(posterior, in_topic, 1), in_topic.sum(axis=1)
    shares = [counts * topics.table[WORDS + word, :size] for word in perspective_words]
    of_followers = np.reshape([posterior @ (each / each.sum(axis=1, keepdims=True)) for each in shares], (-1, size))

    result = infer(corpus_of([DOCUMENTS[name]]), topics, 60_000)
    assert result.mixtures.toarray()[0] == pytest.approx(of_tokens.mean(axis=0), abs=0.015)
    for exact, chosen, probability in zip((of_tokens, of_followers), *result[1:], strict=True):
        assert probability == pytest.approx(exact.max(axis=1), abs=0.025)
        assert probability == pytest.approx(exact[np.arange(len(exact)), chosen], abs=0.025)


def test_a_result_depends_on_neither_other_documents_nor_threads():
    random, topics = np.random.default_rng(0), random_topics(18)
    documents = [tuple(random.integers(WORDS, size=random.integers(60)) for _ in range(2)) for _ in range(300)]
    forwards, backwards = corpus_of(documents), corpus_of(documents[::-1][:200])
    scores = log_likelihoods(forwards, topics, 5)[:, ::-1][:, :200]
    assert np.array_equal(scores, log_likelihoods(backwards, topics, 5, threads=3))
    mixtures = infer(forwards, topics, 5).mixtures.toarray()[::-1][:200]
    assert np.array_equal(mixtures, infer(backwards, topics, 5, threads=3).mixtures.toarray())


def test_documents_without_topic_words_and_with_very_many_followers():
    topics, corpus = random_topics(18), corpus_of([([], [1, 2]), ([1], [0] * 40 + [3] * 40), ([], [])])
    scores, result = log_likelihoods(corpus, topics), infer(corpus, topics)
    _, joint, said = enumerated(topics, [1], [0] * 40 + [3] * 40)
    assert scores.sum(axis=0) == pytest.approx([0, np.log(joint @ said), 0], abs=1e-3)
    assert result.mixtures.sum(axis=1) == pytest.approx([0, 1, 0])
    assert result.mixtures.argmax(axis=1)[1] == (joint * said).argmax()
    assert not result.probabilities[1][:2].any()


@pytest.mark.parametrize(
    "concepts",
    [
        [(0, 0), (0, 1), (1, 1), (2, -1), (-1, 2)],
        [(0, 0), (0, 1), (1, 1)],
        [(0, 0, 0), (0, 1, -1), (1, -1, 1), (-1, 1, 1), (2, -1, -1), (-1, 2, 2)],
    ],
    ids=["include", "relegate", "three languages"],
)
def test_every_variant_gives_each_language_a_distribution_over_all_its_words(concepts):
    languages, sizes = np.arange(len(concepts[0])), (3,) * len(concepts[0])
    starts, words = np.append(0, 4 + 3 * languages), np.array([0, 1, 2, 2, *[0, 1, 2] * languages[-1]])
    corpus = Corpus(starts, words, starts, words, languages, languages, sizes, sizes)
    state = fastgibbs.init(corpus, np.array(concepts), 4, Priors(ALPHA))
    counts = fastgibbs.concept_counts(state), fastgibbs.add_word_counts(state)
    topics = fixed_topics(corpus, state.concepts, *counts, state.priors, within_language=True)
    assert topics.table[:, :4].reshape(-1, 3, 4).sum(axis=1) == pytest.approx(1)
    assert (log_likelihoods(corpus, topics) < 0).all()
    assert infer(corpus, topics).mixtures.sum(axis=1) == pytest.approx(1)
    if len(concepts) == 3:
        assert topics.table[2, :4] == pytest.approx([(2 + 1) / (4 + 2)] * 4)
    with pytest.raises(ValueError, match="communities and vocabulary"):
        log_likelihoods(corpus_of([]), topics)


def test_fixed_topics_have_the_seed_counts_in_their_prior():
    concepts, counts = np.column_stack([np.arange(WORDS), np.full(WORDS, -1)]), np.ones((2 * WORDS, 2))
    seed_counts = fastgibbs.SeedCounts(([4], ([2], [1])), (WORDS, 2))
    given = corpus_of([]), concepts, counts[:WORDS], counts, Priors(ALPHA, 0.5)
    topics = fixed_topics(*given, within_language=True, seed_counts=seed_counts)
    assert topics.table[2, :2] == pytest.approx([1.5 / 9, 5.5 / 13])
