"""CoNLL-U, the format of Universal Dependencies treebanks and of taggers such as UDPipe and Stanza."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from crossview.errors import InputError
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, read_lines
from crossview.reading.tokens import TaggedToken
from crossview.reading.words import normalise_word

_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:[ _]id)?\s*(?:=\s*(.*))?$")
_COMMENT = re.compile(r"#\s*(?:meta::|newdoc )?([\w.-]+)\s*=\s*(.*)")
_ABOUT_A_SENTENCE = re.compile(r"text(_\w+)?|sent_id|parallel_id|translit|s_\w+|global\..*|newpar.*")
_WORD_ID = re.compile(r"(\d+)(?:([-.])(\d+))?")


class _Sentence(NamedTuple):
    comments: list[str]
    rows: list[tuple[int, list[str]]]


class _Draft:
    """A document that grows a sentence at a time."""

    def __init__(self, name: str | None, comments: list[str]) -> None:
        found = (match for match in map(_COMMENT.match, comments) if match)
        self.record: dict[str, Any] = {
            match[1]: match[2] for match in found if not _ABOUT_A_SENTENCE.fullmatch(match[1])
        }
        for marker in ("newdoc_id", "newdoc"):
            self.record.pop(marker, None)
        self.record["id"] = name
        self.pieces: list[str] = []
        self.tokens: list[TaggedToken] = []
        self.size = 0

    def add(self, path: Path, sentence: _Sentence) -> None:
        """The text is rebuilt from the forms. The words of a contraction (del = de + el) share its place."""
        contraction_end = offset = length = 0
        for number, (index, form, lemma, pos, *_, misc) in sentence.rows:
            match = _WORD_ID.fullmatch(index)
            if not match:
                raise InputError(f"{path}, line {number}: {index[:20]!r} is not a CoNLL-U word number.")
            if match[2] == ".":  # an elided word, which the text does not have
                continue
            if int(match[1]) > contraction_end:
                offset, length = self.size, len(form)
                self.pieces.append(form if "SpaceAfter=No" in misc else form + " ")
                self.size += len(self.pieces[-1])
            if match[2]:
                contraction_end = int(match[3])
            else:
                self.tokens.append(TaggedToken(normalise_word(form if lemma == "_" else lemma), pos, offset, length))
        if self.size > MAX_DOCUMENT_CHARACTERS:
            raise InputError(
                f"{path} has a document of over {MAX_DOCUMENT_CHARACTERS:,} characters, which is the limit. "
                "Split it with '# newdoc' lines."
            )

    def finish(self, path: Path) -> tuple[dict[str, Any], list[TaggedToken]]:
        if self.tokens and all(token.pos == "_" for token in self.tokens):
            raise InputError(f"{path} has no parts of speech in its UPOS column. Tag it, or give the plain text.")
        return {**self.record, "text": "".join(self.pieces).rstrip(" ")}, self.tokens


def _sentences(path: Path, languages: Collection[str]) -> Iterator[_Sentence]:
    sentence = _Sentence([], [])
    for number, line in enumerate(chain(read_lines(path, languages), [""]), 1):
        line = unicodedata.normalize("NFC", line.strip())
        if sentence.rows and (not line or line[0] == "#"):
            yield sentence
            sentence = _Sentence([], [])
        if line.startswith("#"):
            sentence.comments.append(line)
        elif line:
            cells = line.split("\t")
            if len(cells) != 10:
                raise InputError(f"{path}, line {number}: CoNLL-U has 10 columns between tabs, not {len(cells)}.")
            if len(sentence.rows) > MAX_DOCUMENT_CHARACTERS // 10:
                raise InputError(f"{path}, line {number}: the sentence is too long. End each with a blank line.")
            sentence.rows.append((number, cells))


def read_conllu(
    path: Path, name: str | None = None, languages: Collection[str] = ()
) -> Iterator[tuple[dict[str, Any], list[TaggedToken]]]:
    """Each document's record (`id`, `text` and its opening comments) and tokens.

    Without `# newdoc` lines, the whole file is the document `name` or, if there is no name, each sentence is one.
    """
    draft, by_sentence = None, name is None
    for sentence in _sentences(path, languages):
        marker = next(filter(None, map(_NEW_DOCUMENT.match, sentence.comments)), None)
        if marker or by_sentence or draft is None:
            if draft:
                yield draft.finish(path)
            by_sentence = by_sentence and not marker
            found = (match[2] for match in map(_COMMENT.match, sentence.comments) if match and match[1] == "sent_id")
            draft = _Draft((marker and marker[1]) or name or next(found, None), sentence.comments)
        draft.add(path, sentence)
    if draft:
        yield draft.finish(path)
