"""Any table as a stream of records, one dictionary a row."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from crossview.errors import InputError
from crossview.reading.files import check_expansion, open_bytes, open_text, read_lines, read_text, suffix_of
from crossview.reading.grids import delimited_rows, find_delimiter, grid_records, workbook_rows

Record = dict[str, Any]
Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Iterable[Mapping[str, Any]]

MAX_JSON_ARRAY_CHARACTERS = 500_000_000
_BATCH_ROWS = 2048
_PARQUET_ROWS = 64
_START_CHARACTERS = 4096
JSON_SUFFIXES = {".jsonl", ".ndjson", ".json", ".jl"}
_DELIMITED = {".csv", ".tsv", ".tab", ".txt", ".dat", ""}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
_PARQUET = {".parquet", ".pq"}
_ARCHIVES = {".zip", ".tar", ".tgz", ".7z", ".rar"}
TABLE_SUFFIXES = JSON_SUFFIXES | _DELIMITED | WORKBOOK_SUFFIXES | _PARQUET

# Escapes are consumed left to right, so that only half an emoji, as in a truncated tweet, reaches the group.
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


def label_of(table: object) -> str:
    return str(table) if isinstance(table, str | os.PathLike) else "The table"


def is_delimited(table: object) -> bool:
    return isinstance(table, str | os.PathLike) and suffix_of(Path(table)) in _DELIMITED


def read_records(table: Table, expected: Collection[str] = (), languages: Collection[str] = ()) -> Iterator[Record]:
    """Stream a table's rows.

    The `expected` column names help to find the header, separator and sheet, and `languages` the encoding.
    """
    if isinstance(table, pd.DataFrame):
        return _frame_records(table)
    if not isinstance(table, str | os.PathLike):
        return (dict(row) if isinstance(row, Mapping) else {"text": row} for row in table)
    path = Path(table).expanduser()
    suffix = suffix_of(path)
    if suffix in JSON_SUFFIXES:
        return json_records(path, languages)
    if suffix in _PARQUET:
        return _parquet_records(path)
    if suffix in WORKBOOK_SUFFIXES:
        return grid_records(workbook_rows(path, expected), str(path), expected)
    if suffix in _DELIMITED:
        return grid_records(
            delimited_rows(path, find_delimiter(path, expected, languages), languages), str(path), expected
        )
    if suffix in _ARCHIVES:
        raise InputError(f"{path} is an archive. Unpack it, and give the file or folder that it holds.")
    raise InputError(f"{path}: {suffix} files cannot be read. Save it as CSV, TSV, .xlsx, Parquet or JSON Lines.")


def _frame_records(frame: pd.DataFrame) -> Iterator[Record]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = [str(name) for name in frame.columns]
    for start in range(0, len(frame), _BATCH_ROWS):
        columns = [column.tolist() for _, column in frame.iloc[start : start + _BATCH_ROWS].items()]
        yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    with open_bytes(path) as stream:
        try:
            file = pyarrow.parquet.ParquetFile(stream if stream.seekable() else pa.BufferReader(stream.read()))
            unpacked = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
            check_expansion(path, path.stat().st_size, unpacked)
            names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
            records = _within_limit(path, file.iter_batches(_PARQUET_ROWS, columns=names, use_threads=False))
            # pandas stores an index of consecutive ids in the metadata alone.
            index = next(iter((file.schema_arrow.pandas_metadata or {}).get("index_columns", ())), None)
            if isinstance(index, dict) and index["name"] and index["name"] not in names:
                ids = count(index["start"], index["step"])
                records = ({index["name"]: next(ids), **record} for record in records)
            yield from records
        except (pa.ArrowException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{path} cannot be read as Parquet: {cause}") from None


def _within_limit(path: Path, batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    """Parquet stores a repeated value once, so the sizes that it states say little."""
    packed, unpacked = path.stat().st_size, 0
    for batch in batches:
        unpacked += batch.get_total_buffer_size()
        check_expansion(path, packed, unpacked)
        yield from batch.to_pylist()


def _mend_emoji(text: str) -> str:
    if "\\ud" not in text and "\\uD" not in text:
        return text
    return _ESCAPES.sub(lambda match: "\\ufffd" if match[1] else match[0], text)


def json_records(path: Path, languages: Collection[str] = (), holding: Collection[str] = ()) -> Iterator[Record]:
    """The objects of a JSON Lines file, or of one JSON array. With `holding`, other lines are not even parsed."""
    with open_text(path, languages) as text:
        is_array = text.read(_START_CHARACTERS).lstrip("\ufeff \t\n").startswith("[")
    # Raw line breaks and tabs in a string do no harm.
    decoder = json.JSONDecoder(strict=False)
    number = 1
    try:
        if is_array:
            records = decoder.decode(_mend_emoji(read_text(path, MAX_JSON_ARRAY_CHARACTERS, languages)))
            if not all(isinstance(record, dict) for record in records):
                raise InputError(f'{path} must be a list of objects such as {{"text": "…"}}.')
            yield from records
            return
        for number, line in enumerate(read_lines(path, languages), 1):
            if (line := line.strip()) and (not holding or any(part in line for part in holding)):
                record, end = decoder.raw_decode(_mend_emoji(line) if "\\" in line else line)
                if type(record) is not dict or end < len(line):
                    raise InputError(f'{path}, line {number}: expected one object a line, such as {{"text": "…"}}.')
                yield record
    except json.JSONDecodeError as error:
        line_number = error.lineno if is_array else number
        raise InputError(
            f"{path}, line {line_number}, column {error.colno}: not valid JSON Lines ({error.msg})."
        ) from None
    except RecursionError:
        raise InputError(f"{path}, line {number}: the JSON is nested too deeply.") from None
