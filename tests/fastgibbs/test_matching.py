import tracemalloc
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array, eye_array

from fastgibbs import Corpus, matching
from fastgibbs.profiles import word_profiles


def greatest_total(weights):
    return max(np.maximum(weights, 0)[range(3), order].sum() for order in map(list, permutations(range(4), 3)))


@given(arrays(np.int64, (3, 4), elements=st.integers(-6, 6)), st.sampled_from([1, 2, 100]))
def test_the_matching_is_the_heaviest(weights, rows_at_once):
    with patch.object(matching, "_ROWS_AT_ONCE", rows_at_once):
        pairs = matching.best_matching(csr_array(weights))
    assert len(set(pairs[:, 0])) == len(set(pairs[:, 1])) == len(pairs) and (weights[*pairs.T] > 0).all()
    assert weights[*pairs.T].sum() == greatest_total(weights)


@given(arrays(np.int64, (7, 3), elements=st.integers(0, 30)))
def test_the_paper_s_weights_are_its_plug_in_odds(counts):
    def fit(tokens):
        return (tokens * np.log(tokens + 0.02)).sum(axis=-1)

    first, second = counts[:3], counts[3:]
    weights = fit(first[:, None] + second) - fit(first)[:, None] - fit(second)
    pairs = matching.rematch(first, second, csr_array((3, 4)), 0.0, plug_in_beta=0.02)
    assert weights[*pairs.T].sum() == pytest.approx(greatest_total(weights), abs=1e-6)


def noisy_counts(noise):
    """300 translations, whose rates differ between the languages by a log-normal factor."""
    random = np.random.default_rng(0)
    rates = 4000 * random.dirichlet(np.full(300, 0.1), 12).T + 1
    return random.poisson(rates * random.lognormal(0, noise, (2, *rates.shape)))


def test_clean_counts_overrule_a_wrong_dictionary():
    first, second = noisy_counts(0)
    listed = csr_array((np.full(300, 7.5), (range(300), [*range(1, 60), 0, *range(60, 300)])))
    pairs = matching.rematch(first, second, listed, -1.5)
    assert (pairs[:, 0] == pairs[:, 1]).sum() >= 290


def test_a_right_dictionary_survives_translations_that_differ_as_real_ones_do():
    first, second = noisy_counts(0.8)
    assert matching.rematch(first, second, 7.5 * eye_array(300, format="csr"), -1.5).tolist() == [
        [w, w] for w in range(300)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("plug_in_beta", [None, 0.02])
def test_the_largest_vocabulary_needs_little_memory(plug_in_beta):
    random, words = np.random.default_rng(0), 200_000
    first, second = random.poisson(random.gamma(0.3, 20, (words, 6)), (2, words, 6))
    tracemalloc.start()
    pairs = matching.rematch(first, second, 7.5 * eye_array(words, format="csr"), -1.5, plug_in_beta)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (pairs[:, 0] == pairs[:, 1]).sum() > 0.95 * words and peak < 700e6


def test_a_profile_follows_a_word_s_neighbours_and_not_its_own_topics():
    words, topics = np.tile([0, 0, 0, 2, 1, 1, 1, 1], 30), np.tile(np.uint16([0, 0, 0, 1, 1, 1, 1, 1]), 30)
    start = np.arange(61) * 4
    corpus = Corpus(start, words, 0 * start, words[:0], np.zeros(60, int), np.array([0]), (4, 0), (0, 0))
    profiles = word_profiles(corpus, topics, 2, 0)
    assert profiles.sum(axis=1) == pytest.approx([90, 120, 30, 0], rel=1e-4)
    assert profiles[2, 0] > 29
