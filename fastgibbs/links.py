"""Concepts that link the two languages, without a concept for each token.

While one language is sampled, the other's concept counts are fixed and act as a prior, and the sampled language's
choice of concept can be summed out: a word's row holds its own tokens and those of all its concepts in the other
language. When the languages change places, the concept counts of the one that now rests are drawn given its topics.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.compiling import inlined, kernel
from fastgibbs.counts import Table
from fastgibbs.lanes import LANES, convert, lane_numbers, load, lowest_bit, store, where
from fastgibbs.streams import Stream, uniform_lanes


class Links(NamedTuple):
    """The two-word concepts of word w are `concepts[start[w]:start[w + 1]]`, as rows of the link counts."""

    start: NDArray[np.int64]
    concepts: NDArray[np.uint32]


def links_of(words: NDArray[np.int32], vocabulary: int) -> Links:
    order = np.argsort(words, kind="stable")
    return Links(np.searchsorted(words[order], np.arange(vocabulary + 1)), order.astype(np.uint32))


@inlined
def _add_partners(table: Table, links: Links, link_counts: Table, word: int, sign: int) -> None:
    for link in range(links.start[word], links.start[word + 1]):
        concept = links.concepts[link]
        for k in range(0, table.shape[1], LANES):
            store(table, (word, k), load(table, (word, k)) + load(link_counts, (concept, k)) * sign)


@kernel
def wake(table: Table, copies: Table, links: Links, link_counts: Table, words: tuple[int, int]) -> None:
    """Add the resting language's tokens to the rows of a range of words, in the table and its copies."""
    for word in range(*words):
        _add_partners(table, links, link_counts, word, 1)
        for copy in range(len(copies) if links.start[word + 1] > links.start[word] else 0):
            for k in range(0, table.shape[1], LANES):
                store(copies, (copy, word, k), load(table, (word, k)))


@kernel
def rest(
    table: Table,
    links: Links,
    link_counts: Table,
    words: tuple[int, int],
    beta: float,
    scratch: NDArray[np.float32],
    stream: Stream,
) -> None:
    """Undo `wake`, and replace the other language's link counts by a draw of this one's.

    A word's tokens in a topic choose among its concepts from a Pólya urn that starts with the other language's counts
    plus β. `scratch` has three rows, with a lane for each of a word's concepts.
    """
    for word in range(*words):
        first, degree = links.start[word], links.start[word + 1] - links.start[word]
        _add_partners(table, links, link_counts, word, -1)
        for block in range(0, table.shape[1] if degree else 0, LANES):
            own = load(table, (word, block))
            if degree == 1:
                store(link_counts, (links.concepts[first], block), own)
                continue
            topics = own > 0
            for link in range(first, first + degree):
                place = (links.concepts[link], block)
                store(link_counts, place, where(topics, load(link_counts, place), 0))
            while topics:
                topic = np.uint64(block + lowest_bit(topics))
                topics &= topics - 1
                _draw_from_urn(links, link_counts, first, degree, topic, table[word, topic], beta, scratch, stream)


@inlined
def _draw_from_urn(
    links: Links,
    link_counts: Table,
    first: int,
    degree: int,
    topic: np.uint64,
    tokens: int,
    beta: float,
    scratch: NDArray[np.float32],
    stream: Stream,
) -> None:
    """Each lane follows one boundary between concepts, which moves up whenever a draw falls below it."""
    total = 0.0
    for index in range(degree):
        total += link_counts[links.concepts[first + index], topic] + beta
        scratch[0, index] = total
    start = stream[0]
    for block in range(0, degree, LANES):
        # Every block of boundaries sees the same draws.
        stream[0] = start
        boundaries, drawn_below = load(scratch, (0, block)), convert(0, np.float32)
        for done in range(0, tokens, LANES):
            in_urn = convert(lane_numbers(), np.float32) + (total + done)
            store(scratch, (2, 0), uniform_lanes(stream)[0] * in_urn)
            for token in range(min(tokens - done, LANES)):
                drawn_below = where(scratch[2, token] - boundaries < drawn_below, drawn_below + 1, drawn_below)
        store(scratch, (1, block), drawn_below)
    scratch[1, degree - 1] = tokens
    previous = 0
    for index in range(degree):
        link_counts[links.concepts[first + index], topic] = int(scratch[1, index]) - previous
        previous = int(scratch[1, index])
