"""Synthetic models with known mixtures and rates, so that the tests need no training. A topic has one noun."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

from crossview.corpus.prepared import Corpus
from crossview.corpus.tagged import Community, TaggedCorpus
from crossview.training.model import Chain, Model
from crossview.training.settings import TrainSettings

NOUNS_IN_A_DOCUMENT = 20
NOUNS_OF_A_SUBJECT = 4


def synthetic_model(
    *,
    documents=(400, 400),
    languages=None,
    topics=8,
    words=150,
    length=80,
    burst=1.0,
    cluster_size=None,
    change=None,
    absent=None,
    mix=None,
    links=(),
    subjects=None,
    seed=0,
):
    """Communities `a`, `b`, ... whose verbs `en0`, `en1`, ... (or `es0`, ...) have the same rates in every topic.

    Args:
        length, burst: Mean tokens in a document, and the variance of its own factor for each word; one value or one
            for each community.
        cluster_size: Documents in a cluster, which share factors for their words.
        change: Alters the (communities, topics, words) rates in place.
        absent: (community, topic) that never occurs.
        mix: Gives the (documents, topics) mixtures from those drawn and the documents' communities.
        links: Dictionary pairs of word numbers, beyond each word with its namesake. The last word has none.
        subjects: (communities, subjects, words) factors on the rates. Each document has one subject whatever its
            topics, which a few more nouns show: `noun8` to `noun11` are the first subject's if there are 8 topics.
    """
    rng = np.random.default_rng(seed)
    languages = languages or ["en"] * len(documents)
    distinct = list(dict.fromkeys(languages))
    community = np.repeat(np.arange(len(documents)), documents).astype(np.int32)
    mixtures = rng.dirichlet(np.full(topics, 0.25), len(community))
    if mix:
        mixtures = mix(mixtures, community)
    if absent:
        mixtures[community == absent[0], absent[1]] = 0
    nouns = rng.multinomial(NOUNS_IN_A_DOCUMENT, mixtures / mixtures.sum(axis=1, keepdims=True))
    mixtures = nouns / NOUNS_IN_A_DOCUMENT
    rates = rng.gamma(3, 1 / 3, (topics, words)) / (np.arange(words) + 10)
    rates = np.tile(rates / rates.sum(axis=1, keepdims=True), (len(documents), 1, 1))
    if change:
        change(rates)

    length, burst = (np.broadcast_to(value, len(documents))[community, None] for value in (length, burst))
    factor = length * rng.gamma(4, 1 / 4, (len(community), 1)) * rng.gamma(1 / burst, burst, (len(community), words))
    cluster = None
    if cluster_size:
        cluster = (np.arange(len(community)) // cluster_size).astype(np.int32)
        factor *= rng.gamma(2, 1 / 2, (cluster[-1] + 1, words))[cluster]
    shown = np.zeros((len(community), topics, 0), int)
    if subjects is not None:
        subject = rng.integers(subjects.shape[1], size=len(community))
        factor *= subjects[community, subject]
        own_nouns = np.eye(subjects.shape[1])[subject].repeat(NOUNS_OF_A_SUBJECT, axis=1)
        shown = rng.poisson(mixtures[:, :, None] * own_nouns[:, None])
    noun_count = topics + shown.shape[2]
    counts = rng.poisson(factor[:, None] * mixtures[:, :, None] * rates[community])
    counts = np.dstack([counts, nouns, shown])
    document, topic, word = (np.repeat(index, counts[counts > 0]) for index in np.nonzero(counts))
    order = np.lexsort((rng.random(len(document)), document))
    topic, word = topic[order], word[order]
    side = np.array([distinct.index(language) for language in languages])[community[document]]
    first_noun = words * len(distinct)
    noun = np.where(word == words, topic, topics + word - words - 1)
    row = np.where(word < words, word + words * side, first_noun + noun + noun_count * side)

    table = pd.DataFrame(
        [(language, f"{language}{i}", "VERB", "perspective") for language in distinct for i in range(words)]
        + [(language, f"noun{k}", "NOUN", "topic") for language in distinct for k in range(noun_count)],
        columns=["language", "word", "pos", "kind"],
    )
    concepts = first_noun + np.arange(2 * noun_count, dtype=np.int32).reshape(2, noun_count).T
    pairs = [(i, i) for i in range(words - 1)] + list(links) if len(distinct) == 2 else []
    translations = pd.DataFrame(pairs, columns=["first", "second"], dtype=int)
    translations = translations.assign(weight=np.where(translations["first"] == translations["second"], 2, 1.5))
    translations["second"] += words
    linked = np.vstack([translations[["first", "second"]], concepts]) if len(distinct) == 2 else np.zeros((0, 2), int)
    shares = pd.DataFrame(np.vstack([linked, linked[:, ::-1]]), columns=["word", "translation"])
    shares["share"] = 1 / shares.groupby("word")["word"].transform("size")
    tagged = TaggedCorpus(
        communities=tuple(Community("abcdef"[g], language) for g, language in enumerate(languages)),
        documents=pd.DataFrame({"id": np.arange(len(community)).astype(str)}),
        community_of_document=community,
        texts=pa.chunked_array([[""] * len(community)]),
        words=table,
        document_start=np.searchsorted(document, np.arange(len(community) + 1)),
        word_of_token=row.astype(np.int32),
        offset_of_token=np.zeros(len(row), np.int32),
        length_of_token=np.zeros(len(row), np.uint8),
    )
    corpus = Corpus(
        tagged,
        np.ones(len(table), bool),
        np.ones(len(community), bool),
        translations,
        cluster,
        pd.DataFrame(),
        shares=shares,
    )
    own = [community[document] == g for g in range(len(documents))]
    chain = Chain(
        concepts=np.where(concepts < len(table), concepts, -1),
        concept_counts=csr_array((noun_count, topics)),
        word_counts=tuple(csr_array((np.ones(i.sum()), (row[i], topic[i])), (len(table), topics)) for i in own),
        mixtures=csr_array(mixtures.astype(np.float32)),
        topic_of_token=topic.astype(np.int16),
        trace_sweeps=np.zeros(0, np.int64),
        log_likelihood=np.zeros(0),
        topic_share_trace=np.zeros((0, topics), np.float32),
    )
    return Model(corpus, TrainSettings(topics=topics, alpha=0.25), (chain,))


@pytest.fixture(scope="session")
def make_model():
    return synthetic_model
