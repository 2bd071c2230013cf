"""Links: concepts with words of several languages, sampled without a concept for each token.

One language at a time is *awake*, and is sampled. The others *rest*: their tokens of each link are fixed, and act as a
prior. The awake language's choice of concept can then be summed out, so that a word's row in the table simply holds its
own tokens and the resting tokens of all its links. `wake` adds those to the rows. `rest` takes them out again, and
deals the word's own tokens among its links, given their topics.

The *link counts* have a column for each topic. They start with a row for each link: its resting tokens. A language's
*part* of those is needed again when it wakes. With two languages that is the whole row; otherwise parts have rows of
their own, further down. Seed counts are resting tokens that never wake, so a seeded link has such rows too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import NO_WORD, Concepts
from fastgibbs.counts import Table
from fastgibbs.lanes import LANES, convert, inlined, kernel, lane_numbers, load, lowest_bit, store, where
from fastgibbs.streams import Stream, uniform_lanes


class Links(NamedTuple):
    """One language's links, by word: those of word w are at `start[w]:start[w + 1]`.

    Attributes:
        resting: The row of the link counts that has the link's resting tokens.
        parts: The row that has this language's part of them.
    """

    start: NDArray[np.int64]
    resting: NDArray[np.uint32]
    parts: NDArray[np.uint32]


def lay_out_links(linked: Concepts, seeded: NDArray[np.bool_], vocabulary: tuple[int, ...]) -> tuple[list[Links], int]:
    """Each language's links, and the number of rows of the link counts."""
    links, rows = [], len(linked)
    for words, size in zip(linked.T, vocabulary, strict=True):
        resting = np.argsort(words, kind="stable")[np.count_nonzero(words == NO_WORD) :].astype(np.uint32)
        parts, apart = resting.copy(), seeded[resting] | (len(vocabulary) > 2)
        parts[apart] = rows + np.arange(apart.sum())
        rows += int(apart.sum())
        links.append(Links(np.searchsorted(words[resting], np.arange(size + 1)), resting, parts))
    return links, rows


@inlined
def _add_row(target: Table, row: int, source: Table, added: int, sign: int) -> None:
    for k in range(0, target.shape[1], LANES):
        store(target, (row, k), load(target, (row, k)) + load(source, (added, k)) * sign)


@inlined
def _add_part(links: Links, link_counts: Table, link: int, sign: int) -> None:
    if links.parts[link] != links.resting[link]:
        _add_row(link_counts, links.resting[link], link_counts, links.parts[link], sign)


@kernel
def wake(table: Table, copies: Table, links: Links, link_counts: Table, words: tuple[int, int]) -> None:
    """Wake a range of words, in the table and its copies."""
    for word in range(*words):
        for link in range(links.start[word], links.start[word + 1]):
            _add_part(links, link_counts, link, -1)
            _add_row(table, word, link_counts, links.resting[link], 1)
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
    """Put a range of words to rest.

    A word's tokens in a topic choose among its links from a Pólya urn that starts with their resting tokens plus β.
    `scratch` has three rows, with a lane for each of a word's links.
    """
    for word in range(*words):
        first, degree = links.start[word], links.start[word + 1] - links.start[word]
        for link in range(first, first + degree):
            _add_row(table, word, link_counts, links.resting[link], -1)
        for block in range(0, table.shape[1] if degree else 0, LANES):
            own = load(table, (word, block))
            if degree == 1:
                store(link_counts, (links.parts[first], block), own)
                continue
            topics = own > 0
            for link in range(first, first + degree):
                kept = where(topics, load(link_counts, (links.resting[link], block)), 0)
                store(link_counts, (links.parts[link], block), kept)
            while topics:
                topic = np.uint64(block + lowest_bit(topics))
                topics &= topics - 1
                _draw_from_urn(links, link_counts, first, degree, topic, table[word, topic], beta, scratch, stream)
        for link in range(first, first + degree):
            _add_part(links, link_counts, link, 1)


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
        total += link_counts[links.resting[first + index], topic] + beta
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
        link_counts[links.parts[first + index], topic] = int(scratch[1, index]) - previous
        previous = int(scratch[1, index])
