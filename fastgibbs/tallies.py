"""Assignments: a random start, and counting them up."""

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import kernel
from fastgibbs.corpus import Assignments, Corpus, Documents


def random_assignments(corpus: Corpus, topics: int, seed: int) -> Assignments:
    """Topic words uniformly; each perspective word as the model would have it, from one of its document's."""
    random = np.random.default_rng(seed)
    topic_of_token = random.integers(topics, size=len(corpus.topic_words), dtype=np.uint16)
    lengths = np.diff(corpus.perspective_start)
    followed = random.integers(np.repeat(corpus.topic_start[:-1], lengths), np.repeat(corpus.topic_start[1:], lengths))
    return Assignments(topic_of_token, topic_of_token[followed])


def first_perspective_rows(corpus: Corpus) -> NDArray[np.int64]:
    """Where each community's perspective words start in its language's table."""
    first_row = np.zeros(len(corpus.language_of_community), np.int64)
    for language in corpus.languages:
        own = corpus.language_of_community == language
        first_row[own] = corpus.topic_vocabulary[language] + corpus.perspective_vocabulary[language] * np.arange(
            own.sum()
        )
    return first_row


def count_words(corpus: Corpus, assignments: Assignments, language: int, width: int) -> NDArray[np.int32]:
    """A language's table: its topic words, then each of its communities' perspective words."""
    own = corpus.language_of_community == language
    rows = corpus.topic_vocabulary[language] + corpus.perspective_vocabulary[language] * own.sum()
    table = np.zeros((rows, width), np.int32)
    tally(corpus.documents, assignments, np.where(own, 0, -1), first_perspective_rows(corpus), table)
    return table


@kernel
def tally(
    corpus: Documents,
    assignments: Assignments,
    first_topic_row: NDArray[np.int64],
    first_perspective_row: NDArray[np.int64],
    table: NDArray[np.int32],
) -> None:
    """Add each token to `table[first row of its kind for its community + word, topic]`, where that row is not -1."""
    for document in range(len(corpus.community_of_document)):
        community = corpus.community_of_document[document]
        if first_topic_row[community] < 0:
            continue
        for token in range(corpus.topic_start[document], corpus.topic_start[document + 1]):
            table[first_topic_row[community] + corpus.topic_words[token], assignments.topic_of_token[token]] += 1
        for token in range(corpus.perspective_start[document], corpus.perspective_start[document + 1]):
            row = first_perspective_row[community] + corpus.perspective_words[token]
            table[row, assignments.topic_of_perspective[token]] += 1


@kernel
def follows_topic_words(corpus: Documents, assignments: Assignments, last_seen_in: NDArray[np.int64]) -> bool:
    """Whether each perspective word is in a topic of one of its document's topic words."""
    for document in range(len(corpus.community_of_document)):
        for token in range(corpus.topic_start[document], corpus.topic_start[document + 1]):
            last_seen_in[assignments.topic_of_token[token]] = document
        for token in range(corpus.perspective_start[document], corpus.perspective_start[document + 1]):
            if last_seen_in[assignments.topic_of_perspective[token]] != document:
                return False
    return True
