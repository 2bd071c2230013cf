import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from crossview.contrasts.findings import benjamini_hochberg, with_p_values, withdraw_contradictions
from crossview.contrasts.terms import indicator

p_values = st.lists(st.floats(0, 1), min_size=1, max_size=30).map(np.array)


@given(p_values)
def test_correction_matches_scipy(p):
    assert benjamini_hochberg(p) == pytest.approx(false_discovery_control(p))


@given(p_values)
def test_caution_raises_the_bar_at_most_threefold(p):
    plain, cautious = benjamini_hochberg(p), benjamini_hochberg(p, caution=2)
    assert (plain * (1 - 1e-9) <= cautious + 1e-300).all()
    assert (cautious <= 3 * plain + 1e-300).all()


def test_caution_stops_a_lone_marginal_finding_but_not_several():
    p = np.append(np.full(8, 3e-5), np.linspace(0.1, 1, 992))
    assert (benjamini_hochberg(p, caution=2) <= 0.05).sum() == 8
    assert benjamini_hochberg(p[7:]).min() < 0.05 < benjamini_hochberg(p[7:], caution=2).min()


@pytest.mark.parametrize(("own", "around", "counts"), [(6, 1.5, False), (1.5, 6, False), (6, 3, True), (2.5, 6, True)])
def test_a_topic_and_the_text_around_it_must_bear_each_other_out(own, around, counts):
    deviates = {"z_rate": own, "z_interaction": own, "z_around_rate": around, "z_around_interaction": around}
    cells = with_p_values(pd.DataFrame([deviates | {"scope": "topic", "log2_low": own - 2}]))
    p = cells[["p_overall", "p_topic"]].to_numpy()
    assert (p < 1e-7).all() if counts else (p > 0.05).all()


@pytest.mark.parametrize(
    ("kinds", "topics", "withdrawn"),
    [(("topic", "topic"), (1, 1), True), (("topic", "topic"), (1, 2), False), (("overall", "overall"), (1, 2), True)],
)
def test_a_word_and_its_translation_are_not_found_in_opposite_directions(kinds, topics, withdrawn):
    table = pd.DataFrame(
        {
            "community": ["en", "es", "es"],
            "versus": ["es", "en", "en"],
            "topic": [*topics, topics[0]],
            "kind": [*kinds, kinds[0]],
            "word_rows": ["0", "1", "2"],
            "q": 0.01,
            "listed": True,
        }
    )
    q = withdraw_contradictions(table, indicator([0, 1], [1, 0], (3, 3)))["q"]
    assert (q > 0.05).tolist() == [withdrawn, withdrawn, False]
