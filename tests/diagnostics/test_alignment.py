from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from crossview.diagnostics import align_topics, convergence, topic_stability
from crossview.errors import InputError

ORDERS = [(0, 1, 2, 3), (2, 0, 3, 1), (3, 2, 1, 0)]


def test_renumbered_topics_are_found_again_and_are_wholly_stable(true_model):
    model = true_model(orders=ORDERS)
    assert np.array_equal(align_topics(model), ORDERS)
    assert topic_stability(model)["stability"].to_numpy() == pytest.approx(1)


def test_a_chain_that_merges_two_topics_makes_only_those_unstable(true_model):
    model = true_model(orders=[ORDERS[0]] * 3)
    merge = csr_array(np.eye(4)[[0, 1, 2, 2]])
    merged = replace(model.chains[2], word_counts=tuple(counts @ merge for counts in model.chains[2].word_counts))
    table = topic_stability(replace(model, chains=(*model.chains[:2], merged)))
    assert table["lowest"][:2].to_numpy() == pytest.approx(1)
    assert sorted(table["lowest"][2:]) == pytest.approx([0, 0.5], abs=0.05)
    assert table["chains_agreeing"].min() == 1
    advice = convergence(replace(model, chains=(model.reported, merged))).advice
    assert "no need to run longer" in advice
    assert "3 of the 4 topics came back in the other chain" in advice


def test_one_chain_aligns_with_itself_and_has_no_stability(true_model):
    assert align_topics(true_model()).tolist() == [[0, 1, 2, 3]]
    with pytest.raises(InputError, match="--chains 2"):
        topic_stability(true_model())
