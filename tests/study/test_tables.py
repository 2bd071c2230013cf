from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import crossview
from crossview import InputError, find_differences
from crossview.contrasts import contrasts, load_contrasts
from crossview.contrasts.result import STUDY_COLUMNS
from crossview.contrasts.study.covariates import read_column
from crossview.corpus import relabel_communities
from crossview.translation import WordVectors


@pytest.fixture(scope="module")
def plain(model):
    return find_differences(model, threads=1)


@pytest.fixture(scope="module")
def adjusted(speeches):
    return contrasts(speeches, adjust="YEAR", over="date", threads=1)


def users(rows):
    return dict(zip(rows["word"], rows["community"], strict=True))


def with_column(model, **columns):
    tagged = model.corpus.tagged
    tagged = replace(tagged, documents=tagged.documents.assign(**columns))
    return replace(model, corpus=replace(model.corpus, tagged=tagged))


def test_keywords_are_of_any_class_and_say_what_remains(plain, model):
    found = plain.keyword_findings
    expected = {"welcome": "left", "reject": "right", "teacher": "left", "typewriter": "right"}
    assert expected.items() <= users(found).items()
    assert not {"visit", "describe", "watch"} & set(found["word"])
    words = found.set_index("word")
    assert words.loc["teacher", "remains"] < 0.4 < words.loc["welcome", "remains"]
    texts = pd.Series(model.corpus.tagged.texts.to_pylist()).str.count("welcomed")
    counts = texts.groupby(model.corpus.tagged.documents["party"]).sum()
    assert words.loc["welcome", ["count", "versus_count"]].tolist() == counts[["left", "right"]].tolist()


def test_a_word_that_every_document_holds_is_a_keyword_by_its_rate(tmp_path):
    random = np.random.default_rng(0)
    others = [f"v{letter}" for letter in "abcdefgh"]
    rows = [
        (side, list(random.choice(["tax", "law", "war"], 10)), ["want"] * uses + list(random.choice(others, 40 - uses)))
        for side, extra in (("a", 6), ("b", 2))
        for uses in 1 + random.poisson(extra, 60)
    ]
    table = pd.DataFrame(rows, columns=["side", "topic_words", "perspective_words"])
    crossview.prepare(table, tmp_path, by="side", language="en", max_share=1)
    found = find_differences(crossview.train(tmp_path, topics=2, sweeps=10)).keyword_findings
    assert users(found)["want"] == "a"


def test_adjusting_removes_what_the_years_explain(plain, adjusted, topic_of):
    assert {topic_of("deficit"), topic_of("teacher")} <= set(plain.share_findings["topic"])
    assert topic_of("deficit") not in set(adjusted.share_findings["topic"])
    assert topic_of("teacher") in set(adjusted.share_findings["topic"])
    assert adjusted.prevalence.set_index(["topic", "term"]).loc[(topic_of("deficit"), "year"), "high"] < 0
    assert "typewriter" not in users(adjusted.keyword_findings)
    assert users(adjusted.keyword_findings)["welcome"] == "left"


def test_shares_and_findings_over_time(speeches, topic_of):
    result = find_differences(speeches.model(), over="year", threads=1)
    curve = result.prevalence_over.query("community == 'left'")
    curve = curve[curve["topic"] == topic_of("deficit")]
    assert curve["low"].iloc[4] > curve["high"].iloc[-4]
    changes = result.word_trends.query("table == 'keywords'").set_index("word")["change"]
    assert (changes["solar"], changes["welcome"]) == ("widens", "")


def test_a_gap_in_shares_that_widens(model, topic_of):
    corpus, topic = model.corpus, topic_of("teacher")
    share, rng = model.reported.mixtures[:, [topic]].toarray().ravel(), np.random.default_rng(0)
    time = rng.random(len(share)) + 0.5 * (share - 0.25) * (corpus.tagged.community_of_document == 0)
    table = find_differences(with_column(model, time=time), over="time", threads=1).prevalence
    assert table[(table["kind"] == "gap trend") & (table["topic"] == topic)]["change"].item() == "widens"


def test_the_tables_are_stored_and_an_older_run_has_them_empty(speeches, adjusted):
    stored = load_contrasts(speeches)
    for name, columns in STUDY_COLUMNS.items():
        assert list(getattr(stored, name)) == columns
        assert len(getattr(stored, name)) == len(getattr(adjusted, name))
    assert stored.summary["adjust"] == {"year": "numbers"}
    assert stored.prevalence_over["label"].str.fullmatch(r"\d{4}-\d\d-\d\d").all()
    with speeches.stage("contrasts", {"summary": {}}) as folder:
        crossview.storage.write_csv(adjusted.table, folder / "contrasts.csv")
    old = load_contrasts(speeches)
    assert old.keyword_findings.empty
    assert old.share_findings.empty


def test_choice_of_noun(model):
    words = model.corpus.tagged.words
    rows = np.flatnonzero(words["word"].isin(["refugee", "immigrant", "teacher", "student"])).astype(np.int32)
    values = np.eye(2, dtype=np.float32)[words["word"].iloc[rows].isin(["teacher", "student"]).to_numpy(int)]
    encoded = replace(model, corpus=replace(model.corpus, vectors=WordVectors(rows, values)))
    for adjust in ((), "year"):
        table = find_differences(encoded, adjust=adjust, threads=1).noun_choice
        # The left says "teacher" more, but no more than it says "student".
        assert users(table.query("q <= 0.05")) == {"refugee": "left", "immigrant": "right"}
        assert len(table) == 4
    own = crossview.noun_choice(model, "Refugee, immigrant").set_index("word")
    assert own.loc["refugee", ["share", "versus_share"]].tolist() == pytest.approx([0.8, 0.4], abs=0.08)
    with pytest.raises(InputError, match="'unicorn' is not a noun"):
        crossview.noun_choice(model, ["refugee", "unicorn"])


def test_each_community_is_compared_with_the_rest(model):
    side = model.corpus.tagged.community_of_document
    three = relabel_communities(model.corpus, ["a", "b", "c"], side * (1 + np.arange(len(side)) // 2 % 2))
    counts = model.reported.word_counts
    chain = replace(model.reported, word_counts=(counts[0], counts[1] / 2, counts[1] / 2))
    result = find_differences(replace(model, corpus=three, chains=(chain,)), over="year", threads=1)
    assert users(result.keyword_findings.query("versus == 'the rest'"))["welcome"] == "a"
    assert result.keyword_findings.query("community != 'a' and versus in ['b', 'c']").empty
    table = result.prevalence.query("topic == 0").set_index("term")["estimate"]
    assert table["a - the rest"] == pytest.approx(table["a"] - (table["b"] + table["c"]) / 2)
    assert "the rest" in set(crossview.sketch(three, "refugee")["versus"])


def test_the_papers_test_has_keywords_and_shares_too(model, plain):
    result = find_differences(model, test="paper", over="year", threads=1)
    assert users(result.keyword_findings) == users(plain.keyword_findings)
    assert len(result.share_findings)
    with pytest.raises(InputError, match="cannot adjust"):
        find_differences(model, test="paper", adjust="year")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": "age"}, "has no column 'age'"),
        ({"adjust": ["year", "party"]}, "tells whether a document is from left or right"),
        ({"adjust": "id"}, "360 categories"),
        ({"over": "topic"}, "--over takes numbers, or dates"),
    ],
)
def test_columns_that_will_not_do(model, options, message):
    with pytest.raises(InputError, match=message):
        find_differences(model, **options)


def test_categories_and_missing_values_get_terms(model):
    gaps = with_column(model, age=np.resize([1.0, 5.0, np.nan, 2.0, 3.0], 360), area=np.resize(["x", "x", "y"], 360))
    table = find_differences(gaps, adjust=["age", "area"], over="age", threads=1).prevalence
    assert set(table.query("kind == 'covariate'")["term"]) == {"age", "age[]", "area[y]"}
    assert table["se"].notna().all()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2016-07-02", "2017-01-01T10:00:00Z"], [2016.5, 2017]),
        (["2/7/2016", "31.12.2016"], [2016.5, 2017]),
        (["7/2/2016", "12/31/2016"], [2016.5, 2017]),
        (["2016-07", "2017-01"], [2016.5, 2017]),
        (pd.to_datetime(["2016-07-02", "2017-01-01"]), [2016.5, 2017]),
        (["1,5", "2"], [1.5, 2]),
        (["2/7/2016", "1/2/2016"], "the day or the month could be first"),
        (["2016-07-02", "2016-13-45"], "which is not a date"),
        ([3, 3], "only one value"),
    ],
)
def test_dates_and_numbers_as_people_write_them(model, cells, expected):
    corpus = with_column(model, when=np.resize(np.array(cells), 360)).corpus
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_column(corpus, "when", "--over")
    else:
        assert read_column(corpus, "when", "--over").values[:2].tolist() == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_the_conventions_differ_and_their_shuffles_do_not(shared, tmp_path):
    corpus = crossview.prepare(shared / "data/conventions-2012/en.jsonl.gz", tmp_path, by="party", language="en")
    model, rng = crossview.fit(corpus, crossview.TrainSettings()), np.random.default_rng(0)
    result = find_differences(model)
    assert len(result.keyword_findings) >= 40
    assert len(result.share_findings) >= 5
    shuffles = []
    for _ in range(20):
        shuffled = relabel_communities(corpus, ["a", "b"], rng.permutation(corpus.tagged.community_of_document))
        shuffles.append(find_differences(crossview.fit(shuffled, crossview.TrainSettings(sweeps=200))))
    any_keyword, any_share = np.sum([(len(r.keyword_findings) > 0, len(r.share_findings) > 0) for r in shuffles], 0)
    print(len(result.keyword_findings), len(result.share_findings), any_keyword, any_share)
    assert any_keyword <= 2
    assert any_share <= 2
