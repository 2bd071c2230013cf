"""CoNLL-U, the format of Universal Dependencies treebanks and of taggers such as UDPipe and Stanza."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import chain, dropwhile, groupby
from pathlib import Path
from typing import Any

from crossview.errors import InputError
from crossview.reading.columns import match_column
from crossview.reading.files import MAX_DOCUMENT_CHARACTERS, check_limit, read_lines
from crossview.reading.tokens import TaggedToken
from crossview.reading.words import normalise_word

_COMMENT = re.compile(r"#\s*(?:(newdoc)(?:[ _]id)?|(?:meta::|newdoc )?([\w.-]+)(?=\s*=))\s*(?:=\s*(.*))?")
_NO_COLUMN = re.compile(r"text(_\w+)?|sent_id|parallel_id|translit|s_\w+|global\..*|newpar.*|newdoc")
_WORD = re.compile(r"(\d+)(?:([-.])(\d+))?\t([^\t]*)\t([^\t]*)\t([^\t]*)(?:\t[^\t]*){5}\t([^\t]*)")


def _sentences(path: Path, encoding: str | None) -> Iterator[tuple[dict[str, str], list[re.Match[str]]]]:
    comments: dict[str, str] = {}
    words: list[re.Match[str]] = []
    for number, line in enumerate(chain(read_lines(path, (), encoding), [""]), 1):
        line = unicodedata.normalize("NFC", line.strip())
        if match := _WORD.fullmatch(line):
            words.append(match)
            check_limit(len(words), MAX_DOCUMENT_CHARACTERS // 10, path, "words in a sentence")
        elif line and line[0] != "#":
            raise InputError(f"{path}, line {number}: CoNLL-U has 10 columns between tabs, and numbers its words.")
        elif words:
            yield comments, words
            comments, words = {}, []
        if match := _COMMENT.fullmatch(line):
            comments[match[1] or match[2]] = match[3]


def _placed(path: Path, name: str | None, encoding: str | None, divide_by: Collection[str]) -> Iterator[Any]:
    """Each sentence's document, as a number and an id, and then its columns and its words."""
    document, by_sentence, standing, before = (-1, name), name is None, dict[str, str](), dict[str, str]()
    for number, (comments, words) in enumerate(_sentences(path, encoding)):
        by_sentence = by_sentence and "newdoc" not in comments
        is_new = "newdoc" in comments or by_sentence or not number
        columns = ({} if is_new else standing) | {
            key: comments[key] for key in comments if not _NO_COLUMN.fullmatch(key)
        }
        if is_new or any(match_column(dict(columns.items() ^ before.items()), key) for key in divide_by):
            document = number, (is_new and (comments.get("newdoc") or name)) or comments.get("sent_id")
        # A comment holds until it is changed, but a speaker named below `# sent_id` speaks that sentence only.
        of_sentence = {*dropwhile("sent_id".__ne__, comments)} & {"speaker", "addressee"}
        standing, before = {key: columns[key] for key in columns if key not in of_sentence}, columns
        yield document, columns, words


def read_conllu(
    path: Path, name: str | None = None, encoding: str | None = None, divide_by: Collection[str] = ()
) -> Iterator[tuple[dict[str, Any], list[TaggedToken]]]:
    """Each document's `id`, `text` and the comments that hold throughout it, and its tokens.

    A document ends at `# newdoc`, and where a comment in `divide_by` changes. Without `# newdoc` lines, the whole file
    is the document `name` or, if there is no name, each sentence is one.
    """
    for (_, identifier), sentences in groupby(_placed(path, name, encoding, divide_by), lambda sentence: sentence[0]):
        text, tokens, agreed = "", [], None
        for _, columns, words in sentences:
            agreed = (
                columns if agreed is None else {key: agreed[key] for key in agreed if agreed[key] == columns.get(key)}
            )
            # The words of a contraction (del = de + el) share its place. An elided word (3.1) has none.
            contraction_end = 0
            for index, mark, last, form, lemma, pos, misc in (word.groups() for word in words if word[2] != "."):
                if int(index) > contraction_end:
                    place = len(text), len(form)
                    text += form if "SpaceAfter=No" in misc.split("|") else form + " "
                if mark:
                    contraction_end = int(last)
                else:
                    tokens.append(TaggedToken(normalise_word(form if lemma == "_" else lemma), pos, *place))
            check_limit(len(text), MAX_DOCUMENT_CHARACTERS, f"A document of {path}")
        if tokens and all(token.pos == "_" for token in tokens):
            raise InputError(f"{path} has no parts of speech in its UPOS column. Tag it, or give the plain text.")
        yield {**(agreed or {}), "id": identifier, "text": text.rstrip(" ")}, tokens
