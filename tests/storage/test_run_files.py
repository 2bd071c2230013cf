import json
import shutil
from dataclasses import fields

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from crossview.errors import InputError
from crossview.storage import Run, load_arrays, save_arrays, save_corpus, save_model
from crossview.storage.corpus_files import load_arrow, save_arrow
from crossview.storage.files import sha256


@pytest.fixture
def run(trained_demo, tmp_path):
    return Run(shutil.copytree(trained_demo, tmp_path / "moved é"))


def accept_changes(run):
    """Bring the checksums up to date, so that only the checks on the contents stand in the way."""
    manifest = run.manifest
    for stage in manifest["stages"].values():
        stage["files"] = {name: sha256(run.path / name) for name in stage["files"]}
    (run.path / "run.json").write_text(json.dumps(manifest), encoding="utf-8")


def assert_same(one, other):
    if hasattr(one, "__dataclass_fields__"):
        for field in fields(one):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, tuple):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    elif isinstance(one, pd.DataFrame):
        pd.testing.assert_frame_equal(one, other)
    elif sparse.issparse(one):
        assert_same(one.toarray(), other.toarray())
    elif isinstance(one, np.ndarray):
        np.testing.assert_array_equal(one, other, strict=True)
    else:
        assert one == other


def test_a_model_and_its_corpus_read_back_unchanged_after_a_move(trained_demo, tmp_path):
    from crossview.training import TrainSettings, fit

    model = fit(trained_demo.corpus(), TrainSettings(topics=3, sweeps=10, chains=2))
    run = Run(tmp_path / "first")
    with run.stage("prepare") as folder:
        save_corpus(folder, model.corpus)
    with run.stage("train") as folder:
        save_model(folder, model)
    assert_same(Run(run.path.rename(tmp_path / "second")).model(), model)


@pytest.mark.parametrize("name", ["corpus/arrays.npz", "corpus/texts.arrow", "model/chain-0.npz", "model/model.json"])
@pytest.mark.parametrize("harm", ["remove", "change a byte", "cut short"])
def test_a_damaged_file_is_refused_by_name(run, name, harm):
    path = run.path / name
    content = bytearray(path.read_bytes())
    path.unlink()
    if harm == "change a byte":
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    elif harm == "cut short":
        path.write_bytes(content[: len(content) // 2])
        accept_changes(run)
    with pytest.raises(InputError, match=f"{path.name} is (damaged|missing)"):
        run.model()


@pytest.mark.parametrize(
    ("file", "name", "value"),
    [
        ("corpus/arrays", "word_of_token", 10**6),
        ("corpus/arrays", "word_of_token", -1),
        ("corpus/arrays", "community_of_document", 2),
        ("corpus/arrays", "document_start", 10**4),
        ("model/chain-0", "topic_of_token", 6),
        ("model/chain-0", "concepts", 10**6),
        ("model/chain-0", "mixtures.indices", 6),
        ("model/chain-0", "mixtures.indptr", 500),
        ("model/chain-0", "word_counts.1.indices", -1),
        ("model/chain-0", "concept_counts.data", np.nan),
    ],
)
def test_an_index_out_of_range_is_refused(run, file, name, value):
    arrays = load_arrays(run.path / f"{file}.npz")
    arrays[name][1] = value
    save_arrays(run.path / f"{file}.npz", arrays)
    accept_changes(run)
    with pytest.raises(InputError, match=f"is damaged: {name.partition('.')[0]}"):
        run.model()


def test_a_translation_in_the_wrong_language_is_refused(run):
    path = run.path / "corpus/translations.arrow"
    pairs = load_arrow(path).to_pandas()
    save_arrow(path, pa.Table.from_pandas(pairs.assign(first=pairs["second"])))
    accept_changes(run)
    with pytest.raises(InputError, match="wrong language"):
        run.corpus()


def test_pickled_and_compressed_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", words=np.array([{}], object))
    np.savez_compressed(tmp_path / "compressed.npz", words=np.zeros(9))
    for name in ("pickled.npz", "compressed.npz"):
        with pytest.raises(InputError, match=f"{name} is damaged"):
            load_arrays(tmp_path / name)


def test_missing_stages_and_stale_tables_are_named(prepared_demo):
    with pytest.raises(InputError, match="crossview train"):
        prepared_demo.model()
    with pytest.raises(InputError, match=r"no current topics\.csv"):
        prepared_demo.table("topics")
