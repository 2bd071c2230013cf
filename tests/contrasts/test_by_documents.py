"""The statistics, on synthetic corpora whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crossview.contrasts import find_contrasts
from crossview.contrasts.communities import read_samples
from crossview.contrasts.regression import Regression, pseudo_inverse
from crossview.contrasts.result import P_VALUES
from crossview.contrasts.terms import indicator

UNEVEN = (160, 640)


def thin(rates):
    rates[1] *= np.random.default_rng(1).uniform(0.2, 1, rates.shape[2])


def in_fours(mixtures, community):
    """Each four topics come together, as the parts of one subject."""
    subjects = np.random.default_rng(0).dirichlet(np.full(mixtures.shape[1] // 4, 0.1), len(mixtures))
    return np.repeat(subjects, 4, axis=1) * (mixtures + 0.1)


def other_interests(mixtures, community):
    return in_fours(mixtures, community) * np.where(community[:, None] == np.arange(8) % 2, 2.5, 1)


def tables(make_model, repeats=3, **design):
    return pd.concat(find_contrasts(make_model(seed=seed, **design)).table for seed in range(repeats))


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"documents": UNEVEN},
        {"documents": UNEVEN, "burst": (4, 0.3)},
        {"documents": (2000, 100), "length": (6, 400)},
        {"cluster_size": 20},
        {"languages": ["en", "es"]},
        {"mix": other_interests},
    ],
    ids=["even", "uneven", "one side burstier", "posts against essays", "clusters", "two languages", "other topics"],
)
def test_null_p_values_are_uniform(make_model, design):
    table = tables(make_model, **design)
    assert len(table) > 2000
    for test in P_VALUES:
        assert 0.03 < (table[f"p_{test}"].dropna() < 0.05).mean() < 0.07
    assert (table["q"] <= 0.05).sum() <= 1


def test_tails_hold_when_one_side_is_much_burstier(make_model):
    leanings = np.tile(np.random.default_rng(0).gamma(4, 1 / 4, (12, 150)), (2, 1, 1))
    table = tables(make_model, repeats=12, documents=(2000, 200), length=(6, 400), subjects=leanings)
    assert (table["p_around_rate"].dropna() < 0.001).mean() < 0.0016
    assert (table["q"] <= 0.05).sum() <= 1


def test_ignoring_clusters_gives_false_findings(make_model):
    model = make_model(cluster_size=40)
    assert len(find_contrasts(model).findings) <= 1
    assert len(find_contrasts(replace(model, corpus=replace(model.corpus, cluster_of_document=None))).findings) > 5


def test_a_word_that_differs_everywhere_is_listed_once_as_overall(make_model):
    result = find_contrasts(make_model(change=thin, documents=(800, 800)))
    for test in ("p_interaction", "p_around_interaction"):
        assert 0.03 < (result.table[test].dropna() < 0.05).mean() < 0.07
    assert len(result.findings) > 30
    assert (result.findings["kind"] == "topic").sum() <= 1
    assert result.table.query("kind == 'overall'")["word"].is_unique


def test_each_kind_of_planted_word_is_found_for_the_right_community(make_model):
    def plant(rates):
        rates[:, 2, 0], rates[:, 5, 1] = [0.15, 0.03], [0.03, 0.15]
        rates[:, :, 2:4] = 0
        rates[:, 3, 2] = 0.005, 0.06
        rates[0, :, 3] = 0.004

    findings = find_contrasts(make_model(change=plant, documents=(800, 800))).findings.set_index("word")
    assert findings.loc[["en0", "en1", "en2", "en3"], "community"].tolist() == ["a", "b", "b", "a"]
    assert findings.loc[["en0", "en1", "en2"], "topic"].tolist() == [2, 5, 3]
    assert findings.loc[["en0", "en1", "en3"], "kind"].tolist() == ["topic", "topic", "overall"]
    assert findings.loc["en2", "topic_share"] > 0.8
    assert findings.loc["en3", "versus_count"] == 0
    assert (findings["log2_low"] > 0).all()
    assert np.isfinite(findings[["log2_ratio", "log2_high"]]).all(axis=None)
    assert len(findings) <= 5


def test_a_contrast_that_spans_related_topics_is_found_in_them_though_none_shows_it_alone(make_model):
    def plant(rates):
        for word in range(12):
            subject = slice(word % 6 * 4, word % 6 * 4 + 4)
            rates[word % 2, subject, word] *= 4

    result = find_contrasts(make_model(change=plant, mix=in_fours, topics=24, documents=(600, 600)))
    found = result.findings.assign(row=result.findings["word_rows"].astype(int)).query("row < 12 and kind == 'topic'")
    assert found["row"].nunique() >= 10
    assert (found["topic"] // 4 == found["row"] % 6).all()
    assert (found["community"] == np.array(["a", "b"])[found["row"] % 2]).all()
    assert (found["log2_low"] > 0).all()
    assert (found[["p_rate", "p_interaction"]].max(axis=1) > 0.001).sum() >= 5
    assert len(result.findings) - len(found) <= 3


def test_intervals_cover_the_true_ratio(make_model):
    def plant(rates):
        cells = (np.arange(40) % 8, np.arange(40))
        rates[0][cells] *= np.where(np.arange(40) // 8 % 2, 1, 3)
        rates[1][cells] *= np.where(np.arange(40) // 8 % 2, 3, 1)
        truth.append(np.log2(rates[0] / rates[0].sum(axis=1)[:, None] / rates[1] * rates[1].sum(axis=1)[:, None]))

    truth = []
    table = tables(make_model, change=plant).query("scope == 'topic'")
    true = truth[0][table["topic"], table["word_rows"].astype(int)] * np.where(table["community"] == "a", 1, -1)
    covered, planted = (table["log2_low"] < true) & (true < table["log2_high"]), np.abs(true) > 1
    assert covered.mean() > 0.93
    assert covered[planted].mean() > 0.9
    assert abs((table["log2_ratio"] - true)[planted].median()) < 0.3


def test_counts_are_near_the_tokens_that_each_topic_gave(make_model):
    model = make_model()
    table = find_contrasts(model).table.query("scope == 'topic' and community == 'a'")
    true = model.reported.word_counts[0][table["word_rows"].astype(int), table["topic"]]
    assert np.corrcoef(table["count"], true)[0, 1] > 0.95
    assert (table["documents"] <= table["count"]).all()


def test_sparse_regression_equals_dense_least_squares(make_model):
    model = make_model(documents=(100, 1))
    sample = read_samples(model.corpus, {0})[0]
    rates, _ = Regression(sample, model.reported.mixtures[sample.documents]).rates(indicator([0, 0], [4, 7], (1, 158)))
    root_weight = (sample.size * (1 + sample.size / (2 * np.median(sample.size)))) ** -0.5
    design = model.reported.mixtures[sample.documents].toarray() * (sample.size * root_weight)[:, None]
    expected = np.linalg.lstsq(design, sample.counts[[4, 7]].sum(axis=0) * root_weight)[0]
    assert rates[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("documents", [0, 3, 40])
def test_pseudo_inverse_matches_numpy_at_any_rank(documents):
    mixtures = np.random.default_rng(0).dirichlet(np.ones(10), documents) * (np.arange(10) != 4)
    gram = mixtures.T @ mixtures
    assert pseudo_inverse(gram) == pytest.approx(np.linalg.pinv(gram, rtol=1e-8, hermitian=True), abs=1e-6)


def test_threads_do_not_change_the_result(make_model):
    model = make_model()
    pd.testing.assert_frame_equal(find_contrasts(model, threads=1).table, find_contrasts(model, threads=3).table)
