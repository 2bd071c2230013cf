import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.errors import InputError
from crossview.reading import flatten_tokens, parse_sources, read_documents
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS

FRAME = pd.DataFrame({"ID": [7, 8, 9], "Text": ["El an\u0303o,\nnuevo", None, "Sí"], "party": ["a", "b", "a"]})
WRITERS = {
    "a.csv": lambda path: FRAME.to_csv(path),
    "a.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "a.parquet": lambda path: FRAME.set_index("ID").to_parquet(path),
    "a.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
}


def read(sources, group_by=None, **options):
    return list(read_documents(parse_sources(sources, **options), group_by))


@pytest.mark.parametrize("name", [*WRITERS, "frame"])
def test_every_format_gives_the_same_documents(tmp_path, name):
    if name in WRITERS:
        WRITERS[name](tmp_path / name)
    documents = read({"es": tmp_path / name if name in WRITERS else FRAME})
    assert [(each.id, each.text, each.columns["party"]) for each in documents] == [
        ("7", "El año,\nnuevo", "a"),
        ("8", "", "b"),
        ("9", "Sí", "a"),
    ]


def test_documents_are_streamed():
    def endless():
        while True:
            yield "A text"

    assert next(read_documents({"en": endless()})).text == "A text"


def test_ways_to_name_communities(tmp_path):
    (tmp_path / "year=2016").mkdir()
    path = tmp_path / "year=2016" / "año 1.csv"
    FRAME.assign(lang="es").to_csv(path)

    def communities(sources, **options):
        return sorted({(each.community, each.language) for each in read(sources, **options)})

    assert communities([f"EN={path}", f"lima:Spanish={path}"]) == [("EN", "en"), ("lima", "es")]
    assert communities([f"dem={path}", f"rep={path}"], language="en") == [("dem", "en"), ("rep", "en")]
    assert communities(str(path), by="Party", language="en") == [("a", "en"), ("b", "en")]
    assert communities(path) == [("año 1", "es")]
    assert communities(path, by="lang") == [("es", "es")]
    assert communities({"en": path, "es": path}, by="party")[1:3] == [("en b", "en"), ("es a", "es")]


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ([], {}, "No documents"),
        ("en=no such file.csv", {}, "does not exist"),
        ("en=", {}, "needs a path"),
        ({"democrats": FRAME}, {}, "democrats:en=PATH"),
        ({"en": FRAME, "es": FRAME, "ru": FRAME}, {}, "one or two languages"),
        ({"a:en": FRAME, "a:es": FRAME}, {}, "both en and es"),
        (FRAME, {}, "no language is given"),
        ({"en": FRAME}, {"by": "side"}, "no column 'side'"),
        ({"en": FRAME.assign(party=None)}, {"by": "party"}, "column 'party' is empty"),
        ({"en": FRAME}, {"group_by": "author"}, "no column 'author'"),
        ({"en": FRAME.drop(columns="Text")}, {}, "no column 'text'. Its columns are: 'ID', 'party'"),
        ({"en": FRAME.head(0)}, {}, "has no documents"),
        ({"en": [{"text": {"a": 1}}]}, {}, "is a dict"),
        ({"en": [{"topic_words": [1, 2]}]}, {}, "lists of words"),
        ({"en": ["a" * (MAX_DOCUMENT_CHARACTERS + 1)]}, {}, "limit is 10,000,000"),
    ],
)
def test_bad_sources_name_the_cause(sources, options, message):
    with pytest.raises(InputError, match=message):
        read(sources, **options)


def test_rows_without_a_community_are_left_out_and_named(caplog):
    rows = [{"text": "a"}, *({"text": "a", "party": party} for party in ("Left", " ", None, "left ", "Right"))]
    unplaced = []
    documents = read_documents(parse_sources(rows, "party", "en"), unplaced=unplaced)
    assert [(each.id, each.community) for each in documents] == [("2", "Left"), ("5", "Left"), ("6", "Right")]
    assert unplaced == ["1", "3", "4"]
    assert "left out 3 documents with nothing in column 'party'" in caplog.text
    assert "'left' is taken to be the community 'Left'" in caplog.text


def test_text_serves_where_the_ready_list_is_an_empty_cell(tmp_path):
    (tmp_path / "a.csv").write_text("text,topic_words\nHello big world,\nIgnored,tax\n", encoding="utf-8")
    assert [each.text for each in read({"en": tmp_path / "a.csv"})] == ["Hello big world", "tax"]


def test_numeric_missing_and_repeated_ids(caplog):
    rows = [{"id": identifier, "text": "a"} for identifier in (7.0, "7", None, 3, 1234567890123456789)]
    assert [each.id for each in read({"en": rows})] == ["7", "7#2", "row 3", "3", "1234567890123456789"]
    assert "more than once" in caplog.text
    assert [each.id for each in read_documents({"en": rows[:2]}, unique_ids=False)] == ["7", "7"]
    assert [each.id for each in read({"en": ["a", "b"], "en:en": ["c"], "es": ["d"]})] == ["1", "2", "3", "1"]


@given(st.lists(st.sampled_from(["a", "a#2", "a#3", "a#2#2", "", "row 1"]), min_size=1))
def test_no_row_is_lost_and_ids_are_unique(ids):
    assert len({each.id for each in read({"en": [{"id": one, "text": ""} for one in ids]})}) == len(ids)


def test_json_with_gaps_and_half_an_emoji(tmp_path):
    texts = ["cut \ud83d", "whole 😊", "a backslash \\ud83d", float("nan")]
    lines = ['{"id": 0}', "", *(json.dumps({"text": text}) for text in texts)]
    (tmp_path / "a.jsonl").write_text("\n".join(lines), encoding="utf-8")
    assert [each.text for each in read({"en": tmp_path / "a.jsonl"})] == ["", "cut \ufffd", *texts[1:3], ""]


def test_folder_of_texts(tmp_path, caplog):
    files = {
        "left/discurso 1.txt": "El niño\r\n".encode("cp1252"),
        "right/b.txt.gz": gzip.compress("Año".encode("utf-16")),
        "right/empty.txt": b"",
        "right/.DS_Store": b"\0\1",
        "metadata.csv": b"file,year\nb,2016\n",
        "scan.pdf": b"%PDF",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert [(each.id, each.community, each.text) for each in read(tmp_path, by="folder", language="es")] == [
        ("left/discurso 1", "left", "El niño"),
        ("right/b", "right", "Año"),
        ("right/empty", "right", ""),
    ]
    assert "left out 2 files" in caplog.text


def test_rows_are_joined_within_a_community():
    frame = pd.DataFrame({"text": [*"abcd"], "user": [1, 2, 1, None], "day": range(4), "state": "NY"})
    documents = read({"en": frame, "es": frame.head(1)}, group_by="User")
    assert [(each.community, each.id, each.text) for each in documents] == [
        ("en", "1", "a\nc"),
        ("en", "2", "b"),
        ("es", "1", "a"),
        ("en", "4", "d"),
    ]
    assert documents[0].columns == {"user": 1, "state": "NY", "rows": 2}


def test_ready_lists_from_a_frame_and_its_files(tmp_path):
    frame = pd.DataFrame({"topic_words": [["Año", "New York", ""], []], "perspective_words": [["crecer"], None]})
    frame.to_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    for data in (frame, tmp_path / "a.csv", tmp_path / "a.parquet"):
        full, empty = read({"es": data})
        assert (full.text, empty.text, list(empty.tokens)) == ("Año New York crecer", "", [])
        assert list(full.tokens) == [
            ("año", "X", 0, 3, "topic"),
            ("new york", "X", 4, 8, "topic"),
            ("crecer", "X", 13, 6, "perspective"),
        ]


WORDS = st.lists(st.text("aAñё😊 \n", max_size=3), max_size=4)


@given(st.lists(st.tuples(WORDS, WORDS, st.sampled_from("xyz")), min_size=1), st.sampled_from([None, "user"]))
def test_flat_arrays_agree_with_the_tokens(rows, group_by):
    frame = pd.DataFrame(rows, columns=["topic_words", "perspective_words", "user"])
    documents = read({"es": frame}, group_by)
    flat = flatten_tokens(documents)
    tokens = [token for document in documents for token in document.tokens]
    words = flat.words.iloc[flat.word_of_token]
    columns = (words["word"], words["pos"], flat.offset_of_token, flat.length_of_token, words["kind"])
    assert list(zip(*columns, strict=True)) == tokens
    assert len(tokens) == sum(bool(word.strip()) for row in rows for word in row[0] + row[1])
    assert not flat.words.duplicated().any()
    np.testing.assert_array_equal(flat.tokens_in_document, [len(document.tokens) for document in documents])
