"""The tokens that a sweep visits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined
from fastgibbs.lanes import prefetch

Span = NDArray[np.uint32]
"""(2, 2): where a document's topic words, and its perspective words, start and stop."""


class Tokens(NamedTuple):
    """The tokens of one kind."""

    words: NDArray[np.int32]
    topics: NDArray[np.uint16]


@inlined
def tokens_in(span: Span, kind: int) -> range:
    """Unsigned, which spares each look-up a test for a negative index."""
    return range(np.uint64(span[kind, 0]), np.uint64(span[kind, 1]))


@inlined
def fetch_document(span: Span, topical: Tokens, perspective: Tokens) -> None:
    """Start to bring a document into the cache."""
    for kind, tokens in enumerate((topical, perspective)):
        prefetch(tokens.words, span[kind, 0])
        for line in range(((span[kind, 1] - span[kind, 0]) >> 5) + 2):
            prefetch(tokens.topics, span[kind, 0] + (line << 5))
