"""The two commands on a trained run."""

import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crossview.cli import app
from crossview.contrasts import check, contrasts, find_contrasts, load_contrasts
from crossview.contrasts.checking import summarise_splits
from crossview.contrasts.splits import split_corpus
from crossview.corpus import prepare, select_documents
from crossview.errors import InputError
from crossview.storage import Run
from crossview.training import train


@pytest.fixture
def run(trained_demo, tmp_path):
    return Run(shutil.copytree(trained_demo.path, tmp_path / "run"))


def test_stored_contrasts_read_back_unchanged(run):
    result, stored = contrasts(run), load_contrasts(run)
    assert len(result.findings) > 3
    pd.testing.assert_frame_equal(stored.table, result.table, check_dtype=False)
    assert stored.summary == result.summary
    assert stored.groups.empty
    assert (stored.mixtures.tocsr() != result.mixtures).nnz == 0
    assert "topic findings" in repr(stored)


def test_corrections_retest_without_training_again(run):
    before, trained = contrasts(run).findings, run.record("train")
    word, translation = before.query("community == 'en'").iloc[0][["word", "translations"]]
    after = contrasts(run, corrections=pd.DataFrame({"en": [word], "es": [translation], "action": ["veto"]}))
    assert word in set(after.no_counterpart["word"]) - set(after.table["word"])
    assert run.record("train") == trained


def test_check_uses_the_runs_own_test_and_keeps_its_contrasts(run):
    for arguments in (["contrasts", "--test", "paper", "--pair", "es,en"], ["check", "--community", "es"]):
        assert CliRunner().invoke(app, [*arguments, str(run.path)], catch_exceptions=False).exit_code == 0
    assert (run.record("check")["test"], run.record("check")["community"]) == ("paper", "es")
    assert set(run.table("contrasts")["test"]) == {"paper"}
    assert run.table("check_histogram").iloc[:, 2:].sum(axis=None) == run.table("check")["tests"].sum() > 0


def test_check_passes_the_default_test(run):
    result = check(run, splits=2)
    assert result.verdict == "passed"
    assert list(result.splits["way"]) == ["random"] * 2 + ["story"] * 2 + ["length"] * 2
    assert "<svg" in (run.path / "check.html").read_text(encoding="utf-8")


def test_check_runs_on_a_model_that_matches_words_across_languages(run):
    train(run, topics=4, sweeps=8, variant="single-infer-relegate", overwrite=True)
    assert check(run).splits["tests"].sum() > 0


@pytest.mark.parametrize(
    "options", [{"community": "fr"}, {"splits": 0}, {"share": 1.0}, {"test": "x"}, {"seed": -1}, {"ways": ["year"]}]
)
def test_bad_options_leave_no_check(run, options):
    with pytest.raises(InputError):
        check(run, **options)
    assert not run.has("check")


def test_verdict_fails_an_unsound_test_and_does_not_pass_an_empty_one(make_model):
    assert summarise_splits("a", [("random", find_contrasts(make_model(burst=8), test="paper"))]).verdict == "failed"
    assert (
        summarise_splits("a", [("random", find_contrasts(make_model(documents=(1, 1), length=5)))]).verdict == "empty"
    )


def test_a_split_keeps_clusters_whole(make_model):
    halves = split_corpus(
        select_documents(make_model(cluster_size=20).corpus, range(400)), "random", 0.2, np.random.default_rng(0)
    )
    sides = pd.Series(halves.tagged.community_of_document)
    assert sides.value_counts().to_dict() == {0: 80, 1: 320}
    assert (sides.groupby(halves.cluster_of_document).nunique() == 1).all()


def test_a_length_split_joins_one_sides_documents_and_keeps_every_token(make_model):
    own = make_model(documents=(400,)).corpus
    halves = split_corpus(own, "length", 0.5, np.random.default_rng(0)).tagged
    assert np.bincount(halves.community_of_document).tolist() == [200, 40]
    np.testing.assert_array_equal(np.sort(halves.word_of_token), np.sort(own.tagged.word_of_token))


def test_a_story_split_keeps_a_storys_documents_together(make_model):
    own = make_model(documents=(600,), subjects=np.ones((1, 40, 150)), topics=1).corpus
    halves = split_corpus(own, "story", 0.5, np.random.default_rng(0)).tagged
    side = np.repeat(halves.community_of_document, np.diff(halves.document_start))
    story_nouns = halves.word_of_token > 150
    sides = pd.Series(side[story_nouns]).groupby(halves.word_of_token[story_nouns]).mean()
    assert sides.std() > 2 * (0.25 / 15) ** 0.5


def test_the_check_fails_on_sources_that_differ_though_a_random_split_passes(tmp_path):
    random = np.random.default_rng(0)
    habits = random.dirichlet(np.full(40, 3), 8)
    rows = [
        {
            "side": "ab"[number % 2],
            "outlet": f"outlet {number % 16}",
            "topic_words": [f"n{letter}" for letter in random.choice(list("abcdefgh"), 10)],
            "perspective_words": [f"v{chr(97 + v // 20)}{chr(97 + v % 20)}" for v in random.choice(40, 30, p=habit)],
        }
        for number in range(3200)
        for habit in [habits[number % 16 // 2]]
    ]
    prepare(pd.DataFrame(rows), tmp_path, by="side", language="en", max_share=1, cluster="none")
    train(tmp_path, topics=2, sweeps=10)
    result = check(tmp_path, ways=["random", "source"])
    assert result.failed_ways == ["source"]
    assert "Failed on the source split" in (tmp_path / "check.html").read_text(encoding="utf-8")
