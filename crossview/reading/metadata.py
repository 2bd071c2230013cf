"""Joining a table about the documents: to files by their names, and to rows by a column that both have."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import cells_of, match_column, to_label
from crossview.reading.prose import PROSE_SUFFIXES
from crossview.reading.records import Record, Table, label_of
from crossview.reading.tables import read_table

TEXT_SUFFIXES = PROSE_SUFFIXES | {".conllu", ".conll"}
_ENDING = re.compile(rf"(?i)({'|'.join(map(re.escape, TEXT_SUFFIXES))})(\.(gz|bz2|xz|zst))?$")
_KEYS = ("id", "doc_id", "file", "filename", "path")


def id_of(name: str) -> str:
    return _ENDING.sub("", name)


def _tails(name: object) -> list[str]:
    """`a/b` and `b`, for `A\\b.txt`."""
    parts = re.split(r"[/\\]", id_of(to_label(name)).casefold())
    return ["/".join(parts[start:]) for start in range(len(parts))]


def about_files(table: Table, names: Sequence[str], encoding: str | None, required: bool = False) -> dict[str, Record]:
    """The row for each of the named files that has one. A row may give less of the path, or more."""
    frame, label = read_table(table, expected=_KEYS, encoding=encoding), label_of(table)
    whole, ending = {_tails(name)[0]: [name] for name in names}, defaultdict(list)
    for name in names:
        for tail in _tails(name):
            ending[tail].append(name)

    def meant(cell: object) -> list[str]:
        return next(filter(None, map(whole.get, _tails(cell))), None) or ending.get(_tails(cell)[0], [])

    matched = {column: len({name for cell in frame[column] for name in meant(cell)}) for column in frame}
    key = max(frame, key=lambda column: (matched[column] > 0 and bool(match_column(_KEYS, column)), matched[column]))
    if required and not matched[key]:
        raise InputError(f"No column of {label} holds the names of the files, such as {names[0]}.")
    rows: dict[str, Record] = {}
    for cell, row in zip(frame.pop(key), cells_of(frame), strict=True):
        record = dict(zip(frame, row, strict=True))
        if len(found := meant(cell)) > 1:
            raise InputError(f"{label}: {cell!r} could be {found[0]} or {found[1]}. Write it with its subfolder.")
        if found and rows.setdefault(found[0], record) != record:
            raise InputError(f"{label} has more than one row for {found[0]}. Keep one.")
    if rows:
        log.info("%s is joined by its column %r, and has rows for %d of %d files.", label, key, len(rows), len(names))
    return rows


def with_metadata(frames: Iterator[pd.DataFrame], table: Table, encoding: str | None) -> Iterator[pd.DataFrame]:
    """By the first shared column that has a different value in each row of the table."""
    about = read_table(table, expected=_KEYS, encoding=encoding)
    for frame in frames:
        shared = [name for name in about if match_column(frame, name)]
        key = next((name for name in shared if about[name].dropna().map(to_label).is_unique), None)
        if key is None:
            raise InputError(f"{label_of(table)} needs a column that the documents have too, with no value twice.")
        rows = about.dropna(subset=key).astype(object)
        rows = rows.set_index(rows[key].map(to_label)).reindex(frame[match_column(frame, key)].map(to_label))
        yield frame.assign(**{name: rows[name].to_numpy() for name in rows if name not in shared})
