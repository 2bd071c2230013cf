import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import crossview
from crossview import InputError, concordance, sketch
from crossview.cli import app
from crossview.storage import read_csv

TEXTS = [
    "We must rein in the huge national debt. The debts grew, and the middle classes suffered.",
    "They paid. Debt is bad; the debt ceiling fell. I stood in the middle. Classes ended in the middle of the class.",
    "The Middle\nClass can't wait (really). Indebted people cut the debt.",
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    table = pd.DataFrame({"id": list("abc"), "text": TEXTS, "side": list("xyx"), "word": "=1"})
    return crossview.prepare(table, tmp_path_factory.mktemp("small"), by="side", language="en", tagger="builtin")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Debt", ["debt", "debts", "Debt", "debt", "debt"]),
        ("debts", ["debts"]),
        ("middle class", ["middle classes", "Middle Class"]),
        ("middle_class", ["middle classes", "Middle Class"]),
        ("rein in the", ["rein in the"]),
        ("can’t", ["can't"]),
        ("(really)", ["(really)"]),
        ("unicorn", []),
        (".*", []),
    ],
)
def test_what_a_concordance_finds(small, query, expected):
    assert concordance(small, query)["word"].tolist() == expected


def test_a_concordances_columns_and_topics(small, speeches, topic_of):
    assert list(concordance(small, "debt"))[:6] == ["community", "id", "topic", "left", "word", "right"]
    assert set(concordance(small, "debt")["word_document"]) == {"=1"}
    every, some = concordance(speeches, "the big"), concordance(speeches, "the big", topic=int(topic_of("teacher")))
    assert 0 < len(some) == (every["topic"] == topic_of("teacher")).sum() < len(every)
    with pytest.raises(InputError, match="no topic 9"):
        concordance(speeches, "big", topic=9)
    with pytest.raises(InputError, match="Give a word"):
        concordance(small, " ")


def test_a_sketch_keeps_to_the_nouns_clause(small, monkeypatch):
    monkeypatch.setattr("crossview.contrasts.study.nouns.FEWEST_LISTED", 1)
    found = sketch(small, "debts").groupby("relation")["word"].agg(set).to_dict()
    assert found["adjective"] == {"huge", "national"}
    assert "cut" in found["verb before"] and "pay" not in found["verb before"]
    assert "grow" in found["verb after"] and "fall" not in found["verb after"]
    assert sketch(small, "middle class")["word"].tolist().count("suffer") == 1
    for word in ("unicorn", "the", "suffer"):
        with pytest.raises(InputError, match="noun"):
            sketch(small, word)


def test_a_sketch_tests_rates_among_the_nouns_uses(model):
    found = sketch(model, "refugee").query("q <= 0.05")
    expected = {("verb before", "welcome", "left"), ("verb before", "reject", "right")}
    assert set(map(tuple, found[["relation", "word", "community"]].to_numpy())) == expected
    # The left has more teachers to describe, and describes them alike.
    assert set(sketch(model, "teacher").query("q <= 0.05")["word"]) <= {"solar"}


def test_a_sketch_across_languages(prepared_demo):
    rows = sketch(prepared_demo, "economy")
    assert set(rows["noun"]) == {"economy", "economía"}
    found = set(rows.query("q <= 0.05")["word"])
    assert found
    assert found <= set(crossview.demo.synthetic_corpus(1).planted["word"])


def test_typical_documents(model, topic_of):
    table = crossview.typical_documents(model, topic_of("teacher"), count=3)
    assert table["community"].tolist() == ["left"] * 3 + ["right"] * 3
    assert (table["share"][:3] > 0.9).all()
    assert not table["text"][:3].str.contains("tractor|deficit").any()


def test_the_document_term_matrix(model):
    matrix = crossview.document_term_matrix(model, all_words=True)
    column = np.flatnonzero(matrix.words["word"] == "teacher")
    assert matrix.counts[:, column].sum(axis=1).tolist() == [
        t.count("teacher") for t in model.corpus.tagged.texts.to_pylist()
    ]
    assert matrix.to_long()["count"].sum() == len(model.corpus.tagged.word_of_token)


def test_the_commands(speeches, tmp_path):
    def run(*arguments):
        return (
            CliRunner().invoke(app, [arguments[0], str(speeches.path), *arguments[1:]], catch_exceptions=False).output
        )

    assert "[refugees]" in run("concordance", "refugee")
    assert "is not used" in run("concordance", "unicorn")
    assert "welcome*" in run("sketch", "refugee", "-o", str(tmp_path / "sketch.csv"))
    assert "welcome" in set(read_csv(tmp_path / "sketch.csv")["word"])
    run("contrasts", "--adjust", "year", "--adjust", "topic", "--over", "year")
    assert speeches.record("contrasts")["summary"]["adjust"] == {"year": "numbers", "topic": "categories"}


def test_run_refuses_a_column_before_training(tmp_path):
    table = pd.DataFrame({"text": TEXTS, "side": list("xyx")})
    with pytest.raises(InputError, match="no column 'year'"):
        crossview.run(table, tmp_path, by="side", language="en", tagger="builtin", adjust="year")
    assert not crossview.Run(tmp_path).has("train")
