"""What the model takes as given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
NO_WORD = -1


class Words(NamedTuple):
    """A value for each topic-word token and each perspective-word token, in document order."""

    topic: Integers
    perspective: Integers


@dataclass(frozen=True)
class Design:
    """A corpus without its words, and the model's settings. Words are numbered from 0 within their language and kind.

    Attributes:
        concepts: Rows with a topic word, or NO_WORD, for each language. They decide the
            variant. It is SINGLE if no word is in two concepts, and otherwise MULTIPLE. An unmatched word has a
            concept of its own under INCLUDE, and none under RELEGATE.
        seed_counts: Rows of (concept, topic, pseudo-count), which are added to β in that topic's prior.
        topic_lengths, perspective_lengths: Each document's number of words of that kind.
        topic_vocabulary, perspective_vocabulary: The number of words in each language.
    """

    topics: int
    concepts: Sequence[tuple[int, ...]]
    language_of_community: Sequence[int]
    community_of_document: Sequence[int]
    topic_lengths: Sequence[int]
    perspective_lengths: Sequence[int]
    topic_vocabulary: tuple[int, ...]
    perspective_vocabulary: tuple[int, ...]
    alpha: float
    beta: float
    perspective_beta: float
    seed_counts: Sequence[tuple[int, int, int]] = ()

    def __post_init__(self) -> None:
        if not len(self.community_of_document) == len(self.topic_lengths) == len(self.perspective_lengths):
            raise ValueError("each document needs a community and both lengths")
        if {len(self.perspective_vocabulary), *map(len, self.concepts)} != {len(self.topic_vocabulary)}:
            raise ValueError("each concept, and both vocabularies, need an entry for each language")
        if min(self.topic_lengths) < 1:
            raise ValueError("each document needs a topic word")

    @property
    def seed_table(self) -> Integers:
        """(topics, concepts) the seed counts."""
        table = np.zeros((self.topics, len(self.concepts)), np.int64)
        for concept, topic, count in self.seed_counts:
            table[topic, concept] += count
        return table

    @property
    def document_of_token(self) -> Words:
        documents = np.arange(len(self.community_of_document))
        return Words(np.repeat(documents, self.topic_lengths), np.repeat(documents, self.perspective_lengths))

    @property
    def community_of_token(self) -> Words:
        return Words(*(np.array(self.community_of_document)[documents] for documents in self.document_of_token))

    @property
    def language_of_token(self) -> Words:
        return Words(*(np.array(self.language_of_community)[communities] for communities in self.community_of_token))

    def relegated(self, language: int) -> list[int]:
        """The topic words that are in no concept."""
        return sorted(set(range(self.topic_vocabulary[language])) - {concept[language] for concept in self.concepts})
