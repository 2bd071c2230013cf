import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from crossview.storage import read_csv, write_csv

awkward = st.text("=+-@'\" \t\r\n,;07.eNañё😀", max_size=6) | st.sampled_from(
    ["null", "NA", "nan", "True", "2020-01-01"]
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("csv") / "a table é.csv"


@given(st.lists(st.tuples(awkward, st.floats(), st.integers(-(2**63), 2**63 - 1), st.booleans()), min_size=1), awkward)
@example([("007", 1.0, 1, True)], "=name")
@example([("", np.nan, 0, False)], "'=name")
def test_a_table_reads_back_unchanged(path, rows, name):
    frame = pd.DataFrame(rows, columns=[name, "float", "integer", "flag"])
    write_csv(frame, path)
    pd.testing.assert_frame_equal(read_csv(path), frame, check_exact=True)


def test_missing_text_differs_from_empty_text(path):
    write_csv(pd.DataFrame({"word": ["", None, "a"]}), path)
    assert read_csv(path)["word"].fillna("missing").tolist() == ["", "missing", "a"]


def test_a_table_may_come_in_pieces(path):
    write_csv((pd.DataFrame({"n": [n, n]}) for n in range(2)), path)
    assert read_csv(path)["n"].tolist() == [0, 0, 1, 1]


def test_an_empty_table_keeps_its_columns(path):
    write_csv(pd.DataFrame(columns=["id", "reason"]), path)
    assert read_csv(path).to_dict("list") == {"id": [], "reason": []}


def test_no_text_cell_is_a_formula_and_numbers_stay_numbers(path):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1"]
    write_csv(pd.DataFrame({"=A1": formulas, "ratio": -1.5}), path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["'=A1", "ratio"], *([f"'{formula}", "-1.5"] for formula in formulas)]
