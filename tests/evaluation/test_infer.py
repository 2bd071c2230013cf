import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crossview.cli import app
from crossview.corpus import prepare
from crossview.errors import InputError
from crossview.evaluation import infer
from crossview.storage import Run, read_csv
from crossview.training import train


@pytest.fixture(scope="module")
def trained(prepared_once, tmp_path_factory):
    folder = shutil.copytree(prepared_once, tmp_path_factory.mktemp("trained") / "run")
    train(folder, topics=8, sweeps=150, threads=1)
    return Run(folder)


def test_training_documents_get_their_trained_mixtures_in_any_order_of_sources(trained, synthetic):
    sources = synthetic(documents=300)["sources"]
    shares = infer(trained, {"es": sources["es"][:50], "en": sources["en"][:50]}).shares.toarray()
    stored = trained.model().reported.mixtures.toarray()
    assert np.abs(shares - np.concatenate([stored[300:350], stored[:50]])).sum(axis=1).mean() / 2 < 0.06
    assert np.array_equal(infer(trained, {"en": sources["en"][7:8]}, threads=2).shares.toarray()[0], shares[57])


def test_translations_are_each_other_s_nearest_neighbours(trained, synthetic):
    english = synthetic(documents=40, seed=5)["sources"]["en"].assign(id=range(40))
    spanish = english.map(lambda cell: [word.replace("a", "b") for word in cell] if isinstance(cell, list) else cell)
    table = infer(trained, {"en": english, "es": spanish[::-1]}).retrieval()
    assert table["pairs"].tolist() == [40, 40] and (table["accuracy"] > 0.85).all()
    with pytest.raises(InputError, match="two languages"):
        infer(trained, {"en": english}, translations=True)


def test_the_command_keeps_every_row_and_reports_what_it_cannot_use(trained_demo, tmp_path):
    text = trained_demo.corpus().tagged.texts[0].as_py()
    texts = {"007": text, "blank": "", "=1+1": "The aardvark sleeps.", "again": text}
    pd.DataFrame(texts.items(), columns=["id", "text"]).to_csv(tmp_path / "new.csv", index=False)
    arguments = ["infer", str(trained_demo.path), f"en={tmp_path / 'new.csv'}", "-o", str(tmp_path / "out.csv")]
    for _ in range(2):
        assert CliRunner().invoke(app, [*arguments, "--threads", "1"], catch_exceptions=False).exit_code == 0

    table, tokens, unseen = (read_csv(tmp_path / f"out{ending}.csv") for ending in ("", "-tokens", "-unseen"))
    shares = table.filter(regex=r"topic_\d").to_numpy()
    assert table["id"].tolist() == list(texts)
    assert table["status"].tolist() == ["ok", "empty", "no known topic word", "ok"]
    assert shares.sum(axis=1) == pytest.approx(np.ones(4), abs=1e-5)
    assert shares[1:3] == pytest.approx(np.full((2, 6), 1 / 6), abs=1e-6) and (shares[0] == shares[3]).all()
    assert table["main_topic"][0] == shares[0].argmax() and table["main_topic"][1:3].isna().all()
    assert not unseen.set_index("word")["in_corpus"]["aardvark"]
    assert unseen["tokens"].sum() == table["unseen_words"].sum()
    aardvark = tokens[tokens["word"] == "aardvark"].iloc[0]
    assert (aardvark["id"], aardvark["offset"], aardvark["length"]) == ("=1+1", 4, 8) and pd.isna(aardvark["topic"])
    assert tokens[tokens["id"] == "007"]["topic"].count() == table["topic_words"][0] + table["perspective_words"][0]


def test_other_files_are_not_overwritten(trained, synthetic, tmp_path):
    mine = tmp_path / "out-tokens.csv"
    mine.write_text("id,text\n", encoding="utf-8")
    with pytest.raises(InputError, match="already holds something else"):
        infer(trained, synthetic(documents=2)["sources"], tmp_path / "out.csv")
    assert mine.read_text(encoding="utf-8") == "id,text\n" and not (tmp_path / "out.csv").exists()


def test_a_source_is_never_overwritten(trained, tmp_path):
    source = tmp_path / "new.csv"
    source.write_text("topic_words\nna1\n", encoding="utf-8")
    with pytest.raises(InputError, match="one of the sources"):
        infer(trained, {"en": source}, source, overwrite=True)
    assert source.read_text(encoding="utf-8") == "topic_words\nna1\n"


def test_only_empty_documents(trained, tmp_path):
    frame = pd.DataFrame({"topic_words": [[], []]})
    assert infer(trained, {"en": frame}, tmp_path / "out.csv").mixtures["status"].tolist() == ["empty"] * 2


def test_a_known_community_has_its_own_perspectives_and_a_new_one_gets_them_pooled(tmp_path):
    rows = [
        {"party": party, "topic_words": [noun] * 6, "perspective_words": [verb] * 6}
        for party, verbs in (("left", ["rise", "fall"]), ("right", ["fall", "rise"]))
        for noun, verb in zip(["tax", "wage"], verbs, strict=True)
    ]
    frame = pd.DataFrame(rows * 20)
    frame["topic_words"] = [[*words, "thing"] for words in frame["topic_words"]]
    prepare(frame, tmp_path / "run", by="party", language="en", keep_duplicates=True, max_share=1.0, threads=1)
    topics = train(tmp_path / "run", topics=2, sweeps=100, alpha=0.1, threads=1).topics
    taxes = topics[topics["word"] == "tax"].nlargest(1, "count")["topic"].item()
    new = pd.DataFrame({"party": ["left", "right", "other"], "topic_words": "thing", "perspective_words": "rise"})
    shares = infer(tmp_path / "run", new, by="party", samples=2000).shares.toarray()[:, taxes]
    assert shares == pytest.approx([1, 0, 0.5], abs=0.1)
