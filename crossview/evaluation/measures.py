"""Measures of a model besides perplexity: coherence, shared topics and translation retrieval."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

import fastgibbs
from fastgibbs.corpus import degrees

TOP_WORDS = 10
_SMOOTHING = 0.1
_SIMILARITIES_AT_ONCE = 2**24


def coherence(corpus: fastgibbs.Corpus, concepts: fastgibbs.Concepts, word_counts: NDArray[np.number]) -> float:
    """The median over topics of how often their top words share documents (Mimno et al., 2011).

    A topic has top words in each language, and their scores weigh by that language's tokens in the topic.
    `word_counts` is laid out by `fastgibbs.first_rows`.
    """
    shape = len(corpus.community_of_document), max(corpus.topic_vocabulary)
    present = csr_array((np.ones(len(corpus.topic_words), np.bool_), corpus.topic_words, corpus.topic_start), shape)
    by_community = _topic_word_counts(corpus, word_counts)
    scores, weights = np.zeros((2, len(corpus.languages), word_counts.shape[1]))
    for language in np.unique(corpus.language_of_community):
        in_document = csc_array(present[corpus.language_of_document == language])
        in_document.sum_duplicates()
        counts = np.sum([by_community[each] for each in np.flatnonzero(corpus.language_of_community == language)], 0)
        counts[degrees(concepts, language, len(counts)) == 0] = 0
        for topic, column in enumerate(counts.T):
            used = np.flatnonzero(column)
            top = used[np.argsort(-column[used], kind="stable")[:TOP_WORDS]]
            if len(top) > 1:
                scores[language, topic], weights[language, topic] = _top_coherence(in_document[:, top]), column.sum()
    scored = weights.any(axis=0)
    return float(np.median(np.average(scores[:, scored], 0, weights[:, scored]))) if scored.any() else np.nan


def _top_coherence(in_document: csc_array) -> float:
    columns = in_document.astype(np.int32)
    together = (columns.T @ columns).toarray()
    earlier, later = np.triu_indices(len(together), 1)
    return float(np.log((together[earlier, later] + _SMOOTHING) / together[earlier, earlier]).mean())


def _topic_word_counts(corpus: fastgibbs.Corpus, word_counts: NDArray[np.number]) -> list[NDArray[np.number]]:
    sizes = np.array(corpus.topic_vocabulary)[corpus.language_of_community]
    return [word_counts[first : first + size] for first, size in zip(fastgibbs.first_rows(corpus), sizes, strict=False)]


def shared_topics(corpus: fastgibbs.Corpus, word_counts: NDArray[np.number]) -> int:
    """The topics that all languages use or, with one language, two communities.

    Were they of equal size, each would have half of an equal part or more: a quarter with two, a sixth with three.
    """
    tokens = np.array([counts.sum(axis=0, dtype=np.float64) for counts in _topic_word_counts(corpus, word_counts)])
    if multilingual := corpus.language_of_community.any():
        tokens = np.eye(len(corpus.languages))[corpus.language_of_community].T @ tokens
    if len(tokens) < 2:
        return 0
    rates = np.sort(tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1), axis=0)[0 if multilingual else -2 :]
    return int(((rates[0] >= rates.mean(axis=0) / 2) & (rates[0] > 0)).sum())


def translation_retrieval(sought_from: csr_array, translations: csr_array) -> float:
    """The share of mixtures whose nearest row of `translations`, by Hellinger distance, is the one of the same number.

    A tie or an empty row is a miss.
    """
    roots, others = sought_from.sqrt(), translations.sqrt()
    count, found = roots.shape[0], 0
    rows_at_once = max(_SIMILARITIES_AT_ONCE // count, 1)
    for start in range(0, count, rows_at_once):
        similarity = others @ roots[start : start + rows_at_once].toarray().T
        own = similarity.diagonal(-start)
        found += ((own > 0) & ((similarity >= own).sum(axis=0) == 1)).sum()
    return float(found / count)
