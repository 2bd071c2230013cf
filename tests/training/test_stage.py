import errno
import shutil

import numpy as np
import pytest

from crossview.errors import InputError
from crossview.storage import Run, load_arrays, save_arrays
from crossview.training import VARIANTS, TrainSettings, fit, fitting, stage, train
from crossview.training.sampling import Sampler

SETTINGS = {"topics": 6, "sweeps": 40, "chains": 2, "shards": 2}


@pytest.fixture
def new_run(prepared_demo, tmp_path):
    return lambda name="run": Run(shutil.copytree(prepared_demo, tmp_path / name))


def outputs(run):
    return run.record("train")["files"]


def interrupt(monkeypatch, at_step):
    steps, step = iter(range(at_step)), Sampler.step

    def counted(sampler, threads):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        step(sampler, threads)

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Sampler, "step", counted)
    return steps


@pytest.mark.parametrize(("variant", "at_step"), [(VARIANTS[0], 7), (VARIANTS[0], 77), ("single-infer-relegate", 20)])
def test_a_resumed_run_equals_an_uninterrupted_one(new_run, monkeypatch, variant, at_step):
    whole, broken = new_run("whole"), new_run("broken")
    train(whole, variant=variant, **SETTINGS)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt(patch, at_step)
        train(broken, variant=variant, **SETTINGS)
    assert not broken.has("train")
    # Only the sweeps that are left may be run.
    interrupt(monkeypatch, 80 - at_step)
    train(broken, resume=True)
    assert outputs(broken) == outputs(whole)


def test_an_interrupted_training_is_not_lost_to_other_settings(new_run, monkeypatch):
    run = new_run()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt(patch, 5)
        train(run, **SETTINGS)
    with pytest.raises(InputError, match="interrupted training"):
        train(run, topics=3, sweeps=5)
    assert train(run, topics=3, sweeps=5, overwrite=True).topic_count == 3


@pytest.mark.parametrize("name", ["topic_of_token", "word_sums", "document_topics", "link_counts"])
def test_a_checkpoint_that_would_take_a_kernel_out_of_bounds_is_refused(new_run, monkeypatch, name):
    run = new_run()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt(patch, 38)
        train(run, **SETTINGS)
    path = run.checkpoints("train") / "chain-0.npz"
    arrays = load_arrays(path)
    save_arrays(path, arrays | {name: arrays[name].astype(int) - 10**6})
    with pytest.raises(InputError, match=r"chain-0\.npz"):
        train(run, resume=True)


def test_an_extended_run_equals_a_longer_one(new_run):
    longer, extended = new_run("longer"), new_run("extended")
    train(longer, **SETTINGS)
    train(extended, **SETTINGS | {"sweeps": 25})
    train(extended, resume=True, sweeps=40, threads=1)
    assert outputs(extended) == outputs(longer)


@pytest.mark.parametrize(("killed_at", "sweeps_left"), [(5, 10), (12, 15)])
def test_a_killed_extension_takes_another_total(new_run, monkeypatch, killed_at, sweeps_left):
    longer, extended = new_run("longer"), new_run("extended")
    train(longer, **SETTINGS)
    train(extended, **SETTINGS | {"sweeps": 25})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt(patch, killed_at)
        train(extended, resume=True, sweeps=38)
    # The other chain has all of its 15 sweeps before it.
    interrupt(monkeypatch, sweeps_left + 15)
    train(extended, resume=True, sweeps=40)
    assert outputs(extended) == outputs(longer)


def test_a_full_disk_leaves_the_earlier_model_and_the_checkpoint(new_run, monkeypatch):
    run = new_run()
    train(run, **SETTINGS)
    before = outputs(run)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(stage, "save_model", full)
        train(run, resume=True, sweeps=60)
    assert outputs(run) == before
    assert train(run, resume=True).settings.sweeps == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--overwrite"),
        ({"resume": True, "topics": 7}, "cannot change topics"),
        ({"resume": True, "sweeps": 41}, "at least --sweeps 50"),
        ({"overwrite": True, "topics": 0}, "--topics must be a whole number from 1"),
        ({"overwrite": True, "alpha": float("nan")}, "--alpha"),
        ({"overwrite": True, "variant": "multiple-infer-include"}, "--variant must be one of"),
        ({"overwrite": True, "match_at": (5,)}, "`infer` variants only"),
    ],
)
def test_a_refusal_changes_nothing(new_run, options, message):
    run = new_run()
    train(run, **SETTINGS)
    before = run.manifest
    with pytest.raises(InputError, match=message):
        train(run, **options)
    assert run.manifest == before


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_estimates_account_for_every_modelled_token(prepared_demo, variant):
    corpus = prepared_demo.corpus()
    model = fit(corpus, TrainSettings(topics=5, sweeps=20, variant=variant))
    chain, tagged = model.reported, corpus.tagged
    modelled = chain.topic_of_token >= 0
    tokens = np.bincount(tagged.word_of_token[modelled], minlength=len(tagged.words))
    np.testing.assert_allclose(sum(chain.word_counts).sum(axis=1), tokens, rtol=1e-5)
    np.testing.assert_allclose(chain.mixtures.sum(axis=1), corpus.document_is_modelled, rtol=1e-5)
    assert model.summary["tokens"].is_monotonic_decreasing
    assert model.topics.groupby(["topic", "community", "kind"])["probability"].sum().max() <= 1 + 1e-6


def test_topic_numbers_agree_between_tokens_mixtures_and_tables(trained_demo):
    model = trained_demo.model()
    tagged, chain = model.corpus.tagged, model.reported
    words = tagged.words["word"].to_numpy()[tagged.word_of_token]
    document_of_token = np.repeat(np.arange(len(tagged.documents)), np.diff(tagged.document_start))
    for topic, nouns in trained_demo.table("topics").query("rank <= 8 and kind == 'topic'").groupby("topic"):
        tokens = np.isin(words, nouns["word"].to_numpy()) & (chain.topic_of_token >= 0)
        assert np.bincount(chain.topic_of_token[tokens]).argmax() == topic
        assert chain.mixtures[document_of_token[tokens]].sum(axis=0).argmax() == topic


@pytest.mark.parametrize(("asked", "used"), [(None, 1), (3, 3)])
def test_the_run_records_how_many_shards_were_used(new_run, asked, used):
    train(run := new_run(), topics=3, sweeps=5, shards=asked)
    assert run.record("train")["shards"] == used


def test_the_papers_preset(new_run):
    settings = train(new_run(), preset="paper", topics=10, sweeps=8, variant="single-infer-include").settings
    assert (settings.sampler, settings.alpha, settings.match_weights, settings.match_at) == (
        "paper",
        5,
        "paper",
        (2, 4, 6),
    )
