"""Other corpora made from a prepared one, in memory. Words keep their rows, so a model of one can score another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from crossview.corpus.prepared import Corpus
from crossview.corpus.tagged import Community
from crossview.corpus.tokens import token_positions
from crossview.errors import InputError
from crossview.translation import WordVectors


def select_documents(corpus: Corpus, documents: ArrayLike) -> Corpus:
    """Keep some documents, given as a mask or as indices. The communities and the vocabulary stay as they are."""
    tagged = corpus.tagged
    chosen = np.arange(len(tagged.documents))[np.asarray(documents) if np.size(documents) else []]
    counts = np.diff(tagged.document_start)[chosen]
    tokens = token_positions(tagged.document_start[chosen], counts)
    modelled = corpus.document_is_modelled[chosen]
    row_in_dropped = np.cumsum(~corpus.document_is_modelled) - 1

    def renumbered(groups: NDArray[np.int32] | None) -> NDArray[np.int32] | None:
        return None if groups is None else pd.factorize(groups[chosen])[0].astype(np.int32)

    return replace(
        corpus,
        tagged=replace(
            tagged,
            documents=tagged.documents.iloc[chosen].reset_index(drop=True),
            community_of_document=tagged.community_of_document[chosen],
            texts=tagged.texts.take(chosen),
            document_start=np.concatenate(([0], np.cumsum(counts))),
            word_of_token=tagged.word_of_token[tokens],
            offset_of_token=tagged.offset_of_token[tokens],
            length_of_token=tagged.length_of_token[tokens],
        ),
        document_is_modelled=modelled,
        cluster_of_document=renumbered(corpus.cluster_of_document),
        source_of_document=renumbered(corpus.source_of_document),
        dropped=corpus.dropped.iloc[row_in_dropped[chosen[~modelled]]].reset_index(drop=True),
    )


def relabel_communities(corpus: Corpus, names: Sequence[str], community_of_document: ArrayLike) -> Corpus:
    """Put the documents in new communities, such as two random halves. Each takes its documents' language.

    If a language is no longer used, its words leave the vocabulary and lose their links.
    """
    tagged = corpus.tagged
    labels: NDArray[np.int32] = np.asarray(community_of_document, np.int32)
    if labels.shape != tagged.community_of_document.shape or not np.isin(labels, range(len(names))).all():
        raise InputError(f"Each document needs one community, numbered from 0 to {len(names) - 1}.")
    communities = []
    for number, name in enumerate(names):
        found = {tagged.communities[old].language for old in np.unique(tagged.community_of_document[labels == number])}
        if len(found) != 1:
            raise InputError(f"Community {name!r} needs documents, all in one language.")
        communities.append(Community(name, found.pop()))
    relabelled = replace(tagged, communities=tuple(communities), community_of_document=labels)

    translations, shares, vectors = corpus.translations, corpus.shares, corpus.vectors
    in_use = tagged.words["language"].isin(relabelled.languages).to_numpy()
    if vectors is not None:
        vectors = WordVectors(*(array[in_use[vectors.words]] for array in vectors))
    if relabelled.languages != tagged.languages:
        shares = shares[in_use[shares["word"]] & in_use[shares["translation"]]]
        translations = translations[in_use[translations["first"]] & in_use[translations["second"]]]
        language = pd.Index(relabelled.languages).get_indexer(tagged.words["language"])
        turned = language[translations["first"]] > language[translations["second"]]
        swapped = {"first": "second", "second": "first", "first_rank": "second_rank", "second_rank": "first_rank"}
        translations = pd.concat([translations[~turned], translations[turned].rename(columns=swapped)]).sort_index()
    return replace(
        corpus,
        tagged=relabelled,
        word_is_modelled=corpus.word_is_modelled & in_use,
        translations=translations,
        shares=shares,
        vectors=vectors,
        dropped=corpus.dropped.head(np.count_nonzero(~corpus.document_is_modelled)).assign(
            community=np.array(names, object)[labels[~corpus.document_is_modelled]]
        ),
    )
