"""CSV files that are safe to open in a spreadsheet and read back unchanged.

Text is always quoted and nothing else is. That is how the id `007` and the word `null` come back as text, and how
empty text differs from a missing value.
"""

import codecs
import io
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from crossview.storage.files import StrPath, atomic_file, refusing_damage

# An apostrophe stops a spreadsheet from reading a formula. Text that already looks escaped gets one more.
_FORMULA = r"('*(?: *[=+\-@]|[\t\r\n]))"
_QUOTED = re.compile(rb'(?:"[^"]*")+')
_ROWS_AT_ONCE = 100_000


def write_csv(table: pd.DataFrame | Iterable[pd.DataFrame], path: StrPath) -> None:
    """Write a table, without its index, as UTF-8 with the byte-order mark that Excel needs.

    A table too large for memory may come in pieces that have the same columns.
    """
    with atomic_file(path) as file:
        file.write(codecs.BOM_UTF8)
        for number, frame in enumerate([table] if isinstance(table, pd.DataFrame) else table):
            if number == 0:
                file.write(_lines([pd.Series([str(name)]) for name in frame.columns]))
            for start in range(0, len(frame), _ROWS_AT_ONCE):
                file.write(_lines([column for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items()]))


def _lines(columns: list[pd.Series]) -> bytes:
    # Arrow's own CSV writer drops the .0 of floats, which would then come back as integers.
    rows = pc.binary_join_element_wise(*map(_cells, columns), ",", null_handling="replace")
    return "\n".join([*(rows.to_pylist() if columns else [""]), ""]).encode("utf-8")


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        numbers = pa.array(column).cast(pa.string())
        return pc.replace_substring_regex(numbers, r"^-?\d+$", r"\0.0") if column.dtype.kind == "f" else numbers
    cells = column.astype(str).astype("string[pyarrow]")
    if pd.api.types.infer_dtype(column) not in ("integer", "floating", "mixed-integer-float", "boolean"):
        cells = cells.mask(cells.str.match(_FORMULA, na=False), "'" + cells)
        cells = '"' + cells.str.replace('"', '""') + '"'
    return pa.array(cells.mask(column.isna())).cast(pa.string())


def read_csv(path: StrPath) -> pd.DataFrame:
    """Read a table that `write_csv` wrote."""
    with refusing_damage(path):
        content = Path(path).read_bytes()
        # With a plain word in place of every quoted cell, a column is inferred as text exactly if it was quoted.
        inferred = _parse(_QUOTED.sub(b"text", content), None).schema.types
        names = _parse(content, None).column_names
        types = [pa.float64() if pa.types.is_null(kind) else kind for kind in inferred]
        frame = _parse(content, dict(zip(names, types, strict=True))).to_pandas()
    for name, kind in zip(names, types, strict=True):
        if pa.types.is_string(kind):
            frame[name] = _unescape(frame[name])
    frame.columns = _unescape(pd.Series(names)).tolist()
    return frame if len(frame) else frame.astype(object)


def _parse(content: bytes, types: dict[str, pa.DataType] | None) -> pa.Table:
    return pyarrow.csv.read_csv(
        io.BytesIO(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=min(len(content) + 1, 2**30)),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    )


def _unescape(column: pd.Series) -> pd.Series:
    return column.str.replace(f"^'{_FORMULA}", r"\1", regex=True)
