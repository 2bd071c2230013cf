"""Texts to counts of terms as they were written: no lemmas, no stop list, emoticons and punctuation kept."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import count

import numpy as np
import regex
from scipy import sparse

from crossview.reading import normalise_word
from crossview.tagging.noise import HANDLE_NAME, INVISIBLE, LINK, UNSPACED

_PLACEHOLDERS = {"link": "<link>", "handle": "@user"}
_EYES, _NOSE = "[:;=]", "[-'o^]?"
_EMOTICON = (
    rf"[>]?{_EYES}{_NOSE}(?:\)+|\(+|[\]\[/\\|*$]|(?:D+|P+|p+|[dOoSsXx3])(?!\w))|(?<!\w)[()]{_NOSE}{_EYES}(?![()])|</?3+(?!\d)"
    r"|(?<!\w)(?:[xX]D+|[oO0T][_.][oO0T])(?![\w.])|[-^><*=;][_.]{1,9}[-^><*=;]|\^\^"
)
_LETTERS = rf"(?:[\p{{L}}\p{{N}}_][\p{{M}}\u200c\u200d{INVISIBLE}]*)+"
_TERM = regex.compile(
    rf"(?P<link>{LINK})|(?P<handle>{HANDLE_NAME})|(?P<emoticon>{_EMOTICON})"
    rf"|(?P<word>\d+(?:[.,:]\d+)+|#?{_LETTERS}(?:['’\-\u2010\u2011]{_LETTERS})*)|(?P<marks>[.!?]+|[^\p{{C}}\p{{M}}](?<=\p{{P}}))"
    r"|(?P<symbol>(?=\p{S})\X)"
)
_LONG_REPEAT = regex.compile(r"(\D)\1{3,}")
_UNSPACED_RUN, _KANA = regex.compile(rf"(?:(?=\p{{L}})[{UNSPACED}])+"), regex.compile(r"[\p{Hiragana}\p{Katakana}]+")
_NOTICEABLE_SHARE = 0.1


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
    terms, terms_of_chunk = _count_items(map(_chunk_splitter(chunks), chunks))
    return np.array(terms, dtype=object), chunks_of_text @ terms_of_chunk


def _chunk_splitter(chunks: list[str]) -> Callable[[str], list[str]]:
    """Chinese and Japanese put no spaces between words, so spaCy finds them if much of the text is in either."""
    not_ascii = "".join(chunk for chunk in chunks if not chunk.isascii())
    unspaced, kana = (sum(map(len, pattern.findall(not_ascii))) for pattern in (_UNSPACED_RUN, _KANA))
    if unspaced <= _NOTICEABLE_SHARE * sum(map(len, chunks)):
        return split_terms
    from crossview.tagging.pipelines import word_splitter

    split = word_splitter("ja" if kana > _NOTICEABLE_SHARE * unspaced else "zh")
    return lambda chunk: split_terms(_UNSPACED_RUN.sub(lambda run: f" {' '.join(split(run[0]))} ", chunk))


def _count_items(rows: Iterable[list[str]]) -> tuple[list[str], sparse.csr_array]:
    number: defaultdict[str, int] = defaultdict(count().__next__)
    items, counts, ends = array("i"), array("i"), array("q", [0])
    for row in map(Counter, rows):
        items.extend(map(number.__getitem__, row))
        counts.extend(row.values())
        ends.append(len(items))
    return list(number), sparse.csr_array((counts, items, ends), shape=(len(ends) - 1, len(number)))
