import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crossview.cli import app
from crossview.corpus import prepare, select_documents
from crossview.errors import InputError
from crossview.evaluation import compare, grid
from crossview.evaluation.split import held_out_documents
from crossview.training import VARIANTS, train


def test_perplexity_is_best_near_the_true_number_of_topics(run):
    comparison = compare(run, topics=[2, 4, 8, 16, 48], sweeps=150, threads=1)
    table = comparison.table.set_index("topics")
    assert table["topic_perplexity"].idxmin() in (8, 16)
    assert table["topic_perplexity"][4] > 1.1 * table["topic_perplexity"][8] < 1.1 * table["topic_perplexity"][48]
    assert table["perspective_perplexity"][8] < table["perspective_perplexity"][2]
    assert comparison.topics in (8, 16)
    curve = comparison.by_sweep.query("topics == 8")["topic_perplexity"]
    assert curve.iloc[-1] < curve.iloc[0]


def test_the_command_scores_every_variant_and_writes_its_files(run):
    arguments = ["compare", str(run.path), "--topics", "4,8", "--variants", "all", "--sweeps", "16", "--threads", "1"]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    table = run.table("comparison")
    assert list(table)[:5] == ["variant", "topics", "topic_perplexity", "perspective_perplexity", "coherence"]
    assert list(zip(table["variant"], table["topics"], strict=True)) == [(v, k) for v in VARIANTS for k in (4, 8)]
    assert table.notna().all(axis=None) and table["recommended"].sum() == 1
    assert len(list((run.path / "comparison").glob("*.svg"))) == 3
    assert run.file("comparison.html").read_text(encoding="utf-8").count("<svg") == 3


def test_an_interrupted_or_widened_comparison_trains_only_what_is_missing(run, tmp_path, monkeypatch):
    whole = compare(shutil.copytree(run.path, tmp_path / "whole"), topics=[3, 4, 5], sweeps=8, threads=1)
    trained, real = [], grid.run_trial

    def interrupted_once(trial):
        trained.append(trial.problem.topics)
        if trained == [5, 4]:
            raise KeyboardInterrupt
        return real(trial)

    monkeypatch.setattr(grid, "run_trial", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        compare(run, topics=[4, 5], sweeps=8, threads=1)
    assert not run.has("compare")
    compare(run, topics=[4, 5], sweeps=8, threads=1)
    pd.testing.assert_frame_equal(compare(run, topics=[3, 4, 5], sweeps=8, threads=1).table, whole.table)
    compare(run, topics=5, sweeps=8, seed=1, threads=1)
    assert trained == [5, 4, 4, 3, 5]


@pytest.mark.slow
def test_the_result_is_the_same_on_one_core_two_and_a_cluster(run, tmp_path):
    from distributed import LocalCluster

    def table(name, **where):
        copy = shutil.copytree(run.path, tmp_path / name)
        return compare(copy, topics=[3, 5], variants=VARIANTS[::4], sweeps=12, **where).table

    alone = table("alone", threads=1)
    pd.testing.assert_frame_equal(table("two", threads=2), alone, check_exact=True)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        pd.testing.assert_frame_equal(table("dask", scheduler=cluster.scheduler_address), alone, check_exact=True)


def test_topics_auto_searches_beyond_its_first_grid(run):
    model = train(run, topics="auto", sweeps=100, threads=1)
    assert 7 <= model.topic_count <= 14
    assert run.table("comparison")["topics"].max() > 10
    assert run.record("compare")["recommended"]["topics"] == model.topic_count


def test_one_language_without_perspective_words(synthetic, tmp_path):
    frame = synthetic(documents=40)["sources"]["en"].drop(columns="perspective_words")
    prepare(frame, tmp_path / "run", language="en", cluster="author", threads=1)
    table = compare(tmp_path / "run", topics=[1, 3], variants="all", sweeps=1, threads=1).table
    assert list(table["variant"]) == [VARIANTS[0]] * 2
    assert table["perspective_perplexity"].isna().all()
    assert table["perplexity"].to_numpy() == pytest.approx(table["topic_perplexity"].to_numpy())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": [0, 5]}, "--topics must be"),
        ({"topics": []}, "from 1 to 200 models"),
        ({"variants": "single"}, "--variant must be one of"),
        ({"held_out": 0.9}, "--held-out must be"),
    ],
)
def test_bad_settings_are_refused(run, options, message):
    with pytest.raises(InputError, match=message):
        compare(run, **options)
    assert not run.has("compare")


def test_each_community_gives_its_share_and_clusters_stay_whole(run):
    corpus = run.corpus()
    community = corpus.tagged.community_of_document
    assert np.bincount(community[held_out_documents(corpus, 0.1, 3)]).tolist() == [30, 30]
    clusters = np.arange(len(community)) % 40
    held = held_out_documents(replace(corpus, cluster_of_document=clusters), 0.1, 3)
    assert len(set(clusters[held])) == 4 and not set(clusters[held]) & set(clusters[~held])


def test_no_community_is_held_out_whole(run):
    corpus = run.corpus()
    lopsided = select_documents(corpus, [0, 1, 2, 3, 4, 599])
    assert not any(held_out_documents(lopsided, 0.5, seed)[-1] for seed in range(20))
    with pytest.raises(InputError, match="too few clusters"):
        held_out_documents(replace(corpus, cluster_of_document=corpus.tagged.community_of_document), 0.1, 0)
