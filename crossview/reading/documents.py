"""Streaming documents out of their sources."""

import ast
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import column_key, is_missing, match_column, missing_column, to_label
from crossview.reading.entries import read_entries
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS
from crossview.reading.sources import Source, check_communities, parse_sources, require_language
from crossview.reading.tokens import ReadyWords, TaggedToken

__all__ = ["Document", "TaggedToken", "read_documents"]

_LISTS = ("topic_words", "perspective_words")
# JSON may leave a field out of some objects. If none of this many has any text, the column is missing.
_ROWS_TO_FIND_TEXT = 1000


class Document(NamedTuple):
    """One document. `tokens` is None unless the input came tagged, and `columns` holds the row's other fields."""

    id: str
    community: str
    language: str
    text: str
    columns: dict[str, Any]
    tokens: Sequence[TaggedToken] | None = None


class _Layout(NamedTuple):
    """A record's own name for each field that means something, or None if it lacks the field."""

    id: str | None
    text: str | None
    topic_words: str | None
    perspective_words: str | None
    by: str | None
    language: str | None


def read_documents(sources: Any, group_by: str | None = None, text_column: str = "text") -> Iterator[Document]:
    """Stream every row of the sources as a document, those without text included.

    Texts have composed accents (NFC). A row without an id gets its number. Within a community, the second
    document with the id `7` becomes `7#2`.

    Args:
        sources: What `parse_sources` returns or takes.
        group_by: Join the rows of a community that have the same value in this column, such as an author's posts.
    """
    documents = _all_documents(parse_sources(sources), group_by, text_column)
    return _with_unique_ids(documents if group_by is None else _grouped(documents, group_by))


def _all_documents(sources: list[Source], group_by: str | None, text_column: str) -> Iterator[Document]:
    communities: dict[tuple[str, str], None] = {}
    for source in sources:
        yield from _source_documents(source, group_by, text_column, communities)


def _source_documents(
    source: Source, group_by: str | None, text_column: str, communities: dict[tuple[str, str], None]
) -> Iterator[Document]:
    expected = [name for name in (text_column, "id", *_LISTS, source.by, group_by) if name]
    layouts: dict[tuple[str, ...], _Layout] = {}
    known: dict[tuple[str, str], tuple[str, str]] = {}
    number, has_text = 0, False
    tokens: Sequence[TaggedToken] | None
    for number, (record, tokens) in enumerate(read_entries(source.data, expected, text_column), 1):
        fields = tuple(record)
        layout = layouts.get(fields)
        if layout is None:
            layout = layouts[fields] = _find_layout(source, fields, "text" if tokens else text_column)
            has_text = has_text or bool(layout.text or layout.topic_words)
        if not has_text and number >= _ROWS_TO_FIND_TEXT:
            break
        id_field, text_field, topic_field, perspective_field, by_field, language_field = layout
        identifier = (to_label(record[id_field]) if id_field else "") or str(number)

        key = (
            to_label(record[by_field]) if by_field else "",
            to_label(record[language_field]) if language_field else "",
        )
        if key not in known:
            known[key] = _community(source, identifier, layout, fields, *key)
            communities[known[key]] = None
            check_communities(communities)

        text = record.pop(text_field) if text_field else ""
        if topic_field and not (text and is_missing(record[topic_field])):
            tokens = _ready_words(source, identifier, record[topic_field], record.get(perspective_field or ""))
            text = tokens.text
        elif tokens is None:
            text = unicodedata.normalize("NFC", text if type(text) is str else _as_text(source, identifier, text))
        if len(text) > MAX_DOCUMENT_CHARACTERS:
            raise _too_long(f"{source.label}: document {identifier}", text)
        for field in (id_field, topic_field, perspective_field):
            if field and field != by_field:
                del record[field]
        yield Document(identifier, *known[key], text, record, tokens)
    if not number:
        raise InputError(f"{source.label} has no documents.")
    if not has_text:
        raise missing_column(source.label, text_column, dict.fromkeys(name for fields in layouts for name in fields))


def _find_layout(source: Source, fields: Sequence[str], text_column: str) -> _Layout:
    identifier, text, topic, perspective = (match_column(fields, name) for name in ("id", text_column, *_LISTS))
    language = None if source.language else match_column(fields, "lang") or match_column(fields, "language")
    by = match_column(fields, source.by) if source.by else None
    return _Layout(identifier, text, topic, perspective, by, language)


def _community(
    source: Source, identifier: str, layout: _Layout, fields: Sequence[str], value: str, language: str
) -> tuple[str, str]:
    """A row's community and language, from its values in the `by` and language columns."""
    if source.by and not layout.by:
        raise missing_column(f"{source.label}: document {identifier}", source.by, fields)
    if source.by and not value:
        raise InputError(
            f"{source.label}: document {identifier} has nothing in column {source.by!r}, so it has no community. "
            "Fill it in or remove the row."
        )
    if not source.language and not language:
        raise InputError(f"{source.label}: no language is given. Write en=PATH, or add --language.")
    return " ".join(filter(None, (source.name, value))), source.language or require_language(language)


def _too_long(what: str, text: str) -> InputError:
    return InputError(f"{what} has {len(text):,} characters; the limit is {MAX_DOCUMENT_CHARACTERS:,}. Split it.")


def _as_text(source: Source, identifier: str, value: object) -> str:
    if isinstance(value, list | tuple | np.ndarray) and all(isinstance(part, str) for part in value):
        return "\n".join(value)
    if isinstance(value, list | tuple | np.ndarray | dict | bytes):
        raise InputError(f"{source.label}: the text of document {identifier} is a {type(value).__name__}, not text.")
    return to_label(value)


def _ready_words(source: Source, identifier: str, topic: Any, perspective: Any) -> ReadyWords:
    try:
        return ReadyWords(_word_list(topic), _word_list(perspective))
    except (TypeError, ValueError, SyntaxError):
        raise InputError(
            f"{source.label}: in document {identifier}, topic_words and perspective_words must be lists of words."
        ) from None


def _word_list(value: Any) -> list[str]:
    if type(value) is not list:
        if isinstance(value, str):
            # A list that pandas wrote to CSV, or words between spaces.
            value = ast.literal_eval(value) if value.startswith("[") else value.split()
        value = [] if is_missing(value) else list(value)
    return value if all(map(str.strip, value)) else [word for word in value if str.strip(word)]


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


class _Group:
    """The rows of one author so far. Only the columns on which they all agree are kept."""

    def __init__(self, first: Document) -> None:
        self.first, self.columns = first, dict(first.columns)
        self.texts: list[str] = []
        self.token_lists: list[Sequence[TaggedToken]] = []
        self.size = 0

    def add(self, row: Document) -> None:
        self.texts.append(row.text)
        self.size += len(row.text) + 1
        if row.tokens is not None:
            self.token_lists.append(row.tokens)
        self.columns = {name: value for name, value in self.columns.items() if _same(value, row.columns.get(name))}

    def join(self, name: str) -> Document:
        text = "\n".join(self.texts)
        ready = [tokens for tokens in self.token_lists if isinstance(tokens, ReadyWords)]
        tokens: Sequence[TaggedToken] | None = None
        if len(ready) == len(self.texts):
            tokens = ReadyWords(
                [word for row in ready for word in row.topic_words],
                [word for row in ready for word in row.perspective_words],
            )
            text = tokens.text
        elif len(self.token_lists) == len(self.texts):
            starts = accumulate((len(text) + 1 for text in self.texts), initial=0)
            rows = zip(starts, self.token_lists, strict=False)
            tokens = [token._replace(offset=start + token.offset) for start, row in rows for token in row]
        elif self.token_lists:
            raise InputError(f"The rows of {name!r} cannot be joined: some are tagged and some are plain text.")
        return self.first._replace(id=name, text=text, tokens=tokens, columns={**self.columns, "rows": len(self.texts)})


def _same(one: object, other: object) -> bool:
    return one == other if type(one) is str is type(other) else to_label(one) == to_label(other)


def _grouped(documents: Iterable[Document], column: str) -> Iterator[Document]:
    """A row with nothing in the column stays a document of its own."""
    groups: dict[tuple[str, str], _Group] = {}
    field_of: dict[tuple[str, ...], str | None] = {}
    alone = []
    for row in documents:
        fields = tuple(row.columns)
        if fields not in field_of:
            field_of[fields] = match_column(fields, column)
        field = field_of[fields]
        name = row.id if column_key(column) == "id" else to_label(row.columns[field]) if field else ""
        if not name:
            alone.append(row)
            continue
        group = groups.get((row.community, name)) or groups.setdefault((row.community, name), _Group(row))
        group.add(row)
        if group.size > MAX_DOCUMENT_CHARACTERS + 1:
            raise InputError(
                f"The rows with {column} {name!r} join into over {MAX_DOCUMENT_CHARACTERS:,} characters, which is the "
                "limit for a document. Use --cluster in place of --group-by."
            )
    joined = {community for community, _ in groups}
    for row in alone:
        if row.community not in joined:
            if field_of[tuple(row.columns)]:
                raise InputError(f"Column {column!r} is empty in all of {row.community}, so no rows can be joined.")
            raise missing_column(f"Community {row.community}", column, row.columns)
    if alone:
        log.warning("%d rows have nothing in column %r. Each stays a document of its own.", len(alone), column)
    for key in list(groups):
        yield groups.pop(key).join(key[1])
    yield from alone
