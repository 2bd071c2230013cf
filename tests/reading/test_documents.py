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
        ({"a:en": FRAME, "a:es": FRAME}, {}, "both en and es"),
        (FRAME, {}, "no language is given"),
        ({"en": FRAME}, {"by": "side"}, "no column 'side'"),
        ({"en": FRAME.assign(party=None)}, {"by": "party"}, "every row has nothing in column 'party'"),
        ({"en": FRAME}, {"group_by": "author"}, "no column 'author'"),
        ({"en": FRAME.drop(columns="Text")}, {}, "no column 'text'. Its columns are: 'ID', 'party'"),
        ({"en": FRAME.head(0)}, {}, "has no documents"),
        ({"en": [{"text": [1]}]}, {}, "must be text"),
        ({"en": FRAME}, {"encoding": "roman"}, "not an encoding"),
        ({"en": FRAME}, {"metadata": pd.DataFrame({"party": ["a", "a"]})}, "no value twice"),
        ({"en": [{"topic_words": [1, 2]}]}, {}, "lists of words"),
        ({"en": ["a" * (MAX_DOCUMENT_CHARACTERS + 1)]}, {}, "over 10,000,000"),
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
        "left/discurso 1.txt": "El niño\r\n".encode("utf-8-sig"),
        "right/b.txt.gz": gzip.compress("Año".encode("utf-16")),
        "right/empty.txt": b"",
        "right/.DS_Store": b"\0\1",
        "right/empty.pdf": b"%PDF",
        "codes.csv": b"code,meaning\nx,y\n",
        "scan.png": b"PNG",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert [(each.id, each.community, each.text) for each in read(tmp_path, by="folder", language="es")] == [
        ("left/discurso 1", "left", "El niño"),
        ("right/b", "right", "Año"),
        ("right/empty", "right", ""),
    ]
    assert "left out 3 files" in caplog.text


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


def test_two_columns_are_crossed():
    rows = [{"text": "a", "party": party, "year": year} for party, year in [("L", 2001), ("L", 2002.0), ("R", None)]]
    unplaced = []
    documents = read_documents(parse_sources(rows, ["party", "Year"], "en"), unplaced=unplaced)
    assert ([each.community for each in documents], unplaced) == (["L 2001", "L 2002"], ["3"])


@pytest.mark.parametrize("by", ["lang", "side"])
def test_tweets_in_no_language_are_left_out(by):
    rows = [{"text": "a", "lang": code, "side": "A"} for code in ("und", "en", "qme", None, "zxx")]
    unplaced = []
    assert [each.id for each in read_documents(parse_sources(rows, by), unplaced=unplaced)] == ["2"]
    assert unplaced == ["1", "3", "4", "5"]


TWEETS = [
    {
        "text": "The wh…",
        "truncated": True,
        "extended_tweet": {"full_text": "The whole"},
        "user": {"place": {"id": "a"}},
    },
    {"text": "Short", "truncated": False, "user": {"place": {"id": "b"}}},
    {"text": "RT @a: Th…", "retweeted_status": {"text": "T…", "extended_tweet": {"full_text": "The original"}}},
    {"text": "Lost…", "truncated": True, "user": {"place": None}},
]


@pytest.mark.parametrize("name", ["RC_2021-03.gz", "2021.03.gz", "tweets.txt", "folder/part-0.gz"])
def test_nested_tweets_under_any_name(tmp_path, name, caplog):
    (tmp_path / "folder").mkdir()
    (tmp_path / name).write_bytes(gzip.compress("\n".join(map(json.dumps, TWEETS)).encode()))
    path = tmp_path / name.partition("/")[0]
    assert [each.text for each in read({"en": path})] == ["The whole", "Short", "The original", "Lost…"]
    assert "1 texts are marked as truncated" in caplog.text
    assert [each.community for each in read(path, by="user.place.id", language="en")] == ["a", "b"]
    assert next(read_documents({"en": path}, text_column="extended_tweet.full_text")).text == "The whole"


def test_a_table_with_no_suffix_in_a_folder(tmp_path):
    (tmp_path / "part-0.gz").write_bytes(gzip.compress(b"id,text\n1,a\n2,b\n"))
    assert [each.text for each in read({"en": tmp_path})] == ["a", "b"]


def test_deleted_authors_are_not_one_author():
    rows = [
        {"text": text, "author": author} for text, author in zip("abc", ("[deleted]", "[deleted]", "x"), strict=True)
    ]
    assert sorted(each.text for each in read({"en": rows}, "author")) == ["a", "b", "c"]


def test_partitioned_parquet_keeps_its_columns(tmp_path):
    FRAME.assign(party=["a/b", "c d", None], year=2016).to_parquet(tmp_path / "a", partition_cols=["year", "party"])
    documents = read(tmp_path / "a", by=["party", "year"], language="es")
    assert [(each.id, each.community) for each in documents] == [("7", "a/b 2016"), ("8", "c d 2016")]


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    "names", [("1", "2"), ("1.TXT", "2.txt"), ("sub/1", "2"), ("C:\\data\\sub\\1.txt", "../2.txt")]
)
def test_a_table_about_the_files(tmp_path, names, given):
    (tmp_path / "texts/sub").mkdir(parents=True)
    for name in ("sub/1", "2", "3"):
        (tmp_path / f"texts/{name}.txt").write_text(name)
    table = tmp_path / ("about.csv" if given else "texts/about.csv")
    pd.DataFrame({"rank": [2, 3], "File": names, "party": ["L", "R"]}).to_csv(table, index=False)
    documents = read(tmp_path / "texts", by="party", language="en", metadata=table if given else None)
    assert [(each.text, each.community) for each in documents] == [("2", "R"), ("sub/1", "L")]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["1", "x"], "could be a/1.txt or b/1.txt"), (["a/1"] * 2, "more than one row"), ("xy", "No column")],
)
def test_a_doubtful_table_about_the_files(tmp_path, names, message):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.txt").touch()
    with pytest.raises(InputError, match=message):
        read({"en": tmp_path}, metadata=pd.DataFrame({"file": [*names], "party": ["L", "R"]}))


def test_a_table_about_the_rows():
    about = pd.DataFrame({"Party": ["b", "a"], "wing": ["right", "left"]})
    assert [each.community for each in read(FRAME, by="wing", language="es", metadata=about)] == [
        "left",
        "right",
        "left",
    ]


def test_a_frame_keeps_its_types_and_is_not_changed():
    frame = pd.DataFrame(
        {
            "text": [" a ", "[removed]"],
            "day": pd.to_datetime(["2020-01-02", None]),
            "side": pd.Categorical(["x", None]),
            "likes": pd.array([2**60 + 1, None]),
            "share": [0.5, np.nan],
        }
    )
    before = frame.copy()
    full, empty = read({"en": frame})
    assert full.columns == {"day": pd.Timestamp("2020-01-02"), "side": "x", "likes": 2**60 + 1, "share": 0.5}
    assert empty.text == ""
    assert all(map(pd.isna, empty.columns.values()))
    pd.testing.assert_frame_equal(frame, before)


def test_records_may_spell_a_field_in_different_ways():
    rows = [{"text": "a", "n": 1, "N": 2}, {"Text": "b", "n": 3, "N": 4}]
    assert [(each.text, each.columns) for each in read({"en": rows})] == [
        ("a", {"n": 1, "N": 2}),
        ("b", {"n": 3, "N": 4}),
    ]
