"""For each of many documents, a list of the topics that it uses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import MAX_TOPICS
from fastgibbs.draw import Weighing, weight_of
from fastgibbs.lanes import LANES, Floats, aligned_zeros, inlined, load, lowest_bit, prefetch, store
from fastgibbs.schedule import Span, Tokens, tokens_in

VACANT = MAX_TOPICS
"""In place of the topic, in an entry that is not in use."""


class Lists(NamedTuple):
    """Working memory. Lists come in whole blocks of 16 entries. The very last entry is in no list, and stays empty.

    Attributes:
        topics, topic_words, perspective_words: Of each entry.
        excess: By how much the entry's weight exceeds α, which is the weight of a topic that is not listed.
        bounds: (documents, 2) where a list starts and stops.
        stop_of_topic: While a list is built, one past the topic's entry, or 0.
    """

    topics: NDArray[np.uint16]
    topic_words: Floats
    perspective_words: NDArray[np.uint32]
    excess: Floats
    bounds: NDArray[np.uint32]
    stop_of_topic: NDArray[np.uint32]
    weighing: Weighing


def new_lists(documents: int, entries: int, weighing: Weighing) -> Lists:
    kinds = np.uint16, np.float32, np.uint32, np.float32
    topics, topic_words, perspective_words, excess = (aligned_zeros((entries + 1,), kind) for kind in kinds)
    topics[:] = VACANT
    bounds, stops = aligned_zeros((documents, 2), np.uint32), aligned_zeros(weighing.alphas.shape, np.uint32)
    return Lists(topics, topic_words, perspective_words, excess, bounds, stops, weighing)


@inlined
def build(
    lists: Lists, member: int, start: np.uint32, span: Span, topical: Tokens, perspective: Tokens, exact: bool
) -> None:
    """List a document's topics. Unless `exact`, its perspective words carry no weight."""
    stop, one = start, np.uint64(1)
    for token in tokens_in(span, 0):
        topic = topical.topics[token]
        known = lists.stop_of_topic[topic]
        stop = np.uint32(stop + (known == 0))
        after = lists.stop_of_topic[topic] = known if known else stop
        lists.topics[after - one] = topic
        lists.topic_words[after - one] += np.float32(1)
    if exact:
        for token in tokens_in(span, 1):
            lists.perspective_words[lists.stop_of_topic[perspective.topics[token]] - one] += 1
    for entry in range(np.uint64(start), np.uint64(stop)):
        lists.stop_of_topic[lists.topics[entry]] = 0
        _reweigh(lists, entry)
    lists.bounds[member, 0], lists.bounds[member, 1] = start, (stop + LANES - 1) & -LANES


@inlined
def clear(lists: Lists, member: int) -> None:
    for block in range(lists.bounds[member, 0], lists.bounds[member, 1], LANES):
        store(lists.topics, block, VACANT)
        store(lists.topic_words, block, 0)
        store(lists.perspective_words, block, 0)
        store(lists.excess, block, 0)


@inlined
def fetch_list(lists: Lists, member: int, topical: bool) -> None:
    """Start to bring the head of a list into the cache."""
    start = lists.bounds[member, 0]
    for offset in (0, LANES, 2 * LANES):
        prefetch(lists.topics, start + offset)
        prefetch(lists.topic_words, start + offset)
        if topical:
            prefetch(lists.perspective_words, start + offset)
            prefetch(lists.excess, start + offset)


@inlined
def weight_without_one(lists: Lists, entry: np.uint64) -> np.float32:
    return weight_of(lists.weighing, lists.topic_words[entry] - np.float32(1), lists.perspective_words[entry])


@inlined
def remove_topic_word(lists: Lists, entry: np.uint64, weight_without: np.float32) -> None:
    lists.topic_words[entry] -= np.float32(1)
    lists.topics[entry] = lists.topics[entry] if np.int32(lists.topic_words[entry]) else VACANT
    lists.excess[entry] = weight_without - lists.weighing.alphas[0]


@inlined
def add_topic_word(lists: Lists, entry: np.uint64, topic: int) -> None:
    lists.topic_words[entry] += np.float32(1)
    lists.topics[entry] = topic
    _reweigh(lists, entry)


@inlined
def _reweigh(lists: Lists, entry: np.uint64) -> None:
    weight = weight_of(lists.weighing, lists.topic_words[entry], lists.perspective_words[entry])
    lists.excess[entry] = weight - lists.weighing.alphas[0]


@inlined
def find_in_block(lists: Lists, block: int, topic: int, otherwise: np.int64) -> np.int64:
    found = load(lists.topics, block) == topic
    return block + lowest_bit(found) if found else otherwise


@inlined
def entry_for(lists: Lists, member: int, topic: int) -> np.uint64:
    """The topic's entry, or else a vacant one, for which the list may have to grow."""
    stop = np.int64(lists.bounds[member, 1])
    vacant, entry = stop, np.int64(-1)
    for block in range(lists.bounds[member, 0], stop, LANES):
        vacant, entry = find_in_block(lists, block, VACANT, vacant), find_in_block(lists, block, topic, entry)
    entry = vacant if entry < 0 else entry
    lists.bounds[member, 1] += LANES * (entry == stop)
    return np.uint64(entry)
