"""Assignments: a random start, and counting them up."""

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import kernel
from fastgibbs.corpus import Assignments, Corpus


def random_assignments(corpus: Corpus, topics: int, seed: int) -> Assignments:
    """Topic words uniformly; each perspective word as the model would have it, from one of its document's."""
    random = np.random.default_rng(seed)
    topic_of_token = random.integers(topics, size=len(corpus.topic_words), dtype=np.uint16)
    lengths = np.diff(corpus.perspective_start)
    followed = random.integers(np.repeat(corpus.topic_start[:-1], lengths), np.repeat(corpus.topic_start[1:], lengths))
    return Assignments(topic_of_token, topic_of_token[followed])


@kernel
def tally(
    corpus: Corpus,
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
