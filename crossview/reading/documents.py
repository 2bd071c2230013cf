"""Streaming documents out of their sources."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, compress, repeat
from typing import Any

import numpy as np
import pandas as pd

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import cells_of, is_missing, match_column, missing_column, to_label
from crossview.reading.entries import TOKENS, SourceReader
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS
from crossview.reading.grouping import join_rows
from crossview.reading.sources import Communities, Source, parse_sources
from crossview.reading.tokens import Document, ReadyWords

_LISTS = ("topic_words", "perspective_words")
# doc_id is the name that R's text packages write.
_IDS = ("id", "doc_id")


def read_documents(
    sources: Any,
    group_by: str | None = None,
    text_column: str = "text",
    *,
    unique_ids: bool = True,
    unplaced: list[str] | None = None,
) -> Iterator[Document]:
    """Stream every row of the sources as a document, those without text included.

    Texts have composed accents (NFC). A row without an id gets its number. Within a community, the second
    document with the id `7` becomes `7#2`.

    Args:
        sources: What `parse_sources` returns or takes.
        group_by: Join the rows of a community that have the same value in this column, such as an author's posts.
        unique_ids: If False, repeated ids come through unchanged.
        unplaced: Receives the ids of the rows with no community or language, which are left out with a warning.
    """
    batches = _batches(parse_sources(sources), group_by, text_column, [] if unplaced is None else unplaced)
    documents: Iterator[Document] = chain.from_iterable(batches)
    if group_by is not None:
        documents = join_rows(documents, group_by)
    return _with_unique_ids(documents) if unique_ids else documents


def _batches(sources: list[Source], group_by: str | None, text_column: str, unplaced: list[str]) -> Iterator[Any]:
    communities = Communities()
    rows_before: Counter[str] = Counter()
    for source in sources:
        expected = [name for name in (text_column, *_IDS, *_LISTS, *source.by, group_by) if name]
        place, first_row = cache(partial(communities.place, source)), rows_before[source.name]
        seen: dict[str, None] = {}
        left_out: list[str] = []
        for frame in SourceReader(source, text_column, expected):
            seen |= dict.fromkeys(frame)
            ids = _ids(frame, rows_before[source.name] + 1)
            rows_before[source.name] += len(frame)
            language = None if source.language else match_column(frame, "lang") or match_column(frame, "language")
            if not (language or source.language):
                raise InputError(f"{source.label}: no language is given. Write en=PATH, or add --language.")
            keys = [_labels(frame, name) for name in (*source.by, *filter(None, [language]))]
            places = list(map(place, *keys)) if keys else [place()] * len(frame)
            texts, tokens = _contents(source, frame, text_column, ids)
            used = {match_column(frame, name) for name in ("id", text_column, *_LISTS, TOKENS)}
            columns: list[dict[str, Any]] = [{} for _ in ids]
            for name in (name for name in frame if name not in used):
                for row, cell in zip(columns, cells_of(frame[name]), strict=True):
                    row[name] = cell
            names, languages = [name for name, _ in places], [code for _, code in places]
            left_out += [each for each, name in zip(ids, names, strict=True) if not name] if "" in names else []
            rows = compress(zip(ids, names, languages, texts, columns, tokens, strict=False), names)
            yield map(tuple.__new__, repeat(Document), rows)  # three times as quick as calling Document
        if rows_before[source.name] == first_row:
            raise InputError(f"{source.label} has no documents.")
        if absent := [name for name in source.by if not match_column(seen, name)]:
            raise missing_column(source.label, absent[0], seen)
        lacking = " or ".join(
            [*(f"nothing in column {name!r}" for name in source.by), *["no language"] * (not source.language)]
        )
        if len(left_out) == rows_before[source.name] - first_row:
            raise InputError(f"{source.label}: every row has {lacking}, so no document has a community.")
        if left_out:
            log.warning(
                "%s: left out %d documents with %s, such as %s.", source.label, len(left_out), lacking, left_out[0]
            )
            unplaced += left_out


def _labels(frame: pd.DataFrame, name: str) -> list[str]:
    if (field := match_column(frame, name)) is None:
        return [""] * len(frame)
    column = frame[field]
    return (
        column.fillna("").tolist() if isinstance(column.dtype, pd.StringDtype) else [*map(to_label, cells_of(column))]
    )


def _ids(frame: pd.DataFrame, first: int) -> list[str]:
    if (name := next((name for name in _IDS if match_column(frame, name)), None)) is None:
        return [*map(str, range(first, first + len(frame)))]
    ids = _labels(frame, name)
    return ids if all(ids) else [own or f"row {number}" for number, own in enumerate(ids, first)]


def _contents(source: Source, frame: pd.DataFrame, text_column: str, ids: list[str]) -> tuple[list[str], list[Any]]:
    """Each row's text, and its tokens if it has any."""
    fields = (match_column(frame, name) for name in (text_column, TOKENS, *_LISTS))
    texts, tokens, topic, perspective = (cells_of(frame[field]) if field else [None] * len(ids) for field in fields)
    if {*map(type, texts)} != {str}:
        texts = [*map(partial(_as_text, source), ids, texts)]
    for row in range(len(ids)) if match_column(frame, _LISTS[0]) else ():
        if topic[row] is not None or not texts[row]:
            tokens[row] = _ready_words(source, ids[row], topic[row], perspective[row])
            texts[row] = tokens[row].text
    if max(map(len, texts), default=0) > MAX_DOCUMENT_CHARACTERS:
        longest = ids[texts.index(max(texts, key=len))]
        raise InputError(
            f"{source.label}: document {longest} is too long; the limit is {MAX_DOCUMENT_CHARACTERS:,} characters."
        )
    return texts, tokens


def _as_text(source: Source, identifier: str, value: object) -> str:
    if isinstance(value, list | tuple | np.ndarray) and all(isinstance(part, str) for part in value):
        return to_label("\n".join(value))
    if isinstance(value, list | tuple | np.ndarray | dict | bytes):
        raise InputError(f"{source.label}: the text of document {identifier} is a {type(value).__name__}.")
    return to_label(value)


def _ready_words(source: Source, identifier: str, topic: Any, perspective: Any) -> ReadyWords:
    try:
        return ReadyWords(_word_list(topic), _word_list(perspective))
    except (TypeError, ValueError, SyntaxError, RecursionError):
        raise InputError(
            f"{source.label}: in document {identifier}, topic_words and perspective_words must be lists of words."
        ) from None


def _word_list(value: Any) -> list[str]:
    if type(value) is list:
        return value
    if isinstance(value, str):
        # A list that pandas wrote to CSV, or words between spaces or commas.
        return list(ast.literal_eval(value)) if value.startswith("[") else re.findall(r"[^\s,;]+", value)
    if isinstance(value, dict):
        raise TypeError
    return [] if is_missing(value) else list(value)


def _with_unique_ids(documents: Iterable[Document]) -> Iterator[Document]:
    seen: defaultdict[str, set[str]] = defaultdict(set)
    repeats: Counter[tuple[str, str]] = Counter()
    for document in documents:
        ids = seen[document.community]
        identifier = document.id
        while identifier in ids:
            repeats[document.community, document.id] += 1
            identifier = f"{document.id}#{repeats[document.community, document.id] + 1}"
        ids.add(identifier)
        yield document if identifier is document.id else document._replace(id=identifier)
    if repeats:
        example = next(iter(repeats))[1]
        log.warning(
            "%d ids occur more than once. All rows are kept: the second %s is %s#2.", len(repeats), example, example
        )
