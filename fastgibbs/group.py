"""The documents that are being sampled side by side, and their weights for each topic."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined
from fastgibbs.draw import Floats
from fastgibbs.lanes import LANES, aligned_zeros, load, store
from fastgibbs.tokens import Span, Tokens, tokens_in
from fastgibbs.weights import Weighing, weight_of


class Group(NamedTuple):
    """Working memory: a row over topics for each member, end to end. A `document` is where a member's row starts.

    Between groups the counts are 0. Those of topic words are floats, since they are the perspective words' weights.
    """

    topic_words: Floats
    perspective_words: NDArray[np.uint32]
    weights: Floats
    weighing: Weighing


def new_group(members: int, weighing: Weighing) -> Group:
    shape = members, len(weighing.alphas)
    counts = (aligned_zeros(shape, kind).ravel() for kind in (np.float32, np.uint32))
    weights = aligned_zeros(shape, np.float32)
    weights[:] = weighing.alphas
    return Group(next(counts), next(counts), weights.ravel(), weighing)


@inlined
def add_topic_words(group: Group, place: np.uint64, change: int) -> np.float32:
    """Change the count at `document + topic`, and return the new weight."""
    count = group.topic_words[place] + np.float32(change)
    weight = weight_of(group.weighing, count, group.perspective_words[place])
    group.topic_words[place], group.weights[place] = count, weight
    return weight


@inlined
def enter(group: Group, document: np.uint64, span: Span, topical: Tokens, perspective: Tokens, exact: bool) -> None:
    """Count a document's tokens into a row. Unless `exact`, its perspective words carry no weight."""
    if exact:
        for token in tokens_in(span, 1):
            group.perspective_words[document + perspective.topics[token]] += 1
    for token in tokens_in(span, 0):
        add_topic_words(group, document + topical.topics[token], 1)


@inlined
def leave(group: Group, document: np.uint64, span: Span, topical: Tokens) -> None:
    """Empty a row again, by its tokens if they are few."""
    alphas = group.weighing.alphas
    if 4 * (span[0, 1] - span[0, 0]) < len(alphas):
        for token in tokens_in(span, 0):
            place = document + topical.topics[token]
            group.topic_words[place] = group.perspective_words[place] = 0
            group.weights[place] = alphas[0]
        return
    for k in range(0, len(alphas), LANES):
        store(group.topic_words, document + k, 0)
        store(group.perspective_words, document + k, 0)
        store(group.weights, document + k, load(alphas, k))
