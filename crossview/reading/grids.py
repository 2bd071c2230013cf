"""Delimited text and spreadsheets: finding the table in a grid of cells."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import column_key, to_label
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, check_expansion, open_bytes, read_lines, suffix_of

Row = Sequence[Any]
_SAMPLE_ROWS = 60
_RULES = {"-", "--", "---", "–", "—", "```"}
_TOTALS = {"total", "totals", "grand total", "sum", "suma", "totales", "total general", "итого", "всего"}


def _width(row: Row) -> int:
    """The number of cells up to the last filled one."""
    width = len(row)
    while width and (row[width - 1] is None or (isinstance(row[width - 1], str) and not row[width - 1].strip())):
        width -= 1
    return width


def _named(row: Row, expected: Collection[str]) -> int:
    return len(
        {column_key(cell) for cell in row if isinstance(cell, str) and len(cell) < 100} & {*map(column_key, expected)}
    )


def _header_index(rows: Sequence[Row], expected: Collection[str]) -> int:
    """The row with the most expected names or, without any, the first that is as wide as most rows are."""
    named = [_named(row, expected) for row in rows]
    if any(named):
        return named.index(max(named))
    widths = [_width(row) for row in rows]
    counts = Counter(filter(None, widths))
    usual = max(counts, key=lambda width: (counts[width], width), default=0)
    return next((index for index, width in enumerate(widths) if width >= usual), 0)


def grid_records(rows: Iterable[Row], label: str, expected: Collection[str]) -> Iterator[dict[str, Any]]:
    """A record for each row below the header. Titles above it, blank rows and repeats of it are passed over.

    So is a last row of totals, and a row that holds nothing but dashes or the fence of a pasted code block.
    """
    rows = iter(rows)
    start = list(islice(rows, _SAMPLE_ROWS))
    if not start:
        return
    index = _header_index(start, expected)
    header = start[index][: _width(start[index])]
    names = _column_names(header)
    keys = Counter(map(column_key, header))
    if twice := [name for name in expected if keys[column_key(name)] > 1 and header.count(name) != 1]:
        raise InputError(f"{label} has more than one column {twice[0]!r}. Rename all but one.")
    size, total = len(names), None
    unusual = {"", *_RULES, *_TOTALS, *(str(name).strip(" :").lower() for name in header[:1])}
    for number, row in enumerate(chain(start[index + 1 :], rows), index + 2):
        # Most rows show by their first cell that they are ordinary.
        first = row[0] if len(row) == size else None
        if not (type(first) is str and first.strip(" :").lower() not in unusual and not first.isspace()):
            width = _width(row)
            if width > size:
                raise InputError(
                    f"{label}, row {number}: {width} cells under {size} column names. "
                    "Name every column, and put text that holds the separator in double quotes."
                )
            filled = [cell for cell in row if cell not in (None, "")]
            if not width or row[:width] == header or (size > 1 and _RULES.issuperset(filled)):
                continue
            row = [*row, *[None] * size]
            if _is_total(filled):
                yield from filter(None, [total])
                total = dict(zip(names, row, strict=False))
                continue
        if total:  # It was not the last row after all.
            yield total
            total = None
        yield dict(zip(names, row))  # noqa: B905 (the keyword costs a tenth of the time)
    if total:
        log.warning("%s: the last row holds totals and is left out.", label)


def _is_total(filled: Row) -> bool:
    """Whether the cells are the word "Total" beside numbers."""
    if str(filled[0]).strip(" :").lower() not in _TOTALS:
        return False
    rest = "".join(map(to_label, filled[1:]))
    return bool(rest) and not any(map(str.isalpha, rest))


def _column_names(header: Row) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = " ".join(to_label(cell).split()) or f"column {position}"
        names.append(name if name not in names else f"{name} ({position})")
    return names


def _csv_reader(lines: Iterable[str], delimiter: str, **options: Any) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **options)


def find_delimiter(path: Path, expected: Collection[str] = (), languages: Collection[str] = ()) -> str:
    """The separator that shows the expected columns and gives rows of one length.

    csv.Sniffer counts characters instead, and is misled by titles and by the punctuation of running text.
    """
    lines = list(islice(read_lines(path, languages), 10 * _SAMPLE_ROWS))

    def fit(delimiter: str) -> tuple[int, bool, float, int]:
        rows: list[Row] = []
        with suppress(csv.Error):
            rows.extend(islice(filter(_width, _csv_reader(lines, delimiter)), _SAMPLE_ROWS))
        if not rows:
            return 0, False, 0, 0
        header, *body = rows[_header_index(rows, expected) :]
        even = sum(len(row) == len(header) for row in body) / max(1, len(body))
        return _named(header, expected), len(header) > 1, round(even * len(body) / len(rows), 1), len(header)

    return max("\t,;|" if suffix_of(path) != ".csv" else ",;\t|", key=fit)


def _has_quoting(path: Path, languages: Collection[str]) -> bool:
    """Spreadsheets quote tab-separated text and scripts do not. There, a quotation mark is part of the text."""
    reader = _csv_reader(read_lines(path, languages), "\t", strict=True)
    try:
        if sum(1 for _ in reader) == reader.line_num:
            return True
    except csv.Error:
        return False
    # A cell seems to span lines. If every line is a whole row, two stray quotation marks have paired up.
    tabs = {line.count("\t") for line in read_lines(path, languages) if not line.isspace()}
    return len(tabs) > 1 or tabs == {0}


def delimited_rows(path: Path, delimiter: str, languages: Collection[str] = ()) -> Iterator[Row]:
    quoting = csv.QUOTE_NONE if delimiter == "\t" and not _has_quoting(path, languages) else csv.QUOTE_MINIMAL
    reader = _csv_reader(read_lines(path, languages), delimiter, strict=True, quoting=quoting)
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"{path}, line {line + 1}: a cell of over {MAX_DOCUMENT_CHARACTERS:,} characters, which is the limit. "
                "Split the document, or close its quotation mark."
            ) from None
        raise InputError(
            f'{path}, line {line + 1}: unbalanced quotation marks. Inside a quoted cell, write " as "".'
        ) from None


def workbook_rows(path: Path, expected: Collection[str]) -> Iterator[Row]:
    """The rows of the one visible sheet that holds the table."""
    import openpyxl

    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        parts = zipfile.ZipFile(content).infolist()
        check_expansion(path, len(content.getbuffer()), sum(part.file_size for part in parts))
        with warnings.catch_warnings(action="ignore"):  # about styles and other features that hold no data
            workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
        for row in _table_sheet(path, sheets, expected).iter_rows(values_only=True):
            yield [_unescape(cell) if isinstance(cell, str) else cell for cell in row]
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} cannot be read as an Excel workbook ({cause}). Save it again as .xlsx.") from None


def _unescape(cell: str) -> str:
    """Excel stores a carriage return as _x000D_."""
    return unicodedata.normalize("NFC", re.sub("(?:_x000D_|\r)\n?", "\n", cell))


def _table_sheet(path: Path, sheets: Sequence[Any], expected: Collection[str]) -> Any:
    def fit(sheet: Any) -> tuple[int, bool, bool]:
        rows = list(filter(_width, islice(sheet.iter_rows(values_only=True), _SAMPLE_ROWS)))
        named = max((_named(row, expected) for row in rows), default=0)
        return named, sum(_width(row) > 1 for row in rows) > 1, bool(rows)

    fits = [fit(sheet) for sheet in sheets]
    best = [sheet for sheet, own in zip(sheets, fits, strict=True) if own == max(fits)]
    if len(best) > 1 and max(fits)[2]:
        titles = ", ".join(repr(sheet.title) for sheet in best)
        raise InputError(f"{path} has a table on each of the sheets {titles}. Save the one you mean as its own file.")
    return best[0]
