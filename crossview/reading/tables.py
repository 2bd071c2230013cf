"""A whole table, for the analyses that need all rows at once."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from crossview.errors import InputError
from crossview.reading.columns import cells_of, match_column, missing_column
from crossview.reading.delimited import find_delimiter
from crossview.reading.numbers import decimal_mark, to_numbers
from crossview.reading.records import Table, is_delimited, label_of, read_frames

__all__ = ["find_column", "number_style", "read_table", "to_numbers"]


def read_table(
    table: Table,
    required: Collection[str] = (),
    *,
    expected: Collection[str] = (),
    languages: Collection[str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table in any format, or copy a DataFrame. Cells of CSV stay text: pass numeric columns to `to_numbers`.

    The `required` columns may be in any letter case or spacing, and come back under these names. They and the
    `expected` ones help to tell the header from a title above it. `languages` has no effect.
    """
    names = [*required, *expected]
    if isinstance(table, pd.DataFrame):
        frame = table.copy()
    else:
        frame = pd.concat([*read_frames(table, names, encoding)] or [pd.DataFrame()], ignore_index=True).apply(_typed)
    if frame.empty:
        raise InputError(f"{label_of(table)} has no rows of data.")
    frame.attrs = number_style(frame, table, names)
    return frame.rename(columns={find_column(frame, name, label_of(table)): name for name in required})


def number_style(rows: pd.DataFrame, table: object, expected: Collection[str] = ()) -> dict[Any, Any]:
    """How a table writes numbers, from its first `rows`. `to_numbers` looks for this in a column's `attrs`."""
    delimiter = find_delimiter(Path(str(table)).expanduser(), expected) if is_delimited(table) else None
    return {"decimal_mark": decimal_mark(rows), "delimiter": delimiter}


def _typed(column: pd.Series) -> pd.Series:
    """Numbers get their type, unless that would round long ids."""
    if column.dtype != object or any(type(cell) is int and abs(cell) > 2**53 for cell in column):
        return column
    return pd.Series(cells_of(column))


def find_column(frame: pd.DataFrame, name: str, label: str = "The table") -> str:
    """The frame's own name for the column `name`, whatever its letter case or spacing."""
    if (column := match_column(frame.columns, name)) is None:
        raise missing_column(label, name, frame.columns)
    return column
