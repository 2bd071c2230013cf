"""What can be read off a state: counts, the log joint, and sums over samples."""

from math import lgamma
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fastgibbs.chain import State, in_turn
from fastgibbs.corpus import NO_WORD, Assignments, Corpus, Documents, is_link
from fastgibbs.counts import BACKGROUND, CONCEPTS, FIRST_COMMUNITY, Table, count_words, tally
from fastgibbs.lanes import LANES, kernel, load, lowest_bit
from fastgibbs.links import rest
from fastgibbs.streams import streams


def concept_counts(state: State) -> NDArray[np.int32]:
    """(concepts, topics) tokens. The chain sums out the awake language's concepts; they are drawn here, on a copy."""
    counts = _seeded_concept_counts(state)[:, : state.topics]
    counts[state.seed_counts.coords] -= state.seed_counts.data
    return counts


def _seeded_concept_counts(state: State) -> NDArray[np.int32]:
    """(concepts, padded topics) tokens and seed counts."""
    counts = np.empty((len(state.concepts), state.link_counts.shape[1]), np.int32)
    awake, drawn = in_turn(state)[0], state.link_counts.copy()
    words, linked = len(awake.links.start) - 1, is_link(state.concepts)
    stream = streams(1, state.seed, state.sweeps, 2)[0]
    rest(awake.counts.table[:words].copy(), awake.links, drawn, (0, words), state.priors.beta, awake.urns[0], stream)
    of_links = state.link_counts[: linked.sum()].copy()
    of_links[awake.links.resting] += drawn[awake.links.parts]
    counts[linked] = of_links
    for own, language in zip(state.concepts.T, state.workspace.languages, strict=True):
        alone = ~linked & (own != NO_WORD)
        counts[alone] = language.counts.table[own[alone]]
    return counts


def topic_sizes(state: State) -> NDArray[np.int32]:
    """The topic-word tokens in each topic."""
    totals = state.workspace.totals
    return (totals[CONCEPTS] + totals[BACKGROUND])[: state.topics] - state.seed_counts.sum(axis=0, dtype=np.int32)


def log_joint(state: State) -> float:
    """ln p(z, x, concepts, words), with θ, φ and ψ integrated out.

    The probability of the relegated words and of their switches, which no assignment changes, is left out.
    """
    corpus, (alpha, beta, perspective_beta) = state.corpus, state.priors
    lengths = np.diff(corpus.topic_start)
    counting = np.arange(lengths.max(initial=0) + 1)
    with np.errstate(divide="ignore"):
        logs = np.log([counting + alpha, counting + state.topics * alpha, counting])
    total = _log_assignments(corpus.documents, state.assignments, logs, np.zeros(state.topics, np.int64))
    total += _log_rising(_seeded_concept_counts(state), beta)
    for side, language in enumerate(state.workspace.languages):
        total += _log_rising(language.counts.table[corpus.topic_vocabulary[side] :], perspective_beta)
    totals, masses = state.workspace.totals, state.workspace.languages[0].counts.mass_of_family
    for family in (CONCEPTS, *range(FIRST_COMMUNITY, len(totals))):
        total -= _log_rising(totals[family : family + 1], float(masses[family]))
    # The tables hold the seed counts as if they were tokens, so their own probability is divided out.
    seeds, mass = state.seed_counts, float(masses[CONCEPTS])
    total -= sum(lgamma(count + beta) - lgamma(beta) for count in seeds.data)
    return total + sum(lgamma(count + mass) - lgamma(mass) for count in seeds.sum(axis=0).tolist())


@kernel
def _log_rising(table: Table, prior: float) -> float:
    """Σ ln Γ(count + prior) − ln Γ(prior)."""
    total, empty = 0.0, lgamma(prior)
    for row in range(len(table)):
        for block in range(0, table.shape[1], LANES):
            topics = load(table, (row, block)) > 0
            while topics:
                total += lgamma(table[row, block + lowest_bit(topics)] + prior) - empty
                topics &= topics - 1
    return total


@kernel
def _log_assignments(
    corpus: Documents, assignments: Assignments, logs: NDArray[np.float64], in_topic: NDArray[np.int64]
) -> float:
    """ln p(z) + ln p(x | z). The rows of `logs` are ln(n + α), ln(n + Kα) and ln n."""
    total = 0.0
    for document in range(len(corpus.community_of_document)):
        topics = assignments.topic_of_token[corpus.topic_start[document] : corpus.topic_start[document + 1]]
        for position, topic in enumerate(topics):
            total += logs[0, np.uint64(in_topic[topic])] - logs[1, position]
            in_topic[topic] += 1
        for token in range(corpus.perspective_start[document], corpus.perspective_start[document + 1]):
            total += logs[2, np.uint64(in_topic[assignments.topic_of_perspective[token]])] - logs[2, len(topics)]
        for topic in topics:
            in_topic[topic] = 0
    return total


def first_rows(corpus: Corpus) -> NDArray[np.int64]:
    """In a table of word counts, where each community's rows start: its topic words, then its perspective words."""
    rows = np.add(corpus.topic_vocabulary, corpus.perspective_vocabulary)[corpus.language_of_community]
    return np.append(0, np.cumsum(rows))


def add_word_counts(state: State, table: NDArray[np.int32] | None = None) -> NDArray[np.int32]:
    """Add the state's tokens to a (rows, topics) table laid out by `first_rows`, or to a new one."""
    corpus, starts = state.corpus, first_rows(state.corpus)
    table = np.zeros((starts[-1], state.topics), np.int32) if table is None else table
    topic_rows = np.array(corpus.topic_vocabulary)[corpus.language_of_community]
    tally(corpus.documents, state.assignments, starts[:-1], starts[:-1] + topic_rows, table)
    return table


def topic_word_counts(state: State) -> tuple[NDArray[np.int32], ...]:
    """For each language, (topic words, topics) tokens."""
    return tuple(
        count_words(state.corpus, state.assignments, language, state.topics)[:words]
        for language, words in enumerate(state.corpus.topic_vocabulary)
    )


class DocumentCounts(NamedTuple):
    """Sparse documents × topics sums of topic-word tokens: rows start at `start`, in no order of topic."""

    start: NDArray[np.int64]
    topics: NDArray[np.uint16]
    tokens: NDArray[np.float32]

    @classmethod
    def empty(cls, documents: int) -> "DocumentCounts":
        return cls(np.zeros(documents + 1, np.int64), np.zeros(0, np.uint16), np.zeros(0, np.float32))

    def plus(self, topic_start: NDArray[np.int64], topic_of_token: NDArray[np.uint16], topics: int) -> "DocumentCounts":
        room = len(self.topics) + len(topic_of_token) + 1
        summed = DocumentCounts(np.zeros_like(self.start), np.empty(room, np.uint16), np.empty(room, np.float32))
        _add_documents(self, topic_start, topic_of_token, summed, np.zeros(topics, np.float32))
        return DocumentCounts(summed.start, summed.topics[: summed.start[-1]], summed.tokens[: summed.start[-1]])

    def mixtures(self, topics: int) -> csr_array:
        """Each row divided by its sum."""
        index = np.int32 if self.start[-1] < 2**31 else np.int64
        arrays = (self.tokens.copy(), self.topics.astype(index), self.start.astype(index))
        shares = csr_array(arrays, shape=(len(self.start) - 1, topics))
        shares.data /= np.repeat(shares @ np.ones(topics, np.float32), np.diff(self.start))
        shares.sort_indices()
        return shares


@kernel
def _add_documents(
    before: DocumentCounts,
    topic_start: NDArray[np.int64],
    topic_of_token: NDArray[np.uint16],
    after: DocumentCounts,
    in_topic: NDArray[np.float32],
) -> None:
    end = np.uint64(0)
    for document in range(len(topic_start) - 1):
        start = end
        for entry in range(before.start[document], before.start[document + 1]):
            after.topics[end], in_topic[before.topics[entry]] = before.topics[entry], before.tokens[entry]
            end += np.uint64(1)
        for topic in topic_of_token[topic_start[document] : topic_start[document + 1]]:
            after.topics[end] = topic
            end += np.uint64(in_topic[topic] == 0)
            in_topic[topic] += 1
        for kept in range(start, end):
            after.tokens[kept], in_topic[after.topics[kept]] = in_topic[after.topics[kept]], 0
        after.start[document + 1] = end
