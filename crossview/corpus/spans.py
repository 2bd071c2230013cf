"""Every word of the stored texts, tagged or not, and the places where given runs of words occur."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from crossview.corpus.sentences import read_character
from crossview.corpus.tagged import TaggedCorpus
from crossview.tagging.spelling import english_key, lower_case, without_accents

# What parts a word from the one before it. SPACE stands for a hyphen, an apostrophe or a wrapped line too.
SPACE, UNDERSCORE, PUNCTUATION, PARAGRAPH = range(4)
# What a character is to the scan. A letter or digit is the code of its plain lower-case form, which is above these.
_MARK, _BLANK, _LINE_BREAK, _HYPHEN, _UNDERSCORE, _SILENT = range(6)
_MULTIPLIER = 0x100000001B3
_LONGEST = np.iinfo(np.uint8).max  # A token's length is stored in a byte.


class Words(NamedTuple):
    """The words of some documents, in order.

    Attributes:
        key: Equal for the same letters and digits, whatever their capitals and accents.
        start, end: The place in the document's text, in characters.
        gap: What parts it from the word before.
        first, stop: The tokens from `first` up to `stop` overlap it.
        is_token: It is exactly one token.
        continues: It is the rest of a token such as "anti-war", or of words joined with underscores.
    """

    key: NDArray[np.int64]
    document: NDArray[np.int64]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    gap: NDArray[np.int64]
    first: NDArray[np.int64]
    stop: NDArray[np.int64]
    is_token: NDArray[np.int64]
    continues: NDArray[np.int64]


def scan_words(tagged: TaggedCorpus) -> Iterator[Words]:
    """A chunk of the texts at a time."""
    done = 0
    for chunk in tagged.texts.chunks:
        token_start = tagged.document_start[done : done + len(chunk) + 1]
        yield _words(chunk, done, token_start, tagged.offset_of_token, tagged.length_of_token)
        done += len(chunk)


def text_keys(texts: Sequence[str]) -> NDArray[np.int64]:
    """A key for each text, equal for the same words. That of a single word is its `Words.key`."""
    words, keys = _untagged_words(texts), np.zeros(len(texts), np.int64)
    for part, _, hashes in _prefixes(words):
        keys[words.document[part]] = hashes
    return keys


def lemma_keys(words: pd.DataFrame) -> NDArray[np.int64]:
    return text_keys(
        [one_spelling(*row) for row in zip(words["word"].tolist(), words["language"].tolist(), strict=True)]
    )


def one_spelling(text: str, language: str) -> str:
    return " ".join(map(english_key, text.split(" "))) if language == "en" else text


def find_spans(tagged: TaggedCorpus, patterns: pd.DataFrame, searched: NDArray[np.bool_]) -> pd.DataFrame:
    """Where each `language, pattern` occurs in the `searched` documents, and the words joined with underscores.

    A pattern's word matches a word as it is written, or its lemma. Of two that overlap, the earlier pattern wins.

    Returns:
        `pattern` (its row, or -1 for underscores), `document, start, end`, and the tokens from `first` up to `stop`.
    """
    lemma = lemma_keys(tagged.words) if len(patterns) else np.zeros(len(tagged.words), np.int64)
    language = np.array([community.language for community in tagged.communities])
    tries = {code: _Trie(rows["pattern"]) for code, rows in patterns.reset_index(drop=True).groupby("language")}
    parts = [np.empty((6, 0), np.int64)]
    for words in scan_words(tagged) if searched.any() else ():
        keys, community = words.key.copy(), tagged.community_of_document[words.document]
        tokens = np.flatnonzero(words.is_token)
        keys[tokens] = lemma[tagged.word_of_token[words.first[tokens]]]
        edges = np.flatnonzero(np.diff(words.gap == UNDERSCORE, prepend=False, append=False))
        found = [np.array([np.full(len(edges) // 2, len(patterns)), edges[::2] - 1, edges[1::2] - 1])]
        found += [
            trie.match(words, keys, np.flatnonzero((language == code)[community])) for code, trie in tries.items()
        ]
        pattern, low, high = matches = np.concatenate(found, axis=1)
        whole = (words.continues[low] | np.append(words.continues, 0)[high + 1]) == 0
        # Links, handles and text that was cleaned away hold no token.
        fits = (words.stop[high] > words.first[low]) & (words.end[high] - words.start[low] <= _LONGEST)
        matches = matches[:, whole & fits & searched[words.document[low]]]
        matches = np.ascontiguousarray(matches[:, np.lexsort(matches[1::-1])])
        matches = matches[:, _unclaimed(matches[1], matches[2], np.zeros(len(keys), np.bool_))]
        pattern, low, high = matches[:, np.argsort(matches[1])]
        places = words.document[low], words.start[low], words.end[high], words.first[low], words.stop[high]
        parts.append(np.array([np.where(pattern < len(patterns), pattern, -1), *places]))
    return pd.DataFrame(
        np.concatenate(parts, axis=1).T, columns=["pattern", "document", "start", "end", "first", "stop"]
    )


class _Trie:
    """The hash of every beginning of some patterns, with the pattern that it completes, or -1."""

    def __init__(self, patterns: pd.Series) -> None:
        words = _untagged_words(patterns.tolist())
        nodes = pd.concat(
            pd.Series(np.where(is_last, patterns.index[words.document[part]], np.nan), hashes)
            for part, is_last, hashes in _prefixes(words)
        )
        nodes = nodes.groupby(level=0).min()
        self._hashes, self._completes = nodes.index, nodes.fillna(-1).to_numpy(np.int64)

    def match(self, words: Words, lemma: NDArray[np.int64], low: NDArray[np.intp]) -> NDArray[np.int64]:
        """The pattern, first word and last word of each match that begins at one of `low`."""
        found, hashes, step = [np.empty((3, 0), np.int64)], np.zeros(len(low), np.int64), 0
        gap = np.append(words.gap, PARAGRAPH)
        while len(low):
            high = low + step
            inflected = np.flatnonzero(lemma[high] != words.key[high])
            key = np.append(words.key[high], lemma[high[inflected]])
            low, hashes = np.append(low, low[inflected]), np.append(hashes, hashes[inflected])
            hashes = _extend(hashes, key, gap[low + step]) if step else key
            node = self._hashes.get_indexer(pd.Index(hashes))
            low, hashes, pattern = low[node >= 0], hashes[node >= 0], self._completes[node[node >= 0]]
            found.append(np.array([pattern, low, low + step])[:, (pattern >= 0) & (step > 0)])
            step += 1
            goes_on = gap[low + step] != PARAGRAPH
            low, hashes = low[goes_on], hashes[goes_on]
        return np.concatenate(found, axis=1)


def _extend(hashes: NDArray[np.int64], key: NDArray[np.int64], gap: NDArray[np.int64]) -> NDArray[np.int64]:
    return ((hashes ^ hashes >> 29) * _MULTIPLIER + (gap >= PUNCTUATION)) * _MULTIPLIER + key


def _prefixes(words: Words) -> Iterator[tuple[NDArray[np.intp], NDArray[np.bool_], NDArray[np.int64]]]:
    """The first words of the texts, then the second: whether each ends its text, and the hash of the text so far."""
    part = np.flatnonzero(np.diff(words.document, prepend=-1))
    is_last, hashes = np.diff(words.document, append=-1) != 0, words.key[part]
    while True:
        yield part, is_last[part], hashes
        part, hashes = part[~is_last[part]] + 1, hashes[~is_last[part]]
        if not len(part):
            return
        hashes = _extend(hashes, words.key[part], words.gap[part])


def _untagged_words(texts: Sequence[str]) -> Words:
    no_tokens = np.zeros(len(texts) + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.uint8)
    return _words(pa.array(texts, pa.large_string()), 0, *no_tokens)


def _words(
    texts: pa.Array, done: int, token_start: NDArray[np.int64], offset: NDArray[np.int32], length: NDArray[np.uint8]
) -> Words:
    _, bounds, data = texts.cast(pa.large_string()).buffers()
    text_start = np.frombuffer(bounds, np.int64, len(texts) + 1, 8 * texts.offset).copy()
    found = np.empty((len(Words._fields), (text_start[-1] - text_start[0] + len(texts)) // 2), np.int64)
    text = np.frombuffer(data or b"", np.uint8).copy()
    count = _scan(text, text_start, done, token_start, offset, length, _classes(), found)
    return Words(*found[:, :count])


@cache
def _classes() -> NDArray[np.int32]:
    def kind(character: str) -> int:
        if character.isalnum():
            return ord(character)
        return _SILENT if unicodedata.category(character) in ("Mn", "Mc", "Cf") else _BLANK * character.isspace()

    plain = without_accents(lower_case("".join(map(chr, range(0xD800))))).replace("ё", "е")
    classes = np.array([kind(character) for character in plain], np.int32)
    for name, marks in ((_BLANK, "'’"), (_LINE_BREAK, "\n"), (_HYPHEN, "-\u2010\u2011"), (_UNDERSCORE, "_")):
        classes[[ord(mark) for mark in marks]] = name
    return classes


@numba.njit(cache=True, nogil=True)
def _scan(
    text: NDArray[np.uint8],
    text_start: NDArray[np.int64],
    done: int,
    token_start: NDArray[np.int64],
    offset: NDArray[np.int32],
    length: NDArray[np.uint8],
    classes: NDArray[np.int32],
    found: NDArray[np.int64],
) -> int:
    """Fill the rows of `found` with the fields of `Words` for some UTF-8 texts, and return the number of words."""
    count = 0
    for document in range(len(text_start) - 1):
        at, end = text_start[document], text_start[document + 1]
        first, last = token_start[document], token_start[document + 1]
        character, began, ended, key, gap, breaks, previous = 0, -1, 0, 0, PARAGRAPH, 0, _BLANK
        while at <= end:
            kind, size = _MARK, 1
            if at < end:
                code, size = read_character(text, at)
                kind = int(classes[code]) if code < len(classes) else _MARK
            if kind > _SILENT:
                if began < 0:
                    if gap == PUNCTUATION and character == ended + 1 and previous != _MARK:
                        gap = UNDERSCORE if previous == _UNDERSCORE else SPACE
                    began, key = character, 0
                key = key * _MULTIPLIER + kind
            elif kind != _SILENT:
                if began >= 0:
                    while first < last and offset[first] + length[first] <= began:
                        first += 1
                    stop = first
                    while stop < last and offset[stop] < character:
                        stop += 1
                    found[0, count], found[1, count], found[2, count] = key, done + document, began
                    found[3, count], found[4, count], found[5, count], found[6, count] = character, gap, first, stop
                    found[7, count] = stop > first and offset[first] == began and length[first] == character - began
                    found[8, count] = gap == UNDERSCORE or (stop > first and offset[first] < ended)
                    count, began, ended, gap, breaks = count + 1, -1, character, SPACE, 0
                breaks, previous = breaks + (kind == _LINE_BREAK), kind
                gap = PARAGRAPH if breaks > 1 else gap if kind in (_BLANK, _LINE_BREAK) else max(gap, PUNCTUATION)
            at, character = at + size, character + 1
    return count


@numba.njit(cache=True, nogil=True)
def _unclaimed(low: NDArray[np.int64], high: NDArray[np.int64], claimed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Let each span in turn claim its words, if they are all free."""
    won = np.ones(len(low), np.bool_)
    for span in range(len(low)):
        for word in range(low[span], high[span] + 1):
            won[span] &= not claimed[word]
        for word in range(low[span], high[span] + 1):
            claimed[word] |= won[span]
    return won
