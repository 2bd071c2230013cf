from math import log

import numpy as np
import pytest
from scipy.sparse import csr_array

import fastgibbs
from crossview.evaluation import measures


def corpus_of(documents, communities, languages, vocabulary):
    start = np.cumsum([0, *map(len, documents)])
    empty = np.zeros_like(start), np.zeros(0, int)
    words = np.concatenate(documents)
    return fastgibbs.Corpus(start, words, *empty, np.array(communities), np.array(languages), vocabulary, (0, 0))


def test_coherence_of_a_worked_example_leaves_out_relegated_words():
    corpus = corpus_of([[0, 0, 1], [0, 1, 2], [0, 3], [2, 3]], [0] * 4, [0], (4, 0))
    counts, concepts = np.array([[5], [4], [3], [9]]), np.array([[0, -1], [1, -1], [2, -1]])
    expected = (log(2.1 / 3) + log(1.1 / 3) + log(1.1 / 2)) / 3
    assert measures.coherence(corpus, concepts, counts) == pytest.approx(expected)


def test_shared_topics_allow_for_the_size_of_each_language():
    corpus = corpus_of([[0], [0]], [0, 1], [0, 1], (1, 1))
    assert measures.shared_topics(corpus, np.array([[500, 400, 100, 0], [5, 1, 4, 0]])) == 1


def test_retrieval_counts_ties_and_empty_documents_as_misses(monkeypatch):
    monkeypatch.setattr(measures, "_SIMILARITIES_AT_ONCE", 10)
    first = csr_array([[0.9, 0.1, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0], [0.1, 0.9, 0]])
    second = csr_array([[1.0, 0, 0], [0, 0, 1], [0, 0, 1], [0, 0, 0], [0, 1, 0]])
    assert measures.translation_retrieval(first, second) == 2 / 5
