"""What is found, and what is not, in synthetic corpora of one language."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crossview.contrasts import find_contrasts


def with_corpus(model, **changes):
    return replace(model, corpus=replace(model.corpus, **changes))


def other_shares(mixtures, community):
    return mixtures * np.where((np.arange(8) % 2)[None] == community[:, None], 5, 1)


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"documents": (40, 760)},
        {"burst": 6},
        {"length": (8, 300), "documents": (1500, 80)},
        {"burst": (0.5, 5)},
        {"cluster_size": 10},
        {"mix": other_shares, "documents": (1500, 1500)},
    ],
    ids=["even", "uneven", "bursty", "lengths", "one side bursty", "clusters", "topic shares"],
)
def test_sides_that_say_the_same_give_no_findings(make_model, design):
    result = find_contrasts(make_model(**design))
    assert len(result.table) > 100
    assert len(result.findings) <= 1
    assert (result.table["p"] < 0.05).mean() < 0.1


def test_ignoring_clusters_gives_false_findings(make_model):
    model = make_model(cluster_size=100, documents=(800, 800), burst=0.2)
    assert len(find_contrasts(with_corpus(model, cluster_of_document=None)).findings) > 10
    assert find_contrasts(model).findings.empty


def test_each_kind_of_contrast_is_found_once_for_the_right_community(make_model):
    def plant(rates):
        rates[:, :, :2] = 0.02
        rates[1, 5, 0] *= 6
        rates[0, :, 1] *= 2

    found = find_contrasts(make_model(change=plant, documents=(800, 800), burst=0.2)).findings
    assert found[["word", "community", "kind", "scope"]].to_numpy().tolist() == [
        ["en0", "b", "topic", "topic"],
        ["en1", "a", "overall", "corpus"],
    ]
    assert found["topic"].iat[0] == 5
    assert found["log2_low"].iat[1] < 1 < found["log2_high"].iat[1]


def test_intervals_cover_the_true_ratio(make_model):
    factors = np.random.default_rng(1).choice([0.5, 2], 150)

    def plant(rates):
        rates[0] *= factors

    model, kept = make_model(change=plant, documents=(500, 500)), {}

    def whole_corpus(tests):
        from crossview.contrasts.scan import Scan

        terms = tests.lexicon.word_terms(tests.comparison.balance.units.totals, 10)
        asked = pd.DataFrame({"term": np.arange(len(terms)), "side": 0, "window": 0})
        kept["rows"] = Scan(tests.comparison.balance, terms, tests.pool).figures(asked)
        return {}

    find_contrasts(model, extend=whole_corpus)
    rows = kept["rows"]
    truth = np.log2(factors * rows["versus_count"].sum() / rows["count"].sum())
    assert ((rows["log2_low"] < truth) & (truth < rows["log2_high"])).mean() > 0.88


def test_a_contrast_that_cuts_across_the_topics_is_found_in_its_subject(make_model):
    subjects = np.ones((2, 12, 150))
    subjects[0, 0, 3] = 8
    best = find_contrasts(make_model(subjects=subjects, documents=(900, 900), length=40)).findings.iloc[0]
    assert best[["word", "community", "kind", "scope"]].tolist() == ["en3", "a", "topic", "subject"]
    assert set(best["subject"].split(", ")) <= {"noun8", "noun9", "noun10", "noun11"}


def test_a_word_of_a_story_that_one_side_covers_more_is_no_finding(make_model):
    subjects = np.ones((2, 6, 150))
    subjects[:, 0, 3] = 10
    model = make_model(subjects=subjects, documents=(800, 800), length=40)
    tagged, random = model.corpus.tagged, np.random.default_rng(0)
    tells_it = np.add.reduceat(np.isin(tagged.word_of_token, range(158, 162)), tagged.document_start[:-1]) > 0
    side = (random.random(1600) < np.where(tells_it, 0.15, 0.55)).astype(np.int32)
    uses = np.bincount(np.repeat(side, np.diff(tagged.document_start)), tagged.word_of_token == 3)
    assert uses[0] > 2 * uses[1]
    assert find_contrasts(with_corpus(model, tagged=replace(tagged, community_of_document=side))).findings.empty


def test_a_covariate_can_explain_a_contrast(make_model):
    def plant(rates):
        rates[0, :, 0] *= 3

    model = make_model(change=plant, documents=(700, 700))
    early = model.corpus.tagged.community_of_document == 0
    side = (np.random.default_rng(0).random(1400) < np.where(early, 0.2, 0.8)).astype(np.int32)
    model = with_corpus(model, tagged=replace(model.corpus.tagged, community_of_document=side))
    assert "en0" in set(find_contrasts(model).findings["word"])
    assert find_contrasts(model, covariates=2.0 * early[:, None] - 1).findings.empty


def test_a_finding_says_how_many_sources_show_it_and_cannot_rest_on_one(make_model):
    def plant(rates):
        rates[0, :, 0] *= 8
        rates[:3, :, 1] *= 3

    model = make_model(change=plant, documents=(200,) * 6)
    tagged = model.corpus.tagged
    model = replace(model, chains=(replace(model.reported, word_counts=model.reported.word_counts[:2]),))
    sides = replace(tagged, communities=tagged.communities[:2], community_of_document=tagged.community_of_document // 3)
    model = with_corpus(model, tagged=sides, source_of_document=tagged.community_of_document, source_column="author")
    rows = find_contrasts(model).table.set_index("word")
    assert rows.loc["en0", "p"] < 1e-6
    assert (rows.loc["en0", "q"] > 0.05, rows.loc["en0", "doubt"]) == (True, "rests on one author")
    assert rows.loc["en1", "q"] <= 0.05
    assert rows.loc["en1", ["sources", "sources_agreeing"]].tolist() == [3, 3]


@pytest.mark.parametrize("documents", [(400, 400), (60, 60), (40, 600)])
def test_corpora_on_different_things_are_said_to_be(make_model, documents):
    def apart(mixtures, community):
        return (mixtures + 1e-6) * ((np.arange(8) < 4)[None] == (community == 0)[:, None])

    result = find_contrasts(make_model(mix=apart, documents=documents))
    assert result.findings.empty
    assert result.overlap["comparable"].min() < 0.2
    assert result.summary["verdict"].startswith("These corpora cover different things")
    assert set(result.overlap["apart"][0].replace(";", ",").split(", ")) <= {"noun0", "noun1", "noun2", "noun3"}


def test_too_few_clusters_are_named_as_the_cause(make_model):
    model = with_corpus(make_model(cluster_size=400), cluster_column="speech")
    assert "1 and 1 values of “speech”" in find_contrasts(model).summary["verdict"]


def test_threads_do_not_change_the_result(make_model):
    model = make_model()
    pd.testing.assert_frame_equal(find_contrasts(model, threads=1).table, find_contrasts(model, threads=2).table)
