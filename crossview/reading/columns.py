"""Column names and cell values, however they were typed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pandas as pd
import pyarrow as pa

from crossview.errors import InputError

# Excel's errors, with #N/A in its main languages, and what Reddit leaves of an account or a post.
_NO_VALUE = {"", "#N/A", "#N/D", "#NV", "#Н/Д", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "[deleted]", "[removed]"}
# The marks that compose with a letter, and their first bytes in UTF-8, which are far quicker to look for.
_MARK, _MARK_BYTES = "[\u0300-\u036f\u0653-\u0655\u0900-\u1bff\u3099\u309a]", b"\xcc\xcd\xd9\xe0\xe1\xe3"


@lru_cache(maxsize=4096)
def column_key(name: object) -> str:
    """The same for `Topic Words`, `topic_words` and `topicWords`."""
    return re.sub(r"[\s_.\-\u200b]+", "", unicodedata.normalize("NFC", str(name)).casefold())


def match_column(columns: Iterable[Any], name: str) -> Any | None:
    """The column called `name`, in any letter case or spacing. An exact match wins."""
    matches = [column for column in columns if column_key(column) == column_key(name)]
    if name in matches:
        return name
    if len(matches) > 1:
        raise InputError(f"The columns {list_columns(matches)} could each be {name!r}. Rename all but one.")
    return matches[0] if matches else None


def list_columns(columns: Iterable[Any]) -> str:
    names = [repr(str(column)[:40]) for column in columns]
    return ", ".join(names[:30] + ["…"] * (len(names) > 30)) or "none"


def missing_column(label: str, name: str, columns: Iterable[Any]) -> InputError:
    return InputError(f"{label} has no column {name!r}. Its columns are: {list_columns(columns)}.")


def is_missing(value: object) -> bool:
    return value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)


def to_label(value: object) -> str:
    """An id or a group's name as text. Spreadsheets and pandas turn 7 into 7.0; this gives "7" for both."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if is_missing(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def cells_of(table: pd.Series | pd.DataFrame) -> list[Any]:
    """A column's cells, or a table's rows, with None for a missing value."""
    return table.to_numpy(object, na_value=None).tolist()


def tidy(column: pd.Series) -> pd.Series:
    """Text without outer spaces and with composed accents. What stands for no value becomes a missing one."""
    with suppress(UnicodeEncodeError):
        column = column.infer_objects() if pd.api.types.infer_dtype(column) == "string" else column
    if not isinstance(column.array, pd.arrays.ArrowStringArray):
        return pd.Series([*map(_tidy, cells_of(column))], column.index, object) if column.dtype.kind == "O" else column
    content = b"".join(chunk.buffers()[2] or b"" for chunk in pa.chunked_array(pa.array(column)).chunks)
    if any(byte in content for byte in _MARK_BYTES) and (marked := column.str.contains(_MARK, na=False)).any():
        column = column.mask(marked, column[marked].map(_tidy))
    column = column.str.strip()
    return column.mask(empty) if (empty := column.isin(_NO_VALUE)).any() else column


def _tidy(cell: Any) -> Any:
    if isinstance(cell, str) and not cell.isascii():
        # A truncated tweet can end in half an emoji, and RTF writes each in two halves.
        cell = unicodedata.normalize("NFC", cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return cell if not isinstance(cell, str) else None if cell.strip() in _NO_VALUE else cell.strip()
