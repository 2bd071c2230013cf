"""Summaries of assignments that do not depend on how the topics without seeds are numbered."""

from itertools import combinations

import numpy as np
import pandas as pd

from crossview.models import NO_WORD, Design, Words
from crossview.models.design import Integers


def agreement(design: Design, words: Words, topics: Integers) -> pd.DataFrame:
    """For each row of `topics` (z and then x) and several kinds of pair of tokens, the share of pairs in one topic."""
    z, x = np.split(topics, [len(words.topic)], axis=1)
    document, documents = design.document_of_token, len(design.topic_lengths)

    def count(topic: Integers, group: Integers, groups: int) -> Integers:
        cell = (np.arange(len(topic))[:, None] * groups + group) * design.topics + topic
        return np.bincount(cell.ravel(), minlength=len(topic) * groups * design.topics).reshape(len(topic), groups, -1)

    first_word, most = np.cumsum([0, *design.topic_vocabulary]), max(design.perspective_vocabulary)
    by_word = count(z, words.topic + first_word[design.language_of_token.topic], first_word[-1])
    perspective = words.perspective + most * design.community_of_token.perspective
    by_perspective = count(x, perspective, most * len(design.language_of_community))
    z_by_document, x_by_document = count(z, document.topic, documents), count(x, document.perspective, documents)
    members = ([first_word[own] + word for own, word in enumerate(row) if word != NO_WORD] for row in design.concepts)
    links = np.array([pair for own in members for pair in combinations(own, 2)], np.int64).reshape(-1, 2)
    pairs = {
        "any two nouns": _within(by_word.sum(axis=1, keepdims=True)),
        "nouns of a document": _within(z_by_document),
        "uses of a noun": _within(by_word),
        "translations": _between(by_word[:, links[:, 0]], by_word[:, links[:, 1]]),
        "noun and perspective word": _between(z_by_document, x_by_document),
        "uses of a perspective word": _within(by_perspective),
    }
    if design.seed_counts:
        seeded = by_word[..., design.seed_table.any(axis=1)].sum(axis=(1, 2))
        pairs["nouns in seeded topics"] = seeded, z.shape[1]
    return pd.DataFrame({name: agreeing / total for name, (agreeing, total) in pairs.items() if total})


def _between(first: Integers, second: Integers) -> tuple[Integers, int]:
    """From two (draws, groups, topics) counts, the pairs of one group that share a topic, and all its pairs."""
    return (first * second).sum(axis=(1, 2)), first[0].sum(axis=1) @ second[0].sum(axis=1)


def _within(counts: Integers) -> tuple[Integers, int]:
    agreeing, total = _between(counts, counts)
    return agreeing - counts[0].sum(), total - counts[0].sum()
