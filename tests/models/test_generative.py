from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from crossview.models import NO_WORD, Design, Words, declare, simulate

DESIGN = Design(
    topics=3,
    concepts=[(0, 0), (0, 1), (1, NO_WORD)],
    language_of_community=[0, 1],
    community_of_document=[0, 1],
    topic_lengths=[3, 2],
    perspective_lengths=[2, 1],
    topic_vocabulary=(4, 2),
    perspective_vocabulary=(4, 2),
    alpha=0.5,
    beta=0.3,
    perspective_beta=0.2,
)
WORDS = Words(np.array([0, 1, 2, 1, 0]), np.array([3, 0, 1]))


def test_every_variable_has_named_dimensions_and_only_a_language_with_relegated_words_a_background():
    model = declare(DESIGN, WORDS)
    assert {variable.name: model.named_vars_to_dims.get(variable.name) for variable in model.free_RVs} == {
        "phi": ("topic", "concept"),
        "theta": ("document", "topic"),
        "z": ("topic_token",),
        "switch_0": None,
        "background_0": ("relegated_word_0",),
        "x": ("perspective_token",),
        "psi_0": ("topic", "perspective_word_0"),
        "psi_1": ("topic", "perspective_word_1"),
    }


def test_summing_out_x_leaves_the_density_of_the_rest_unchanged():
    whole, summed = declare(DESIGN, WORDS), declare(DESIGN, WORDS, sum_out_x=True)
    random = np.random.default_rng(0)
    point = {name: random.normal(size=np.shape(value)) for name, value in summed.initial_point().items()}
    point["z"] = np.array([0, 2, 2, 1, 0])
    log_density = whole.compile_logp(mode="FAST_COMPILE")
    each_x = [log_density(point | {"x": np.array(x)}) for x in product(range(3), repeat=3)]
    assert np.isfinite(each_x).sum() == 2**3
    assert logsumexp(each_x) == pytest.approx(summed.compile_logp(mode="FAST_COMPILE")(point))


def test_simulated_corpora_have_the_priors_known_moments():
    simulations = simulate(DESIGN, 1500, seed=1)
    z, x, nouns = (np.array(arrays) for arrays in zip(*((*s.topics, s.words.topic) for s in simulations), strict=True))
    assert (x[:, :2, None] == z[:, None, :3]).any(axis=2).all()
    assert (x[:, 2:] == z[:, 3:]).any(axis=1).all()
    assert (z[:, 0] == z[:, 1]).mean() == pytest.approx((0.5 + 1) / (3 * 0.5 + 1), abs=0.05)
    assert (z[:, 0] == z[:, 3]).mean() == pytest.approx(1 / 3, abs=0.05)
    # Half of the first language's tokens are background. One concept in three shows a null in the second.
    assert np.bincount(nouns[:, 0]) / 1500 == pytest.approx([1 / 3, 1 / 6, 1 / 4, 1 / 4], abs=0.05)
    assert np.bincount(nouns[:, 3]) / 1500 == pytest.approx([1 / 3] * 3, abs=0.05)


def test_simulation_is_seeded():
    first, again, other = ([s.words.topic.tolist() for s in simulate(DESIGN, 5, seed)] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("lengths", [[3], [3, 0]])
def test_a_design_needs_a_topic_word_in_every_document(lengths):
    with pytest.raises(ValueError, match="each document"):
        replace(DESIGN, topic_lengths=lengths)
