import pandas as pd
import pytest

from crossview.contrasts import find_contrasts
from crossview.corpus import word_table
from crossview.demo import demo, synthetic_corpus
from crossview.errors import InputError

PLANTED = synthetic_corpus(1).planted


def test_the_seed_decides_the_texts():
    first, again, other = (synthetic_corpus(6, seed).documents["es"] for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not set(first["text"]) & set(other["text"])


def test_the_tagger_and_the_dictionary_meet_on_every_word(prepared_demo):
    words, dictionary = word_table(prepared_demo.corpus()), synthetic_corpus(1).dictionary
    assert words["linked"].all()
    assert set(words["word"]) == {*dictionary["en"], *dictionary["es"]}


def test_the_planted_contrasts_are_found_in_their_subjects_and_no_others(trained_demo):
    topics = trained_demo.table("topics")
    topic_of = {
        subject: topics[topics["word"] == noun].nlargest(1, "probability")["topic"].item()
        for subject, noun in {"economy": "inflation", "health": "doctor"}.items()
    }
    found = find_contrasts(trained_demo.model()).table.query("q <= 0.05")
    assert set(found[["topic", "community", "word", "kind"]].itertuples(index=False, name=None)) == {
        (topic_of[row.subject], row.community, row.word, "topic") for row in PLANTED.itertuples()
    }


def test_the_demo_ends_in_a_report_that_is_labelled_synthetic(tmp_path):
    run = demo(tmp_path, seed=1, threads=1)
    assert "synthetic" in run.file("report.html").read_text(encoding="utf-8").lower()
    assert set(run.table("contrasts").query("q <= 0.05")["word"]) == set(PLANTED["word"])
    with pytest.raises(InputError, match="--overwrite"):
        demo(tmp_path)
