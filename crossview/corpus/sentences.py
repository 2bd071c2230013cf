"""The sentences of all documents, found and hashed in one pass over the stored text."""

from functools import cache
from typing import NamedTuple

import numba
import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from crossview.corpus.tagged import TaggedCorpus
from crossview.tagging.spelling import lower_case, without_accents

# What a character is to the scan. A letter is the code of its plain lower-case form, which is above all these.
_OTHER, _SPACE, _LINE_BREAK, _STOP, _DASH, _CLOSER, _HANDLE = range(7)
_MARKS = {_LINE_BREAK: "\n", _STOP: ".!?…。", _DASH: "-–—|•", _CLOSER: "\"'’”»)]", _HANDLE: "@/"}
_MULTIPLIER = 0x100000001B3
_RETWEET = ord("r") * _MULTIPLIER + ord("t")
SHORTEST_ENDING = 5  # Fewer words end other sentences by chance.
_FIELDS = [("first", "i8"), ("key", "i8"), ("offset", "i4"), ("words", "i4"), ("opens_line", "?"), ("stopped", "?")]


class Sentences(NamedTuple):
    """The sentences that hold a token, in order.

    Attributes:
        token_start: Sentence s holds the tokens from `token_start[s]` up to `token_start[s + 1]`.
        key: Equal for the same words, whatever their capitals, accents, numbers, handles and links.
        offset: Where it starts in its document's text, in characters.
        words: How many words it has, of every class.
        opens_line: It is the first of a line or paragraph.
        stopped: It ends with a full stop or the like, as headings, bylines and datelines do not.
    """

    token_start: NDArray[np.int64]
    document: NDArray[np.int32]
    key: NDArray[np.int64]
    offset: NDArray[np.int32]
    words: NDArray[np.int32]
    opens_line: NDArray[np.bool_]
    stopped: NDArray[np.bool_]

    def tokens(self, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each token, whether its sentence is marked."""
        return np.repeat(marked, np.diff(self.token_start))


def find_sentences(tagged: TaggedCorpus, known: ArrayLike = ()) -> Sentences:
    """Sentences with the `known` keys are found even where no full stop parts them from the text before."""
    parts, first, endings = [], 0, np.sort(np.asarray(known, np.int64))
    for chunk in tagged.texts.chunks:
        _, bounds, data = chunk.cast(pa.large_string()).buffers()
        text_start = np.frombuffer(bounds, np.int64, len(chunk) + 1, 8 * chunk.offset).copy()
        token_start = tagged.document_start[first : first + len(chunk) + 1]
        found = np.empty(token_start[-1] - token_start[0], _FIELDS)
        text = np.frombuffer(data or b"", np.uint8).copy()
        scratch = np.empty((2, np.diff(text_start).max(initial=0) // 2 + 2), np.int64)
        count = _scan(text, text_start, token_start, tagged.offset_of_token, _classes(), endings, scratch, found)
        parts.append(found[:count].copy())
        first += len(chunk)
    token_start, *fields = (np.concatenate([part[name] for part in parts]) for name, _ in _FIELDS)
    document = (np.searchsorted(tagged.document_start, token_start, side="right") - 1).astype(np.int32)
    return Sentences(np.append(token_start, len(tagged.word_of_token)), document, *fields)


@cache
def _classes() -> NDArray[np.int32]:
    characters = "".join(map(chr, range(0xD800)))
    plain = without_accents(lower_case(characters))
    classes = np.array([ord(each) if each.isalpha() else _SPACE * each.isspace() for each in plain], np.int32)
    for kind, marks in _MARKS.items():
        classes[[ord(mark) for mark in marks]] = kind
    return classes


@numba.njit(cache=True, nogil=True)
def _scan(
    text: NDArray[np.uint8],
    text_start: NDArray[np.int64],
    token_start: NDArray[np.int64],
    offset_of_token: NDArray[np.int32],
    classes: NDArray[np.int32],
    endings: NDArray[np.int64],
    scratch: NDArray[np.int64],
    found: NDArray[np.void],
) -> int:
    """Fill `found` with the sentences of some UTF-8 texts, and return their number."""
    count, hash_of_word, offset_of_word = 0, scratch[0], scratch[1]
    for document in range(len(text_start) - 1):
        at, end, token = text_start[document], text_start[document + 1], token_start[document]
        character = began = word_began = words = word = 0
        last, ignored, opens_line = _SPACE, False, True
        while at <= end:
            kind, size = _LINE_BREAK, 1
            if at < end:
                code, size = read_character(text, at)
                kind = int(classes[code]) if code < len(classes) else _OTHER
            if kind > _HANDLE:
                word = word * _MULTIPLIER + kind
            ignored |= kind == _HANDLE
            if kind in (_SPACE, _LINE_BREAK):
                if word != 0 and word != _RETWEET and not ignored:
                    hash_of_word[words], offset_of_word[words] = word, word_began
                    words += 1
                if kind == _LINE_BREAK or last == _STOP or (last == _DASH and word == 0):
                    cut = _known_ending(hash_of_word[:words], endings)
                    for low, high in ((0, cut), (cut, words)):
                        first, is_last = token, high == words
                        until = character if is_last else offset_of_word[high] if high else 0
                        while token < token_start[document + 1] and offset_of_token[token] < until:
                            token += 1
                        token = token_start[document + 1] if is_last and at == end else token
                        if token > first:
                            row = found[count]
                            row["first"], row["key"], row["words"] = first, _key(hash_of_word[low:high], 0), high - low
                            row["offset"] = offset_of_word[low] if low else began
                            row["opens_line"], row["stopped"] = opens_line, is_last and last == _STOP
                            count, opens_line = count + 1, False
                    opens_line |= kind == _LINE_BREAK
                    began, words = character + 1, 0
                word, word_began, ignored = 0, character + 1, False
            if kind != _CLOSER:
                last = kind
            at, character = at + size, character + 1
    return count


@numba.njit(cache=True, nogil=True)
def _key(hash_of_word: NDArray[np.int64], key: int) -> int:
    """Folded from the last word back, so that a sentence's endings have their keys on the way."""
    for place in range(len(hash_of_word) - 1, -1, -1):
        key = (key ^ key >> 29) * _MULTIPLIER + hash_of_word[place]
    return key


@numba.njit(cache=True, nogil=True)
def _known_ending(hash_of_word: NDArray[np.int64], endings: NDArray[np.int64]) -> int:
    """The word that begins the sentence's longest known ending, or 0."""
    key = cut = 0
    for place in range(len(hash_of_word) - 1 if len(endings) else -1, -1, -1):
        key = _key(hash_of_word[place : place + 1], key)
        if (
            len(hash_of_word) - place >= SHORTEST_ENDING
            and endings[np.searchsorted(endings, key) % len(endings)] == key
        ):
            cut = place
    return cut


@numba.njit(inline="always")
def read_character(text: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """The code point that starts at a byte of UTF-8, and how many bytes it takes."""
    code, size = np.int64(text[at]), 1
    if code >= 0xC0:
        size = 2 + int(code >= 0xE0) + int(code >= 0xF0)
        code &= 0x7F >> size
        for following in range(at + 1, at + size):
            code = code << 6 | text[following] & 0x3F
    return int(code), size
