"""Synthetic corpora of a few tokens, written out in full."""

from collections.abc import Sequence

import numpy as np

from crossview.models import NO_WORD, Design, Words

Document = tuple[int, list[int], list[int]]
"""Community, topic words and perspective words. Community 1 speaks the second language, and 0 and 2 the first."""

_SINGLE = [(0, 0), (1, 1)]
_MULTIPLE = [*_SINGLE, (0, 1)]
_UNMATCHED = [(2, NO_WORD), (NO_WORD, 2)]
CONCEPTS_OF_VARIANT = {
    "multiple-static-include": _MULTIPLE + _UNMATCHED,
    "multiple-static-relegate": _MULTIPLE,
    "single-static-include": _SINGLE + _UNMATCHED,
    "single-static-relegate": _SINGLE,
}


def tiny_corpus(
    documents: Sequence[Document],
    concepts: Sequence[tuple[int, int]],
    topics: int,
    priors: tuple[float, float, float] = (0.4, 0.3, 0.25),
) -> tuple[Design, Words]:
    communities, topic_words, perspective_words = zip(*documents, strict=True)
    first, second = np.maximum(np.max(concepts, axis=0) + 1, 3).tolist()
    lengths = [list(map(len, words)) for words in (topic_words, perspective_words)]
    design = Design(topics, concepts, (0, 1, 0), communities, lengths[0], lengths[1], (first, second), (2, 3), *priors)
    return design, Words(*(np.concatenate(words).astype(np.int64) for words in (topic_words, perspective_words)))
