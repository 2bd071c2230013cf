import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

from crossview.corpus.prepared import Corpus
from crossview.corpus.tagged import Community, TaggedCorpus
from crossview.training.model import Chain, Model
from crossview.training.settings import TrainSettings

TOPICS, WORDS, DOCUMENTS, LENGTH = 4, 80, 400, 30


def build_model(*, sweeps=1000, orders=((0, 1, 2, 3),), repeat=False, own_topics=False, own_words=False):
    """A model that holds the truth about synthetic text. Each order makes a chain with its topics renumbered.

    Topic k has 20 topic words and 20 perspective words of its own. The three switches break one assumption each.
    """
    random = np.random.default_rng(0)
    community = np.arange(DOCUMENTS, dtype=np.int32) % 2
    alpha = np.where(own_topics & (community[:, None] == np.arange(TOPICS) % 2), 3, 0.5)
    topic = np.array([random.choice(TOPICS, LENGTH, p=random.dirichlet(row)) for row in alpha])
    within = random.integers(20, size=topic.shape)
    if own_words:
        within = within // 2 * 2 + community[:, None]
    word = topic * 20 + within + WORDS * (np.arange(LENGTH) >= LENGTH // 2)
    if repeat:
        topic[:, 1:5], word[:, 1:5] = topic[:, :1], word[:, :1]
    kinds = np.repeat(["topic", "perspective"], WORDS)
    words = pd.DataFrame({"language": "en", "word": [f"w{row}" for row in range(2 * WORDS)], "pos": "X", "kind": kinds})
    tagged = TaggedCorpus(
        (Community("left", "en"), Community("right", "en")),
        pd.DataFrame({"id": np.arange(DOCUMENTS).astype(str)}),
        community,
        pa.chunked_array([[""] * DOCUMENTS]),
        words,
        np.arange(DOCUMENTS + 1) * LENGTH,
        word.ravel().astype(np.int32),
        np.zeros(word.size, np.int32),
        np.zeros(word.size, np.uint8),
    )
    corpus = Corpus(tagged, np.ones(2 * WORDS, bool), np.ones(DOCUMENTS, bool), pd.DataFrame(), None, pd.DataFrame())
    trace_sweeps, chains = np.arange(10, sweeps + 1, 10), []
    for order in orders:
        own = np.array(order)[topic]
        counts = np.zeros((2, 2 * WORDS, TOPICS), np.float32)
        np.add.at(counts, (community[:, None], word, own), 1)
        shares = np.array([0.4, 0.3, 0.2, 0.1])[np.argsort(order)] + random.normal(
            0, 0.002, (len(trace_sweeps), TOPICS)
        )
        chain = Chain(
            concepts=np.column_stack([np.arange(WORDS), np.full(WORDS, -1)]),
            concept_counts=csr_array(counts.sum(axis=0)[:WORDS]),
            word_counts=tuple(map(csr_array, counts)),
            mixtures=csr_array(np.eye(TOPICS)[own[:, : LENGTH // 2]].mean(axis=1)),
            topic_of_token=own.ravel().astype(np.int16),
            trace_sweeps=trace_sweeps,
            log_likelihood=random.normal(-50_000, 40, len(trace_sweeps)),
            topic_share_trace=shares.astype(np.float32),
        )
        chains.append(chain)
    return Model(corpus, TrainSettings(TOPICS, sweeps, chains=len(chains), alpha=0.5), tuple(chains))


@pytest.fixture(scope="session")
def true_model():
    return build_model
