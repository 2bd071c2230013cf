"""The statistic against the formulas of docs/test.md, worked out densely."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, kstest

from crossview.contrasts import find_contrasts
from crossview.contrasts.multiplicity import benjamini_hochberg, combine
from crossview.contrasts.scan import Scan
from crossview.contrasts.score import Z_95, effect_sizes
from crossview.contrasts.units import make_units


@pytest.mark.parametrize("window", [0, 3])
def test_the_sparse_score_equals_the_documented_one(make_model, window):
    kept = []
    find_contrasts(make_model(documents=(150, 60), cluster_size=3), extend=lambda tests: kept.append(tests) or {})
    balance, terms = (
        kept[0].comparison.balance,
        kept[0].lexicon.word_terms(kept[0].comparison.balance.units.totals, 300),
    )
    with ThreadPoolExecutor(1) as pool:
        found = Scan(balance, terms, pool).cell(window).plain

    units, size, e = balance.units, balance.size, balance.propensity
    y, w = (units.tokens @ terms.members[0].T).toarray(), balance.windows[[window]].toarray()[0]
    first = units.side == 0
    a = w * np.abs(first - e)
    totals = np.array([a[first] @ size[first], a[~first] @ size[~first]])
    signed = a * np.where(first, 1 / totals[0], -1 / totals[1])
    rate = np.abs(signed) @ y / 2
    explained = sum(balance.regression.explained(side, units.tokens_of(side) @ terms.members[0].T) for side in (0, 1))[
        window
    ]
    residuals, clusters = y - size[:, None] * rate, np.eye(units.cluster.max() + 1)[units.cluster].T
    counted = size * balance.windows[[0]].toarray()[0]
    calibration = counted @ (first - e) ** 2 / (counted @ (e * (1 - e)))
    dealt = w * np.sqrt(calibration * e * (1 - e)) * np.mean(1 / totals)
    variance = np.max([((clusters @ (each[:, None] * residuals)) ** 2).sum(axis=0) for each in (signed, dealt)], axis=0)
    assert len(terms) > 5
    np.testing.assert_allclose(found.lean, (signed @ y - explained) / (2 * rate), atol=1e-4)
    np.testing.assert_allclose(found.error, np.sqrt(variance) / (2 * rate), rtol=1e-3)


@given(st.floats(-1, 1), st.floats(0.01, 2), st.floats(1, 1000))
def test_an_interval_holds_its_ratio_and_leaves_out_zero_just_when_the_score_rejects(lean, error, tokens):
    sizes = {name: value[0] for name, value in effect_sizes(*np.array([[lean], [error], [tokens]])).items()}
    assert sizes["log2_low"] <= sizes["log2_ratio"] <= sizes["log2_high"]
    assert np.isfinite(sizes["log2_ratio"])
    if abs(abs(lean) / error - Z_95) > 1e-6:
        assert (sizes["log2_low"] > 0 or sizes["log2_high"] < 0) == (abs(lean) / error > Z_95)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_the_correction_is_scipys_with_equal_weights(p):
    np.testing.assert_allclose(benjamini_hochberg(p, 7), false_discovery_control(p), atol=1e-12)


def test_the_combination_keeps_one_windows_p_and_the_level_of_correlated_ones():
    random = np.random.default_rng(0)
    z = random.standard_normal((20, 20_000)) * 0.7**0.5 + random.standard_normal(20_000) * 0.3**0.5
    alone, _ = combine(z[:1], np.ones((1, 20_000)))
    assert kstest(2 * alone[z[0] > 0], "uniform").pvalue > 0.001
    assert (combine(z, np.full(z.shape, 1 / 20))[0] < 0.002).mean() < 0.003


def test_passages_are_as_long_on_both_sides_and_keep_every_token_and_their_documents_cluster(make_model):
    corpus = make_model(documents=(300, 20), length=(4, 400)).corpus
    units = make_units(corpus, (0, 1))
    lengths = [np.median(np.diff(units.tokens_of(side).indptr)) for side in (0, 1)]
    assert lengths[1] == pytest.approx(lengths[0], abs=1)
    np.testing.assert_array_equal(units.totals.sum(axis=0), np.bincount(corpus.tagged.word_of_token))
    np.testing.assert_array_equal(units.cluster, units.document)


def test_a_document_that_came_as_two_lists_gives_passages_with_both_kinds_of_word(make_model):
    corpus = make_model(documents=(20, 20), length=150).corpus
    tagged, is_noun = corpus.tagged, (corpus.tagged.words["kind"] == "topic").to_numpy()
    for start, end in pairwise(tagged.document_start):
        tagged.word_of_token[start:end].sort()
    nouns = make_units(corpus, (0, 1)).tokens @ is_noun.astype(float)
    assert len(nouns) > 120
    assert (nouns > 0).mean() > 0.9
