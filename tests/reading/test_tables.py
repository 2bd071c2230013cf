import csv
import re
import tempfile
import unicodedata
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from crossview.errors import InputError
from crossview.reading.columns import cells_of
from crossview.reading.tables import find_column, read_table, to_numbers

CLEAN = "id,city,score\n007,Málaga,1.5\n8,León,-2\n"


def save(folder, content, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("required", [(), ("id", "city", "score")])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("á", "a\u0301"),
        "\ufeffID; City ;SCORE\r\n007;Málaga;1,5\r\n8;León;-2\r\n",
        "sep=;\nid;city;score\n007;Málaga;1,5\n;;\n8;León;-2\n",
        "Survey of cities,,\nExported,2024,\n\n" + CLEAN + ",,\n",
        CLEAN.replace("8,", "id,city,score\n8,"),
        CLEAN + "Total,,-0.5\n",
    ],
)
def test_saved_forms_give_the_clean_table(tmp_path, content, required):
    table = read_table(save(tmp_path, content), required)
    assert table[find_column(table, "id")].tolist() == ["007", "8"]
    assert table[find_column(table, "city")].tolist() == ["Málaga", "León"]
    assert to_numbers(table[find_column(table, "score")]).tolist() == [1.5, -2]


def test_a_row_called_total_is_data_unless_it_is_last(tmp_path):
    assert read_table(save(tmp_path, "firm,n\nTotal,3\nShell,4\n"))["firm"].tolist() == ["Total", "Shell"]


@given(
    st.lists(st.text("añя ,;\t\"'\n|", max_size=12).map(lambda text: f"x{text}"), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_reads_back(texts, delimiter):
    # A break followed by a tab can make every line of TSV look like a whole row.
    assume(delimiter != "\t" or not any(re.search("\n.*\t", text) for text in texts))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
        assert read_table(path, ["id", "text"])["text"].tolist() == [text.strip() for text in texts]


def test_unquoted_tsv_keeps_its_quotation_marks_and_rows(tmp_path):
    path = save(tmp_path, 'id\ttext\n1\t"Never, he said\n2\tplain\n3\t"Yes" she said\n', "table.tsv")
    assert read_table(path)["text"].tolist() == ['"Never, he said', "plain", '"Yes" she said']


def test_stray_quotation_marks_do_not_join_the_rows_of_tsv(tmp_path):
    path = save(tmp_path, 'id\ttext\n1\t"Hello there\n2\tand so"\n', "table.tsv")
    assert read_table(path)["text"].tolist() == ['"Hello there', 'and so"']


def test_a_json_array_may_be_longer_than_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr("crossview.reading.files.MAX_LINE_CHARACTERS", 20)
    assert len(read_table(save(tmp_path, '[{"text": "one"}, {"text": "two"}]', "a.json"))) == 2


def test_one_column_of_text_with_commas(tmp_path):
    assert read_table(save(tmp_path, "text\nWell, yes\nNo\n"), ["text"])["text"].tolist() == ["Well, yes", "No"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("id,text\n1,Well, yes\n2,No\n", "a.csv", "row 2: more cells than the 2"),
        ('id,text\n1,ok\n2,"Never closed\n3,No\n', "a.csv", "unbalanced quotation marks in the row '2,"),
        ('id,text\n2,"Never closed\n3,No\n4,"Yes"\n', "a.csv", "unbalanced"),
        ("id,body\n1,a\n", "a.csv", "no column 'text'. Its columns are: 'id', 'body'"),
        ("text,text\na,b\n", "a.csv", "more than one column 'text'"),
        ("id,text\n", "a.csv", "no rows"),
        ("", "a.csv", "no rows"),
        ('{"text": "a"}\n{"text": \n', "a.jsonl", "line 2"),
        ('{"text": "a"}\n7\n', "a.jsonl", "line 2: expected one object"),
        ("nonsense", "a.xlsx", "as a workbook"),
        ("nonsense", "a.parquet", "Parquet"),
        ("nonsense", "a.rds", "Save it as"),
        ("nonsense", "a.dta", "as Stata or SPSS"),
        ("nonsense", "a.zip", "Unpack it"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(save(tmp_path, content, name), ["text"])


def test_workbook_sheets(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    data = workbook.create_sheet("Data")
    for row in (["Cities"], [], ["City", "Score"], ["Málaga", 1.5], ["León", "2,5"]):
        data.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert to_numbers(read_table(tmp_path / "a.xlsx", ["score"])["score"]).tolist() == [1.5, 2.5]
    workbook.copy_worksheet(data)
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="sheets 'Data', 'Data Copy'"):
        read_table(tmp_path / "a.xlsx")


def test_long_ids_are_not_rounded_beside_a_gap(tmp_path):
    path = save(tmp_path, '{"id": 1234567890123456789}\n{"id": null}\n', "a.jsonl")
    assert read_table(path)["id"][0] == 1234567890123456789


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "1.200", "NA", None, ""], [1.5, 1200, np.nan, np.nan, np.nan]),
        (["1,200.5", "1,200", "−3", "1e3"], [1200.5, 1200, -3, 1000]),
        (["1\xa0200,5", "0,125"], [1200.5, 0.125]),
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["$3", "-$4.50", "5 €"], [3, -4.5, 5]),
        (["1.234", 2, True], [1.234, 2, 1]),
        ([None, None], [np.nan, np.nan]),
    ],
)
def test_numbers(cells, numbers):
    np.testing.assert_array_equal(to_numbers(pd.Series(cells, dtype=object)), numbers)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "about 2"], "'about 2', which is not a number"),
        (["1,200", "7"], "decimal or separate thousands"),
        (["1,5", "2.5"], "one decimal mark"),
        (["5%", "0.05"], "without %"),
        ([1.0, np.inf], "infinite"),
    ],
)
def test_doubtful_numbers_are_refused(cells, message):
    with pytest.raises(InputError, match=f"'rent'.*{message}"):
        to_numbers(pd.Series(cells, name="rent"))


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        ('a,b\n"1,200",2.5\n', [1200]),
        ("a;b\n1,200;2\n", [1.2]),
        ("a;b\n51.697;2,5\n850;3\n", [51697, 850]),
        ("a\tb\n51.697\t12,5 %\n", [51697]),
        ("a;b\n51.697;1.200.000\n", [51697]),
        ("a;b\n51.697;2.5\n", [51.697]),
        ("a,b\n51.697,2\n1.250,3\n0,4\n", [51.697, 1.25, 0]),
        ("a,b\n51.697,2.5\n850,3\n", [51.697, 850]),
    ],
)
def test_the_table_settles_a_doubtful_mark(tmp_path, content, numbers):
    assert to_numbers(read_table(save(tmp_path, content))["a"]).tolist() == numbers


@pytest.mark.parametrize("content", ["a;b\n51.697;2\n", "a,b\n850,2\n51.697,3\n", "a,b\n51.697 €,2\n"])
def test_a_point_that_may_separate_thousands_is_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"'51\.697.*decimal or separate thousands"):
        to_numbers(read_table(save(tmp_path, content))["a"])


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5), st.sampled_from(".,"))
def test_written_floats_read_back(values, mark):
    values = [*values, 0.5]
    assert to_numbers(pd.Series([repr(value).replace(".", mark) for value in values])).tolist() == values


@pytest.mark.parametrize("block", [7, 1 << 22])
@given(st.lists(st.lists(st.text('a ,"\n', max_size=6), min_size=1, max_size=3), min_size=1, max_size=6))
def test_ragged_rows_and_quoted_line_breaks_across_blocks(block, rows):
    rows = [["x" + cell + "y" for cell in row] for row in rows]
    with tempfile.TemporaryDirectory() as folder, mock.patch("crossview.reading.files._BLOCK", block):
        path = Path(folder, "table.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text", "more"), *rows])
        assert cells_of(read_table(path, ["id", "text"])) == [[*row, None, None][:3] for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        '"region","text"\n"NA","Say ""hi"", NA,"\nNA,"b"\n',
        '"","region","text"\n"1","NA","Say ""hi"", NA,"\n"2",NA,"b"\n',
        '"region";"text"\r\n"NA";"Say ""hi"", NA,"\r\nNA;"b"\r\n',
        '"region" "text"\n"1" "NA" "Say \\"hi\\", NA,"\n"2" NA "b"\n',
        '"region" "text"\n"NA" "Say \\"hi\\", NA,"\nNA "b"\n',
        '"region"\t"text"\n"1"\t"NA"\t"Say \\"hi\\", NA,"\n"2"\tNA\t"b"\n',
        '"region","text"\n"one","NA","Say \\"hi\\", NA,"\n"two",NA,"b"\n',
        'region\ttext\n1\tNA\tSay "hi", NA,\n2\t\tb\n',
        'region,text\nNA,"Say ""hi"", NA,"\n#N/A,b\n',
        'region,text\nNA,"Say ""hi"", NA,"\n"[deleted]",b\n',
    ],
)
def test_what_r_excel_and_reddit_write_for_no_value(tmp_path, content):
    table = read_table(save(tmp_path, content, "a.txt"), ["region", "text"])
    assert cells_of(table[["region", "text"]]) == [["NA", 'Say "hi", NA,'], [None, "b"]]


@pytest.mark.parametrize(
    "header",
    [
        'StartDate,Q1\nStart Date,Why?\n"{""ImportId"":""startDate""}","{""ImportId"":""QID1""}"\n',
        'Q0,Q1\nWhen?,Why?\n"{""ImportId"":""QID0""}","{""ImportId"":""QID1""}"\n',
        "StartDate,Q1\nStart Date,Why?\n",
        "V1,Q1\nResponseID,Why?\n",
    ],
)
def test_the_extra_headers_of_qualtrics(tmp_path, header):
    assert read_table(save(tmp_path, header + "2024,Taxes\n2025,Rent\n"), ["Q1"])["Q1"].tolist() == ["Taxes", "Rent"]


def test_an_answer_that_reads_like_a_header_of_qualtrics_stays(tmp_path):
    assert read_table(save(tmp_path, "id,text\n1,Start date\n2,Pay\n"))["id"].tolist() == ["1", "2"]


def test_a_second_sheet_of_texts_is_never_lost(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"id": [1], "text": ["a"]}).to_excel(book, sheet_name="Left", index=False)
        pd.DataFrame({"text": ["b", "#N/A"]}).to_excel(book, sheet_name="Right", index=False)
    with pytest.raises(InputError, match="sheets 'Left', 'Right'"):
        read_table(tmp_path / "a.xlsx", ["text"], expected=["id"])
    table = read_table(tmp_path / "a.xlsx", ["text", "sheet"])
    assert cells_of(table[["sheet", "text"]]) == [["Left", "a"], ["Right", "b"]]


def test_a_strict_workbook(tmp_path):
    pd.DataFrame({"text": ["año"], "n": [7]}).to_excel(tmp_path / "a.xlsx", index=False)
    with zipfile.ZipFile(tmp_path / "a.xlsx") as usual, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as strict:
        for name in usual.namelist():
            pattern = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
            strict.writestr(name, re.sub(pattern, rb"purl.oclc.org/ooxml/\1", usual.read(name)))
    assert cells_of(read_table(tmp_path / "b.xlsx")) == [["año", 7]]


@pytest.mark.parametrize("name", ["a.dta", "a.sav"])
def test_stata_and_spss_give_labels_and_missing_values(tmp_path, name):
    frame = pd.DataFrame({"party": [1, 2, None], "text": ["año " * 900 + "x", "", "b"], "age": [30.5, 40, 50]})
    write = pyreadstat.write_dta if name == "a.dta" else pyreadstat.write_sav
    write(frame, str(tmp_path / name), variable_value_labels={"party": {1: "Left", 2: "Right"}})
    assert cells_of(read_table(tmp_path / name)) == [
        ["Left", frame["text"][0], 30.5],
        ["Right", None, 40],
        [None, "b", 50],
    ]


@pytest.mark.parametrize("word", ["año", "йод", "ά", "がっこう", "한국", "آب", "ো"])
def test_decomposed_letters_of_any_script_are_composed(tmp_path, word):
    path = save(tmp_path, f"id,text\n1,{unicodedata.normalize('NFD', word)}\n")
    assert read_table(path)["text"].tolist() == [unicodedata.normalize("NFC", word)]
