"""Reading responses: one table, or a folder with a file for each participant."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from crossview.behavioural.columns import list_some
from crossview.errors import InputError
from crossview.reading.columns import column_key, match_column, missing_column, to_label
from crossview.reading.files import suffix_of
from crossview.reading.records import TABLE_SUFFIXES, label_of
from crossview.reading.tables import find_column, read_table, to_numbers
from crossview.storage.files import StrPath

_SPREADSHEETS = {".csv", ".tsv", ".xlsx"}
_OTHER_SPELLINGS = {"judgment": "judgement"}


def read_responses(source: StrPath | pd.DataFrame, columns: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """All the rows, with `columns` under those names, and notes on any file that was left out."""
    if isinstance(source, pd.DataFrame) or not Path(source).expanduser().is_dir():
        return _named(read_table(source, expected=columns), columns, label_of(source)), []

    folder = Path(source).expanduser()
    paths = [path for path in sorted(folder.rglob("*")) if _may_hold_responses(path, folder)]
    # Beside spreadsheets, a text or JSON file is somebody's notes.
    suffixes = _SPREADSHEETS if _SPREADSHEETS & set(map(suffix_of, paths)) else TABLE_SUFFIXES
    tables = {}
    for path in (path for path in paths if suffix_of(path) in suffixes):
        table = read_table(path, expected=columns)
        if any(match_column(table.columns, name) for name in columns):
            if match_column(table.columns, "participant") is None:
                table["participant"] = path.relative_to(folder).with_suffix("").as_posix()
            tables[path] = _named(table, columns, str(path))
    if not tables:
        raise InputError(f"{folder} has no table with the columns {', '.join(columns)}.")

    notes = []
    if unread := [path.name for path in paths if path not in tables]:
        notes.append(f"Files left out, as they are not tables of responses: {list_some(unread)}.")
    if copies := _copies(tables):
        notes.append(f"Files left out, as they repeat another file: {list_some(path.name for path in copies)}.")
    spelling: dict[str, str] = {}
    frames = [
        table.rename(columns=lambda name: name if name in columns else spelling.setdefault(column_key(name), name))
        for path, table in tables.items()
        if path not in copies
    ]
    return pd.concat(frames, ignore_index=True), notes


def select_rows(table: pd.DataFrame, where: Mapping[str, object]) -> pd.DataFrame:
    """The rows in which each column has its value. 1, 1.0 and 1,0 are the same value."""
    for name, value in where.items():
        column = table[find_column(table, name)]
        try:
            chosen = to_numbers(column) == float(str(value))
        except ValueError:
            chosen = column.map(to_label).str.casefold() == to_label(value).casefold()
        if not chosen.any():
            raise InputError(f"No row has {name}={value}. Its values are: {list_some(column.dropna().unique())}.")
        table = table[chosen]
    return table


def _may_hold_responses(path: Path, folder: Path) -> bool:
    """Not hidden, not Excel's lock file, not a page or picture, and not part of an earlier analysis."""
    hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    analysed = path.parent != folder and (path.parent / "wald.csv").exists()
    return path.is_file() and not hidden and not analysed and path.suffix not in {".html", ".png", ".svg", ".toml"}


def _named(table: pd.DataFrame, columns: Collection[str], label: str) -> pd.DataFrame:
    for name in columns:
        found = match_column(table.columns, name) or match_column(table.columns, _OTHER_SPELLINGS.get(name, name))
        if found is None:
            raise missing_column(label, name, table.columns)
        table = table.rename(columns={found: name})
    return table.reset_index(drop=True)


def _copies(tables: dict[Path, pd.DataFrame]) -> list[Path]:
    """Files that are the whole or the start of another: a second download, or one made part way through."""
    longest: dict[tuple[str, ...], pd.DataFrame] = {}
    copies = []
    for path in sorted(tables, key=lambda path: (-len(tables[path]), len(path.name))):
        table = tables[path]
        original = longest.setdefault(tuple(map(to_label, table.iloc[0])), table)
        if original is not table and original.head(len(table)).map(to_label).equals(table.map(to_label)):
            copies.append(path)
    return copies
