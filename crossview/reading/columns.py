"""Column names and cell values, however they were typed."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd

from crossview.errors import InputError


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
