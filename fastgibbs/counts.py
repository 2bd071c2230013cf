"""A language's sufficient statistics, and the probability that they give a word in a topic."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined
from fastgibbs.lanes import LANES, Lanes, convert, elements_in_line, load, prefetch

Table = NDArray[np.integer]
CONCEPTS, BACKGROUND, FIRST_COMMUNITY = 0, 1, 2


class Counts(NamedTuple):
    """Tokens of each row in each topic. A row is a topic word, or a community's perspective word.

    The rows of a family share their totals: the concepts, the background, and each community's perspective words.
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
