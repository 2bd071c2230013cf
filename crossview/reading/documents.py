"""Streaming documents out of their sources."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, compress, repeat
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import cells_of, match_column, missing_column, to_label
from crossview.reading.entries import TOKENS, SourceReader
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, check_limit
from crossview.reading.grouping import join_rows
from crossview.reading.sources import Source, parse_sources, place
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
    """Stream every row of the sources as a document, those without text included. A row without an id gets its number.

    Args:
        sources: What `parse_sources` returns or takes.
        group_by: Join the rows of a community that have the same value in this column, such as an author's posts.
        unique_ids: Within a community, the second document with the id `7` becomes `7#2`.
        unplaced: Receives the ids of the rows with no community or language, which are left out with a warning.
    """
    batches = _batches(parse_sources(sources), group_by, text_column, [] if unplaced is None else unplaced)
    documents: Iterator[Document] = chain.from_iterable(batches)
    if group_by is not None:
        documents = join_rows(documents, group_by)
    return _with_unique_ids(documents) if unique_ids else documents


def _batches(sources: list[Source], group_by: str | None, text_column: str, unplaced: list[str]) -> Iterator[Any]:
    communities, rows_read = dict[str, tuple[str, str]](), Counter[str]()
    for source in sources:
        expected = [name for name in (text_column, *_IDS, *_LISTS, *source.by, group_by) if name]
        where, before = cache(partial(place, communities, source)), rows_read[source.name]
        seen, left_out = dict[str, None](), list[str]()
        for frame in SourceReader(source, text_column, expected):
            seen |= dict.fromkeys(frame)
            ids = _ids(frame, rows_read[source.name] + 1)
            rows_read[source.name] += len(frame)
            naming = [*source.by] if source.language else [*source.by, _language_column(frame, source)]
            places = [*map(where, *(_labels(frame, name) for name in naming))] if naming else [where()] * len(ids)
            names, languages = [name for name, _ in places], [language for _, language in places]
            left_out += [own for own, name in zip(ids, names, strict=True) if not name] if "" in names else []
            texts, tokens = _contents(source, frame, text_column, ids)
            rows = zip(ids, names, languages, texts, _other_columns(frame, text_column), tokens, strict=True)
            yield map(tuple.__new__, repeat(Document), compress(rows, names))  # far quicker than calling Document
        if not (size := rows_read[source.name] - before):
            raise InputError(f"{source.label} has no documents.")
        if absent := [name for name in (*source.by, group_by) if name and not match_column(seen, name)]:
            raise missing_column(source.label, absent[0], seen)
        if left_out:
            gap = f"nothing in column {' or '.join(map(repr, naming))}{'' if source.language else ', or no language'}"
            if len(left_out) == size:
                raise InputError(f"{source.label}: every row has {gap}, so no document has a community.")
            log.warning("%s: left out %d documents with %s, such as %s.", source.label, len(left_out), gap, left_out[0])
            unplaced += left_out


def _language_column(frame: pd.DataFrame, source: Source) -> str:
    if not (name := match_column(frame, "lang") or match_column(frame, "language")):
        raise InputError(f"{source.label}: no language is given. Write en=PATH, or add --language.")
    return name


def _labels(frame: pd.DataFrame, name: str) -> list[str]:
    cells = frame[field] if (field := match_column(frame, name)) else pd.Series("", frame.index)
    return cells.fillna("").tolist() if isinstance(cells.dtype, pd.StringDtype) else [*map(to_label, cells_of(cells))]


def _ids(frame: pd.DataFrame, first: int) -> list[str]:
    if not (name := next((name for name in _IDS if match_column(frame, name)), None)):
        return [*map(str, range(first, first + len(frame)))]
    return [own or f"row {number}" for number, own in enumerate(_labels(frame, name), first)]


def _other_columns(frame: pd.DataFrame, text_column: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(len(frame))]
    used = {match_column(frame, name) for name in ("id", text_column, *_LISTS, TOKENS)}
    for name in (name for name in frame if name not in used):
        for row, cell in zip(rows, cells_of(frame[name]), strict=True):
            row[name] = cell
    return rows


def _contents(source: Source, frame: pd.DataFrame, text_column: str, ids: list[str]) -> tuple[list[str], list[Any]]:
    """Each row's text, and its tokens if it has any."""
    fields = [match_column(frame, name) for name in (text_column, TOKENS, *_LISTS)]
    cells: list[Any] = [cells_of(frame[field]) if field else [None] * len(ids) for field in fields]
    texts, tokens, topic, perspective = cells
    for row in range(len(ids)) if fields[2] or {*map(type, texts)} != {str} else ():
        try:
            if fields[2] and (topic[row] is not None or texts[row] is None):
                tokens[row] = ReadyWords(_word_list(topic[row]), _word_list(perspective[row]))
                texts[row] = tokens[row].text
            elif type(text := texts[row]) is not str:
                texts[row] = "\n".join(text) if is_list_like(text) or type(text) is bytes else to_label(text)
        except (TypeError, ValueError, SyntaxError, RecursionError):
            advice = f"the text must be text, and {' and '.join(_LISTS)} lists of words"
            raise InputError(f"{source.label}: in document {ids[row]}, {advice}.") from None
    if longest := max(texts, key=len, default=""):
        check_limit(len(longest), MAX_DOCUMENT_CHARACTERS, f"{source.label}: document {ids[texts.index(longest)]}")
    return texts, tokens


def _word_list(value: Any) -> list[str]:
    if isinstance(value, str):
        # A list that pandas wrote to CSV, or words between spaces or commas.
        return list(ast.literal_eval(value)) if value.startswith("[") else re.findall(r"[^\s,;]+", value)
    return value if type(value) is list else [] if value is None else list(value)


def _with_unique_ids(documents: Iterable[Document]) -> Iterator[Document]:
    seen, repeats = defaultdict[str, set[str]](set), Counter[tuple[str, str]]()
    for document in documents:
        ids, identifier = seen[document.community], document.id
        while identifier in ids:
            repeats[document.community, document.id] += 1
            identifier = f"{document.id}#{repeats[document.community, document.id] + 1}"
        ids.add(identifier)
        yield document if identifier is document.id else document._replace(id=identifier)
    if repeats:
        log.warning("%d ids occur more than once. All rows are kept, as in %s#2.", len(repeats), min(repeats)[1])
