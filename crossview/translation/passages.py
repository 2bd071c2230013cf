"""Which passages to encode. Their number depends on the vocabulary, and hardly on the length of the corpus."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Four topic and perspective words make about eight words of text. Longer passages gain little.
_TOKENS_IN_PASSAGE = 4


def choose_passages(
    document_start: NDArray[np.int64], word_of_token: NDArray[np.int32], quota: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Few runs of tokens, each from `first` up to `last`, that together hold each word as often as its quota."""
    in_document = -(-np.diff(document_start) // _TOKENS_IN_PASSAGE)
    place = np.arange(in_document.sum()) - np.repeat(np.cumsum(in_document) - in_document, in_document)
    first = np.repeat(document_start[:-1], in_document) + _TOKENS_IN_PASSAGE * place
    last = np.append(first[1:], document_start[-1])[: len(first)]
    # Shuffled, so that a word's contexts come from all over the corpus.
    order = np.random.default_rng(0).permutation(len(first))
    chosen = _cover(first, last, order, word_of_token, quota.copy())
    return first[chosen], last[chosen]


@njit(cache=True)
def _cover(
    first: NDArray[np.int64],
    last: NDArray[np.int64],
    order: NDArray[np.int64],
    word_of_token: NDArray[np.int32],
    needed: NDArray[np.int64],
) -> NDArray[np.bool_]:
    """Greedy set cover: passages full of needed words are taken first, and those with only one last."""
    chosen = np.zeros(len(first), np.bool_)
    gain = np.full(len(first), _TOKENS_IN_PASSAGE, np.int8)
    for least in range(_TOKENS_IN_PASSAGE, 0, -1):
        for passage in order:
            if gain[passage] < least or chosen[passage]:
                continue
            gain[passage] = 0
            for token in range(first[passage], last[passage]):
                gain[passage] += needed[word_of_token[token]] > 0
            if gain[passage] >= least:
                chosen[passage] = True
                for token in range(first[passage], last[passage]):
                    needed[word_of_token[token]] -= 1
    return chosen
