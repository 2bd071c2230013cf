"""A document, and the tokens that come with it if the input is tagged already."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crossview.reading.words import normalise_word

UNKNOWN_POS = "X"
_KINDS = ("topic", "perspective")


class TaggedToken(NamedTuple):
    """A normalised lemma, its Universal Dependencies tag and its place in the text, in characters.

    `kind` is `topic` or `perspective` where the user has decided, and None where the tag decides.
    """

    lemma: str
    pos: str
    offset: int
    length: int
    kind: str | None = None


class Document(NamedTuple):
    """One document. `tokens` is None unless the input came tagged, and `columns` holds the row's other fields."""

    id: str
    community: str
    language: str
    text: str
    columns: dict[str, Any]
    tokens: Sequence[TaggedToken] | None = None


class ReadyWords(Sequence[TaggedToken]):
    """A document's two ready lists, seen as tokens of `text`. They are kept as one string, not an object a word."""

    __slots__ = ("packed", "size", "topic_count")

    def __init__(self, topic_words: list[str], perspective_words: list[str]) -> None:
        packed = "\n".join(words := topic_words + perspective_words)
        if " " in packed or not all(words) or packed.count("\n") >= len(words):
            topic_words = _tidy(topic_words)
            packed = "\n".join(words := topic_words + _tidy(perspective_words))
        self.packed, self.size, self.topic_count = packed, len(words), len(topic_words)

    @property
    def lists(self) -> tuple[list[str], list[str]]:
        words = self.packed.split("\n")
        return words[: self.topic_count], words[self.topic_count : self.size]

    @property
    def text(self) -> str:
        return self.packed.replace("\n", " ")

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[TaggedToken]:
        offset = 0
        for kind, words in zip(_KINDS, self.lists, strict=True):
            for word in words:
                yield TaggedToken(normalise_word(word), UNKNOWN_POS, offset, len(word), kind)
                offset += len(word) + 1

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]


def _tidy(words: list[str]) -> list[str]:
    return [" ".join(parts) for parts in map(str.split, words) if parts]


class FlatTokens(NamedTuple):
    """Many documents' tokens, end to end. `words` has a row for each distinct `word, pos, kind`; see TaggedToken."""

    words: pd.DataFrame
    word_of_token: NDArray[np.int32]
    offset_of_token: NDArray[np.int32]
    length_of_token: NDArray[np.int32]
    tokens_in_document: NDArray[np.int64]


def flatten_tokens(documents: Sequence[Document]) -> FlatTokens:
    """The documents' tokens as flat arrays. `kind` is empty where the tag decides."""
    token_lists = [() if document.tokens is None else document.tokens for document in documents]
    ready = [tokens for tokens in token_lists if type(tokens) is ReadyWords and tokens.size]
    counts = np.fromiter(map(len, token_lists), np.int64, len(token_lists))
    if len(ready) == np.count_nonzero(counts):
        return _flatten_ready(ready, counts)
    rows: dict[tuple[str, str, str], int] = {}
    tokens = [
        (rows.setdefault((token.lemma, token.pos, token.kind or ""), len(rows)), token.offset, token.length)
        for token in chain.from_iterable(token_lists)
    ]
    word, offset, length = np.array(tokens, np.int32).T.copy()
    return FlatTokens(pd.DataFrame(list(rows), columns=["word", "pos", "kind"]), word, offset, length, counts)


def _flatten_ready(ready: Sequence[ReadyWords], counts: NDArray[np.int64]) -> FlatTokens:
    lists = pc.split_pattern(pa.array([own.packed.encode(errors="replace") for own in ready], "large_string"), "\n")
    encoded = lists.values.dictionary_encode()
    spellings, spelling_of_token = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    first_token, sizes = lists.offsets.to_numpy()[:-1], counts[counts > 0]
    first_perspective = first_token + np.array([tokens.topic_count for tokens in ready], np.int64)
    kind_of_token = (np.arange(len(encoded)) >= np.repeat(first_perspective, sizes)).astype(np.int64)

    length = np.fromiter(map(len, spellings), np.int32, len(spellings))[spelling_of_token]
    start = np.cumsum(length + 1, dtype=np.int64) - length - 1
    offset = start - np.repeat(start[first_token], sizes)

    lemma_of_spelling, lemmas = pd.factorize(np.array([normalise_word(word) for word in spellings], object))
    word_of_token, keys = pd.factorize(2 * lemma_of_spelling[spelling_of_token] + kind_of_token)
    words = pd.DataFrame({"word": lemmas[keys // 2], "pos": UNKNOWN_POS, "kind": np.array(_KINDS)[keys % 2]})
    return FlatTokens(words, word_of_token.astype(np.int32), offset.astype(np.int32), length, counts)
