"""Posterior predictive checks: the real text beside text that the trained model writes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csc_array

from crossview.training.model import Model

Indices = NDArray[np.int64]
_LONGEST_DOCUMENT = 2000


class _Tokens(NamedTuple):
    """Some modelled tokens of one community, in document order."""

    document: Indices
    word: Indices
    topic: Indices

    def where(self, kept: NDArray[np.bool_]) -> "_Tokens":
        return _Tokens(*(array[kept] for array in self))


def predictive_checks(model: Model, *, replicates: int = 19, tokens: int = 40_000, seed: int = 0) -> pd.DataFrame:
    """Compare a random sample of documents with replicas drawn from the reported chain.

    Each `check` is a share of tokens, which is larger in the real text where the model misses something:

    - `word frequencies`: tokens that would have to change word to give the frequencies that the model expects.
    - `burstiness`: tokens that repeat an earlier word of their document.
    - `topic shares`: tokens that would have to change topic to give the communities' average shares.

    The first two keep each token's topic and draw its word from the posterior mean. The third draws new documents.

    Args:
        replicates: The number of replicas. The smallest possible p is 1 / (replicates + 1).
        tokens: About how many tokens to sample, shared equally among the communities.

    Returns:
        `check, community, kind, observed`; the replicas' mean, least and greatest value as `expected, low, high`;
        and `p`, the share of all values that are at least the observed one.
    """
    random, tagged = np.random.default_rng(seed), model.corpus.tagged
    is_topic_word = (tagged.words["kind"] == "topic").to_numpy()
    rows, nouns = [], {}
    for index, community in enumerate(tagged.communities):
        sample = _sample(model, index, tokens / len(tagged.communities), random)
        if is_topic_word[sample.word].any():
            nouns[community.name] = sample.where(is_topic_word[sample.word])
        for kind, counts, prior in _emissions(model, index):
            own = sample.where(prior[sample.word] > 0)
            if len(own.word):
                draw, expected = _word_drawer(counts, prior, own.topic, random)
                texts = [own.word, *(draw() for _ in range(replicates))]
                distances = [_distance(np.bincount(words, minlength=len(prior)), expected) for words in texts]
                rows.append(("word frequencies", community.name, kind, distances))
                rows.append(("burstiness", community.name, kind, [_repeats(own.document, words) for words in texts]))
    if len(nouns) > 1:
        gaps = _topic_share_gaps(model, list(nouns.values()), replicates, random)
        rows += [("topic shares", name, "topic", list(gap)) for name, gap in zip(nouns, gaps, strict=True)]

    table = pd.DataFrame([row[:3] for row in rows], columns=["check", "community", "kind"])
    values = np.reshape([row[3] for row in rows], (len(rows), replicates + 1))
    observed, replicas = values[:, 0], values[:, 1:]
    table = table.assign(observed=observed, expected=replicas.mean(axis=1), low=replicas.min(axis=1))
    table = table.assign(high=replicas.max(axis=1), p=(values >= observed[:, None]).mean(axis=1))
    return table.sort_values("check", kind="stable", ignore_index=True)


def _sample(model: Model, community: int, tokens: float, random: np.random.Generator) -> _Tokens:
    tagged = model.corpus.tagged
    documents = np.flatnonzero(model.corpus.document_is_modelled & (tagged.community_of_document == community))
    starts = tagged.document_start[documents]
    lengths = np.minimum(tagged.document_start[documents + 1] - starts, _LONGEST_DOCUMENT)
    wanted = int(np.ceil(len(documents) * min(1, tokens / max(lengths.sum(), 1))))
    chosen = random.choice(len(documents), wanted, replace=False)
    document = np.repeat(np.arange(wanted), lengths[chosen])
    token = starts[chosen][document] + _positions(document)
    topic = model.reported.topic_of_token[token].astype(np.int64)
    return _Tokens(document, tagged.word_of_token[token].astype(np.int64), topic).where(topic >= 0)


def _positions(document: Indices) -> Indices:
    return np.arange(len(document)) - np.searchsorted(document, document)


def _emissions(model: Model, community: int) -> Iterator[tuple[str, csc_array, NDArray[np.float64]]]:
    """For each kind of word, the (words, topics) counts and the words' prior. A relegated word has no prior."""
    tagged, chain, words = model.corpus.tagged, model.reported, model.corpus.tagged.words
    language = tagged.communities[community].language
    word_of_concept = chain.concepts[:, tagged.languages.index(language)]
    shown = np.flatnonzero(word_of_concept >= 0)
    shows = csc_array((np.ones(len(shown)), (word_of_concept[shown], shown)), (len(words), len(word_of_concept)))
    counts = chain.concept_counts if chain.seed_counts is None else chain.concept_counts + chain.seed_counts
    yield "topic", csc_array(shows @ counts), shows.sum(axis=1) * model.settings.beta
    own = (
        (words["kind"] == "perspective") & (words["language"] == language)
    ).to_numpy() & model.corpus.word_is_modelled
    yield "perspective", csc_array(chain.word_counts[community] * own[:, None]), own * model.settings.perspective_beta


def _word_drawer(
    counts: csc_array, prior: NDArray[np.float64], topics: Indices, random: np.random.Generator
) -> tuple[Callable[[], Indices], NDArray[np.float64]]:
    """A function that draws a word for each of `topics`, and the number of times that each word is expected."""
    # One urn holds every topic's counts, one after another, and then the prior, which they share.
    edges = np.append(0, np.cumsum(np.append(counts.data, prior)))
    word_of_slot = np.append(counts.indices, np.arange(len(prior)))
    starts, sizes = edges[counts.indptr[:-1]], np.diff(edges[counts.indptr])
    start, size, prior_start, prior_size = starts[topics], sizes[topics], edges[counts.nnz], prior.sum()

    def draw() -> Indices:
        place = random.random(len(topics)) * (size + prior_size)
        place += np.where(place < size, start, prior_start - size)
        return word_of_slot[np.searchsorted(edges[1:-1], place, side="right")]

    weights = np.bincount(topics, minlength=len(sizes)) / (sizes + prior_size)
    return draw, counts @ weights + prior * weights.sum()


def _distance(first: NDArray[np.number], second: NDArray[np.number]) -> float:
    """The total variation distance between two tables of counts."""
    return float(np.abs(first / first.sum() - second / second.sum()).sum() / 2)


def _repeats(document: Indices, words: Indices) -> float:
    pairs = np.sort(document * (words.max() + 1) + words)
    return np.count_nonzero(pairs[1:] == pairs[:-1]) / len(pairs)


def _topic_share_gaps(
    model: Model, samples: list[_Tokens], replicates: int, random: np.random.Generator
) -> NDArray[np.float64]:
    """(communities, 1 + replicates) distances from the average community's topic shares, the observed one first."""
    shares = np.empty((len(samples), replicates + 1, model.topic_count))
    for community, sample in enumerate(samples):
        positions = _positions(sample.document)
        for index, topics in enumerate(
            [sample.topic, *(_new_topics(model, positions, random) for _ in range(replicates))]
        ):
            shares[community, index] = np.bincount(topics, minlength=model.topic_count) / len(topics)
    return np.abs(shares - shares.mean(axis=0)).sum(axis=2) / 2


def _new_topics(model: Model, positions: Indices, random: np.random.Generator) -> Indices:
    """Topics for new documents by Pólya's urn: a token copies an earlier one of its document, or draws afresh."""
    assert model.settings.alpha is not None
    back = (random.random(len(positions)) * (positions + model.topic_count * model.settings.alpha)).astype(np.int64)
    source = np.arange(len(positions)) - np.where(back < positions, back + 1, 0)
    while (source[source] != source).any():
        source = source[source]
    return random.integers(model.topic_count, size=len(positions))[source]
