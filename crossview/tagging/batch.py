"""Tagged texts as flat arrays, and what is done alike to every tagger's output."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crossview.tagging.auxiliaries import AUXILIARIES
from crossview.tagging.markup import MARKUP, without_markup

# Lengths are stored in a byte, and nothing this long is a word.
LONGEST_WORD = 100
UNSPACED_LANGUAGES = ("ja", "zh")
UNSPACED_AT_ONCE = 10_000  # Sudachi, which splits Japanese into words, refuses more than 49,149 bytes.


@dataclass(frozen=True)
class TaggedBatch:
    """The tokens of the wanted parts of speech in some texts, in text order.

    Attributes:
        words: Each distinct (lemma, Universal Dependencies tag), sorted. Lemmas are normalised.
        word_of_token: Index into `words`.
        offset_of_token, length_of_token: The token's place in its own text as it was given, in characters.
        tokens_in_text: How many of the tokens each text holds.
    """

    words: list[tuple[str, str]]
    word_of_token: NDArray[np.int32]
    offset_of_token: NDArray[np.int32]
    length_of_token: NDArray[np.uint8]
    tokens_in_text: NDArray[np.int64]


class TaggedText(NamedTuple):
    """Every token that a tagger found in some texts. `words` may hold repeats and entries that no token uses."""

    words: Sequence[tuple[str, str]]
    word: NDArray[np.integer]
    text: NDArray[np.integer]
    offset: NDArray[np.integer]
    length: NDArray[np.integer]


Engine = Callable[[Sequence[str]], TaggedText]


class _Piece(NamedTuple):
    text: int
    start: int
    end: int


def tag_in_pieces(
    engine: Engine, texts: Sequence[str], language: str, wanted: Container[str], at_once: int
) -> TaggedBatch:
    """Run a tagger on about `at_once` characters at a time, so that a book needs no more memory than an article."""
    index: dict[tuple[str, str], int] = {}
    columns = [np.empty((4, 0), np.int32)]
    for pieces in _group_pieces(texts, at_once):
        found = _tag_plain(engine, [texts[text][start:end] for text, start, end in pieces])
        number = np.full(len(found.words), -1)
        fits = found.length <= LONGEST_WORD
        used = np.flatnonzero(np.bincount(found.word[fits]))
        words = _settle_words([found.words[row] for row in used.tolist()], language, wanted)
        number[used] = [index.setdefault(word, len(index)) if word else -1 for word in words]
        word = number[found.word]
        kept = (word >= 0) & fits
        text, start, _ = np.array(pieces)[found.text[kept]].T
        columns.append(np.array([word[kept], text, start + found.offset[kept], found.length[kept]], np.int32))
    word, text, offset, length = np.concatenate(columns, axis=1)
    in_order = sorted(index)
    rank = np.argsort([index[word] for word in in_order]).astype(np.int32)
    return TaggedBatch(
        in_order, rank[word], offset.copy(), length.astype(np.uint8), np.bincount(text, minlength=len(texts))
    )


def _tag_plain(engine: Engine, texts: list[str]) -> TaggedText:
    """Tag the texts without their markup, and give the tokens' places in the texts as they are."""
    plain = {number: without_markup(text) for number, text in enumerate(texts) if MARKUP.search(text)}
    found = engine([plain[number].text if number in plain else text for number, text in enumerate(texts)])
    bounds = np.searchsorted(found.text, np.arange(len(texts) + 1))
    for number, rewritten in plain.items():
        # The builtin tagger also reports the breaks between texts.
        tokens = np.arange(bounds[number], bounds[number + 1])
        tokens = tokens[(found.offset[tokens] >= 0) & (found.offset[tokens] < len(rewritten.text))]
        found.offset[tokens], found.length[tokens] = rewritten.places(found.offset[tokens], found.length[tokens])
    return found


def _settle_words(
    words: Sequence[tuple[str, str]], language: str, wanted: Container[str]
) -> Iterator[tuple[str, str] | None]:
    """Each word as it is kept, or None. Symbols and initials are not words, whatever a tagger calls them."""
    auxiliaries = AUXILIARIES.get(language, frozenset())
    for lemma, pos in words:
        if lemma in auxiliaries and pos in ("VERB", "ADJ"):
            pos = "AUX"
        is_word = lemma.isalpha() or any(map(str.isalpha, lemma))
        is_initial = len(lemma) == 1 and lemma.islower() and (pos == "PROPN" or (pos == "NOUN" and lemma < "à"))
        yield (lemma, pos) if pos in wanted and is_word and not is_initial else None


def _group_pieces(texts: Sequence[str], at_once: int) -> Iterator[list[_Piece]]:
    group: list[_Piece] = []
    size = 0
    for number, text in enumerate(texts):
        for start, end in cut_into_pieces(text, at_once):
            if group and size + end - start > at_once:
                yield group
                group, size = [], 0
            group.append(_Piece(number, start, end))
            size += end - start
    if group:
        yield group


def cut_into_pieces(text: str, longest: int) -> Iterator[tuple[int, int]]:
    """The start and end of each piece."""
    start = 0
    while start < len(text):
        end = _piece_end(text, start, start + longest)
        yield start, end
        start = end


def _piece_end(text: str, start: int, limit: int) -> int:
    """The best place to cut before `limit`: after a paragraph, else a sentence, else a word."""
    if limit >= len(text):
        return len(text)
    cuts = (text.rfind(gap, (start + limit) // 2, limit) for gap in ("\n\n", ". ", "。", "\n", " "))
    return next((cut + 1 for cut in cuts if cut >= 0), limit)
