"""Numbers as spreadsheets in different countries write them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crossview.errors import InputError
from crossview.reading.columns import to_label

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", ".", "-", "–", "—"}
ROWS_THAT_SHOW_NUMBERS = 1000
_CURRENCY = "$€£₽¥"


def _written_with(decimal: str) -> str:
    thousands = "," if decimal == "." else "."
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+"
    return rf"[+-]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


def decimal_mark(rows: pd.DataFrame) -> str | None:
    """The decimal mark that a table's text cells show beyond doubt, if they show just one."""
    shown = set()
    for _, column in rows.head(ROWS_THAT_SHOW_NUMBERS).items():
        cells = {to_label(cell).strip(_CURRENCY + "% \xa0") for cell in column if isinstance(cell, str)}
        cells = {cell for cell in cells if cell.lower() not in _MISSING}
        fitting = [mark for mark in ".," if all(re.fullmatch(_written_with(mark), cell) for cell in cells)]
        if len(fitting) == 1:
            shown.update(fitting)
    return shown.pop() if len(shown) == 1 else None


def to_numbers(series: pd.Series) -> pd.Series:
    """A column as floats, with NaN where a cell is empty or says NA.

    The column as a whole decides whether a mark is decimal or separates thousands, and failing that its `attrs`,
    from `number_style`. 12% is 0.12.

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


def _doubtful_decimal_mark(written: pd.Series, table: Mapping[Any, Any]) -> str | None:
    """For a column in which every mark has three digits after it, as in 51.697. None if nothing settles it."""
    if table.get("decimal_mark"):
        return table["decimal_mark"]
    # Spreadsheets put semicolons between the cells where the decimal mark is a comma.
    if written.str.contains(",").any():
        return "," if table.get("delimiter") == ";" else None
    # 850 beside 1.200 suggests thousands, as does money. Measurements have their three decimals throughout.
    suggests_thousands = written.str.contains(rf"^-?[0-9]{{3}}$|[{_CURRENCY}]").any()
    return None if suggests_thousands or table.get("delimiter") == ";" else "."


def _parse(written: pd.Series, column: pd.Series) -> np.ndarray:
    numbers = np.full(len(written), np.nan)
    written = written[~written.str.lower().isin(_MISSING)]
    text = written.str.replace("−", "-").str.replace(r"\s+", " ", regex=True)
    is_percent = text.str.endswith("%").to_numpy(bool)
    text = text.str.replace(rf"^(-?)[{_CURRENCY}] ?| ?[{_CURRENCY}%]$", r"\1", regex=True)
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
    if with_point.all() and with_comma.all() and (marked := text.str.contains("[.,]").to_numpy(bool)).any():
        settled = _doubtful_decimal_mark(written, column.attrs)
        if settled is None:
            raise problem(
                marked,
                "where the mark could be decimal or separate thousands. "
                "Save it without separators, or with a fourth decimal place.",
            )
        decimal = settled
    plain = text.str.replace(rf"[^0-9eE+\-{decimal}]", "", regex=True).str.replace(",", ".")
    numbers[written.index] = plain.to_numpy().astype(float) / np.where(is_percent, 100, 1)
    return numbers
