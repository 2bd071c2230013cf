"""Numbers as spreadsheets in different countries write them."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from crossview.errors import InputError
from crossview.reading.columns import cells_of, to_label

ROWS_THAT_SHOW_NUMBERS = 1000
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", ".", "-", "–", "—"}
_CURRENCY = "[$€£₽¥]"
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+\-−]?(?:{_CURRENCY}\s?-?)?(?=[{mark}]?[0-9])(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}\s'’][0-9]{{3}})+)"
        rf"(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?(?:\s?(?:%|{_CURRENCY}))?"
    )
    for mark, other in (".,", ",.")
}


def _texts(column: pd.Series) -> list[str]:
    """The distinct cells that need interpreting, which a spreadsheet's own numbers do not."""
    cells = dict.fromkeys(to_label(cell) for cell in cells_of(column) if not isinstance(cell, int | float | np.number))
    return [cell for cell in cells if cell.lower() not in _MISSING]


def _fitting_marks(texts: Collection[str]) -> str:
    return "".join(mark for mark, pattern in _WRITTEN_WITH.items() if all(map(pattern.fullmatch, texts)))


def decimal_mark(rows: pd.DataFrame) -> str | None:
    """The decimal mark that a table's text cells show beyond doubt, if they show just one."""
    columns = (column for _, column in rows.head(ROWS_THAT_SHOW_NUMBERS).items())
    shown = {_fitting_marks(_texts(column)) for column in columns if _fitting_marks(_texts(column.head(1)))} & {
        ".",
        ",",
    }
    return shown.pop() if len(shown) == 1 else None


def to_numbers(series: pd.Series) -> pd.Series:
    """A column as floats, with NaN where a cell is empty or says NA, and 0.12 for 12%.

    The column as a whole decides whether a mark is decimal or separates thousands, and failing that its `attrs`,
    from `number_style`. `InputError` names a value that is no finite number, or that could be read in two ways.
    """
    if not pd.api.types.is_numeric_dtype(series):
        mark = _column_mark(texts := _texts(series), series)
        plain = (re.sub(rf"[^0-9eE+\-{mark}]", "", text.replace("−", "-")).replace(",", ".") for text in texts)
        value = {text: float(own) / (100 if "%" in text else 1) for text, own in zip(texts, plain, strict=True)}
        series = series.astype(object).map(
            lambda cell: cell if isinstance(cell, int | float | np.number) else value.get(to_label(cell), np.nan)
        )
    if np.isinf(numbers := series.astype("float64")).any():
        raise InputError(f"Column {series.name!r} holds an infinite value.")
    return numbers


def _column_mark(texts: list[str], column: pd.Series) -> str:
    def refuse(culprits: list[str], what: str) -> None:
        if culprits:
            raise InputError(f"Column {column.name!r} holds {culprits[0][:40]!r}, {what}")

    if not (marks := _fitting_marks(texts)):
        refuse([text for text in texts if not _fitting_marks([text])], "which is not a number.")
        refuse([text for text in texts if _fitting_marks([text]) == ","], "and points too. Use one decimal mark.")
    if not all("%" in text for text in texts):
        refuse([text for text in texts if "%" in text], "among numbers without %. Write them all in one way.")
    if len(marks) == 1 or column.attrs.get("decimal_mark"):
        return marks if len(marks) == 1 else column.attrs["decimal_mark"]
    # Every mark has three digits after it. Spreadsheets part cells with semicolons where the decimal mark is a comma.
    # 850 beside 1.200 suggests thousands, as does money. Measurements have their three decimals throughout.
    semicolons, written = column.attrs.get("delimiter") == ";", "\n".join(texts)
    if not (semicolons and "," in written) and (semicolons or re.search(rf"(?m),|^-?[0-9]{{3}}$|{_CURRENCY}", written)):
        advice = "where the mark could be decimal or separate thousands. Drop the separators, or add a fourth decimal."
        refuse([text for text in texts if "." in text or "," in text], advice)
    return "," if "," in written else "."
