"""Any table as a stream of DataFrames, each with some thousands of its rows."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from crossview.errors import InputError
from crossview.reading import files
from crossview.reading.columns import column_key, tidy
from crossview.reading.delimited import delimited_grids, find_delimiter
from crossview.reading.grids import grid_frames, workbook_grids

Record = dict[str, Any]
Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Iterable[Mapping[str, Any]]

MAX_STATISTICS_CELLS = 100_000_000
# An object with more keys holds data in them, as a map from ids does, and stays one column.
MAX_NESTED_KEYS, MAX_NESTING = 200, 5
_BATCH_ROWS = 4096
_PARQUET_ROWS = 64
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json", ".jl"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_DELIMITED = {".csv", ".tsv", ".tab", ".txt", ".dat", ""}
_PARQUET = {".parquet", ".pq"}
_STATISTICS = {".dta", ".sav", ".zsav"}
TABLE_SUFFIXES = JSON_SUFFIXES | _DELIMITED | WORKBOOK_SUFFIXES | _PARQUET | _STATISTICS


def label_of(table: object) -> str:
    return str(table) if isinstance(table, str | os.PathLike) else "The table"


def format_of(path: Path) -> str:
    """The file's suffix or, where that says little, the one that its first bytes call for."""
    if (suffix := files.suffix_of(path)) not in ("", ".txt", ".dat"):
        return suffix
    with files.open_bytes(path) as stream:
        start = stream.read(4096).replace(b"\0", b"")
    return ".parquet" if start[:4] == b"PAR1" else ".json" if re.match(rb'[\xbb-\xff[\s]*\{\s*"', start) else suffix


def is_delimited(table: object) -> bool:
    return isinstance(table, str | os.PathLike) and format_of(Path(table).expanduser()) in _DELIMITED


def read_frames(table: Table, expected: Collection[str] = (), encoding: str | None = None) -> Iterator[pd.DataFrame]:
    """The `expected` column names, the most important first, help to find the header, separator and sheet."""
    if isinstance(table, pd.DataFrame):
        named_index = any(name is not None and name not in table.columns for name in table.index.names)
        frame = (table.reset_index() if named_index else table).rename(columns=str)
        return (_flat(frame.iloc[start : start + _BATCH_ROWS]) for start in range(0, len(frame), _BATCH_ROWS))
    if not isinstance(table, str | os.PathLike):
        return record_frames(dict(row) if isinstance(row, Mapping) else {"text": row} for row in table)
    path = Path(table).expanduser()
    suffix = format_of(path)
    if suffix in _DELIMITED:
        return grid_frames(delimited_grids(path, find_delimiter(path, expected, encoding), encoding), path, expected)
    if suffix in WORKBOOK_SUFFIXES:
        sheets = workbook_grids(path, expected)
        frames = ((name, frame) for name in sheets for frame in grid_frames([sheets[name]], path, expected))
        return (frame.assign(sheet=name) if len(sheets) > 1 else frame for name, frame in frames)
    if suffix in JSON_SUFFIXES | _PARQUET:
        return record_frames(_parquet_records(path) if suffix in _PARQUET else json_records(path, encoding))
    if suffix in _STATISTICS:
        return read_frames(_statistics_frame(path, encoding))
    raise InputError(f"{path}: {suffix} files cannot be read. Unpack it if it is an archive. Save it as CSV if not.")


def record_frames(records: Iterator[Record], size: int = _BATCH_ROWS) -> Iterator[pd.DataFrame]:
    while batch := list(islice(records, size)):
        names = dict.fromkeys(chain(*batch))
        # `Author` in one record and `author` in the next are one column.
        first = {column_key(name): name for name in reversed(names)}
        if other := {name: first[column_key(name)] for name in names.keys() - first.values()}:
            batch = [{key if other.get(key, key) in row else other[key]: row[key] for key in row} for row in batch]
            names = dict.fromkeys(chain(*batch))
        columns = {str(name): [row.get(name) for row in batch] for name in names}
        # Without `object`, one empty cell would round a column of 18-digit ids to floats.
        yield _flat(pd.DataFrame(columns, range(len(batch)), dtype=object))


def _flat(frame: pd.DataFrame, depth: int = 0) -> pd.DataFrame:
    """Tidy columns, with `user.name` for the field `name` of the objects in `user`."""
    columns: dict[str, pd.Series] = {}
    for name, column in frame.items():
        cells = column.tolist() if "mixed" in pd.api.types.infer_dtype(column) and depth < MAX_NESTING else []
        objects = [cell if type(cell) is dict else {} for cell in cells] if dict in map(type, cells) else []
        if 0 < len(set(chain(*objects))) <= MAX_NESTED_KEYS:
            columns |= _flat(pd.DataFrame(objects, frame.index, dtype=object), depth + 1).add_prefix(f"{name}.").items()
            if (column := column.mask([type(cell) is dict for cell in cells])).isna().all():
                continue
        columns[name] = tidy(column)
    return pd.DataFrame(columns, frame.index)


def _statistics_frame(path: Path, encoding: str | None) -> pd.DataFrame:
    """Stata and SPSS, with each labelled value as its label."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if files.suffix_of(path) == ".dta" else pyreadstat.read_sav
    with files.reading_as("Stata or SPSS data", path):
        about = read(files.read_whole(path), metadataonly=True, encoding=encoding)[1]
        files.check_limit((about.number_rows or 0) * about.number_columns, MAX_STATISTICS_CELLS, path, "cells")
        return read(files.read_whole(path), apply_value_formats=True, formats_as_category=False, encoding=encoding)[0]


def _parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    with files.open_bytes(path) as stream, files.reading_as("Parquet", path):
        file = pyarrow.parquet.ParquetFile(stream if stream.seekable() else files.read_whole(path))
        stated = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        files.check_expansion(path, packed := path.stat().st_size, stated)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        # pandas stores an index of consecutive ids in the metadata alone.
        indexes, unpacked = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()), 0
        ids = {own["name"]: count(own["start"], own["step"]) for own in indexes if type(own) is dict and own["name"]}
        for batch in file.iter_batches(_PARQUET_ROWS, columns=names, use_threads=False):
            # Parquet stores a repeated value once, so the sizes that it states say little.
            files.check_expansion(path, packed, unpacked := unpacked + batch.get_total_buffer_size())
            yield from ({name: next(ids[name]) for name in ids} | record for record in batch.to_pylist())


def json_records(path: Path, encoding: str | None = None, holding: Collection[str] = ()) -> Iterator[Record]:
    """The objects of a JSON Lines file, or of one JSON array. With `holding`, other lines are not even parsed."""
    is_array = files.read_start(path, encoding).lstrip().startswith("[")
    texts = [files.read_text(path, files.MAX_WHOLE, encoding)] if is_array else files.read_lines(path, (), encoding)
    # Raw line breaks and tabs in a string do no harm.
    decoder = json.JSONDecoder(strict=False)
    for number, text in enumerate(texts, 1):
        if (text := text.strip()) and (not holding or any(part in text for part in holding)):
            try:
                value, end = decoder.raw_decode(text)
            except (json.JSONDecodeError, RecursionError) as error:
                line, cause = number + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "nested too deeply")
                raise InputError(f"{path}, line {line}: not valid JSON Lines ({cause}).") from None
            for record in value if is_array else (value,):
                if type(record) is not dict or end < len(text):
                    raise InputError(f'{path}, line {number}: expected one object a row, such as {{"text": "…"}}.')
                yield record
