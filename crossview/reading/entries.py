"""The records of a source: a table, a CoNLL-U file, or a folder of files."""

from collections.abc import Collection, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from crossview.progress import log
from crossview.reading.conllu import read_conllu
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, read_text, suffix_of, uncompressed_name
from crossview.reading.records import TABLE_SUFFIXES, Record, read_records
from crossview.reading.tokens import TaggedToken

Entry = tuple[Record, list[TaggedToken] | None]

_CONLLU = {".conllu", ".conll"}
_PLAIN_TEXT = {".txt", ".text", ".md", ""}


def read_entries(data: Any, expected: Collection[str], text_column: str) -> Iterator[Entry]:
    """Each document's record, with its tokens if the format has them."""
    if isinstance(data, Path) and data.is_dir():
        return _folder_entries(data, expected, text_column)
    if isinstance(data, Path) and suffix_of(data) in _CONLLU:
        return read_conllu(data)
    return zip(read_records(data, expected), repeat(None))


def _folder_entries(folder: Path, expected: Collection[str], text_column: str) -> Iterator[Entry]:
    """A text file is one document. Its name is the id, and its first subfolder is the column `folder`."""
    skipped = []
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if not path.is_file() or any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in relative.parts):
            continue
        name = _printable(uncompressed_name(relative).with_suffix("").as_posix())
        suffix = suffix_of(path)
        entries: Iterator[Entry]
        if suffix in _PLAIN_TEXT:
            entries = iter([({"id": name, text_column: read_text(path, MAX_DOCUMENT_CHARACTERS).strip()}, None)])
        elif suffix in _CONLLU:
            entries = read_conllu(path, name)
        elif suffix in TABLE_SUFFIXES:
            entries = read_entries(path, expected, text_column)
        else:
            skipped.append(relative)
            continue
        place = {"folder": name.partition("/")[0]} if "/" in name else {}
        for record, tokens in entries:
            yield {**place, **record}, tokens
    if skipped:
        log.warning(
            "%s: passed over %d files in formats that cannot be read, such as %s.", folder, len(skipped), skipped[0]
        )


def _printable(name: str) -> str:
    """A name that is not valid in the file system's encoding reaches Python with lone surrogates."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
