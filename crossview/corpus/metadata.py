"""The documents' other columns, gathered batch by batch into a table that can be stored."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from crossview.reading import Document
from crossview.reading.columns import column_key, is_missing, to_label


class MetadataTable:
    """A column whose values have one plain type keeps it. Any other becomes text, with lists and objects as JSON."""

    def __init__(self) -> None:
        self._chunks: dict[str, list[pa.Array]] = {"id": []}
        self._spelling = {"id": "id"}
        self._rows = 0

    def add(self, documents: Sequence[Document]) -> None:
        arrays = {"id": text_array([document.id for document in documents])}
        rows = [document.columns for document in documents]
        for field in dict.fromkeys(chain.from_iterable(rows)):
            # `Author` in one file and `author` in the next are one column.
            name = self._spelling.setdefault(column_key(field), str(field))
            array = _column([row.get(field) for row in rows])
            if name not in arrays:
                arrays[name] = array
            elif str(field) != "id":
                arrays[str(field) if str(field) not in arrays else f"{field} (2)"] = array
        for name in arrays:
            self._chunks.setdefault(name, [pa.nulls(self._rows)])
        for name, chunks in self._chunks.items():
            chunks.append(arrays[name] if name in arrays else pa.nulls(len(rows)))
        self._rows += len(rows)

    def frame(self) -> pd.DataFrame:
        return pa.table({name: _joined(chunks) for name, chunks in self._chunks.items()}).to_pandas()


def text_array(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:
        # Half an emoji, left by cutting a post short. One character replaces it, so offsets hold.
        return pa.array([text and text.encode("utf-8", "replace").decode("utf-8") for text in texts], pa.large_string())


def _column(values: list[Any]) -> pa.Array:
    with suppress(pa.ArrowException, OverflowError, UnicodeEncodeError, TypeError):
        array = pa.array(values, from_pandas=True)
        if pa.types.is_string(array.type):
            return array.cast(pa.large_string())
        if pa.types.is_primitive(array.type):
            return array if array.null_count < len(array) else pa.nulls(len(array))
    return _as_text(values)


def _as_text(values: list[Any]) -> pa.Array:
    def cell(value: Any) -> str:
        if isinstance(value, list | tuple | dict | np.ndarray):
            return json.dumps(
                value.tolist() if isinstance(value, np.ndarray) else value, ensure_ascii=False, default=str
            )
        return value if isinstance(value, str) else to_label(value)

    return text_array([None if is_missing(value) else cell(value) for value in values])


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    with suppress(pa.ArrowException):
        column = pa.concat_tables([pa.table({"": chunk}) for chunk in chunks], promote_options="permissive")[""]
        # pandas holds integers with gaps as floats. This cast fails if that would round them, as it would tweet ids.
        return column.cast(pa.float64()) if pa.types.is_integer(column.type) and column.null_count else column
    return pa.chunked_array([_as_text(chunk.to_pylist()) for chunk in chunks], pa.large_string())
