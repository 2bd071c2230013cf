"""A model as tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.training.encoding import KINDS, vocabulary_of

if TYPE_CHECKING:
    from crossview.training.model import Model

_LABEL_WORDS = 3


def topic_words(model: Model, top: int = 30) -> pd.DataFrame:
    """Up to `top` words of each kind for each topic and community, among those that the community used there.

    `count` is the community's mean number of tokens of the word in the topic, and `probability` the posterior mean
    that those counts give. Relegated words belong to no topic and are left out.
    With seeds, `label` names the seeded topics.
    """
    tagged, vocabulary, settings = model.corpus.tagged, vocabulary_of(model.corpus), model.settings
    concepts = model.reported.concepts
    degree = np.bincount(concepts[concepts >= 0], minlength=len(tagged.words))
    prior_of_row = np.where(vocabulary.kind_of_row == 0, settings.beta * degree, settings.perspective_beta)
    parts = []
    for community, counts in zip(tagged.communities, model.reported.word_counts, strict=True):
        for kind, name in enumerate(KINDS):
            rows = vocabulary.rows[kind][vocabulary.languages.index(community.language)]
            rows = rows[prior_of_row[rows] > 0]
            cells = counts[rows].tocoo()
            totals = np.bincount(cells.col, cells.data, model.topic_count) + prior_of_row[rows].sum()
            probability = (cells.data + prior_of_row[rows[cells.row]]) / totals[cells.col]
            order = np.lexsort((-probability, cells.col))
            rank = np.arange(len(order)) - np.searchsorted(cells.col[order], cells.col[order]) + 1
            order, rank = order[rank <= top], rank[rank <= top]
            words = tagged.words.iloc[rows[cells.row[order]]]
            columns = {"topic": cells.col[order].astype(int), "community": community.name, "kind": name, "rank": rank}
            columns |= {"word": words["word"].array, "pos": words["pos"].array, "probability": probability[order]}
            parts.append(pd.DataFrame(columns | {"count": cells.data[order].astype(float).round(3)}))
    table = pd.concat(parts).sort_values("topic", kind="stable", ignore_index=True)
    return table.assign(label=table["topic"].map(model.seeded).fillna("")) if model.seeded else table


def community_tokens(model: Model) -> NDArray[np.float64]:
    """(communities, topics) mean topic-word tokens."""
    is_topic_word = (model.corpus.tagged.words["kind"] == KINDS[0]).to_numpy(float)
    return np.array([is_topic_word @ counts for counts in model.reported.word_counts])


def topic_summary(model: Model) -> pd.DataFrame:
    """`topic, label, tokens, share` and, for each community, `share_NAME`: its part of the topic's topic words.

    A seeded topic has the user's label. With seeds, `seed_share` is the part of its seeds' tokens that it holds, and
    `words` has every topic's commonest.
    """
    tagged, tokens = model.corpus.tagged, community_tokens(model)
    sizes = tokens.sum(axis=0)
    language_of = {community.name: community.language for community in tagged.communities}
    nouns = model.topics[model.topics["kind"] == KINDS[0]]
    totals = nouns.groupby(["topic", nouns["community"].map(language_of), "word"])["count"].sum()
    best = totals.sort_values(ascending=False, kind="stable").groupby(level=[0, 1]).head(_LABEL_WORDS)
    chosen: dict[tuple[int, str], list[str]] = {}
    for topic, language, word in best.index:
        chosen.setdefault((topic, language), []).append(word)
    labels = [
        " / ".join(", ".join(chosen[topic, language]) for language in tagged.languages if (topic, language) in chosen)
        for topic in range(model.topic_count)
    ]
    shares = {
        f"share_{community.name}": own / np.maximum(sizes, 1e-9)
        for community, own in zip(tagged.communities, tokens, strict=True)
    }
    columns = {"topic": np.arange(model.topic_count), "label": labels, "tokens": sizes, "share": sizes / sizes.sum()}
    table = pd.DataFrame(columns | shares)
    if seeded := model.seeded:
        named = [seeded.get(topic, label) for topic, label in enumerate(labels)]
        table = table.assign(label=named, seed_share=seed_shares(model)[1], words=labels)
    return table


def seed_shares(model: Model) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """For each topic, where most tokens of its seeds and their translations are, and its own share, or NaN."""
    chain = model.reported
    assert chain.seed_counts is not None
    tokens = (chain.seed_counts.T.astype(bool) @ chain.concept_counts).toarray().astype(float)
    totals = tokens.sum(axis=1)
    return tokens.argmax(axis=1), tokens.diagonal() / np.where(totals > 0, totals, np.nan)


def document_topics(model: Model) -> pd.DataFrame:
    tagged, cells = model.corpus.tagged, model.reported.mixtures.tocoo()
    names = [community.name for community in tagged.communities]
    return pd.DataFrame(
        {
            "id": tagged.documents["id"].array.take(cells.row),
            "community": pd.Categorical.from_codes(tagged.community_of_document[cells.row], names),
            "topic": cells.col,
            "share": cells.data,
        }
    )
