"""A document, and the tokens that come with it if the input is tagged already."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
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
    """A document's two ready lists, seen as tokens of `text`. No token object exists until one is asked for."""

    __slots__ = ("perspective_words", "topic_words")

    def __init__(self, topic_words: list[str], perspective_words: list[str]) -> None:
        self.topic_words, self.perspective_words = topic_words, perspective_words

    @property
    def text(self) -> str:
        return " ".join(self.topic_words + self.perspective_words)

    def __len__(self) -> int:
        return len(self.topic_words) + len(self.perspective_words)

    def __iter__(self) -> Iterator[TaggedToken]:
        offset = 0
        for kind, words in zip(_KINDS, (self.topic_words, self.perspective_words), strict=True):
            for word in words:
                yield TaggedToken(normalise_word(word).strip(), UNKNOWN_POS, offset, len(word), kind)
                offset += len(word) + 1

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]


class FlatTokens(NamedTuple):
    """Many documents' tokens, end to end. `words` has a row for each distinct `word, pos, kind`; see TaggedToken."""

    words: pd.DataFrame
    word_of_token: NDArray[np.int32]
    offset_of_token: NDArray[np.int32]
    length_of_token: NDArray[np.int32]
    tokens_in_document: NDArray[np.int64]


def flatten_tokens(documents: Sequence[Document]) -> FlatTokens:
    """The documents' tokens as flat arrays. `kind` is empty where the tag decides."""
    token_lists = [document.tokens or () for document in documents]
    ready = [tokens for tokens in token_lists if type(tokens) is ReadyWords]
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
    lists = pa.array(
        [words for both in ready for words in (both.topic_words, both.perspective_words)], pa.list_(pa.large_string())
    )
    encoded = lists.values.dictionary_encode()
    spellings, spelling_of_token = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    list_start = lists.offsets.to_numpy()
    kind_of_token = np.repeat(np.arange(len(lists)) % 2, np.diff(list_start))

    length = np.fromiter(map(len, spellings), np.int32, len(spellings))[spelling_of_token]
    start = np.cumsum(length + 1, dtype=np.int64) - length - 1
    offset = start - np.repeat(start[list_start[:-1:2]], counts[counts > 0])

    lemma_of_spelling, lemmas = pd.factorize(np.array([normalise_word(word).strip() for word in spellings], object))
    word_of_token, keys = pd.factorize(2 * lemma_of_spelling[spelling_of_token] + kind_of_token)
    words = pd.DataFrame({"word": lemmas[keys // 2], "pos": UNKNOWN_POS, "kind": np.array(_KINDS)[keys % 2]})
    return FlatTokens(words, word_of_token.astype(np.int32), offset.astype(np.int32), length, counts)
