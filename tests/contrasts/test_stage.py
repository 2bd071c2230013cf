"""The two commands on a trained run."""

import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crossview.cli import app
from crossview.contrasts import check, contrasts, find_contrasts, load_contrasts
from crossview.contrasts.random_splits import random_split, summarise_splits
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


def test_check_uses_the_runs_own_test_and_keeps_its_contrasts(run):
    for arguments in (["contrasts", "--test", "paper", "--pair", "es,en"], ["check", "--community", "es"]):
        assert CliRunner().invoke(app, [*arguments, str(run.path)], catch_exceptions=False).exit_code == 0
    assert (run.record("check")["test"], run.record("check")["community"]) == ("paper", "es")
    assert set(run.table("contrasts")["test"]) == {"paper"}
    assert run.table("check_histogram")["p"].sum() == run.table("check")["tests"].sum() > 0


def test_check_passes_the_default_test(run):
    result = check(run, splits=2)
    assert result.verdict == "passed"
    assert len(result.splits) == 2
    assert "<svg" in (run.path / "check.html").read_text(encoding="utf-8")


def test_check_runs_on_a_model_that_matches_words_across_languages(run):
    train(run, topics=4, sweeps=8, variant="single-infer-relegate", overwrite=True)
    assert check(run).splits["tests"].sum() > 0


@pytest.mark.parametrize("options", [{"community": "fr"}, {"splits": 0}, {"share": 1.0}, {"test": "x"}, {"seed": -1}])
def test_bad_options_leave_no_check(run, options):
    with pytest.raises(InputError):
        check(run, **options)
    assert not run.has("check")


def test_verdict_fails_an_unsound_test_and_does_not_pass_an_empty_one(make_model):
    assert summarise_splits("a", [find_contrasts(make_model(burst=8), test="paper")]).verdict == "failed"
    assert summarise_splits("a", [find_contrasts(make_model(documents=(2, 2)))]).verdict == "empty"


def test_a_split_keeps_clusters_whole(make_model):
    halves = random_split(make_model(cluster_size=20).corpus, 1, 0.2, np.random.default_rng(0))
    sides = pd.Series(halves.tagged.community_of_document)
    assert sides.value_counts().to_dict() == {0: 80, 1: 320}
    assert (sides.groupby(halves.cluster_of_document).nunique() == 1).all()
