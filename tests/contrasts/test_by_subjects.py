"""The search among subjects, on synthetic corpora whose subjects cut across the topics."""

from dataclasses import replace
from functools import partial
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from crossview.contrasts import analysis, by_subjects, find_contrasts
from crossview.contrasts.subjects import Subjects
from crossview.report import evidence, find_evidence

SUBJECTS, WORDS, PLANTED = 12, 150, 12


def factors(contrast):
    """Every word leans to some subjects in both communities. Each of the first words differs in one subject."""
    factors = np.tile(np.random.default_rng(0).gamma(4, 1 / 4, (SUBJECTS, WORDS)), (2, 1, 1))
    planted = np.arange(PLANTED)
    factors[:, planted, planted] = 1
    factors[planted % 2, planted, planted] = contrast
    return factors


def subject_of(names):
    return [(int(name.split(", ")[0].removeprefix("noun")) - 8) // 4 for name in names]


@pytest.fixture(scope="module", params=[["en", "en"], ["en", "es"]], ids=["one language", "two languages"])
def model(make_model, request):
    return make_model(subjects=factors(3.5), documents=(700, 700), languages=request.param)


def test_a_contrast_that_cuts_across_the_topics_is_found_in_its_subject(model):
    findings = find_contrasts(model).findings
    found = findings.query("scope == 'subject'")
    word = found["word"].str[2:].astype(int).to_numpy()
    assert len(found) >= PLANTED / 2
    assert subject_of(found["subject"]) == word.tolist()
    assert (found["community"] == np.array(["a", "b"])[word % 2]).all()
    assert (found["log2_low"] > 0).all()
    assert (found["p"] > found["p_rate"]).all()
    assert not findings.query("scope != 'subject'")["word"].isin(found["word"]).any()


def test_a_subject_is_listed_only_with_a_finding(model):
    table = find_contrasts(model).table
    assert (table.query("scope == 'subject'")["q"] <= 0.05).all()
    assert ((table["subject"] != "") == (table["scope"] == "subject")).all()


def test_counts_and_concordance_lines_come_from_the_subject(model):
    tagged = model.corpus.tagged
    found = find_contrasts(model).findings.query("scope == 'subject'").head(3)
    lines, subjects = find_evidence(model, found).lines, Subjects(model, tagged.languages)
    document_of_token = np.repeat(np.arange(len(tagged.documents)), np.diff(tagged.document_start))
    for position, row in enumerate(found.itertuples()):
        noun = subjects.find([int(word) for word in row.subject_rows.split()])
        documents = document_of_token[tagged.word_of_token == int(row.word_rows)]
        documents = documents[tagged.community_of_document[documents] == "ab".index(row.community)]
        assert subjects.membership(noun, documents).sum() == pytest.approx(row.count, rel=1e-3)
        shown = (
            lines["id"][(lines["contrast"] == position) & (lines["community"] == row.community)].astype(int).to_numpy()
        )
        assert len(shown) == 8
        assert subjects.membership(noun, shown).min() > 0.3


def test_the_result_does_not_depend_on_the_threads(model):
    pd.testing.assert_frame_equal(find_contrasts(model, threads=1).table, find_contrasts(model, threads=3).table)


def test_another_chain_can_agree_on_a_subject(model):
    found = find_contrasts(replace(model, chains=model.chains * 2)).findings.query("scope == 'subject'")
    assert set(found["chains_agreeing"]) == {2}


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"documents": (160, 640), "burst": (4, 0.3)},
        {"documents": (2000, 200), "length": (6, 400)},
        {"documents": (800, 800), "cluster_size": 20},
        {"mix": lambda mixtures, community: mixtures * np.where(community[:, None] == np.arange(8) % 2, 2.5, 1)},
    ],
    ids=["even", "uneven and burstier", "posts against essays", "clusters", "other topics"],
)
def test_the_search_does_not_make_small_p_values_commoner_than_chance(make_model, monkeypatch, design):
    searched, classify = [], analysis.classify

    def record(cells):
        searched.extend(cells.query("scope == 'subject'")["p_overall"])
        return classify(cells)

    monkeypatch.setattr(analysis, "classify", record)
    results = [find_contrasts(make_model(subjects=factors(1), seed=seed, **design)) for seed in range(6)]
    assert len(searched) > 500
    assert 0.003 < np.mean(np.array(searched) < 0.05) < 0.07
    assert min(searched) > 1e-5
    assert sum(len(result.findings) for result in results) <= 1


def test_a_table_without_dimensions_gives_the_lines_that_it_was_stored_for(make_model, monkeypatch):
    model = make_model(subjects=factors(3.5), documents=(700, 700))
    monkeypatch.setattr(analysis, "Subjects", partial(Subjects, dimensions=11))
    found = find_contrasts(model).findings.query("scope == 'subject'")
    assert set(found["subject_dimensions"]) == {11}
    lines, unstated = find_evidence(model, found).lines, found.drop(columns="subject_dimensions")
    assert not lines.equals(find_evidence(model, unstated).lines)
    monkeypatch.setattr(evidence, "_UNSTATED_DIMENSIONS", 11)
    pd.testing.assert_frame_equal(find_evidence(model, unstated).lines, lines)


def test_a_table_that_pandas_has_read_gives_the_same_lines(model):
    found = find_contrasts(model).findings
    read = pd.read_csv(StringIO(found.to_csv()))
    pd.testing.assert_frame_equal(find_evidence(model, read).lines, find_evidence(model, found).lines)


def test_nouns_that_go_together_lead_one_subject(model):
    subjects = Subjects(model, model.corpus.tagged.languages)
    names = model.corpus.tagged.words["word"].to_numpy()[subjects.nouns[subjects.leading, 0]]
    assert sorted(subject for subject in subject_of(names) if subject >= 0) == list(range(SUBJECTS))


def test_weighing_subjects_by_their_bursts_strengthens_the_evidence(model, monkeypatch):
    def p_values():
        return find_contrasts(model).findings.query("scope == 'subject'").set_index("word")["p_around_rate"]

    weighed = p_values()
    monkeypatch.setattr(by_subjects, "BURST_POWER", 0)
    assert (weighed / p_values()).median() < 0.5
