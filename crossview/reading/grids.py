"""Finding the table in a grid of cells, and the grids of a workbook."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import pandas as pd
import python_calamine

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import cells_of, column_key, list_columns, tidy, to_label
from crossview.reading.files import read_whole, reading_as

Row = Sequence[Any]
SAMPLE_ROWS = 60
_RULES = {"-", "--", "---", "–", "—", "```"}
_QUALTRICS = ("V1", "ResponseId", "StartDate")
_TOTALS = {"total", "totals", "grand total", "sum", "suma", "totales", "total general", "итого", "всего"}


def width(row: Row) -> int:
    """The number of cells up to the last filled one."""
    return max((size for size, cell in enumerate(row, 1) if cell is not None and str(cell).strip()), default=0)


def count_named(row: Row, expected: Collection[str]) -> int:
    keys = {column_key(cell) for cell in row if isinstance(cell, str) and len(cell) < 100}
    return len(keys.intersection(map(column_key, expected)))


def header_index(rows: Sequence[Row], expected: Collection[str]) -> int:
    """The row with the most expected names or, without any, the first that is as wide as most rows are."""
    named = [count_named(row, expected) for row in rows]
    if any(named):
        return named.index(max(named))
    counts = Counter(filter(None, map(width, rows)))
    usual = max(counts, key=lambda size: (counts[size], size), default=0)
    return next((index for index, row in enumerate(rows) if width(row) >= usual), 0)


def grid_frames(grids: Iterable[pd.DataFrame], label: Path, expected: Collection[str]) -> Iterator[pd.DataFrame]:
    """The rows below the header, less blank ones, repeats of the header, rules of dashes and a last row of totals."""
    grids = (grid.apply(tidy) for grid in grids if grid.size)
    if (first := next(grids, None)) is None:
        return
    start = cells_of(first.head(SAMPLE_ROWS))
    index = header_index(start, expected)
    header = start[index][: width(start[index])]
    names = _column_names(header, label, expected)
    # Qualtrics repeats the names as questions, and then as JSON.
    for below, row in enumerate(start[index + 1 : index + 3], index + 1):
        if (count_named(header, _QUALTRICS) and count_named(row, _QUALTRICS)) or '{"ImportId"' in str(row):
            index = below
    number = index + 2
    for grid, following in pairwise(chain([first.iloc[index + 1 :]], grids, [None])) if names else ():
        assert grid is not None
        grid.index = pd.RangeIndex(number, number := number + len(grid))
        if (beyond := grid.iloc[:, len(names) :].notna().any(axis=1)).any():
            raise InputError(
                f"{label}, row {beyond.idxmax()}: more cells than the {len(names)} column names. "
                "Name every column, and put text that holds the separator in double quotes."
            )
        grid = grid.iloc[:, : len(names)]
        frame = grid.set_axis(names[: grid.shape[1]], axis=1).reindex(columns=names)
        # Most rows show by their first cell that they are ordinary.
        if len(odd := frame[frame[names[0]].isna() | frame[names[0]].isin([*_RULES, str(header[0])])]):
            frame = frame.drop(odd.index[[_is_filler(row, header) for row in cells_of(odd)]])
        if following is None and len(frame) and _is_total(cells_of(frame.tail(1))[0]):
            log.warning("%s: the last row holds totals and is left out.", label)
            frame = frame.iloc[:-1]
        yield frame


def _is_filler(row: Row, header: Row) -> bool:
    filled = {*row} - {None}
    return not filled or row == header or (len(row) > 1 and filled <= _RULES)


def _is_total(row: Row) -> bool:
    """Whether the cells are the word "Total" beside numbers."""
    first, *rest = filter(None, map(to_label, row))
    return first.strip(" :").lower() in _TOTALS and bool(rest) and not any(map(str.isalpha, "".join(rest)))


def _column_names(header: Row, label: Path, expected: Collection[str]) -> list[str]:
    keys = Counter(map(column_key, header))
    if twice := [name for name in expected if keys[column_key(name)] > 1 and header.count(name) != 1]:
        raise InputError(f"{label} has more than one column {twice[0]!r}. Rename all but one.")
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = " ".join(to_label(cell).split()) or f"column {position}"
        names.append(name if name not in names else f"{name} ({position})")
    return names


def workbook_grids(path: Path, expected: Collection[str]) -> dict[str, pd.DataFrame]:
    """The one visible sheet that holds the table or, if a column `sheet` is expected, each that does."""
    with reading_as("a workbook", path), python_calamine.load_workbook(read_whole(path)) as book:
        names = [each.name for each in book.sheets_metadata if each.visible == python_calamine.SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names}

    def fit(rows: Sequence[Row]) -> tuple[bool, bool, bool]:
        rows = list(filter(width, rows[:SAMPLE_ROWS]))
        named = any(count_named(row, [*expected][:1]) for row in rows[:-1])
        return named, named or sum(width(row) > 1 for row in rows) > 1, bool(rows)

    fits = {name: fit(rows) for name, rows in sheets.items()}
    best = [name for name in fits if fits[name] == max(fits.values()) and any(fits[name])]
    if len(best) > 1 and not count_named(["sheet"], expected):
        raise InputError(f"{path} has a table on each of the sheets {list_columns(best)}. Save each as its own file.")
    if others := [name for name in fits if fits[name][1] and name not in best]:
        log.warning("%s: %s is read, and not %s.", path, list_columns(best), list_columns(others))
    return {name: pd.DataFrame(([*map(_as_shown, row)] for row in sheets[name]), dtype=object) for name in best}


def _as_shown(cell: Any) -> Any:
    """Workbooks store 7 as 7.0, and keep the line endings of pasted text."""
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n").replace("\r", "\n")
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63 else cell
