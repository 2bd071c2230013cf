"""A synthetic corpus of realistic size in two languages, with planted topics, perspectives and contrasts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.corpus import Community, Corpus, CorpusSettings, TaggedCorpus, build_corpus
from crossview.models import NO_WORD, Design, Words
from crossview.models.design import Integers

LANGUAGES = ("en", "es")
_NOUNS_IN_A_TOPIC, _PERSPECTIVE_WORDS_IN_A_TOPIC = 80, 40
_USUAL_RATE, _TIMES_AS_OFTEN = 0.006, 5
_FAVOURED = ((1.5, 0.5), (0.5, 1.5))


class Planted(NamedTuple):
    """Perspective word k is the contrast of topic k: community k % 2 uses it 5 times as often there."""

    design: Design
    words: Words
    topics: Words

    def word_rows(self) -> Words:
        """Each token's row in the table of all words: the two languages' topic words, then their perspective words."""
        first_row = np.cumsum([0, *self.design.topic_vocabulary, *self.design.perspective_vocabulary])
        language = self.design.language_of_token
        return Words(*(first_row[2 * kind + language[kind]] + self.words[kind] for kind in (0, 1)))

    def counts(self, kind: int, topics: NDArray[np.integer]) -> csr_array:
        """(topics, rows of all words) tokens of one kind, under any assignment."""
        rows = sum(self.design.topic_vocabulary) + sum(self.design.perspective_vocabulary)
        return csr_array((np.ones(len(topics)), (topics, self.word_rows()[kind])), (self.design.topics, rows))


def plant(topics: int, documents: int, random: np.random.Generator, null: bool = False) -> Planted:
    """Word frequencies follow Zipf's law, and a document has about 50 nouns and 40 perspective words.

    Of the nouns a fifth have no translation and a third have two. A null is left out of its document.
    With `null` there is one language and no contrast, and each community favours every other topic three to one.
    """
    nouns, perspective_words, alpha = _NOUNS_IN_A_TOPIC * topics, _PERSPECTIVE_WORDS_IN_A_TOPIC * topics, 2 / topics
    linked = nouns * 4 // 5
    concepts = np.array(
        [(word, word) for word in range(linked)]
        + [(word, word + 1) for word in range(0, linked * 5 // 6, 2)]
        + [pair for word in range(linked, nouns) for pair in ((word, NO_WORD), (NO_WORD, word))]
    )
    phi = _zipfian(topics, len(concepts), random)
    psi = np.array([_zipfian(topics, perspective_words, random)] * 2)
    psi[:, :, :topics] = _USUAL_RATE
    psi[np.arange(topics) % 2, range(topics), range(topics)] *= 1 if null else _TIMES_AS_OFTEN

    community = np.arange(documents) * 2 // documents
    lengths = 10 + random.negative_binomial(4, 4 / 48, documents)
    language = (0, 0) if null else (0, 1)
    if null:
        theta = np.vstack([random.dirichlet(alpha * np.resize(each, topics), documents // 2) for each in _FAVOURED])
    else:
        theta = random.dirichlet(np.full(topics, alpha), documents)
    z = np.repeat(np.tile(np.arange(topics), documents), random.multinomial(lengths, theta).ravel())
    document = np.repeat(np.arange(documents), lengths)
    topic_words = concepts[_draw(phi, z, random), np.take(language, community[document])]
    z, document, topic_words = (array[topic_words != NO_WORD] for array in (z, document, topic_words))

    lengths = np.bincount(document, minlength=documents)
    perspective_lengths = random.poisson(0.8 * lengths)
    follower = np.repeat(np.arange(documents), perspective_lengths)
    x = z[np.searchsorted(document, follower) + random.integers(lengths[follower])]
    said = _draw(psi.reshape(2 * topics, -1), community[follower] * topics + x, random)
    sizes = (community.tolist(), lengths.tolist(), perspective_lengths.tolist(), (nouns,) * 2, (perspective_words,) * 2)
    design = Design(topics, list(map(tuple, concepts.tolist())), language, *sizes, alpha, 0.02, 0.02)
    return Planted(design, Words(topic_words, said), Words(z, x))


def _zipfian(topics: int, words: int, random: np.random.Generator) -> NDArray[np.float64]:
    overall = 1 / (10 + random.permutation(words))
    return random.dirichlet(40 * overall / overall.sum(), topics)


def _draw(weights: NDArray[np.float64], row_of_token: Integers, random: np.random.Generator) -> Integers:
    drawn = np.empty_like(row_of_token)
    for index, row in enumerate(weights):
        own = row_of_token == index
        drawn[own] = random.choice(len(row), own.sum(), p=row / row.sum())
    return drawn


def prepared(planted: Planted) -> Corpus:
    """The corpus as `prepare` would hand it on, with its dictionary. Words are named like `noun7` and `verb3`."""
    design = planted.design
    kinds = [
        ("noun", "NOUN", "topic", design.topic_vocabulary),
        ("verb", "VERB", "perspective", design.perspective_vocabulary),
    ]
    words = [
        (language, f"{stem}{word}", pos, kind)
        for stem, pos, kind, sizes in kinds
        for language, size in zip(LANGUAGES, sizes, strict=True)
        for word in range(size)
    ]
    pairs = [(f"noun{first}", f"noun{second}", "NOUN") for first, second in design.concepts if min(first, second) >= 0]
    pairs += [(f"verb{word}", f"verb{word}", "VERB") for word in range(design.perspective_vocabulary[0])]
    document = np.concatenate(design.document_of_token)
    documents = len(design.topic_lengths)
    tagged = TaggedCorpus(
        communities=tuple(map(Community, LANGUAGES, np.take(LANGUAGES, design.language_of_community).tolist())),
        documents=pd.DataFrame({"id": np.arange(documents).astype(str)}),
        community_of_document=np.array(design.community_of_document, np.int32),
        texts=pa.chunked_array([[""] * documents]),
        words=pd.DataFrame(words, columns=["language", "word", "pos", "kind"]),
        document_start=np.cumsum([0, *np.bincount(document)]),
        word_of_token=np.concatenate(planted.word_rows())[np.argsort(document, kind="stable")].astype(np.int32),
        offset_of_token=np.zeros(len(document), np.int32),
        length_of_token=np.zeros(len(document), np.uint8),
    )
    dictionary = pd.DataFrame(pairs, columns=["first", "second", "pos"]).assign(score=1.0)
    return build_corpus(tagged, dictionary if len(tagged.languages) > 1 else None, CorpusSettings(link_names=False))
