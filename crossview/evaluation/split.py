"""One division of a corpus into documents to train on and documents to score."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from numpy.typing import NDArray

import fastgibbs
from crossview.corpus.prepared import Corpus
from crossview.corpus.views import select_documents
from crossview.errors import InputError
from crossview.training.encoding import encode, vocabulary_of

MAX_HELD_OUT = 30_000
# Perplexity by sweep is measured many times, so on no more topic words than this.
_TRACKED_TOKENS = 20_000


@dataclass(frozen=True)
class Split:
    """`tracked` is a sample of `held_out`. `unit_of_document` numbers the held-out clusters, or else the documents."""

    training: Corpus
    held_out: fastgibbs.Corpus
    tracked: fastgibbs.Corpus
    unit_of_document: NDArray[np.intp]


def split_corpus(corpus: Corpus, share: float, seed: int) -> Split:
    held = held_out_documents(corpus, share, seed)
    documents, vocabulary = np.flatnonzero(held), vocabulary_of(corpus)

    def arrays(chosen: NDArray[np.intp]) -> fastgibbs.Corpus:
        return encode(select_documents(corpus, chosen).tagged, vocabulary, np.ones(len(chosen), np.bool_))

    held_out = arrays(documents)
    units = documents if corpus.cluster_of_document is None else corpus.cluster_of_document[documents]
    return Split(
        training=replace(corpus, document_is_modelled=corpus.document_is_modelled & ~held),
        held_out=held_out,
        tracked=arrays(documents[:: ceil(len(held_out.topic_words) / _TRACKED_TOKENS)]),
        unit_of_document=np.unique(units, return_inverse=True)[1],
    )


def held_out_documents(corpus: Corpus, share: float, seed: int) -> NDArray[np.bool_]:
    """About `share` of each community's modelled documents. Clusters stay whole, and every community keeps some."""
    if not 0 < share <= 0.5:
        raise InputError(f"--held-out must be above 0 and at most 0.5, as in 0.1; not {share}.")
    documents, random = np.flatnonzero(corpus.document_is_modelled), np.random.default_rng(seed)
    community = corpus.tagged.community_of_document[documents]
    labels = documents if corpus.cluster_of_document is None else corpus.cluster_of_document[documents]
    _, first, unit = np.unique(labels, return_index=True, return_inverse=True)

    # Evenly spaced picks from the units, shuffled within each community, give each community its part.
    count = max(round(len(first) * min(share, MAX_HELD_OUT / len(documents))), min(2, len(first) // 2))
    order = np.lexsort((random.random(len(first)), community[first]))
    held = np.isin(unit, order[((np.arange(count) + random.random()) * len(first) / max(count, 1)).astype(int)])
    for emptied in np.setdiff1d(community, community[~held]):
        held[unit == unit[community == emptied][0]] = False
    if not held.any():
        kind = "documents" if corpus.cluster_of_document is None else "clusters"
        raise InputError(f"There are too few {kind} to hold any out: each community needs some to train on.")
    mask = np.zeros(len(corpus.document_is_modelled), np.bool_)
    mask[documents[held]] = True
    return mask
