"""CSV and its kin, as grids of text cells."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from crossview.errors import InputError
from crossview.reading import files
from crossview.reading.grids import SAMPLE_ROWS, count_named, header_index, width


def _rows(lines: Iterable[str], delimiter: str, **options: Any) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * files.MAX_LINE_CHARACTERS))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **options)


def find_delimiter(path: Path, expected: Collection[str] = (), encoding: str | None = None) -> str:
    """The one that shows the expected columns and gives even rows. csv.Sniffer is misled by titles and punctuation."""
    start = files.read_start(path, encoding)

    def fit(delimiter: str) -> tuple[int, bool, float, int]:
        rows = [*islice(filter(width, _rows(io.StringIO(start), delimiter)), SAMPLE_ROWS)] or [[]]
        header, *body = rows[header_index(rows, expected) :]
        even = sum(len(row) == len(header) for row in body) / max(1, len(body))
        return count_named(header, expected), len(header) > 1, round(even * len(body) / len(rows), 1), len(header)

    by_write_table = re.match(r'"[^"\n]+"(( "[^"\n]+")+\n|\n"1" ")', start)
    return " " if by_write_table else max("\t,;|" if files.suffix_of(path) != ".csv" else ",;\t|", key=fit)


def _has_quoting(path: Path, encoding: str | None) -> bool:
    """Spreadsheets quote tab-separated text and scripts do not. There, a quotation mark is part of the text."""
    if not any(b'"' in block for block in files.read_blocks(path, encoding)):
        return False
    reader = _rows(files.read_lines(path, (), encoding), "\t", strict=True)
    with suppress(csv.Error):
        if sum(1 for _ in reader) == reader.line_num:
            return True
        # A cell seems to span lines. If every line is a whole row, two stray quotation marks have paired up.
        tabs = {line.count("\t") for line in files.read_lines(path, (), encoding) if not line.isspace()}
        return len(tabs) > 1 or tabs == {0}
    return False


def delimited_grids(path: Path, delimiter: str, encoding: str | None = None) -> Iterator[pd.DataFrame]:
    """The file's rows, many thousands at a time, in numbered columns."""
    start = files.read_start(path, encoding)
    # R quotes all text, the header included, so a bare NA is no value. write.table escapes with \ and leaves the row
    # names out of the header.
    from_r = bool(re.match(rf'"[^"\n]*"([{delimiter}]"[^"\n]*")*\n', start))
    backslashes = from_r and (delimiter == " " or bool(re.search(r'\\"\w', start)))
    sample = io.StringIO(start.replace('\\"', '""') if backslashes else start)
    header, first = islice(chain[list[str]](_rows(sample, delimiter), [[], []]), 2)
    row_names = len(first) == len(header) + 1 and (from_r or (delimiter == "\t" and first[0] == "1"))
    quoted = delimiter != "\t" or from_r or _has_quoting(path, encoding)
    columns = 0 if f'{delimiter} "' in start.replace('""', "") else len(first)
    cell = rf'(?: *"[^"]*+(?:""[^"]*+)*+"|(?! *")[^{delimiter}\n]*+)'
    whole_rows = re.compile(rf"(?:{cell}(?:[{delimiter}]{cell})*+(?:\n|\Z))*+".encode())
    bare_na = re.compile(rf'("[^"]*")|(?<![^{delimiter}\n])NA(?![^{delimiter}\n])'.encode())
    rest = f'""{delimiter}'.encode() if row_names else b""
    for more in files.read_blocks(path, encoding):
        block = rest + (more.replace(b'\\"', b'""') if backslashes else more)
        block = re.sub(b"\r\n?", b"\n", block) if b"\r" in block and (from_r or b'"' in block) else block
        # Blocks end where a row does. Left to itself, Arrow would let an open quotation mark swallow rows.
        end = match.end() if quoted and b'"' in block and (match := whole_rows.match(block)) else len(block)
        block, rest = block[:end], block[end:]
        with files.reading_as("a table", path):
            block = bare_na.sub(lambda found: found[1] or b'""', block) if from_r and b"NA" in block else block
            yield _parse(block, delimiter, quoted, columns)
        if len(rest) > files.MAX_LINE_CHARACTERS:
            break
    if row := rest.partition(b"\n")[0][:60].decode("utf-8", "replace"):
        raise InputError(f'{path}: unbalanced quotation marks in the row {row!r}. Inside quotes, write " as "".')


def _parse(block: bytes, delimiter: str, quoted: bool, columns: int) -> pd.DataFrame:
    """Arrow reads rows of this many columns. Ragged ones, and quotation marks after a space, need the csv module."""
    if names := [*map(str, range(columns))]:
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quoted and '"', ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            ).to_pandas(use_threads=False)
    rows = _rows(io.StringIO(block.decode(), None), delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
    return pd.DataFrame(dict(enumerate(zip_longest(*rows))), dtype=object)
