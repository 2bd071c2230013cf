import json
import shutil

import numpy as np
import pandas as pd
import pytest

from crossview.corpus import correct_shares, prepare, relabel_communities, select_documents, share_rows, stage
from crossview.corpus.inputs import refuse_other_inputs
from crossview.errors import InputError
from crossview.storage import Run
from crossview.translation import EncoderUnavailable

OPTIONS = {"tagger": "builtin", "threads": 1, "keep_boilerplate": True, "keep_duplicates": True}


def best(corpus, language="en"):
    rows = share_rows(corpus).query("language == @language").sort_values("share").sort_values("tokens", kind="stable")
    return dict(zip(rows["word"], rows["translation"], strict=True))


@pytest.fixture(scope="module")
def run(toy_texts, toy_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoded")
    model = shutil.copytree(toy_encoder, folder / "model")
    prepare(toy_texts, folder / "run", encoder=model, **OPTIONS)
    shutil.rmtree(model)
    return Run(folder / "run")


@pytest.fixture
def dictionary(meanings):
    return pd.DataFrame(meanings[:4], columns=["en", "es"])


@pytest.fixture
def offline(monkeypatch):
    def fail(name):
        raise EncoderUnavailable(f"The encoder {name} could not be downloaded.")

    monkeypatch.delenv("CROSSVIEW_ENCODER")
    monkeypatch.setattr(stage, "find_encoder", fail)


def test_a_run_needs_no_dictionary_and_opens_without_its_encoder(run, meanings):
    corpus = run.corpus()
    assert best(corpus).items() >= dict(meanings).items()
    words = corpus.tagged.words["word"].to_numpy()
    main = corpus.translations.query("first_rank == 1")
    assert set(zip(words[main["first"]], words[main["second"]], strict=True)) >= set(meanings)
    assert np.linalg.norm(corpus.vectors.values, axis=1) == pytest.approx(1, abs=1e-5)
    assert run.record("prepare")["encoder"]["name"] == "model"
    assert len(run.table("shares")) == len(corpus.shares)


def test_views_keep_shares_and_vectors_right(run):
    corpus = run.corpus()
    english = select_documents(corpus, corpus.tagged.community_of_document == 0)
    assert english.shares.equals(corpus.shares)
    halves = relabel_communities(english, ["a", "b"], np.arange(30) % 2)
    assert halves.shares.empty
    assert set(halves.tagged.words["language"][halves.vectors.words]) == {"en"}


def test_corrections_change_a_stored_run_as_they_would_a_new_one(run, toy_texts, toy_encoder, tmp_path):
    table = pd.DataFrame({"en": "rise", "es": ["subir", "caer"], "action": ["veto", "add"]})
    corrected = correct_shares(run.corpus(), table)
    assert best(corrected)["rise"] == "caer"
    assert corrected.translations.equals(run.corpus().translations)
    anew = prepare(toy_texts, tmp_path, encoder=toy_encoder, corrections=table, **OPTIONS)
    pd.testing.assert_frame_equal(anew.shares, corrected.shares)


def test_a_run_stored_without_shares_gets_them_from_its_links(toy_texts, dictionary, tmp_path):
    made = prepare(toy_texts, tmp_path, dictionaries=dictionary, **OPTIONS)
    (tmp_path / "corpus/shares.arrow").unlink()
    manifest = json.loads((tmp_path / "run.json").read_text())
    del manifest["stages"]["prepare"]["files"]["corpus/shares.arrow"]
    (tmp_path / "run.json").write_text(json.dumps(manifest))
    opened = Run(tmp_path).corpus()
    assert best(opened) == dict(dictionary.to_numpy())
    pd.testing.assert_frame_equal(opened.shares, made.shares)


def test_one_language_gets_vectors_for_its_perspective_words_and_common_nouns(toy_texts, toy_encoder, tmp_path):
    corpus = prepare(
        {"a:en": toy_texts["en"][:15], "b:en": toy_texts["en"][15:]}, tmp_path, encoder=toy_encoder, **OPTIONS
    )
    words = corpus.tagged.words.iloc[corpus.vectors.words]
    assert set(words.query("kind == 'topic'")["pos"]) == {"NOUN"}
    assert set(words["word"]) >= {"rise", "fall", "win", "lose"}
    assert corpus.shares.empty
    with pytest.raises(InputError, match="this run has one"):
        correct_shares(corpus, pd.DataFrame({"en": ["rise"], "es": ["subir"]}))


def test_offline_a_run_goes_on_where_it_can(offline, toy_texts, dictionary, tmp_path, caplog):
    with pytest.raises(InputError, match=r"could not be downloaded.*--dictionary"):
        prepare(toy_texts, tmp_path, **OPTIONS)
    with pytest.raises(InputError, match="LaBSE could not be downloaded"):
        prepare(toy_texts, tmp_path, encoder="LaBSE", dictionaries=dictionary, **OPTIONS)
    corpus = prepare(toy_texts, tmp_path, dictionaries=dictionary, **OPTIONS)
    assert (best(corpus), corpus.vectors) == (dict(dictionary.to_numpy()), None)
    assert "from the dictionary alone" in caplog.text
    assert prepare({"en": toy_texts["en"]}, tmp_path, **OPTIONS).vectors is None
    assert "goes on, without families" in caplog.text


def test_the_papers_preset_keeps_its_dictionary(toy_texts, toy_encoder, dictionary, tmp_path):
    options = {"preset": "paper", "max_share": 1, "encoder": toy_encoder, **OPTIONS}
    with pytest.raises(InputError, match="only through a dictionary"):
        prepare(toy_texts, tmp_path, **options)
    corpus = prepare(toy_texts, tmp_path, dictionaries=dictionary, **options)
    assert set(corpus.tagged.words["word"][corpus.translations["first"]]) == set(dictionary["en"])


def test_resuming_cannot_change_the_encoder(run, toy_texts):
    refuse_other_inputs(run, toy_texts, encoder=run.path.parent / "model")
    with pytest.raises(InputError, match="cannot change the encoder"):
        refuse_other_inputs(run, toy_texts, encoder="none")


@pytest.mark.slow
def test_a_cluster_gives_the_same_vectors(run, toy_texts, toy_encoder, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        corpus = prepare(toy_texts, tmp_path, encoder=toy_encoder, scheduler=cluster.scheduler_address, **OPTIONS)
    assert np.array_equal(corpus.vectors.values, run.corpus().vectors.values)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("es", "say=decir year=año country=país government=gobierno find=encontrar new=nuevo police=policía"),
        ("ru", "want=хотеть year=год country=страна government=правительство new=новый police=полиция"),
    ],
)
def test_the_real_encoder_finds_translations(real_encoder, shared, tmp_path, language, expected):
    sources = {code: shared / f"data/parallel-ntrex/{code}.jsonl.gz" for code in ("en", language)}
    corpus = prepare(sources, tmp_path, encoder=real_encoder.name, tagger="builtin", threads=1)
    assert best(corpus).items() >= dict(pair.split("=") for pair in expected.split()).items()
    assert len(Run(tmp_path).record("prepare")["encoder"]["revision"]) == 40
