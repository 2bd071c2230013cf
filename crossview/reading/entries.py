"""The records of a source: a table, a CoNLL-U file, or a folder of files."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

from crossview.errors import InputError
from crossview.progress import log
from crossview.reading.columns import match_column, missing_column
from crossview.reading.conllu import read_conllu
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, read_text, suffix_of, uncompressed_name
from crossview.reading.records import TABLE_SUFFIXES, Record, Table, read_records
from crossview.reading.sources import Source
from crossview.reading.tokens import TaggedToken

Entry = tuple[Record, list[TaggedToken] | None]

_CONLLU = {".conllu", ".conll"}
_PLAIN_TEXT = {".txt", ".text", ".md", ""}
# JSON may leave a field out of some objects. If none of this many has any text, the column is missing.
_ROWS_TO_FIND_TEXT = 1000


class _NoText(InputError):
    pass


@dataclass(frozen=True)
class SourceReader:
    """Yields each document's record, with its tokens if the format has them. `expected` are likely column names."""

    source: Source
    text_column: str
    expected: Collection[str]

    def __iter__(self) -> Iterator[Entry]:
        path = self.source.path
        if path and path.is_dir():
            return self._folder(path)
        if path and suffix_of(path) in _CONLLU:
            return read_conllu(path, None, self.source.languages)
        return self._table(self.source.data, self.source.label)

    def _table(self, table: Table, label: str) -> Iterator[Entry]:
        records = read_records(table, self.expected, self.source.languages)
        start = []
        for record in islice(records, _ROWS_TO_FIND_TEXT):
            start.append(record)
            if match_column(record, self.text_column) or match_column(record, "topic_words"):
                return zip(chain(start, records), repeat(None))
        if not start:
            return iter(())
        advice = "Name the right one with --text-column."
        if isinstance(table, Path) and suffix_of(table) in _PLAIN_TEXT:
            advice = "For a document a line, make the first line the word text. For a document a file, give the folder."
        raise _NoText(f"{missing_column(label, self.text_column, dict.fromkeys(chain(*start)))} {advice}")

    def _folder(self, folder: Path) -> Iterator[Entry]:
        """A text file is one document. Its name is the id, and its first subfolder is the column `folder`."""
        files = [path for path in sorted(folder.rglob("*")) if path.is_file() and not _hidden(path.relative_to(folder))]
        has_texts = any(suffix_of(path) in _PLAIN_TEXT | _CONLLU for path in files)
        skipped = []
        for path in files:
            name = _printable(uncompressed_name(path.relative_to(folder)).with_suffix("").as_posix())
            try:
                entries = self._file(path, name)
            except _NoText:
                if not has_texts:
                    raise
                entries = None  # such as a table of metadata beside the texts
            if entries is None:
                skipped.append(path.name)
            place = {"folder": name.partition("/")[0]} if "/" in name else {}
            for record, tokens in entries or ():
                yield {**place, **record}, tokens
        if skipped:
            log.warning(
                "%s: left out %d files that hold no readable text, such as %s.", folder, len(skipped), skipped[0]
            )

    def _file(self, path: Path, name: str) -> Iterator[Entry] | None:
        suffix = suffix_of(path)
        if suffix in _PLAIN_TEXT:
            text = read_text(path, MAX_DOCUMENT_CHARACTERS, self.source.languages).strip()
            return iter([({"id": name, self.text_column: text}, None)])
        if suffix in _CONLLU:
            return read_conllu(path, name, self.source.languages)
        return self._table(path, str(path)) if suffix in TABLE_SUFFIXES else None


def _hidden(relative: Path) -> bool:
    """What operating systems, Office and Spark leave in a folder."""
    return any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in relative.parts)


def _printable(name: str) -> str:
    """A name that is not valid in the file system's encoding reaches Python with lone surrogates."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
