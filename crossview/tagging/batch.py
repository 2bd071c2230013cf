"""Tagged texts as flat arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Lengths are stored in a byte, and nothing this long is a word.
LONGEST_WORD = 100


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
