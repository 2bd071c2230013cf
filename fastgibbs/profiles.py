"""Each topic word's spread over the topics, judged from the company that it keeps.

A chain's own counts cannot judge a matching, for they follow from it: matched words are drawn into the same topics,
rightly matched or not, and unmatched words drift apart.
"""

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import Corpus, Documents
from fastgibbs.lanes import LANES, Floats, aligned_zeros, convert, kernel, lane, load, padded, running_sum, store

# EM stops early, before it fits the noise.
_ITERATIONS = 10
_PRIOR_SHARE_OF_DOCUMENT = 0.2
_LEAST_COUNT = 1e-3
# A word leaks into topics where it has no business, by about this many standard deviations of an even spread.
_LEAK = 0.6


def word_profiles(corpus: Corpus, topic_of_token: NDArray[np.uint16], topics: int, language: int) -> Floats:
    """(topic words, topics) expected tokens, by EM from a flat start, given the topics of each token's neighbours."""
    documents = np.flatnonzero(corpus.language_of_document == language)
    lengths = np.diff(corpus.topic_start)[documents]
    prior = _PRIOR_SHARE_OF_DOCUMENT * lengths.sum() / max(np.count_nonzero(lengths), 1) / topics
    rates, counts = aligned_zeros((2, corpus.topic_vocabulary[language], padded(topics)), np.float32)
    weights = aligned_zeros((padded(topics),), np.float32)
    for _ in range(_ITERATIONS):
        rates[:, :topics] = counts[:, :topics] + _LEAST_COUNT
        rates[:, :topics] /= rates[:, :topics].sum(axis=0) + 1
        counts[:] = 0
        _share_out(corpus.documents, topic_of_token, documents, prior, rates, weights, counts)
    tokens = counts.sum(axis=1, keepdims=True)
    counts -= np.minimum(_LEAK * np.sqrt(tokens / topics), counts.max(axis=1, keepdims=True) / 2)
    np.maximum(counts, 0, out=counts)
    counts *= tokens / np.maximum(counts.sum(axis=1, keepdims=True), _LEAST_COUNT)
    return counts[:, :topics]


@kernel
def _share_out(
    corpus: Documents,
    topic_of_token: NDArray[np.uint16],
    documents: NDArray[np.intp],
    prior: float,
    rates: Floats,
    in_topic: Floats,
    counts: Floats,
) -> None:
    for document in documents:
        tokens = range(corpus.topic_start[document], corpus.topic_start[document + 1])
        in_topic[:] = 0
        for token in tokens:
            in_topic[topic_of_token[token]] += 1
        for token in tokens:
            word, running = corpus.topic_words[token], convert(0, np.float32)
            in_topic[topic_of_token[token]] -= 1
            for k in range(0, len(in_topic), LANES):
                running = running + load(rates, (word, k)) * (load(in_topic, k) + prior)
            scale = 1 / lane(running_sum(running), LANES - 1)
            for k in range(0, len(in_topic), LANES):
                share = load(rates, (word, k)) * (load(in_topic, k) + prior) * scale
                store(counts, (word, k), load(counts, (word, k)) + share)
            in_topic[topic_of_token[token]] += 1
