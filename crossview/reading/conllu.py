"""CoNLL-U, the format of Universal Dependencies treebanks and of taggers such as UDPipe and Stanza."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.reading.columns import match_column
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, read_lines
from crossview.reading.tokens import TaggedToken
from crossview.reading.words import normalise_word

_COMMENT = re.compile(r"#\s*(?:meta::|newdoc (?!id\b))?(newdoc id|[\w.-]+)\s*(?:=\s*(.*))?")
_NEW_DOCUMENT = ("newdoc id", "newdoc_id", "newdoc")
_NO_COLUMN = re.compile(r"text(_\w+)?|sent_id|parallel_id|translit|s_\w+|global\..*|newpar.*|newdoc([ _]id)?")
_WORD_ID = re.compile(r"(\d+)(?:([-.])(\d+))?")
_Rows = list[tuple[int, list[str]]]


class _Draft:
    """A document that grows a sentence at a time. Its columns are those on which all its sentences agree."""

    def __init__(self, name: str | None, columns: dict[str, str]) -> None:
        self.name, self.columns, self.size = name, columns, 0
        self.pieces: list[str] = []
        self.tokens: list[TaggedToken] = []

    def add(self, path: Path, rows: _Rows, columns: dict[str, str]) -> None:
        """The text is rebuilt from the forms. The words of a contraction (del = de + el) share its place."""
        self.columns = {name: value for name, value in self.columns.items() if columns.get(name) == value}
        contraction_end = offset = length = 0
        for number, (index, form, lemma, pos, *_, misc) in rows:
            if not (match := _WORD_ID.fullmatch(index)):
                raise InputError(f"{path}, line {number}: {index[:20]!r} is not a CoNLL-U word number.")
            if match[2] == ".":  # an elided word, which the text does not have
                continue
            if int(match[1]) > contraction_end:
                offset, length = self.size, len(form)
                self.pieces.append(form if "SpaceAfter=No" in misc.split("|") else form + " ")
                self.size += len(self.pieces[-1])
            if match[2]:
                contraction_end = int(match[3])
            else:
                self.tokens.append(TaggedToken(normalise_word(form if lemma == "_" else lemma), pos, offset, length))
        if self.size > MAX_DOCUMENT_CHARACTERS:
            raise InputError(f"{path}: a document has over {MAX_DOCUMENT_CHARACTERS:,} characters. Add '# newdoc'.")

    def finish(self, path: Path) -> tuple[dict[str, Any], list[TaggedToken]]:
        if self.tokens and all(token.pos == "_" for token in self.tokens):
            raise InputError(f"{path} has no parts of speech in its UPOS column. Tag it, or give the plain text.")
        return {**self.columns, "id": self.name, "text": "".join(self.pieces).rstrip(" ")}, self.tokens


def _sentences(path: Path, encoding: str | None) -> Iterator[tuple[dict[str, str], _Rows]]:
    comments: dict[str, str] = {}
    rows: _Rows = []
    for number, line in enumerate(chain(read_lines(path, (), encoding), [""]), 1):
        line = unicodedata.normalize("NFC", line.strip())
        if rows and (not line or line[0] == "#"):
            yield comments, rows
            comments, rows = {}, []
        if (match := _COMMENT.fullmatch(line)) and (match[2] or match[1] in _NEW_DOCUMENT):
            comments[match[1]] = match[2]
        elif line and line[0] != "#":
            if len(cells := line.split("\t")) != 10:
                raise InputError(f"{path}, line {number}: CoNLL-U has 10 columns between tabs, not {len(cells)}.")
            if len(rows) > MAX_DOCUMENT_CHARACTERS // 10:
                raise InputError(f"{path}, line {number}: the sentence is too long. End each with a blank line.")
            rows.append((number, cells))


def read_conllu(
    path: Path, name: str | None = None, encoding: str | None = None, divide_by: Collection[str] = ()
) -> Iterator[tuple[dict[str, Any], list[TaggedToken]]]:
    """Each document's record (`id`, `text` and its comments) and tokens. It ends early where a `divide_by` changes.

    Without `# newdoc` lines, the whole file is the document `name` or, if there is no name, each sentence is one.
    """
    draft, by_sentence, standing = None, name is None, {}
    for comments, rows in _sentences(path, encoding):
        marker = next((key for key in _NEW_DOCUMENT if key in comments), None)
        by_sentence = by_sentence and not marker
        is_new = marker or by_sentence or draft is None
        own = {key: value for key, value in comments.items() if not _NO_COLUMN.fullmatch(key)}
        columns = own if is_new else standing | own
        # A comment holds until it is changed, but a speaker named below `# sent_id` speaks that sentence only.
        of_sentence = {*dropwhile("sent_id".__ne__, comments)} & {"speaker", "addressee"}
        standing = {key: value for key, value in columns.items() if key not in of_sentence}
        changed = {key for key, _ in columns.items() ^ (draft.columns if draft else columns).items()}
        if is_new or draft is None or any(match_column(changed, key) for key in divide_by):
            if draft:
                yield draft.finish(path)
            draft = _Draft((is_new and (comments.get(marker or "") or name)) or comments.get("sent_id"), columns)
        draft.add(path, rows, columns)
    if draft:
        yield draft.finish(path)
