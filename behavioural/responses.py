"""Reading responses: one table, or a folder of participants' files and the server's database."""

from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import median

import pandas as pd

from crossview.behavioural import database
from crossview.behavioural.columns import list_some
from crossview.errors import InputError
from crossview.reading.columns import column_key, match_column, missing_column, to_label
from crossview.reading.tables import find_column, read_table, to_numbers
from crossview.storage.files import StrPath

SOURCE = "source_file"  # the column that says where each row was read
NOT_ASKED = "not asked"  # the native language of those whose file has no such column

_SPREADSHEETS = {".csv", ".tsv", ".xlsx", ".xlsm", ".sqlite"}
_NEVER_RESPONSES = {".html", ".png", ".svg", ".toml", ".log", ".psydat", ".sqlite-journal"}
_OTHER_SPELLINGS = {"judgment": "judgement"}


def read_responses(
    source: StrPath | pd.DataFrame, columns: Collection[str]
) -> tuple[pd.DataFrame, set[str], list[str]]:
    """All the rows, with `columns` under those names.

    Also returns the files that have no ids, and so lend their own names as `participant`, and notes on any left out.
    """
    if isinstance(source, pd.DataFrame):
        return _named(read_table(source), columns, "The table").assign(**{SOURCE: "the table"}), set(), []
    folder = Path(source).expanduser()
    if not folder.is_dir():
        return _named(_read(folder, columns), columns, str(source)).assign(**{SOURCE: folder.name}), set(), []

    paths = [path for path in sorted(folder.rglob("*")) if _may_hold_responses(path, folder)]
    # Beside spreadsheets, a text or JSON file is somebody's notes.
    candidates = [path for path in paths if _SPREADSHEETS & {suffix.lower() for suffix in path.suffixes}] or paths
    tables, partial, faults, nameless = {}, {}, {}, set()
    for path in candidates:
        name = path.relative_to(folder).as_posix()
        try:
            table = _read(path, columns)
        except InputError as error:
            if path.suffix == ".sqlite":
                raise
            faults[name] = str(error).replace(str(path), name)
            continue
        if table.empty:
            faults[name] = f"{name} has no answers yet."
        if not any(_find(table, column) for column in columns):
            continue
        ids = match_column(table.columns, "participant") or "participant"
        if "participant" in columns and (ids not in table or table[ids].isna().all()):
            table[ids] = Path(name).with_suffix("").as_posix()
            nameless.add(name)
        try:
            tables[name] = _named(table, columns, name)
        except InputError as error:
            partial[name], faults[name] = table, str(error)
    if not tables:
        raise InputError(
            next(
                (faults[name] for name in (*partial, *faults)),
                f"{folder} has no table with the columns {', '.join(columns)}.",
            )
        )
    usual = median(map(len, tables.values()))
    for name, table in partial.items():
        if _is_misnamed(table, columns, usual):
            raise InputError(faults[name])
        faults[name] = f"{name} has no column {list_some(repr(each) for each in columns if not _find(table, each))}."

    notes = []
    if faults:
        causes = " ".join(list(faults.values())[:8]) + f" There are {len(faults) - 8} more." * (len(faults) > 8)
        notes.append(f"Files left out, as they hold no answers that can be used. {causes}")
    names = (path.relative_to(folder).as_posix() for path in paths)
    if others := [name for name in names if name not in tables and name not in faults]:
        notes.append(f"Files left out, as they are not tables of responses: {list_some(others)}.")
    return _join(tables, columns), nameless, notes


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
    """Not hidden, not Excel's lock file, not a page, picture or log, and not part of an earlier analysis."""
    hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    analysed = path.parent != folder and (path.parent / "wald.csv").exists()
    return path.is_file() and not hidden and not analysed and path.suffix.lower() not in _NEVER_RESPONSES


def _read(path: Path, columns: Collection[str]) -> pd.DataFrame:
    return database.read_answers(path) if path.suffix == ".sqlite" else read_table(path, expected=columns)


def _find(table: pd.DataFrame, name: str) -> str | None:
    return match_column(table.columns, name) or match_column(table.columns, _OTHER_SPELLINGS.get(name, name))


def _named(table: pd.DataFrame, columns: Collection[str], label: str) -> pd.DataFrame:
    for name in columns:
        if (found := _find(table, name)) is None:
            raise missing_column(label, name, table.columns)
        if found != name:
            table = table.rename(columns={found: name})
    return table.reset_index(drop=True)


def _is_misnamed(table: pd.DataFrame, columns: Collection[str], usual_rows: float) -> bool:
    """Whether a file that lacks a column is a whole sitting, and not an aborted one or a list of participants."""
    found = [name for column in columns if (name := _find(table, column))]
    one_row_each = any(table[name].is_unique and not table[name].hasnans for name in found)
    return len(table) >= usual_rows and len(found) == len(columns) - 1 and not one_row_each


def _join(tables: dict[str, pd.DataFrame], columns: Collection[str]) -> pd.DataFrame:
    spelling = {column_key(name): name for name in columns}
    frames = [
        table.rename(columns=lambda name: name if name in columns else spelling.setdefault(column_key(name), name))
        for table in tables.values()
    ]
    joined = pd.concat(frames, ignore_index=True)
    joined[SOURCE] = [name for name, table in tables.items() for _ in range(len(table))]
    if native := match_column(joined.columns, "native_language"):
        unasked = [name for name, frame in zip(tables, frames, strict=True) if native not in frame]
        joined[native] = joined[native].astype(object).mask(joined[SOURCE].isin(unasked), NOT_ASKED)
    return joined
