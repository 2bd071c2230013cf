"""Topic mixtures, judged from topic words alone.

The trained mixtures will not do for a test. Perspective words pull their documents, and then the topics themselves,
towards whatever differences between the communities chance has made. In short documents that alone gives hundreds
of false contrasts. So the chain goes on without the perspective words until it has forgotten them.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

import fastgibbs
from crossview.training.encoding import encode, kind_of_token, vocabulary_of
from crossview.training.model import Chain, Model

# On random splits of tweets, 20 sweeps leave too many small p-values and 50 do not.
FORGETTING_SWEEPS, COUNTED_SWEEPS = 50, 10
INFERENCE_PASSES = 6
# To keep the tables sparse, a word or a text loses the topics that have under this part of its main one's tokens.
_NEGLIGIBLE = 0.03
_MAX_WORD_TOPICS = 32
_PART_TOKENS = 100_000


class NounTopics:
    """A chain's topics, with its own topic numbers, as the topic words alone define them.

    Attributes:
        likelihood: (rows of `tagged.words`, topics) p(topic word | topic, language).
        prior: The model's weight of each topic in a document.
    """

    def __init__(self, model: Model, chain: Chain, threads: int) -> None:
        assert model.settings.alpha is not None, "a trained model's settings are complete"
        self.prior = np.full(model.topic_count, model.settings.alpha, np.float32)
        self.likelihood = _likelihood(model, chain, model.settings.alpha, threads)
        self._threads = threads

    def mixtures(self, tokens: csr_array, prior: NDArray[np.floating] | None = None) -> csr_array:
        """(texts, topics) posterior mean shares of the topic words. `tokens` has a row a text and an entry a token."""
        weights = (self.prior if prior is None else prior).astype(np.float32)
        likelihood = self.likelihood.indptr.astype(np.int64), self.likelihood.indices, self.likelihood.data

        def infer(first: int, last: int) -> csr_array:
            start = tokens.indptr[first : last + 1].astype(np.int64)
            words = tokens.indices[start[0] : start[-1]].astype(np.int32)
            arrays = _infer(start - start[0], words, *likelihood, weights)
            return csr_array(arrays, (last - first, len(weights)))

        cuts = [0, *np.flatnonzero(np.diff(tokens.indptr[:-1] // _PART_TOKENS)) + 1, tokens.shape[0]]
        with ThreadPoolExecutor(self._threads) as pool:
            return vstack(list(pool.map(infer, cuts, cuts[1:])), "csr")


def _likelihood(model: Model, chain: Chain, alpha: float, threads: int) -> csr_array:
    corpus, settings, vocabulary = model.corpus, model.settings, vocabulary_of(model.corpus)
    arrays = encode(corpus.tagged, vocabulary, corpus.document_is_modelled)
    arrays = arrays._replace(
        perspective_start=np.zeros_like(arrays.perspective_start),
        perspective_words=np.zeros(0, np.int32),
        perspective_vocabulary=(0,) * len(arrays.topic_vocabulary),
        community_of_document=arrays.language_of_document,
        language_of_community=np.arange(len(vocabulary.languages), dtype=np.int32),
    )
    assigned = chain.topic_of_token[kind_of_token(corpus.tagged, vocabulary, corpus.document_is_modelled) == 0]
    state = fastgibbs.init(
        arrays,
        vocabulary.concept_numbers(chain.concepts),
        model.topic_count,
        fastgibbs.Priors(alpha, settings.beta, settings.perspective_beta),
        settings.seed,
        seed_counts=None if chain.seed_counts is None else chain.seed_counts.tocoo(),
        shards=settings.shards,
        assignments=fastgibbs.Assignments(assigned.astype(np.uint16), np.zeros(0, np.uint16)),
    )
    counts = np.zeros((sum(arrays.topic_vocabulary), model.topic_count), np.int32)
    for sweep in range(FORGETTING_SWEEPS + COUNTED_SWEEPS):
        state = fastgibbs.step(state, threads)
        if sweep >= FORGETTING_SWEEPS:
            fastgibbs.add_word_counts(state, counts)

    number, topic = np.nonzero(counts)
    order = np.lexsort((-topic, -counts[number, topic], number))
    number, topic = number[order], topic[order]
    tokens, main = counts[number, topic], np.searchsorted(number, number)
    kept = (np.arange(len(main)) - main < _MAX_WORD_TOPICS) & (tokens > _NEGLIGIBLE * tokens[main])
    number, topic, tokens = number[kept], topic[kept], tokens[kept]
    language = np.searchsorted(np.cumsum(arrays.topic_vocabulary), number, side="right")
    topic_in_language = language * model.topic_count + topic
    # A topic that a language hardly uses must not claim its few words as its own.
    totals = np.bincount(topic_in_language, tokens)[topic_in_language] + 0.01 * tokens.sum() / model.topic_count
    places = np.concatenate(vocabulary.rows[0])[number].astype(np.int32), topic.astype(np.int32)
    return csr_array(((tokens / totals).astype(np.float32), places), (len(corpus.tagged.words), model.topic_count))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _infer(
    text_start: NDArray[np.int64],
    words: NDArray[np.int32],
    start: NDArray[np.int64],
    topic: NDArray[np.int32],
    probability: NDArray[np.float32],
    prior: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int32]]:
    """The mixtures as CSR arrays, by zero-order collapsed variational inference.

    `start`, `topic` and `probability` are the likelihood's CSR arrays. A word with none is passed over.
    """
    longest = room = 0
    for text in range(len(text_start) - 1):
        entries = 0
        for token in range(text_start[text], text_start[text + 1]):
            entries += start[words[token] + 1] - start[words[token]]
        longest, room = max(longest, entries), room + min(entries, len(prior))
    # Each token's distribution over its word's topics, and their sum.
    beliefs, in_topic = np.zeros(longest, np.float32), np.zeros(len(prior), np.float32)
    shares, columns, ends = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(text_start), np.int32)
    zero, end = np.float32(0), 0
    for text in range(len(text_start) - 1):
        for repeat in range(INFERENCE_PASSES):
            first = 0
            for token in range(text_start[text], text_start[text + 1]):
                row, size = start[words[token]], start[words[token] + 1] - start[words[token]]
                total = zero
                for i in range(size):
                    k, belief = np.uint64(topic[np.uint64(row + i)]), np.uint64(first + i)
                    in_topic[k] = max(in_topic[k] - (beliefs[belief] if repeat else zero), zero)
                    # In the first pass each token speaks alone, so that the opening words do not decide.
                    beliefs[belief] = probability[np.uint64(row + i)] * (prior[k] + (in_topic[k] if repeat else zero))
                    total += beliefs[belief]
                scale = np.float32(1) / total
                for i in range(size):
                    beliefs[np.uint64(first + i)] *= scale
                    in_topic[np.uint64(topic[np.uint64(row + i)])] += beliefs[np.uint64(first + i)]
                first += size
        most, kept = zero, zero
        for tokens in in_topic:
            most = max(most, tokens)
        for column, tokens in enumerate(in_topic):
            if tokens > _NEGLIGIBLE * most:
                columns[end], shares[end] = column, tokens
                kept += tokens
                end += 1
            in_topic[column] = 0
        for i in range(ends[text], end):
            shares[i] /= kept
        ends[text + 1] = end
    return shares[:end].copy(), columns[:end].copy(), ends
