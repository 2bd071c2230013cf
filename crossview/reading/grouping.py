"""Joining rows, such as an author's posts, into one document."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import column_key, match_column, to_label
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, check_limit
from crossview.reading.tokens import Document, ReadyWords, TaggedToken


def join_rows(documents: Iterable[Document], column: str) -> Iterator[Document]:
    """A row with nothing in the column stays a document of its own."""
    groups: defaultdict[tuple[str, str], list[Document]] = defaultdict(list)
    field_among = cache(lambda *fields: match_column(fields, column))
    for row in documents:
        name = row.id if column_key(column) == "id" else to_label(row.columns.get(field_among(*row.columns) or ""))
        groups[row.community, name].append(row)
    if empty := {community for community, _ in groups} - {community for community, name in groups if name}:
        raise InputError(f"Column {column!r} is empty in all of {min(empty)}, so no rows can be joined.")
    if alone := [row for (_, name), rows in groups.items() if not name for row in rows]:
        log.warning("%d rows have nothing in column %r. Each stays a document of its own.", len(alone), column)
    yield from (_joined(name, groups.pop((community, name))) for community, name in list(groups) if name)
    yield from alone


def _joined(name: str, rows: list[Document]) -> Document:
    """Only the columns on which all the rows agree are kept."""
    starts = [*accumulate((len(row.text) + 1 for row in rows), initial=0)]
    check_limit(starts[-1] - 1, MAX_DOCUMENT_CHARACTERS, f"The document that --group-by makes of {name!r}")
    text, tagged = "\n".join(row.text for row in rows), [row.tokens for row in rows if row.tokens is not None]
    tokens: Sequence[TaggedToken] | None = None
    if 0 < len(tagged) < len(rows):
        raise InputError(f"The rows of {name!r} cannot be joined: some are tagged and some are plain text.")
    if len(ready := [each.lists for each in tagged if isinstance(each, ReadyWords)]) == len(rows):
        tokens = ReadyWords(*([word for lists in ready for word in lists[kind]] for kind in (0, 1)))
        text = tokens.text
    elif tagged:
        tokens = [token._replace(offset=starts[at] + token.offset) for at, own in enumerate(tagged) for token in own]
    agreed = (field for field in rows[0].columns if len({to_label(row.columns.get(field)) for row in rows}) == 1)
    columns = {**{field: rows[0].columns[field] for field in agreed}, "rows": len(rows)}
    return rows[0]._replace(id=name, text=text, tokens=tokens, columns=columns)
