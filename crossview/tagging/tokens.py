"""The builtin tagger's tokeniser."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from typing import TypeVar

import numpy as np
import regex
from numpy.typing import NDArray

from crossview.tagging.noise import CONTRACTION, IGNORED, INVISIBLE, PLACEHOLDER, SEAM

Item = TypeVar("Item", bound=Hashable)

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
_ABBREVIATION = rf"(?:\p{{Lu}}{{1,2}}\.){{2,9}}|(?:\p{{Ll}}\.){{2,9}}|(?:{_TITLES}|(?!I)\p{{Lu}})\.(?!\.)"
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


@dataclass(frozen=True)
class Tokens:
    """Tokens in text order. `offset` and `length` are in characters."""

    forms: list[str]
    form_of_token: NDArray[np.int64]
    offset: NDArray[np.int64]
    length: NDArray[np.int64]


def tokenise(text: str, language: str) -> Tokens:
    """Split a text into words and marks. The pattern runs once for each distinct stretch between spaces."""
    chunks, chunk_at = number_items(text.split(" "))
    split = [_split_chunk(chunk, language) for chunk in chunks]
    found = list(chain.from_iterable(split))
    forms, form_of_found = number_items(form for form, _, _ in found)
    start = np.array([token[1] for token in found], np.int64)
    end = np.array([token[2] for token in found], np.int64)

    width = sizes(chunks)[chunk_at] + 1
    found_in_chunk = sizes(split)
    tokens_at = found_in_chunk[chunk_at]
    shift = run_starts(found_in_chunk)[chunk_at] - run_starts(tokens_at)
    row = np.repeat(shift, tokens_at) + np.arange(tokens_at.sum())
    return Tokens(forms, form_of_found[row], np.repeat(run_starts(width), tokens_at) + start[row], (end - start)[row])


def number_items(items: Iterable[Item]) -> tuple[list[Item], NDArray[np.int64]]:
    """The distinct items in order of appearance, and each item's index among them."""
    index: defaultdict[Item, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(index.__getitem__, items), np.int64)
    return list(index), numbers


def sizes(items: Sequence[Sequence[object]]) -> NDArray[np.int64]:
    return np.fromiter(map(len, items), np.int64, len(items))


def run_starts(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each run starts when runs of these lengths are laid end to end."""
    return np.cumsum(lengths) - lengths


def _split_chunk(chunk: str, language: str) -> Sequence[tuple[str, int, int]]:
    """The (form, start, end) of each token in a stretch without spaces."""
    # Nearly every chunk is a plain word, perhaps before a comma or a full stop.
    size = len(chunk)
    if _is_plain(chunk):
        return ((chunk, 0, size),)
    if size > 5 and chunk[-1] in ",.:;)" and _is_plain(chunk[:-1]):
        return (chunk[:-1], 0, size - 1), (_MARKS[chunk[-1]], size - 1, size)
    tokens = []
    for match in _pattern(language).finditer(chunk):
        kind, form = match.lastgroup, match[0]
        if kind == "word":
            tokens.append((form if form.isalpha() else _spell_plainly(form), *match.span()))
        elif kind is not None:
            form = NAME if kind == "name" else NUMBER if kind == "number" else _MARKS.get(form, STOP)
            tokens.append((form, *match.span()))
    return tokens


def _is_plain(chunk: str) -> bool:
    return chunk.isalpha() and (chunk.islower() or chunk.istitle())


def _spell_plainly(form: str) -> str:
    """One apostrophe and one hyphen; U.S. as US."""
    return form.translate(_PLAIN_SPELLING)


_PLAIN_SPELLING = str.maketrans("’`´?\ufffd\u2010\u2011", "'''''--", ".")


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    # A line break before a lower-case letter is only a wrapped line. Emoji end a sentence, as they often do.
    return regex.compile(
        rf"{IGNORED}|\n(?=\p{{Ll}})|(?P<name>{PLACEHOLDER})"
        rf"|(?P<word>{_ABBREVIATION}|{_IRISH_NAME}|{_WORD.get(language, _LETTERS)})"
        r"|(?P<number>\d+(?:[.,:/]\d+)*(?:-\p{Cyrillic}{1,2}\b|\p{Ll}{0,3}\b)?)"
        rf"|(?P<mark>[{regex.escape(''.join(_MARKS))}\p{{Emoji_Presentation}}])",
        regex.VERSION1,
    )
