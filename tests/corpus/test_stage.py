import hashlib
import json

import numpy as np
import pandas as pd
import pytest

from crossview.corpus import batches, intake, prepare, relabel_communities, tag_like
from crossview.corpus.inputs import refuse_other_inputs
from crossview.demo import synthetic_corpus
from crossview.errors import InputError
from crossview.storage import Run

SYNTHETIC = synthetic_corpus(24)
ENGLISH = {"en": SYNTHETIC.documents["en"]}


def tokens(tagged):
    """(lemma, the text that it points at) for each token, by document."""
    lemmas = tagged.words["word"].to_numpy()[tagged.word_of_token]
    places = list(zip(lemmas, tagged.offset_of_token.tolist(), tagged.length_of_token.tolist(), strict=True))
    return [
        [(lemma, text[offset : offset + length]) for lemma, offset, length in places[start:stop]]
        for text, start, stop in zip(
            tagged.texts.to_pylist(), tagged.document_start, tagged.document_start[1:], strict=False
        )
    ]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setitem(batches._BATCH_CHARACTERS, "builtin", 1000)
    monkeypatch.setattr(intake, "_BATCH_DOCUMENTS", 2)


@pytest.fixture
def tagged_texts(monkeypatch):
    """The texts that reach the tagger."""
    seen, tag = [], batches.tag_batch
    monkeypatch.setattr(batches, "tag_batch", lambda *job: seen.extend(job[2]) or tag(*job))
    return seen


@pytest.fixture(scope="module")
def unlinked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unlinked")
    prepare(SYNTHETIC.documents, folder, no_links=True, tagger="builtin", stop_words=["night"])
    return Run(folder)


def test_interleaved_languages_and_kinds_of_input_keep_their_order(tmp_path, small_batches):
    rows = [
        {"lang": "en", "text": "😀 The banks fell."},
        {"lang": "es", "text": "Los bancos cayeron."},
        {"lang": "en", "topic_words": ["Bank"], "perspective_words": ["fall"]},
        {"lang": "en", "text": "Half an emoji \ud83d hit banks."},
    ]
    corpus = prepare(rows, tmp_path, by="lang", dictionaries=SYNTHETIC.dictionary, tagger="builtin")
    found = tokens(Run(tmp_path).corpus().tagged)
    assert found[:3] == [
        [("bank", "banks"), ("fall", "fell")],
        [("banco", "bancos"), ("caer", "cayeron")],
        [("bank", "Bank"), ("fall", "fall")],
    ]
    assert found[3][-1] == ("bank", "banks")
    assert corpus.tagged.words["word"].is_unique, "a word from a list must be the same word as its tagged twin"


def test_other_columns_are_kept_whatever_their_types(tmp_path, small_batches):
    columns = [
        {"n": 1, "mixed": 1, "reply": 2**60 + 1, "Author": "a"},
        {"n": 2, "mixed": 2, "reply": None, "Author": "b"},
        {"n": 2.5, "mixed": "three", "tags": ["é"], "author": "a"},
    ]
    prepare({"en": [{"topic_words": ["bank"], **row} for row in columns]}, tmp_path, cluster="author")
    corpus = Run(tmp_path).corpus()
    assert corpus.tagged.documents.fillna("").to_dict("list") == {
        "id": ["1", "2", "3"],
        "n": [1, 2, 2.5],
        "mixed": ["1", "2", "three"],
        "reply": [str(2**60 + 1), "", ""],
        "Author": ["a", "b", "a"],
        "tags": ["", "", '["é"]'],
    }
    assert corpus.cluster_of_document.tolist() == [0, 1, 0]


def test_the_result_depends_on_neither_batches_nor_processes(tmp_path, request):
    prepare(ENGLISH, tmp_path / "one", tagger="builtin", threads=1)
    request.getfixturevalue("small_batches")
    prepare(ENGLISH, tmp_path / "many", tagger="builtin", threads=2)
    one, many = (Run(tmp_path / name).record("prepare")["files"] for name in ("one", "many"))
    for name in ("corpus/arrays.npz", "vocabulary.csv"):
        assert one[name] == many[name]


def test_interrupted_tagging_resumes(tmp_path, small_batches, tagged_texts, monkeypatch):
    whole = prepare(ENGLISH, tmp_path / "whole", tagger="builtin", threads=1)
    tagged_texts.clear()
    tag = batches.tag_batch

    def interrupted(*job):
        if len(tagged_texts) >= 12:
            raise KeyboardInterrupt
        return tag(*job)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batches, "tag_batch", interrupted)
        prepare(ENGLISH, tmp_path / "run", tagger="builtin", threads=1)
    checkpoints = Run(tmp_path / "run").checkpoints("prepare")
    next(checkpoints.iterdir()).write_bytes(b"damaged")
    tagged_texts.clear()
    resumed = prepare(ENGLISH, tmp_path / "run", tagger="builtin", threads=1)
    assert 0 < len(tagged_texts) < 17
    assert tokens(resumed.tagged) == tokens(whole.tagged)
    assert not checkpoints.exists()


def test_only_a_change_of_text_or_tagger_is_tagged_again(tmp_path, tagged_texts):
    def times_tagged(sources, **options):
        tagged_texts.clear()
        prepare(sources, tmp_path, tagger="builtin", **options)
        return len(tagged_texts)

    assert times_tagged(ENGLISH) == 24
    assert times_tagged(ENGLISH["en"], by="subject", language="en", stop_words=["bank"]) == 0
    assert len(Run(tmp_path).corpus().tagged.communities) == 6
    assert Run(tmp_path).table("vocabulary").set_index("word").loc["bank", "left_out"] == "stop word"
    assert times_tagged(ENGLISH, perspective_pos="VERB") == 24
    assert times_tagged({"en": ENGLISH["en"].replace("bank", "tank", regex=True)}, perspective_pos="VERB") == 24


def test_the_record_and_tables_account_for_the_input(tmp_path):
    source, stop_words = tmp_path / "posts.jsonl", tmp_path / "stop.txt"
    rows = [{"id": "=1+1", "topic_words": ["Año"]}, {"id": "007", "topic_words": []}, {"topic_words": ["banco"]}]
    source.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    stop_words.write_text("# mine\r\naño\r\n", encoding="utf-8-sig")
    prepare({"es": source}, tmp_path / "run", stop_words=stop_words)
    run = Run(tmp_path / "run")
    assert run.table("dropped")["id"].tolist() == ["=1+1", "007"]
    assert run.record("prepare")["dropped"] == {"no topic word in the vocabulary": 1, "no text": 1}
    assert run.record("prepare")["inputs"][0]["sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()


def test_a_row_without_a_community_is_listed_as_dropped(tmp_path):
    rows = [
        {"topic_words": words, "party": party} for words, party in (("tax", "a"), ("tax", ""), ("", "a"), ("war", "b"))
    ]
    prepare(rows, tmp_path, by="party", language="en")
    corpus = Run(tmp_path).corpus()
    assert corpus.dropped[["id", "reason"]].to_numpy().tolist() == [["3", "no text"], ["2", "no community"]]
    assert Run(tmp_path).record("prepare")["dropped"] == {"no text": 1, "no community": 1}
    assert relabel_communities(corpus, ["x", "y"], [0, 1, 1]).dropped["community"].tolist() == ["y"]


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (SYNTHETIC.documents, {}, "--dictionary FILE, or --no-links"),
        (SYNTHETIC.documents, {"dictionaries": "absent.tsv"}, "absent.tsv does not exist"),
        ({"ru": SYNTHETIC.documents["en"]}, {}, "not in Russian"),
        (ENGLISH, {"cluster": "speech"}, "no column 'speech'"),
        (ENGLISH, {"preset": "best"}, "no preset 'best'"),
        (ENGLISH, {"min_count": 1000}, "Lower --min-count"),
        ({"en": ["", " "]}, {}, "no text"),
        ({"en": ["Of the!"]}, {}, "no topic word"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, sources, options, message):
    with pytest.raises(InputError, match=message):
        prepare(sources, tmp_path / "run", tagger="builtin", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        ({"stop_words": ["bank"]}, "stop words"),
        ({"perspective_pos": "VERB"}, "parts of speech"),
        ({"tagger": "spacy"}, "tagger"),
        ({"keep_duplicates": True}, "keep duplicates"),
        ({"preset": "paper"}, "preset"),
        ({"min_count": 2}, "min count"),
        ({"dictionaries": SYNTHETIC.dictionary}, "dictionaries"),
        ({"sources": {"uk:en": [], "es": []}}, "communities"),
        ({"sources": {"en:ru": [], "es": []}}, "languages"),
    ],
)
def test_resuming_refuses_other_options(unlinked, options, changed):
    same = {"sources": SYNTHETIC.documents, "stop_words": ["night"], "tagger": "builtin", "topic_pos": "PROPN,NOUN"}
    refuse_other_inputs(unlinked, **same, no_links=True, preset="default", dictionaries=(), keep_duplicates=False)
    with pytest.raises(InputError, match=f"cannot change the {changed} of"):
        refuse_other_inputs(unlinked, **same | options)


def test_two_languages_can_be_left_unlinked(unlinked):
    assert unlinked.corpus().translations.empty


def test_new_documents_get_the_runs_word_rows(prepared_demo):
    known = prepared_demo.corpus().tagged.words
    rows = [{"text": "El banco compró un caballo."}, {"topic_words": ["banco"], "perspective_words": ["comprar"]}]
    tagged = tag_like(prepared_demo, {"es": rows})
    pd.testing.assert_series_equal(tagged.words["word"][: len(known)], known["word"])
    bank, buy = (np.flatnonzero(known["word"] == word)[0] for word in ("banco", "comprar"))
    assert tagged.word_of_token.tolist() == [bank, buy, len(known), bank, buy]
    with pytest.raises(InputError, match="cannot take ru"):
        tag_like(prepared_demo, {"ru": ["Банк купил лошадь."]})
