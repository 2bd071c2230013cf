"""Documents as flat arrays of tagged tokens."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Community:
    name: str
    language: str


@dataclass(frozen=True)
class TaggedCorpus:
    """Every document that was read, with its topic words and perspective words in text order.

    Attributes:
        communities: The first one's language is "the first language" everywhere.
        documents: A row a document: `id` (text) and the source's other columns.
        community_of_document: Index into `communities`.
        texts: A string a document.
        words: A row for each distinct `language, word, pos, kind`. `word` is the lemma in lower case, `pos` a
            Universal Dependencies tag and `kind` is `topic` or `perspective`.
        document_start: Document d holds the tokens from `document_start[d]` up to `document_start[d + 1]`.
        word_of_token: Row of `words`.
        offset_of_token, length_of_token: The token's place in its document's text, in characters.
    """

    communities: tuple[Community, ...]
    documents: pd.DataFrame
    community_of_document: NDArray[np.int32]
    texts: pa.ChunkedArray
    words: pd.DataFrame
    document_start: NDArray[np.int64]
    word_of_token: NDArray[np.int32]
    offset_of_token: NDArray[np.int32]
    length_of_token: NDArray[np.uint8]

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(community.language for community in self.communities))

    def count_tokens(self, documents: NDArray[np.bool_] | None = None) -> NDArray[np.int64]:
        """Each word's tokens, in the marked documents or in all."""
        chosen = slice(None) if documents is None else np.repeat(documents, np.diff(self.document_start))
        tokens = np.zeros(len(self.words), np.int64)
        np.add.at(tokens, self.word_of_token[chosen], 1)
        return tokens
