"""One community dealt to two sides that say the same things, in the ways that real corpora differ besides."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.corpus.clusters import discover_groups
from crossview.corpus.prepared import Corpus
from crossview.corpus.views import relabel_communities, select_documents

WAYS = ("random", "source", "story", "length")
JOINED = 5


def split_corpus(own: Corpus, way: str, share: float, rng: np.random.Generator) -> Corpus | None:
    """The communities `A` and `B`, from one community's modelled documents. None if they cannot be split this way."""
    groups = {"source": _sources, "story": _stories}.get(way, _clusters)(own)
    values, groups = np.unique(groups, return_inverse=True)
    if len(values) < 2:
        return None
    in_first = np.clip(round(share * len(values)), 1, len(values) - 1)
    halves = relabel_communities(own, ["A", "B"], (rng.permutation(len(values)) >= in_first)[groups])
    return _join_second_side(halves, rng) if way == "length" else halves


def _clusters(own: Corpus) -> NDArray[np.integer]:
    return np.arange(len(own.document_is_modelled)) if own.cluster_of_document is None else own.cluster_of_document


def _sources(own: Corpus) -> NDArray[np.integer]:
    """Groups that the test does not take as its units: the run's sources, or any that `--cluster none` passed over."""
    if own.source_of_document is not None:
        return own.source_of_document
    found = discover_groups(own.tagged, own.document_is_modelled, [own.cluster_column])
    return next((grouping.codes for grouping in found if grouping), np.zeros(1, int))


def _stories(own: Corpus) -> NDArray[np.integer]:
    """Documents tell one story if they have the same most telling topic word, by tf-idf."""
    tagged, documents = own.tagged, len(own.document_is_modelled)
    is_topic = (tagged.words["kind"] == "topic").to_numpy(np.float32)
    arrays = is_topic[tagged.word_of_token], tagged.word_of_token, tagged.document_start
    counts = csr_array(arrays, (documents, len(is_topic)), copy=True)
    counts.sum_duplicates()
    holders = np.bincount(counts.indices, minlength=len(is_topic))[counts.indices]
    counts.data *= np.log((documents + 1) / holders) * (holders > 1)
    return counts.argmax(axis=1)


def _join_second_side(halves: Corpus, rng: np.random.Generator) -> Corpus:
    """`B`'s documents are joined in fives, within any clusters. Only the tokens are, as the check shows no text."""
    side, clusters = halves.tagged.community_of_document, halves.cluster_of_document
    clusters = side if clusters is None else clusters
    order = np.lexsort((rng.random(len(side)), clusters, side))
    ordered = select_documents(halves, order)
    place = pd.Series(order).groupby([side[order], clusters[order]]).cumcount().to_numpy()
    first = np.flatnonzero((side[order] == 0) | (place % JOINED == 0))
    joined, tokens = select_documents(ordered, first), ordered.tagged
    tagged = replace(
        tokens,
        documents=joined.tagged.documents,
        community_of_document=joined.tagged.community_of_document,
        texts=joined.tagged.texts,
        document_start=tokens.document_start[np.append(first, len(order))],
    )
    return replace(joined, tagged=tagged)
