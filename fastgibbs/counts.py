"""A language's sufficient statistics, and the probability that they give a word in a topic."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastgibbs.corpus import NO_WORD, Assignments, Concepts, Corpus, Documents, Priors, SeedCounts, degrees, is_link
from fastgibbs.lanes import LANES, Lanes, convert, elements_in_line, inlined, kernel, load, prefetch

Table = NDArray[np.integer]
CONCEPTS, BACKGROUND, FIRST_COMMUNITY = 0, 1, 2

# As β grows without limit a word says nothing about its topic, which is what relegation means. In float32 this is it.
_ENDLESS_PRIOR = 2.0**60


class Counts(NamedTuple):
    """Tokens of each row in each topic. A row is a topic word, or a community's perspective word.

    The rows of a family share their totals: the concepts, the background, and each community's perspective words.

    Attributes:
        table: (rows, padded topics) tokens. The rows of topic words also hold their concepts' seed counts and resting
            tokens, as `links` explains.
        totals: (families, padded topics) tokens and seed counts, over all languages.
        prior_of_row, mass_of_family: The Dirichlet prior of a row, and its sum over a family.
    """

    table: Table
    totals: NDArray[np.int32]
    prior_of_row: NDArray[np.float32]
    family_of_row: NDArray[np.uint32]
    mass_of_family: NDArray[np.float32]


class Terms(NamedTuple):
    """One row's probability in topic k is (counts[k] + prior) / (totals[k] + mass)."""

    counts: Table
    prior: np.float32
    totals: NDArray[np.int32]
    mass: np.float32


@inlined
def terms_of(counts: Counts, row: int) -> Terms:
    family = counts.family_of_row[row]
    return Terms(counts.table[row], counts.prior_of_row[row], counts.totals[family], counts.mass_of_family[family])


@inlined
def probability(terms: Terms, topic: int, change: int) -> np.float32:
    """As it would be if the row had `change` more tokens in the topic."""
    count, total = np.int32(terms.counts[topic] + change), np.int32(terms.totals[topic] + change)
    return (np.float32(count) + terms.prior) / (np.float32(total) + terms.mass)


@inlined
def probabilities(terms: Terms, first_topic: int) -> Lanes:
    count, total = load(terms.counts, first_topic), load(terms.totals, first_topic)
    return (convert(count, np.float32) + terms.prior) / (convert(total, np.float32) + terms.mass)


@inlined
def recount(terms: Terms, topic: int, change: int) -> None:
    terms.counts[topic] += change
    terms.totals[topic] += change


@inlined
def fetch_rows(table: Table, rows: NDArray[np.integer], number: int) -> None:
    """Start to bring the first few of these rows into the cache."""
    for k in range(0, table.shape[1] + LANES, elements_in_line(table)):
        for index in range(number):
            prefetch(table, (rows[index], k))


def first_perspective_rows(corpus: Corpus) -> NDArray[np.int64]:
    """Where each community's perspective words start in its language's table."""
    first_row = np.zeros(len(corpus.language_of_community), np.int64)
    for language in corpus.languages:
        own = corpus.language_of_community == language
        first_row[own] = corpus.topic_vocabulary[language] + corpus.perspective_vocabulary[language] * np.arange(
            own.sum()
        )
    return first_row


def count_words(corpus: Corpus, assignments: Assignments, language: int, width: int) -> NDArray[np.int32]:
    """A language's table: its topic words, then each of its communities' perspective words."""
    own = corpus.language_of_community == language
    rows = corpus.topic_vocabulary[language] + corpus.perspective_vocabulary[language] * own.sum()
    table = np.zeros((rows, width), np.int32)
    tally(corpus.documents, assignments, np.where(own, 0, -1), first_perspective_rows(corpus), table)
    return table


@kernel
def tally(
    corpus: Documents,
    assignments: Assignments,
    first_topic_row: NDArray[np.int64],
    first_perspective_row: NDArray[np.int64],
    table: NDArray[np.int32],
) -> None:
    """Add each token to `table[first row of its kind for its community + word, topic]`, where that row is not -1."""
    for document in range(len(corpus.community_of_document)):
        community = corpus.community_of_document[document]
        if first_topic_row[community] < 0:
            continue
        for token in range(corpus.topic_start[document], corpus.topic_start[document + 1]):
            table[first_topic_row[community] + corpus.topic_words[token], assignments.topic_of_token[token]] += 1
        for token in range(corpus.perspective_start[document], corpus.perspective_start[document + 1]):
            row = first_perspective_row[community] + corpus.perspective_words[token]
            table[row, assignments.topic_of_perspective[token]] += 1


def count_type(tables: list[NDArray[np.int32]], concepts: Concepts, seed_counts: SeedCounts) -> DTypeLike:
    """16-bit counts halve the memory traffic. They are safe if no row could overflow when it is awake."""
    tokens = [table.sum(axis=1) for table in tables]
    most = [own.copy() for own in tokens]
    for words, own in zip(concepts[seed_counts.row].T, most, strict=True):
        np.add.at(own, words[words != NO_WORD], seed_counts.data[words != NO_WORD])
    for language, other in permutations(range(len(tables)), 2):
        pairs = concepts[:, [language, other]]
        words, partners = np.unique(pairs[is_link(pairs)], axis=0).T
        np.add.at(most[language], words, tokens[other][partners])
    return np.uint16 if max(own.max(initial=0) for own in most) < 2**16 else np.int32


def new_counts(
    corpus: Corpus, concepts: Concepts, priors: Priors, language: int, table: Table, totals: NDArray[np.int32]
) -> Counts:
    """One language's counts. Its tokens are added to `totals`, which all languages share."""
    vocabulary = corpus.topic_vocabulary[language]
    degree = degrees(concepts, language, vocabulary)
    communities = np.flatnonzero(corpus.language_of_community == language)
    perspective_families = np.repeat(FIRST_COMMUNITY + communities, corpus.perspective_vocabulary[language])
    family_of_row = np.append(np.where(degree > 0, CONCEPTS, BACKGROUND), perspective_families).astype(np.uint32)
    prior_of_row = np.full(len(table), priors.perspective_beta, np.float32)
    prior_of_row[:vocabulary] = np.where(degree > 0, degree * priors.beta, _ENDLESS_PRIOR)
    perspective_mass = (
        np.maximum(corpus.perspective_vocabulary, 1)[corpus.language_of_community] * priors.perspective_beta
    )
    mass_of_family = np.array([len(concepts) * priors.beta, _ENDLESS_PRIOR, *perspective_mass], np.float32)
    for family in np.unique(family_of_row):
        totals[family] += table[family_of_row == family].sum(axis=0, dtype=np.int32)
    return Counts(table, totals, prior_of_row, family_of_row, mass_of_family)
