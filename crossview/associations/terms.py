"""Texts to counts of terms as they were written: no lemmas, no stop list, emoticons and punctuation kept."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
import regex
from scipy import sparse

from crossview.reading import normalise_word
from crossview.tagging.noise import INVISIBLE, LINK

_PLACEHOLDERS = {"link": "<link>", "handle": "@user"}
_EYES, _NOSE = "[:;=]", "[-'o^]?"
_EMOTICON = (
    rf"[>]?{_EYES}{_NOSE}(?:\)+|\(+|[\]\[/\\|*$]|(?:D+|P+|p+|[dOoSsXx3])(?!\w))|(?<!\w)[()]{_NOSE}{_EYES}(?![()])|</?3+(?!\d)"
    r"|(?<!\w)(?:[xX]D+|[oO0T][_.][oO0T])(?![\w.])|[-^><*=;][_.]{1,9}[-^><*=;]|\^\^"
)
_LETTERS = rf"(?:[\p{{L}}\p{{N}}_][\p{{M}}\u200c\u200d{INVISIBLE}]*)+"
_TERM = regex.compile(
    rf"(?P<link>{LINK})|(?P<handle>@\w+)|(?P<emoticon>{_EMOTICON})"
    rf"|(?P<word>\d+(?:[.,:]\d+)+|#?{_LETTERS}(?:['’\-\u2010\u2011]{_LETTERS})*)|(?P<marks>[.!?]+|[^\p{{C}}\p{{M}}](?<=\p{{P}}))"
    r"|(?P<symbol>(?=\p{S})\X)"
)
_LONG_REPEAT = regex.compile(r"(\D)\1{3,}")


def split_terms(text: str) -> list[str]:
    """The terms of a text. A character repeated more than three times counts as three.

    >>> split_terms("Goin 2 L.A. w/ @ana, sooooo happy!!!!:D")
    ['goin', '2', 'l', '.', 'a', '.', 'w', '/', '@user', ',', 'sooo', 'happy', '!!!', ':D']
    """
    if text.isalpha() and text.islower():
        return [_shorten(normalise_word(text))]
    return [
        _PLACEHOLDERS.get(match.lastgroup or "")
        or _shorten(normalise_word(match[0]) if match.lastgroup == "word" else match[0].replace("\ufe0f", ""))
        for match in _TERM.finditer(text)
    ]


def _shorten(term: str) -> str:
    return _LONG_REPEAT.sub(r"\1\1\1", term)


def count_terms(texts: Iterable[str]) -> tuple[np.ndarray, sparse.csr_array]:
    """The terms, and their counts with a row for each text. The pattern runs once for each distinct chunk."""
    chunks, chunks_of_text = _count_items(text.split() for text in texts)
    terms, terms_of_chunk = _count_items(map(split_terms, chunks))
    return np.array(terms, dtype=object), chunks_of_text @ terms_of_chunk


def _count_items(rows: Iterable[list[str]]) -> tuple[list[str], sparse.csr_array]:
    number: defaultdict[str, int] = defaultdict(count().__next__)
    items, counts, ends = array("i"), array("i"), array("q", [0])
    for row in map(Counter, rows):
        items.extend(map(number.__getitem__, row))
        counts.extend(row.values())
        ends.append(len(items))
    return list(number), sparse.csr_array((counts, items, ends), shape=(len(ends) - 1, len(number)))
