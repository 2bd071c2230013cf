"""The builtin tagger's tokeniser."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from crossview.tagging.memo import Numbering, RowCache
from crossview.tagging.noise import CONTRACTION, IGNORED, INVISIBLE, PLACEHOLDER, SEAM

_MOST_CHUNKS_REMEMBERED = 300_000

# Tokens that are not words take one of these forms, or are a mark that the lexicons list.
STOP, NUMBER, NAME = ".", "0", "@"
_MARKS = {
    **dict.fromkeys(".!?…\n¿¡|•。।؟", STOP),
    **dict.fromkeys("\"'`«»“”„‘’", '"'),
    **dict.fromkeys(":;—–", ":"),
    **dict.fromkeys("$€£¥₽", "$"),
    **dict.fromkeys("([", "("),
    **dict.fromkeys(")]", ")"),
    **{mark: mark for mark in ",-%&/"},
}

_LETTERS = rf"\p{{L}}(?:(?!{SEAM})[\p{{L}}\p{{Mn}}\p{{Mc}}\d\u200c\u200d{INVISIBLE}--[\ufe0f\u20e3]])*"
_APOSTROPHE = r"['’`´?\ufffd]"
_TITLES = "Mr|Mrs|Ms|Dr|Dra|Sr|Sra|St|Prof|Gen|Gov|Sen|Rep|Lt|Col|Sgt|Rev|Mt|vs"
_ABBREVIATION = rf"(?:\p{{Lu}}{{1,2}}\.){{2,9}}|(?:\p{{Ll}}\.){{2,9}}|(?:(?i:{_TITLES})|(?!I)\p{{Lu}})\.(?!\.)"
_IRISH_NAME = rf"O['’]\p{{Lu}}{_LETTERS}"
_ENGLISH_PREFIX = "(?i:e|co|re|de|un|ex|non|pre|pro|anti|neo|sub|mid|semi|multi|inter|al)"
_WORD = {
    "en": (
        rf"\p{{L}}{{1,6}}(?=(?i:n{_APOSTROPHE}t)\b)|(?i:n{_APOSTROPHE}t)\b|(?<=\S){_APOSTROPHE}{CONTRACTION}"
        rf"|(?:{_ENGLISH_PREFIX}-)?{_LETTERS}"
    ),
    "es": rf"{_LETTERS}(?:-{_LETTERS})*",
    "ru": rf"{_LETTERS}(?:[-\u2010\u2011]{_LETTERS})*",
    "uk": rf"{_LETTERS}(?:[-'’]{_LETTERS})*",
}


_PLAIN_SPELLING = str.maketrans("’`´?\ufffd\u2010\u2011", "'''''--", ".")  # one apostrophe, one hyphen, U.S. as US


class Tokens(NamedTuple):
    """Tokens in text order: an index into the tokeniser's forms, and a place in characters."""

    form: NDArray[np.int32]
    offset: NDArray[np.int64]
    length: NDArray[np.int32]


class Tokeniser:
    """Splits text into words and marks. The pattern runs once for each distinct chunk between spaces."""

    def __init__(self, language: str, join_lines: bool = True) -> None:
        self.forms: Numbering[str] = Numbering()
        self._pattern = _pattern(language, join_lines)
        self._chunks = RowCache(self._split_chunk, 3)

    def __call__(self, text: str) -> Tokens:
        if len(self._chunks) > _MOST_CHUNKS_REMEMBERED:
            self._chunks = RowCache(self._split_chunk, 3)
        chunks = text.split(" ")
        table, first, count = self._chunks.find(chunks)
        form, start, end = table[np.repeat(first - run_starts(count), count) + np.arange(count.sum())].T
        return Tokens(form, np.repeat(run_starts(sizes(chunks) + 1), count) + start, end - start)

    def _split_chunk(self, chunk: str) -> Sequence[int]:
        """The form, start and end of each token."""
        # Nearly every chunk is a plain word, perhaps before a comma or a full stop.
        size = len(chunk)
        if _is_plain(chunk):
            return self.forms[chunk], 0, size
        if size > 5 and chunk[-1] in ",.:;)»" and _is_plain(chunk[:-1]):
            return self.forms[chunk[:-1]], 0, size - 1, self.forms[_MARKS[chunk[-1]]], size - 1, size
        cells = []
        for match in self._pattern.finditer(chunk):
            kind, form = match.lastgroup, match[0]
            if kind == "word":
                cells += [self.forms[form.translate(_PLAIN_SPELLING)], *match.span()]
            elif kind is not None:
                form = NAME if kind == "name" else NUMBER if kind == "number" else _MARKS.get(form, STOP)
                cells += [self.forms[form], *match.span()]
        return cells


def sizes(items: Sequence[Sequence[object]]) -> NDArray[np.int64]:
    return np.fromiter(map(len, items), np.int64, len(items))


def run_starts(lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """Where each run starts when runs of these lengths are laid end to end."""
    return np.cumsum(lengths, dtype=np.int64) - lengths


def _is_plain(chunk: str) -> bool:
    return chunk.isalpha() and (chunk.islower() or chunk.istitle()) and chunk != "rt"


@cache
def _pattern(language: str, join_lines: bool) -> regex.Pattern[str]:
    # A line break before a lower-case letter is only a wrapped line. Emoji end a sentence, as they often do.
    wrapped = r"|\n(?=\p{Ll})" if join_lines else ""
    return regex.compile(
        rf"{IGNORED}{wrapped}|(?P<name>{PLACEHOLDER})"
        rf"|(?P<word>{_ABBREVIATION}|{_IRISH_NAME}|{_WORD.get(language, _LETTERS)})"
        r"|(?P<number>\d+(?:[.,:/]\d+)*(?:-\p{Cyrillic}{1,2}\b|\p{Ll}{0,3}\b)?)"
        rf"|(?P<mark>[{regex.escape(''.join(_MARKS))}\p{{Emoji_Presentation}}])",
        regex.VERSION1,
    )
