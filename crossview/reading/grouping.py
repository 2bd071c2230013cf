"""Joining rows, such as an author's posts, into one document."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import column_key, match_column, missing_column, to_label
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS
from crossview.reading.tokens import Document, ReadyWords, TaggedToken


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


def join_rows(documents: Iterable[Document], column: str) -> Iterator[Document]:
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
