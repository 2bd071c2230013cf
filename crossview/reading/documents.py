"""Streaming documents out of their sources."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import is_missing, match_column, missing_column, to_label
from crossview.reading.entries import SourceReader
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS
from crossview.reading.grouping import join_rows
from crossview.reading.sources import Communities, Source, parse_sources, require_language
from crossview.reading.tokens import Document, ReadyWords, TaggedToken

__all__ = ["Document", "TaggedToken", "read_documents"]

_LISTS = ("topic_words", "perspective_words")
# doc_id is the name that R's text packages write.
_IDS = ("id", "doc_id")


class _Layout(NamedTuple):
    """A record's own name for each field that means something, or None if it lacks the field."""

    id: str | None
    text: str | None
    topic_words: str | None
    perspective_words: str | None
    by: str | None
    language: str | None
    not_columns: tuple[str, ...]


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
        unplaced: Receives the ids of the rows with nothing in the `by` column, which are left out with a warning.
    """
    documents = _all_documents(parse_sources(sources), group_by, text_column, [] if unplaced is None else unplaced)
    if group_by is not None:
        documents = join_rows(documents, group_by)
    return _with_unique_ids(documents) if unique_ids else documents


def _all_documents(
    sources: list[Source], group_by: str | None, text_column: str, unplaced: list[str]
) -> Iterator[Document]:
    communities = Communities()
    rows_before: Counter[str] = Counter()
    tokens: Sequence[TaggedToken] | None
    for source in sources:
        expected = [name for name in (text_column, *_IDS, *_LISTS, source.by, group_by) if name]
        community_of: dict[tuple[str, str], tuple[str, str]] = {}
        number, fields, no_community = rows_before[source.name], None, []
        for record, tokens in SourceReader(source, text_column, expected):
            number += 1
            if tuple(record) != fields:
                fields = tuple(record)
                layout = _find_layout(fields, text_column if tokens is None else "text", source.by, source.language)
                id_field, text_field, topic_field, perspective_field, by_field, language_field, not_columns = layout
            identifier = (to_label(record[id_field]) or f"row {number}") if id_field else str(number)

            key = (
                to_label(record[by_field]) if by_field else "",
                to_label(record[language_field]) if language_field else "",
            )
            if (community := community_of.get(key)) is None:
                if source.by and not key[0]:
                    no_community.append(identifier)
                    continue
                community = community_of[key] = communities.add(*_community(source, *key), typed=bool(source.by))

            text = record[text_field] if text_field else ""
            if topic_field and not (text and _is_empty(record[topic_field])):
                tokens = _ready_words(source, identifier, record[topic_field], record.get(perspective_field or ""))
                text = tokens.text
            elif tokens is None:
                text = unicodedata.normalize("NFC", text if type(text) is str else _as_text(source, identifier, text))
            if len(text) > MAX_DOCUMENT_CHARACTERS:
                raise InputError(
                    f"{source.label}: document {identifier} has {len(text):,} characters, "
                    f"and the limit is {MAX_DOCUMENT_CHARACTERS:,}. Split it."
                )
            for field in not_columns:
                del record[field]
            yield Document(identifier, community[0], community[1], text, record, tokens)
        if fields is None:
            raise InputError(f"{source.label} has no documents.")
        if source.by and not community_of:
            if not by_field:
                raise missing_column(source.label, source.by, fields)
            raise InputError(f"{source.label}: column {source.by!r} is empty, so no document has a community.")
        if no_community:
            message = "%s: left out %d documents with nothing in column %r, such as %s."
            log.warning(message, source.label, len(no_community), source.by, no_community[0])
            unplaced += no_community
        rows_before[source.name] = number


@lru_cache(maxsize=256)
def _find_layout(fields: tuple[str, ...], text_column: str, by: str | None, known_language: str | None) -> _Layout:
    own_id, other_id, text, topic, perspective = (match_column(fields, name) for name in (*_IDS, text_column, *_LISTS))
    language = None if known_language else match_column(fields, "lang") or match_column(fields, "language")
    not_columns = tuple({field for field in (own_id, text, topic, perspective) if field})
    return _Layout(own_id or other_id, text, topic, perspective, by and match_column(fields, by), language, not_columns)


def _community(source: Source, value: str, language: str) -> tuple[str, str]:
    """A row's community and language, from its values in the `by` and language columns."""
    if not source.language and not language:
        raise InputError(f"{source.label}: no language is given. Write en=PATH, or add --language.")
    return " ".join(filter(None, (source.name, value))), source.language or require_language(language)


def _is_empty(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_missing(cell)


def _as_text(source: Source, identifier: str, value: object) -> str:
    if isinstance(value, list | tuple | np.ndarray) and all(isinstance(part, str) for part in value):
        return "\n".join(value)
    if isinstance(value, list | tuple | np.ndarray | dict | bytes):
        advice = ' From pandas, save JSON with orient="records".' if isinstance(value, dict) else ""
        raise InputError(f"{source.label}: the text of document {identifier} is a {type(value).__name__}.{advice}")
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
