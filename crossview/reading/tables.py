"""A whole table, for the analyses that need all rows at once."""

import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from crossview.errors import InputError
from crossview.reading.columns import match_column, missing_column
from crossview.reading.grids import find_delimiter
from crossview.reading.numbers import decimal_mark, to_numbers
from crossview.reading.records import Table, is_delimited, label_of, read_records

__all__ = ["find_column", "number_style", "read_table", "to_numbers"]


def read_table(
    table: Table, required: Collection[str] = (), *, expected: Collection[str] = (), languages: Collection[str] = ()
) -> pd.DataFrame:
    """Read CSV, TSV, .xlsx, Parquet or JSON Lines, plain or compressed, or copy a DataFrame.

    Cells of CSV and TSV stay text, so that the id 007 stays 007: pass the numeric columns to `to_numbers`.
    A file's text is stripped of outer spaces, and its empty cells are missing values.

    Args:
        required: Columns that must be there, in any letter case or spacing. They come back under these names.
        expected: Columns that may be there, and help to tell the header from a title above it.
        languages: Those of the text, if known. They settle the code page of a file that is not in Unicode.
    """
    names = [*required, *expected]
    if isinstance(table, pd.DataFrame):
        frame = table.copy()
    else:
        # Without `object`, one empty cell would round a column of 18-digit ids to floats.
        frame = pd.DataFrame(list(read_records(table, names, languages)), dtype=object)
        frame = pd.DataFrame({name: _tidy(column) for name, column in frame.items()})
    frame.attrs = number_style(frame, table, names, languages)
    if frame.empty:
        raise InputError(f"{label_of(table)} has no rows of data.")
    return frame.rename(columns={find_column(frame, name, label_of(table)): name for name in required})


def number_style(
    rows: pd.DataFrame, table: object, expected: Collection[str] = (), languages: Collection[str] = ()
) -> dict[Any, Any]:
    """How a table writes numbers, from its first `rows`. `to_numbers` looks for this in a column's `attrs`."""
    delimiter = find_delimiter(Path(str(table)).expanduser(), expected, languages) if is_delimited(table) else None
    return {"decimal_mark": decimal_mark(rows), "delimiter": delimiter}


def _tidy(column: pd.Series) -> pd.Series:
    cells = [(unicodedata.normalize("NFC", cell.strip()) or None) if isinstance(cell, str) else cell for cell in column]
    if any(type(cell) is int and abs(cell) > 2**53 for cell in cells):
        return pd.Series(cells, dtype=object)
    return pd.Series(cells)


def find_column(frame: pd.DataFrame, name: str, label: str = "The table") -> str:
    """The frame's own name for the column `name`, whatever its letter case or spacing."""
    column = match_column(frame.columns, name)
    if column is None:
        raise missing_column(label, name, frame.columns)
    return column
