"""New documents under fixed topics.

Each perspective word points at one topic-word token and takes its topic. A sweep draws the pointers, and then each
token's topic together with its followers'. So no token is ever pinned, even in a document of one topic word.
A document's random numbers come from the seed and its own words: neither other documents nor threads change its result.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from fastgibbs.corpus import (
    NO_WORD,
    Assignments,
    Concepts,
    Corpus,
    Documents,
    Priors,
    SeedCounts,
    checked,
    checked_seed_counts,
)
from fastgibbs.draw import add_follower, as_weights, cumulate, draw, pick
from fastgibbs.estimates import DocumentCounts, first_rows
from fastgibbs.lanes import (
    LANES,
    Floats,
    aligned_zeros,
    convert,
    inlined,
    kernel,
    load,
    padded,
    store,
    total_of,
)
from fastgibbs.streams import Stream, below, streams
from fastgibbs.threads import for_each

Words = NDArray[np.int32]

_NOBODY = -1
_TOKENS_IN_A_PART = 4096


class Topics(NamedTuple):
    """`table[row, k]` is p(word | topic k), with rows laid out by `first_rows` and padded with zeros."""

    table: Floats
    first_topic_row: NDArray[np.int64]
    first_perspective_row: NDArray[np.int64]
    size: int
    alpha: float


def fixed_topics(
    corpus: Corpus,
    concepts: Concepts,
    concept_counts: NDArray[np.number],
    word_counts: NDArray[np.number],
    priors: Priors,
    *,
    within_language: bool,
    seed_counts: SeedCounts | None = None,
) -> Topics:
    """The posterior mean topics, for the communities of `corpus`. `word_counts` is laid out by `first_rows`.

    Args:
        within_language: Normalise each topic over a language's own words, so that variants can be compared.
            False keeps the probabilities that training uses, which leave room for the other languages' words.
        seed_counts: Those of the chain, if it had any.
    """
    starts, topics = first_rows(corpus), concept_counts.shape[1]
    middles = starts[:-1] + np.array(corpus.topic_vocabulary)[corpus.language_of_community]
    table = aligned_zeros((starts[-1], padded(topics)), np.float32)
    smoothed, seed_counts = (
        concept_counts + np.float64(priors.beta),
        checked_seed_counts(seed_counts, len(concepts), topics),
    )
    smoothed[seed_counts.coords] += seed_counts.data
    for language in np.unique(corpus.language_of_community):
        own = np.flatnonzero(corpus.language_of_community == language)
        held = np.flatnonzero(concepts[:, language] != NO_WORD)
        shape = corpus.topic_vocabulary[language], len(concepts)
        words = csr_array((np.ones(len(held)), (concepts[held, language], held)), shape=shape) @ smoothed
        relegated = words[:, 0] == 0
        words[~relegated] /= (words if within_language else smoothed).sum(axis=0)
        if relegated.any():
            tokens = np.sum([word_counts[starts[each] : middles[each]].sum(1, np.float64) for each in own], axis=0)
            switch = (tokens[relegated].sum() + 1) / (tokens.sum() + 2)
            background = tokens[relegated] + priors.beta
            words *= 1 - switch
            words[relegated] = (switch * background / background.sum())[:, None]
        for community in own:
            table[starts[community] : middles[community], :topics] = words
            said = word_counts[middles[community] : starts[community + 1]] + np.float64(priors.perspective_beta)
            table[middles[community] : starts[community + 1], :topics] = said / said.sum(axis=0)
    return Topics(table, starts[:-1], middles, topics, float(priors.alpha))


class Document(NamedTuple):
    """One document's words, as rows of the topics' table."""

    topic_words: Words
    perspective_words: Words


class Chain(NamedTuple):
    """One document's chain. Its state is the first two fields and the `stream`; the rest is working memory.

    Attributes:
        counts: The document's topic words in each topic.
        next_place: Tokens take places in the order of their topics. This is each topic's next.
        first_follower_of_place, next_follower: Each token's followers, as linked lists.
        weights, product, sums: The steps of a draw, for each topic.
        room: For the words of the longest document.
    """

    topic_of_token: NDArray[np.uint16]
    topic_of_perspective: NDArray[np.uint16]
    counts: Floats
    next_place: NDArray[np.int32]
    first_follower_of_place: NDArray[np.int32]
    next_follower: NDArray[np.int32]
    weights: Floats
    product: NDArray[np.float64]
    sums: Floats
    room: Document
    stream: Stream


def in_parts(corpus: Corpus, topics: Topics, job: Callable[[int, int, Chain], None], threads: int) -> None:
    """Call `job(first document, stop, chain)` over the corpus, with a chain that has room for those documents."""
    # Each document counts as a token too, so that a run of empty ones cannot make one huge part.
    tokens = corpus.topic_start[:-1] + corpus.perspective_start[:-1] + np.arange(len(corpus.community_of_document))
    cuts = [*np.unique(tokens // _TOKENS_IN_A_PART, return_index=True)[1].tolist(), len(tokens)]

    def work(part: int) -> None:
        span = slice(cuts[part], cuts[part + 1] + 1)
        longest = [np.diff(start[span]).max() for start in (corpus.topic_start, corpus.perspective_start)]
        width = topics.table.shape[1]
        counts, weights, sums = aligned_zeros((3, width), np.float32)
        z, x = (np.zeros(length, np.uint16) for length in longest)
        first, following, *room = (np.zeros(length, np.int32) for length in longest * 2)
        places, stream = np.zeros(width, np.int32), np.zeros(1, np.uint64)
        chain = Chain(z, x, counts, places, first, following, weights, np.zeros(width), sums, Document(*room), stream)
        job(cuts[part], cuts[part + 1], chain)

    for_each(work, len(cuts) - 1, threads)


def checked_for(corpus: Corpus, topics: Topics) -> Corpus:
    corpus = checked(corpus)
    if not np.array_equal(first_rows(corpus), [*topics.first_topic_row, len(topics.table)]):
        raise ValueError("the corpus must have the communities and vocabulary of the topics")
    return corpus


@inlined
def _draw_without_followers(word: Floats, topics: Topics, chain: Chain) -> np.uint32:
    return pick(chain.sums, cumulate(word, chain.counts, topics.alpha, chain.sums), word, chain.stream)


@inlined
def _take(words: Words, first_row: int, room: Words, stream: Stream) -> None:
    for position, word in enumerate(words):
        room[position] = first_row + word
        stream[0] = (stream[0] ^ np.uint64(word)) * np.uint64(0xD1342543DE82EF95) + np.uint64(1)


@kernel
def start(corpus: Documents, number: int, topics: Topics, chain: Chain, seed: np.uint64) -> tuple[int, int]:
    """Put a document in the chain's room, and draw each token's topic given the earlier ones. Returns its lengths."""
    community, chain.stream[0] = corpus.community_of_document[number], seed
    nouns = corpus.topic_words[corpus.topic_start[number] : corpus.topic_start[number + 1]]
    said = corpus.perspective_words[corpus.perspective_start[number] : corpus.perspective_start[number + 1]]
    _take(nouns, topics.first_topic_row[community], chain.room.topic_words, chain.stream)
    _take(said, topics.first_perspective_row[community], chain.room.perspective_words, chain.stream)
    chain.counts[:] = 0
    for token, row in enumerate(chain.room.topic_words[: len(nouns)]):
        topic = _draw_without_followers(topics.table[row], topics, chain)
        chain.topic_of_token[token] = topic
        chain.counts[topic] += 1
    return len(nouns), len(said)


@kernel
def point(document: Document, topics: Topics, chain: Chain) -> float:
    """Draw the token that each perspective word follows. Returns ln p(perspective words | the tokens' topics)."""
    tokens, place = len(document.topic_words), 0
    for topic in range(topics.size):
        chain.next_place[topic] = place
        place += int(chain.counts[topic])
    chain.first_follower_of_place[:tokens] = _NOBODY
    total = 0.0
    for follower, row in enumerate(document.perspective_words):
        lane_sums = cumulate(topics.table[row], chain.counts, 0.0, chain.sums)
        total += log(total_of(lane_sums) / tokens)
        chain.topic_of_perspective[follower] = followed = pick(chain.sums, lane_sums, chain.counts, chain.stream)
        place = chain.next_place[followed] + below(chain.stream, int(chain.counts[followed]))
        chain.next_follower[follower] = chain.first_follower_of_place[place]
        chain.first_follower_of_place[place] = follower
    return total


@kernel
def move(document: Document, topics: Topics, chain: Chain, backward: np.bool_) -> None:
    """After `point`, draw each token's topic given its followers."""
    tokens = len(document.topic_words)
    for position in range(tokens):
        token = np.uint64(tokens - 1 - position if backward else position)
        old = chain.topic_of_token[token]
        follower = chain.first_follower_of_place[chain.next_place[old]]
        chain.next_place[old] += 1
        chain.counts[old] -= 1
        word = topics.table[document.topic_words[token]]
        if follower == _NOBODY:
            new = _draw_without_followers(word, topics, chain)
        else:
            _weigh_followers(document, topics, chain, follower)
            new = draw(word, chain.weights, chain.sums, chain.stream)
        chain.topic_of_token[token] = new
        chain.counts[new] += 1


@inlined
def _weigh_followers(document: Document, topics: Topics, chain: Chain, first: int) -> None:
    """`weights` ∝ (count + α) · the probability of each follower."""
    follower, scale = first, 1.0
    for k in range(0, len(chain.counts), LANES):
        store(chain.product, k, convert(load(chain.counts, k) + topics.alpha, np.float64))
    while follower != _NOBODY:
        scale = add_follower(chain.product, scale, topics.table[document.perspective_words[follower]], 0.0)
        follower = chain.next_follower[follower]
    as_weights(chain.product, scale, chain.weights)


class Inferred(NamedTuple):
    """A document with no topic word has an empty row of `mixtures`, and its perspective words have probability 0.

    Attributes:
        mixtures: (documents, topics) posterior mean share of a document's topic words.
        assignments: Each token's likeliest topic.
        probabilities: The share of samples with that topic, for the topic words and for the perspective words.
    """

    mixtures: csr_array
    assignments: Assignments
    probabilities: tuple[Floats, Floats]


def infer(
    corpus: Corpus,
    topics: Topics,
    samples: int = 200,
    seed: int = 0,
    threads: int = 1,
    advance: Callable[[int], None] = lambda documents: None,
) -> Inferred:
    """Sample each document's topics, after a warm-up of a quarter as many sweeps. `advance` hears of the progress."""
    corpus, key = checked_for(corpus, topics), streams(1, seed)[0, 0]
    if samples < 1:
        raise ValueError("there must be a sample")
    sizes = len(corpus.topic_words), len(corpus.perspective_words)
    assignments = Assignments(*(np.zeros(size, np.uint16) for size in sizes))
    probabilities = np.zeros(sizes[0], np.float32), np.zeros(sizes[1], np.float32)
    parts = {0: csr_array((0, topics.size), dtype=np.float32)}

    def job(first: int, stop: int, chain: Chain) -> None:
        room = (stop - first) * topics.size
        sums = DocumentCounts(np.zeros(stop - first + 1, np.int64), np.empty(room, np.uint16), np.empty(room, "f4"))
        history = np.empty((len(chain.topic_of_token) + len(chain.topic_of_perspective), samples), np.uint16)
        _infer(corpus.documents, first, topics, chain, key, history, sums, assignments, probabilities)
        used = sums.start[-1]
        parts[stop] = DocumentCounts(sums.start, sums.topics[:used], sums.tokens[:used]).mixtures(topics.size)
        advance(stop - first)

    in_parts(corpus, topics, job, threads)
    return Inferred(vstack([parts[stop] for stop in sorted(parts)], format="csr"), assignments, probabilities)


@kernel
def _infer(
    corpus: Documents,
    first: int,
    topics: Topics,
    chain: Chain,
    seed: np.uint64,
    history: NDArray[np.uint16],
    sums: DocumentCounts,
    assignments: Assignments,
    probabilities: tuple[Floats, Floats],
) -> None:
    samples, end, in_topic = history.shape[1], 0, chain.product
    for index in range(len(sums.start) - 1):
        number = first + index
        tokens, followers = start(corpus, number, topics, chain, seed)
        document = Document(chain.room.topic_words[:tokens], chain.room.perspective_words[:followers])
        if tokens:
            for sample in range(-(samples // 4), samples):
                point(document, topics, chain)
                move(document, topics, chain, np.bool_(False))
                for token in range(tokens):
                    history[token, max(sample, 0)] = chain.topic_of_token[token]
                for token in range(followers):
                    history[tokens + token, max(sample, 0)] = chain.topic_of_perspective[token]
            in_topic[:] = 0
            _vote(history[:tokens], corpus.topic_start[number], assignments[0], probabilities[0], chain, in_topic)
            for topic in range(topics.size):
                sums.topics[end], sums.tokens[end] = topic, in_topic[topic]
                end += in_topic[topic] > 0
            said = history[tokens : tokens + followers]
            _vote(said, corpus.perspective_start[number], assignments[1], probabilities[1], chain, in_topic)
        sums.start[index + 1] = end


@kernel
def _vote(
    history: NDArray[np.uint16],
    first_token: int,
    likeliest: NDArray[np.uint16],
    probabilities: Floats,
    chain: Chain,
    in_topic: NDArray[np.float64],
) -> None:
    """Find each token's commonest topic, and add all its samples to `in_topic`."""
    votes = chain.next_place
    votes[:] = 0
    for token in range(len(history)):
        most = 0
        for topic in history[token]:
            in_topic[topic] += 1
            votes[topic] += 1
            if votes[topic] > most:
                most, likeliest[first_token + token] = votes[topic], topic
        probabilities[first_token + token] = most / history.shape[1]
        for topic in history[token]:
            votes[topic] = 0
