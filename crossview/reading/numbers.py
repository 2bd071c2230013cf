"""Numbers as spreadsheets in different countries write them."""

import re

import numpy as np
import pandas as pd

from crossview.errors import InputError
from crossview.reading.columns import to_label

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", ".", "-", "–", "—"}
_SAMPLE_ROWS = 200
_CURRENCY = r"[$€£₽¥]"


def _written_with(decimal: str) -> str:
    thousands = "," if decimal == "." else "."
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+"
    return rf"[+-]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


def decimal_mark(frame: pd.DataFrame) -> str | None:
    """The decimal mark that a table's text cells show beyond doubt, if they show just one."""
    shown = set()
    for _, column in frame.head(_SAMPLE_ROWS).items():
        cells = {cell for cell in column if isinstance(cell, str) and cell.lower() not in _MISSING}
        fitting = [mark for mark in ".," if all(re.fullmatch(_written_with(mark), cell) for cell in cells)]
        if len(fitting) == 1:
            shown.update(fitting)
    return shown.pop() if len(shown) == 1 else None


def to_numbers(series: pd.Series) -> pd.Series:
    """A column as floats, with NaN where a cell is empty or says NA.

    The column as a whole decides whether a comma is a decimal mark or separates thousands. 12% is 0.12.

    Raises:
        InputError: If a value is no finite number, or if the column could be read in two ways.
    """
    if pd.api.types.is_numeric_dtype(series):
        numbers = series.astype("float64")
    else:
        cells = series.to_numpy(dtype=object)
        # A spreadsheet's own numbers need no interpreting, whatever the text cells beside them look like.
        is_number = np.fromiter((isinstance(cell, int | float | np.number) for cell in cells), bool, len(cells))
        values = np.empty(len(cells))
        values[is_number] = cells[is_number]
        codes, texts = pd.factorize(np.array([to_label(cell) for cell in cells[~is_number]], dtype=object))
        values[~is_number] = _parse(pd.Series(texts, dtype=object), series)[codes]
        numbers = pd.Series(values, index=series.index, name=series.name)
    if np.isinf(numbers).any():
        raise InputError(f"Column {series.name!r} holds an infinite value.")
    return numbers


def _parse(written: pd.Series, column: pd.Series) -> np.ndarray:
    numbers = np.full(len(written), np.nan)
    written = written[~written.str.lower().isin(_MISSING)]
    text = written.str.replace("−", "-").str.replace(r"\s+", " ", regex=True)
    is_percent = text.str.endswith("%").to_numpy(bool)
    text = text.str.replace(rf"^(-?){_CURRENCY} ?| ?(?:{_CURRENCY}|%)$", r"\1", regex=True)
    with_point = text.str.fullmatch(_written_with(".")).to_numpy(bool)
    with_comma = text.str.fullmatch(_written_with(",")).to_numpy(bool)

    def problem(which: np.ndarray, what: str) -> InputError:
        return InputError(f"Column {column.name!r} holds {written[which].iloc[0][:40]!r}, {what}")

    if not (with_point | with_comma).all():
        raise problem(~(with_point | with_comma), "which is not a number.")
    if not with_point.all() and not with_comma.all():
        raise problem(~with_point, f"and also {written[~with_comma].iloc[0]!r}. Use one decimal mark throughout.")
    if is_percent.any() and not is_percent.all():
        raise problem(is_percent, "among numbers without %. Write them all in one way.")
    decimal = "." if with_point.all() else ","
    if with_point.all() and with_comma.all():
        # Every mark has three digits after it, as in 1,200. The rest of the table may show what it means.
        shown = column.attrs.get("decimal_mark")
        decimal = shown or "."
        doubtful = text.str.contains("." if decimal == "," else ",", regex=False).to_numpy(bool)
        if doubtful.any() and shown != ".":
            raise problem(
                doubtful, "where the mark could be decimal or separate thousands. Save it without separators."
            )
    plain = text.str.replace(rf"[^0-9eE+\-{decimal}]", "", regex=True).str.replace(",", ".")
    numbers[written.index] = plain.to_numpy().astype(float) / np.where(is_percent, 100, 1)
    return numbers
