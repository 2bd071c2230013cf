import csv
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossview.errors import InputError
from crossview.reading.records import read_records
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
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
        assert [record["text"] for record in read_records(path, ["id", "text"])] == texts


def test_unquoted_tsv_keeps_its_quotation_marks_and_rows(tmp_path):
    path = save(tmp_path, 'id\ttext\n1\t"Never, he said\n2\tplain\n3\t"Yes" she said\n', "table.tsv")
    assert read_table(path)["text"].tolist() == ['"Never, he said', "plain", '"Yes" she said']


def test_one_column_of_text_with_commas(tmp_path):
    assert read_table(save(tmp_path, "text\nWell, yes\nNo\n"), ["text"])["text"].tolist() == ["Well, yes", "No"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("id,text\n1,Well, yes\n2,No\n", "a.csv", "row 2: 3 cells under 2"),
        ('id,text\n1,ok\n2,"Never closed\n3,No\n', "a.csv", "line 3: unbalanced"),
        ("id,body\n1,a\n", "a.csv", "no column 'text'. Its columns are: 'id', 'body'"),
        ("text,text\na,b\n", "a.csv", "more than one column 'text'"),
        ("id,text\n", "a.csv", "no rows"),
        ("", "a.csv", "no rows"),
        ('{"text": "a"}\n{"text": \n', "a.jsonl", "line 2"),
        ('{"text": "a"}\n7\n', "a.jsonl", "line 2: expected one object"),
        ("nonsense", "a.xlsx", "Excel workbook"),
        ("nonsense", "a.parquet", "Parquet"),
        ("nonsense", "a.xls", "Save it as"),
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


def test_other_columns_show_the_decimal_mark(tmp_path):
    assert to_numbers(read_table(save(tmp_path, 'a,b\n"1,200",2.5\n'))["a"])[0] == 1200
    assert to_numbers(read_table(save(tmp_path, "a;b\n1,200;2\n"))["a"])[0] == 1.2
    with pytest.raises(InputError, match="thousands"):
        to_numbers(read_table(save(tmp_path, "a\tb\n1.200\t2,5\n"))["a"])


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5), st.sampled_from(".,"))
def test_written_floats_read_back(values, mark):
    values = [*values, 0.5]
    assert to_numbers(pd.Series([repr(value).replace(".", mark) for value in values])).tolist() == values
