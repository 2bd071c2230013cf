"""Synthetic corpora of a few tokens, written out in full."""

from collections.abc import Sequence

import numpy as np

from crossview.models import NO_WORD, Design, Words

Document = tuple[int, list[int], list[int]]
"""Community, topic words and perspective words.

Communities 0 and 2 speak the first language, 1 the second and 3 the third.
"""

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
    concepts: Sequence[tuple[int, ...]],
    topics: int,
    priors: tuple[float, float, float] = (0.4, 0.3, 0.25),
    seed_counts: Sequence[tuple[int, int, int]] = (),
) -> tuple[Design, Words]:
    communities, topic_words, perspective_words = zip(*documents, strict=True)
    vocabulary = tuple(np.maximum(np.max(concepts, axis=0) + 1, 3).tolist())
    languages, sizes = (0, 1, 0, 2)[: len(vocabulary) + 1], (vocabulary, (2, 3, 2)[: len(vocabulary)])
    lengths = [list(map(len, words)) for words in (topic_words, perspective_words)]
    design = Design(topics, concepts, languages, communities, lengths[0], lengths[1], *sizes, *priors, seed_counts)
    return design, Words(*(np.concatenate(words).astype(np.int64) for words in (topic_words, perspective_words)))
