import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crossview.contrasts.checking import check
from crossview.diagnostics import predictive_checks
from crossview.errors import InputError
from crossview.evaluation import compare, infer
from crossview.storage import Run
from crossview.training import TrainSettings, fit, train
from crossview.training.mixtures import NounTopics
from crossview.training.seeds import Seed, read_seeds

SEEDS = {"Money": ["inflation", "debt", "deficit"], "Sanidad": ["hospital", "paciente", "médico"]}
SETTINGS = {"topics": 6, "sweeps": 40, "seeds": SEEDS}


@pytest.fixture
def new_run(prepared_demo, tmp_path):
    return lambda name="run": Run(shutil.copytree(prepared_demo, tmp_path / name))


@pytest.fixture(scope="module")
def seeded(prepared_demo, tmp_path_factory):
    run = Run(shutil.copytree(prepared_demo, tmp_path_factory.mktemp("seeded") / "run"))
    train(run, chains=2, **SETTINGS)
    return run


def main_topic(model, chain, word):
    rows = np.flatnonzero(model.corpus.tagged.words["word"] == word)
    return sum(chain.word_counts)[rows].sum(axis=0).argmax()


def test_labels_follow_their_topics_in_both_languages_and_every_chain(seeded):
    model = seeded.model()
    for chain in model.chains:
        for topic, words in zip(chain.seeded_topics, (["debt", "deuda"], ["patient", "paciente"]), strict=True):
            assert [main_topic(model, chain, word) for word in words] == [topic, topic]
    summary, topics = seeded.table("topic_summary"), seeded.table("topics")
    assert set(summary.query("seed_share > 0.5")["label"]) == set(SEEDS)
    assert {"debt", "deuda"} <= set(topics.query("label == 'Money'")["word"])


def test_a_label_that_the_text_overrules_is_pointed_out(new_run, caplog):
    model = train(new_run(), topics=3, sweeps=60, seeds={"One": ["inflation"], "Other": ["inflation"]})
    lost = model.summary.loc[model.summary["seed_share"].idxmin(), "label"]
    assert caplog.text.count("holds only") == 1
    assert f"{lost!r} holds only" in caplog.text


def test_seeds_are_in_the_prior_and_never_counted_as_tokens(seeded):
    model = seeded.model()
    chain, is_noun = model.reported, (model.corpus.tagged.words["kind"] == "topic").to_numpy()
    tokens = np.count_nonzero(is_noun[model.corpus.tagged.word_of_token] & (chain.topic_of_token >= 0))
    assert [chain.concept_counts.sum(), model.summary["tokens"].sum()] == pytest.approx([tokens, tokens], rel=1e-4)
    assert set(chain.seed_counts.nonzero()[1]) == set(model.seeded)
    bare = replace(model, chains=(replace(chain, seed_counts=None),))
    assert not predictive_checks(model, replicates=1).equals(predictive_checks(bare, replicates=1))
    assert (NounTopics(model, chain, 1).likelihood != NounTopics(bare, bare.reported, 1).likelihood).nnz
    assert model.seeded[infer(seeded, {"es": ["La deuda y el déficit."]}).documents["main_topic"].item()] == "Money"


def test_an_extended_run_keeps_its_seeds_and_cannot_change_them(new_run):
    whole, extended = new_run("whole"), new_run("extended")
    train(whole, **SETTINGS)
    train(extended, **SETTINGS | {"sweeps": 20})
    with pytest.raises(InputError, match="cannot change the seeds"):
        train(extended, resume=True, sweeps=40, seeds={"Money": ["debt"]})
    train(extended, resume=True, sweeps=40)
    assert extended.record("train")["files"] == whole.record("train")["files"]


def test_seeds_outlast_the_m_steps(prepared_demo):
    model = fit(prepared_demo.corpus(), TrainSettings(variant="single-infer-relegate", **SETTINGS))
    assert model.seeded[main_topic(model, model.reported, "deuda")] == "Money"


def test_check_refits_a_community_that_lacks_the_language_of_some_seeds(new_run):
    train(run := new_run(), **SETTINGS | {"seeds": [("Money", "debt", "en"), ("Sanidad", "paciente", "es")]})
    assert check(run, community="en", ways="random", threads=1).splits["tests"].all()


def test_held_out_scores_allow_for_seeds(new_run):
    run = new_run()
    plain, guided = (compare(run, topics=6, sweeps=20, seeds=seeds, threads=1).table for seeds in (None, SEEDS))
    assert guided["topic_perplexity"].item() != plain["topic_perplexity"].item()


def test_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "seeds.csv"
    text = "My seeds\n\nLabel;WORD;Language\n"
    text += "Migración;Refugee;English\n\nmigración ;asilo, frontera;\nTax;value_added;EN\n"
    path.write_text(text, encoding="cp1252")
    expected = [("asilo", ""), ("frontera", ""), ("refugee", "en")]
    assert read_seeds(path) == (*(Seed("Migración", *each) for each in expected), Seed("Tax", "value added", "en"))


def test_plurals_are_understood_and_unknown_words_are_named(prepared_demo, caplog):
    corpus, settings = prepared_demo.corpus(), TrainSettings(topics=3, sweeps=1, seeds={"Money": ["debt"]})
    typed = fit(corpus, replace(settings, seeds={"Money": ["Debts", "zloty", "rise"]}))
    assert (typed.reported.seed_counts != fit(corpus, settings).reported.seed_counts).nnz == 0
    assert "rise, zloty." in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": {"Space": ["rocket"], "Money": ["debt"]}}, "No seed of 'Space' .*: rocket"),
        ({"seeds": [("Money", "debt", "es")]}, r"debt \(es\)"),
        ({"seeds": [("Money", "debt", "Klingonese")]}, "not a language"),
        ({"seeds": SEEDS, "topics": 1}, "names 2 topics"),
        ({"seeds": ["debt", "tax"]}, "needs a label"),
        ({"seeds": pd.DataFrame({"label": ["Money", None], "word": ["debt", "tax"]})}, "'tax' has no label"),
        ({"seeds": pd.DataFrame({"label": ["Money"], "word": [None]})}, "from 1 to"),
        ({"seeds": pd.DataFrame({"topic": ["Money"], "word": ["debt"]})}, "no column 'label'"),
        ({"seeds": "no such file.csv"}, "no such file"),
    ],
)
def test_bad_seeds_are_refused(new_run, options, message):
    with pytest.raises(InputError, match=message):
        train(new_run(), sweeps=1, **options)
