"""Concepts from dictionary pairs, and the M-step that matches words again from their topics."""

from math import lgamma, log

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csc_array, csr_array, eye_array, hstack

from fastgibbs.compiling import kernel
from fastgibbs.corpus import NO_WORD, Concepts, degrees

Pairs = NDArray[np.int32]

# The prior on a profile that two words share is worth this many tokens.
_PROFILE_STRENGTH = 2.0
_ROWS_AT_ONCE = 256
_WEIGHT_STEPS = 16


def concepts_from(pairs: Pairs, vocabulary: tuple[int, int], include_unmatched: bool) -> Concepts:
    """A concept for each pair and, unless they are relegated, for each word in no pair."""
    parts = [np.reshape(pairs, (-1, 2))]
    for language in (0, 1) if include_unmatched else ():
        unmatched = np.flatnonzero(degrees(parts[0], language, vocabulary[language]) == 0)
        parts.append(np.full((len(unmatched), 2), NO_WORD))
        parts[-1][:, language] = unmatched
    return np.concatenate(parts).astype(np.int32)


def best_matching(weights: csr_array) -> Pairs:
    """The one-to-one pairs of greatest total weight among the positive entries, by Jonker and Volgenant's method."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # The solver can bid for a very long time over tiny differences, so it is given whole numbers. It must also match
    # every row, so each has a column of its own that stands for staying unmatched.
    whole = csr_array(weights.multiply(weights > 0), dtype=np.float64)
    whole.eliminate_zeros()
    whole.data = np.ceil(whole.data * _WEIGHT_STEPS) + 1
    graph = hstack([whole, eye_array(whole.shape[0])], format="csr")
    pairs = np.column_stack(min_weight_full_bipartite_matching(graph, maximize=True)).astype(np.int32)
    return pairs[pairs[:, 1] < whole.shape[1]]


def rematch(
    first: NDArray[np.int32],
    second: NDArray[np.int32],
    listed: csr_array,
    unlisted: float,
    plug_in_beta: float | None = None,
) -> Pairs:
    """The M-step: match the words of two (words, topics) count tables.

    A pair weighs the log Bayes factor that its words share one profile over topics, plus its log prior odds:
    `unlisted`, and on top of that its entry in `listed`. With `plug_in_beta` the paper's plug-in odds, smoothed by
    that β, take the Bayes factor's place.
    """
    bayes = plug_in_beta is None
    # Each language has its own mix of subjects, so each topic's prior share is taken from both.
    sizes = first.sum(axis=0) + second.sum(axis=0) + 1.0
    smoothing = _PROFILE_STRENGTH * sizes / sizes.sum() if bayes else np.full(len(sizes), plug_in_beta)
    by_topic = csc_array(second)
    columns = (by_topic.indptr.astype(np.int64), by_topic.indices.astype(np.int64), by_topic.data.astype(np.int64))
    first_totals, second_totals = first.sum(axis=1), second.sum(axis=1)
    rising = np.cumsum(np.log(np.arange(first_totals.max() + second_totals.max() + 1) + _PROFILE_STRENGTH))
    rising = np.append(0, rising)

    blocks = []
    for start in range(0, len(first), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        weights = listed[rows].toarray().astype(np.float64) + unlisted
        _add_shared_topics(np.ascontiguousarray(first[rows], np.int64), *columns, smoothing, bayes, weights)
        if bayes:
            totals = first_totals[rows, None]
            weights -= rising[totals + second_totals] - rising[totals] - rising[second_totals]
        row, column = np.nonzero(weights > 0)
        blocks.append((weights[row, column], row + start, column))
    weight, row, column = map(np.concatenate, zip(*blocks, strict=True))
    return best_matching(coo_array((weight, (row, column)), shape=listed.shape).tocsr())


@kernel
def _add_shared_topics(
    first: NDArray[np.int64],
    topic_start: NDArray[np.int64],
    second_words: NDArray[np.int64],
    second_counts: NDArray[np.int64],
    smoothing: NDArray[np.float64],
    bayes: bool,
    weights: NDArray[np.float64],
) -> None:
    """Both kinds of weight are sums over topics of h(a + b) − h(a) − h(b) + h(0), which is 0 unless a, b > 0."""
    for word in range(len(first)):
        for topic in range(first.shape[1]):
            a, prior = first[word, topic], smoothing[topic]
            if a == 0:
                continue
            own = lgamma(a + prior) - lgamma(prior) if bayes else a * log(a + prior)
            for entry in range(topic_start[topic], topic_start[topic + 1]):
                b = second_counts[entry]
                if bayes:
                    gain = lgamma(a + b + prior) - lgamma(b + prior)
                else:
                    gain = (a + b) * log(a + b + prior) - b * log(b + prior)
                weights[word, second_words[entry]] += gain - own
