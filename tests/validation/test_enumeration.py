from dataclasses import replace

import numpy as np
import pytest

from crossview.models import NO_WORD
from crossview.validation.enumeration import enumerate_posterior
from crossview.validation.exactness import CASES, density_gap
from crossview.validation.tiny import tiny_corpus


@pytest.mark.parametrize("topics", [2, 7])
def test_two_uses_of_a_word_share_a_topic_as_often_as_a_calculation_by_hand_says(topics):
    alpha, beta = 0.4, 0.3
    design, words = tiny_corpus([(0, [0, 0], [0])], [(word, NO_WORD) for word in range(3)], topics, (alpha, beta, 1))
    exact = enumerate_posterior(design, words)
    together, apart = (1 + alpha) * (1 + beta) / (1 + 3 * beta), (topics - 1) * alpha / 3
    assert exact.probability @ (exact.z[:, 0] == exact.z[:, 1]) == pytest.approx(together / (together + apart))


@pytest.mark.parametrize("case", ["multiple-static-relegate", "repeated words, 3 topics", "three languages, seeded"])
def test_the_listed_joint_is_pymcs_and_a_wrong_prior_shows(case):
    design, words = CASES[case]
    exact, random = enumerate_posterior(design, words), np.random.default_rng(0)
    assert density_gap(design, words, exact, random, points=5) < 1e-9
    assert density_gap(replace(design, beta=design.beta * 1.01), words, exact, random, points=5) > 1e-3
