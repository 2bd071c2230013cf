"""CSV and its kin, as grids of text cells."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from crossview.errors import InputError
from crossview.reading import files
from crossview.reading.grids import SAMPLE_ROWS, count_named, header_index, width

_BLOCK = 1 << 22


def _first_rows(start: str, delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), files.MAX_LINE_CHARACTERS))
    rows = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
    return list(islice(filter(width, rows), SAMPLE_ROWS))


def find_delimiter(path: Path, expected: Collection[str] = (), encoding: str | None = None) -> str:
    """The separator that shows the expected columns and gives rows of one length.

    csv.Sniffer counts characters instead, and is misled by titles and by the punctuation of running text.
    """
    start = files.read_start(path, encoding)
    if re.match(r'"[^"\n]+"( "[^"\n]+")+\n|"[^"\n]+"\n"1" "', start):  # R's write.table
        return " "

    def fit(delimiter: str) -> tuple[int, bool, float, int]:
        rows = _first_rows(start, delimiter) or [[]]
        header, *body = rows[header_index(rows, expected) :]
        even = sum(len(row) == len(header) for row in body) / max(1, len(body))
        return count_named(header, expected), len(header) > 1, round(even * len(body) / len(rows), 1), len(header)

    return max("\t,;|" if files.suffix_of(path) != ".csv" else ",;\t|", key=fit)


def _has_quoting(path: Path, encoding: str | None) -> bool:
    """Spreadsheets quote tab-separated text and scripts do not. There, a quotation mark is part of the text."""
    reader = csv.reader(files.read_lines(path, (), encoding), delimiter="\t", skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        if sum(1 for _ in reader) == reader.line_num:
            return True
        # A cell seems to span lines. If every line is a whole row, two stray quotation marks have paired up.
        tabs = {line.count("\t") for line in files.read_lines(path, (), encoding) if not line.isspace()}
        return len(tabs) > 1 or tabs == {0}
    return False


def delimited_grids(path: Path, delimiter: str, encoding: str | None = None) -> Iterator[pd.DataFrame]:
    """The file's rows, many thousands at a time, with numbered columns."""
    start = files.read_start(path, encoding)
    header, *body = _first_rows(start, delimiter) or [[]]
    # R quotes all text, the header included, so a bare NA is a missing value. write.table leaves the row names unnamed.
    from_r = start.startswith(delimiter.join(f'"{name}"' for name in header) + "\n")
    row_names = bool(body) and len(body[0]) == len(header) + 1 and (from_r or (body[0][0] == "1" and delimiter == "\t"))
    backslashes = (from_r and (row_names or delimiter in " \t") and '\\"' in start) or delimiter == " "
    quoted = delimiter != "\t" or from_r or _has_quoting(path, encoding)
    spaced = f'{delimiter} "' in start.replace('""', "")
    bare_na = re.compile(rf'("[^"]*")|(?<![^{delimiter}\n])NA(?![^{delimiter}\n])'.encode())
    for number, block in enumerate(_whole_rows(path, delimiter, quoted, backslashes, encoding)):
        block = b'""' + delimiter.encode() + block if row_names and not number else block
        block = bare_na.sub(rb"\1", block) if from_r and b"NA" in block else block
        yield _parse(path, block, delimiter, quoted, 0 if spaced else max(map(len, body), default=0))


def _whole_rows(path: Path, delimiter: str, quoted: bool, backslashes: bool, encoding: str | None) -> Iterator[bytes]:
    """Blocks of UTF-8 that end where a row does. Arrow's own would let an open quotation mark swallow rows."""
    cell = rf'(?: *"[^"]*+(?:""[^"]*+)*+"|(?! *")[^{delimiter}\n]*+)'
    rows = re.compile(rf"(?:{cell}(?:{delimiter}{cell})*+\n)*+".encode())
    with files.open_text(path, encoding) as text:
        # Latin-1 passes the bytes of UTF-8 through, which is several times quicker than decoding and encoding them.
        codec = "latin-1" if text.encoding in ("utf-8", "utf-8-sig") else "utf-8"
        text.reconfigure(encoding=codec if codec == "latin-1" else text.encoding)
        rest = b""
        while more := text.read(_BLOCK) + text.readline(files.MAX_LINE_CHARACTERS):
            if len(more) >= files.MAX_LINE_CHARACTERS:
                raise files.long_line(path)
            block = more.encode(codec) if more.endswith("\n") else (more + "\n").encode(codec)
            block = block.replace(codecs.BOM_UTF8, b"") if b"\xef" in block else block
            block = rest + (block.replace(b'\\"', b'""') if backslashes else block)
            end = rows.match(block).end() if quoted and b'"' in block else len(block)  # type: ignore[union-attr]
            if end:
                yield block[:end]
            rest = block[end:]
            if len(rest) > files.MAX_LINE_CHARACTERS:
                break
    if rest:
        row = rest.partition(b"\n")[0][:60].decode("utf-8", "replace")
        raise InputError(f'{path}: unbalanced quotation marks in the row {row!r}. Inside quotes, write " as "".')


def _parse(path: Path, block: bytes, delimiter: str, quoted: bool, columns: int) -> pd.DataFrame:
    """Arrow reads rows of one length. Ragged ones, and quotation marks after a space, are left to the csv module."""
    names = [str(number) for number in range(columns)]
    with suppress(pa.ArrowInvalid):
        if columns:
            return pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quoted and '"', ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            ).to_pandas(use_threads=False)
    try:
        lines, quoting = io.StringIO(block.decode()), csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    except UnicodeDecodeError as error:
        raise files.undecodable(path, error) from None
    return pd.DataFrame(
        csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", quoting=quoting), dtype=object
    )
