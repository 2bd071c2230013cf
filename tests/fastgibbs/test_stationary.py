"""The chain's long-run frequencies against a brute-force posterior that shares no code with it."""

import pytest

from crossview.validation import Subject
from crossview.validation.enumeration import enumerate_posterior
from crossview.validation.exactness import CASES, sampler_errors


def largest_error(case, sampler, by_word):
    design, words = CASES[case]
    state = Subject(sampler).start(design, words, seed=1, by_word=by_word)
    return abs(sampler_errors(state, enumerate_posterior(design, words), sweeps=12_000)).max()


# The case that has both of these stays among the quick tests.
SLOW = ("three languages", "seeded topics")


@pytest.mark.parametrize("case", [pytest.param(case, marks=[pytest.mark.slow] * (case in SLOW)) for case in CASES])
def test_the_chain_samples_the_enumerated_posterior(case, by_word):
    assert largest_error(case, "exact", by_word) < 4.5


def test_the_check_fails_when_the_seeds_are_left_out():
    design, words = CASES["seeded topics"]
    state = Subject().start(design, words, seed=1, seed_counts=None)
    assert abs(sampler_errors(state, enumerate_posterior(design, words), sweeps=2000)).max() > 8


def test_the_check_fails_when_topic_words_ignore_perspective_words(by_word):
    assert largest_error("multiple-static-include", "paper", by_word) > 8
