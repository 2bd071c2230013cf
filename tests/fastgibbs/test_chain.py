import os
import subprocess
import sys
from math import lgamma, log
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

import fastgibbs
from fastgibbs import Corpus, Priors
from fastgibbs.estimates import DocumentCounts
from fastgibbs.matching import concepts_from, seed_counts_from

PRIORS = Priors(0.3)


def random_problem(seed, documents=60, longest=30, words=25, include=True, languages=2):
    """Two communities in the first language, some empty documents, and a word that has over 16 concepts."""
    random = np.random.default_rng(seed)
    lengths = random.integers(longest + 1, size=documents)
    starts = [
        np.append(0, np.cumsum(each)) for each in (lengths, random.integers(longest, size=documents) * (lengths > 0))
    ]
    tokens = [random.zipf(1.5, start[-1]) % words for start in starts]
    communities, spoken = random.integers(languages + 1, size=documents), np.append(np.arange(languages), 0)
    sizes = (words,) * languages
    corpus = Corpus(starts[0], tokens[0], starts[1], tokens[1], communities, spoken, sizes, sizes)
    pairs = np.argwhere((random.random((words, words)) < 0.04) | np.outer(np.arange(words) == 1, np.arange(words) < 20))
    links = np.hstack([pairs, random.integers(-words, words, (len(pairs), languages)).clip(-1)])[:, :languages]
    links = random.permuted(links, axis=1) if languages > 2 else links[: len(links) * (languages - 1)]
    return corpus, concepts_from(links, sizes, include or languages == 1)


def random_seeds(corpus, concepts, topics, count, strength=1):
    seeds = np.random.default_rng(count).integers([topics, len(corpus.languages), 25], size=(count, 3))
    return seed_counts_from(seeds, corpus, concepts, topics, strength)


def run(state, sweeps, threads=1):
    for _ in range(sweeps):
        state = fastgibbs.step(state, threads)
    return state


def again(state, **options):
    given = {"assignments": state.assignments, "link_counts": state.link_counts, "sweeps": state.sweeps}
    options["seed_counts"] = state.seed_counts
    return fastgibbs.init(*state[:4], state.seed, **given, **options)


def assert_counts_follow_from_assignments(state):
    for kept, rebuilt in zip(state.workspace.languages, again(state).workspace.languages, strict=True):
        np.testing.assert_array_equal(kept.counts.table, rebuilt.counts.table)
        np.testing.assert_array_equal(kept.counts.totals, rebuilt.counts.totals)
    counts, words = fastgibbs.concept_counts(state), fastgibbs.topic_word_counts(state)
    in_concepts = sum(own[np.unique(held[held >= 0])].sum(0) for own, held in zip(words, state.concepts.T, strict=True))
    np.testing.assert_array_equal(counts.sum(axis=0), in_concepts)
    np.testing.assert_array_equal(fastgibbs.topic_sizes(state), sum(own.sum(axis=0) for own in words))
    assert counts.min() >= 0


@given(
    seed=st.integers(0, 1000),
    documents=st.integers(1, 80),
    longest=st.sampled_from([1, 3, 40]),
    topics=st.sampled_from([1, 2, 16, 17, 70, 700]),
    shards=st.integers(1, 4),
    exact=st.booleans(),
    include=st.booleans(),
    by_word=st.booleans(),
    languages=st.integers(1, 5),
    seeds=st.sampled_from([0, 1, 30]),
)
def test_counts_stay_true_to_the_assignments(
    seed, documents, longest, topics, shards, exact, include, by_word, languages, seeds
):
    problem = random_problem(seed, documents, longest, include=include, languages=languages)
    options = {"exact": exact, "shards": shards, "by_word": by_word}
    state = fastgibbs.init(*problem, topics, PRIORS, seed, seed_counts=random_seeds(*problem, topics, seeds), **options)
    state = run(state, 3, threads=2)
    assert_counts_follow_from_assignments(state)
    assert np.isfinite(fastgibbs.log_joint(state))


@pytest.mark.slow
def test_a_word_with_more_tokens_than_16_bits_hold_in_documents_the_length_of_a_book(by_word):
    state = run(fastgibbs.init(*random_problem(3, documents=12, longest=90_000), 2, PRIORS, by_word=by_word), 4)
    assert state.workspace.languages[0].counts.table.max() > 2**16
    assert_counts_follow_from_assignments(state)


@pytest.mark.parametrize(("longest", "topics"), [(8, 130), (90, 70)])
def test_both_sweeps_settle_at_the_same_log_joint(longest, topics):
    """Enumeration reaches neither full batches nor lists of several blocks, so here each sweep checks the other."""

    def batch_means(by_word):
        state = fastgibbs.init(*random_problem(5, 40, longest), topics, PRIORS, by_word=by_word)
        trace = [fastgibbs.log_joint(state := run(state, 3)) for _ in range(1260)]
        return np.reshape(trace, (21, -1))[1:].mean(axis=1)

    assert abs(ttest_ind(batch_means(False), batch_means(True)).statistic) < 4


def test_a_corpus_that_is_swept_by_word_in_many_parts(monkeypatch):
    monkeypatch.setattr("fastgibbs.by_word._ENTRIES_IN_A_PART", 100)
    state = fastgibbs.init(*random_problem(6), 50, PRIORS, by_word=True)
    before = state.assignments.topic_of_token.copy()
    assert_counts_follow_from_assignments(state := run(state, 20))
    assert (state.assignments.topic_of_token != before).mean() > 0.8


def test_the_result_depends_on_the_seed_and_not_on_the_threads(by_word):
    def result(seed, threads):
        state = fastgibbs.init(*random_problem(0, documents=400), 20, PRIORS, seed, shards=4, by_word=by_word)
        return np.concatenate(run(state, 10, threads).assignments)

    np.testing.assert_array_equal(result(5, 1), result(5, 3))
    assert (result(5, 1) != result(6, 1)).any()


@pytest.mark.parametrize(("languages", "seeds", "stop"), [(2, 0, 3), (2, 0, 4), (2, 9, 3), (3, 0, 4), (4, 9, 6)])
def test_a_chain_goes_on_exactly_from_its_assignments_and_link_counts(languages, seeds, stop, by_word):
    problem = random_problem(1, documents=200, languages=languages)
    seed_counts = random_seeds(*problem, 20, seeds)
    state = run(fastgibbs.init(*problem, 20, PRIORS, 2, seed_counts=seed_counts, shards=2, by_word=by_word), stop)
    fastgibbs.log_joint(state)
    resumed = run(again(state, shards=2, by_word=by_word), 5)
    np.testing.assert_array_equal(np.concatenate(resumed.assignments), np.concatenate(run(state, 5).assignments))


def fingerprint():
    chains = (fastgibbs.init(*random_problem(4, documents=300), topics, PRIORS, 1, shards=2) for topics in (40, 500))
    return hash(tuple(np.concatenate([own for chain in chains for own in run(chain, 10).assignments]).tolist()))


@pytest.mark.slow
def test_a_processor_without_avx_gives_the_same_result(tmp_path):
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", "import test_chain; print(test_chain.fingerprint())"]
    printed = subprocess.run(command, cwd=Path(__file__).parent, env=plain, capture_output=True, text=True, check=True)
    assert int(printed.stdout) == fingerprint()


def test_the_log_joint_of_a_small_example():
    one = np.array([0])
    corpus = Corpus(np.array([0, 3]), np.array([0, 0, 1]), np.array([0, 1]), one, one, one, (2, 0), (4, 0))
    assignments = fastgibbs.Assignments(np.array([0, 0, 1]), one)
    state = fastgibbs.init(corpus, np.array([[0, -1], [1, -1]]), 2, Priors(0.5, 0.1, 0.2), assignments=assignments)
    topics = lgamma(1) - lgamma(4) + log(0.5 * 1.5 * 0.5)
    words = log(0.1 / 0.2 * 1.1 / 1.2 * 0.1 / 0.2)
    assert fastgibbs.log_joint(state) == pytest.approx(topics + words + log(2 / 3) + log(1 / 4))


def test_a_seed_word_s_tokens_are_shared_among_its_concepts():
    starts, none, languages = np.array([0, 7, 9]), np.zeros(3, int), np.arange(2)
    words = np.array([0, 0, 0, 0, 0, 1, 2, 1, 1])
    corpus = Corpus(starts, words, none, words[:0], languages, languages, (3, 2), (0, 0))
    concepts, seeds = np.array([[0, 0], [0, 1], [1, -1]]), [(0, 0, 0), (0, 0, 0), (0, 1, 1), (2, 0, 1), (1, 0, 2)]
    assert seed_counts_from(seeds, corpus, concepts, 3).toarray().tolist() == [[3, 0, 0], [5, 0, 0], [0, 0, 1]]
    with pytest.raises(ValueError, match="seeds' words"):
        seed_counts_from([(0, 1, 2)], corpus, concepts, 3)


def test_seed_counts_beyond_16_bits():
    problem = random_problem(0)
    seed_counts = random_seeds(*problem, 3, 30, strength=10_000)
    assert seed_counts.max() > 2**16
    assert_counts_follow_from_assignments(run(fastgibbs.init(*problem, 3, PRIORS, seed_counts=seed_counts), 3))


@pytest.mark.parametrize(("topics", "count"), [(4, 1), (3, -1), (3, 0.5), (3, np.nan), (3, 2**31)])
def test_bad_seed_counts_are_refused(topics, count):
    corpus, concepts = random_problem(0)
    with pytest.raises(ValueError, match="seed counts"):
        fastgibbs.init(corpus, concepts, 3, PRIORS, seed_counts=np.full((len(concepts), topics), count))


def test_mixtures_are_the_mean_over_samples():
    corpus, concepts = random_problem(2)
    state, lengths = fastgibbs.init(corpus, concepts, 5, PRIORS), np.diff(corpus.topic_start)
    sums, expected = DocumentCounts.empty(len(lengths)), np.zeros((len(lengths), 5))
    for _ in range(4):
        state = fastgibbs.step(state)
        sums = sums.plus(state.corpus.topic_start, state.assignments.topic_of_token, 5)
        np.add.at(expected, (np.repeat(np.arange(len(lengths)), lengths), state.assignments.topic_of_token), 1 / 4)
    np.testing.assert_allclose(sums.mixtures(5).toarray() * lengths[:, None], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda corpus: {"topic_words": corpus.topic_words + 25}, "words are out of range"),
        (lambda corpus: {"topic_start": corpus.topic_start[::-1]}, "document starts"),
        (lambda corpus: {"community_of_document": corpus.community_of_document - 1}, "communities"),
        (lambda corpus: {"language_of_community": corpus.language_of_community + 1}, "languages"),
        (lambda corpus: {"perspective_vocabulary": (25, 25, 25)}, "a size for each language"),
        (lambda corpus: {"topic_vocabulary": (25,) * 3, "perspective_vocabulary": (25,) * 3}, "NO_WORD, for each"),
    ],
)
def test_arrays_that_would_take_a_kernel_out_of_bounds_are_refused(change, message):
    corpus, concepts = random_problem(0)
    with pytest.raises(ValueError, match=message):
        fastgibbs.init(corpus._replace(**change(corpus)), concepts, 3, PRIORS)
