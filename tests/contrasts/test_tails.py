from itertools import product

import numpy as np
import pytest
from scipy import stats

from crossview.contrasts.tails import normal_deviate


def upper_tail(observed, chance, positive, negative=()):
    """Each score in a bin of its own."""
    size = max(len(positive), len(negative))
    scores = np.concatenate([np.pad(np.array(half, float), (0, size - len(half))) for half in (positive, negative)])
    arguments = (np.array([observed]), np.array([chance]), (scores != 0)[None] * 1.0, scores[None] ** 2, np.zeros(1))
    return stats.norm.sf(normal_deviate(*arguments))[0]


@pytest.mark.parametrize("chance", [0.5, 0.1])
@pytest.mark.parametrize("tail", [0.1, 0.01, 0.001])
def test_tail_matches_enumeration(chance, tail):
    scores = np.random.default_rng(0).gamma(3, 1, 16) * np.repeat([1, -0.5], [12, 4])
    coins = np.array(list(product([0, 1], repeat=len(scores))))
    sums = (coins - chance) @ scores
    order = np.argsort(-sums)
    exact = np.cumsum(np.where(coins, chance, 1 - chance).prod(axis=1)[order])
    at = np.searchsorted(exact, tail)
    assert upper_tail(sums[order[at]], chance, scores[:12], scores[12:]) == pytest.approx(exact[at], rel=0.2)


def test_far_tail_of_a_small_community_is_binomial_not_normal():
    mid_p = stats.binom.sf(12, 60, 0.05) + stats.binom.pmf(12, 60, 0.05) / 2
    assert upper_tail(12 - 3.0, 0.05, np.ones(60)) == pytest.approx(mid_p, rel=0.3)
    assert stats.norm.sf(9 / np.sqrt(60 * 0.05 * 0.95)) < mid_p / 100


def test_all_scores_on_one_side_is_no_rarer_than_the_coins_allow():
    assert 0.2 * 2.0**-12 < upper_tail(6.0, 0.5, np.ones(12)) < 5 * 2.0**-12
