"""Documents' topic mixtures, judged from their topic words alone.

The trained mixtures will not do for a test. Perspective words pull their documents, and then the topics themselves,
towards whatever differences between the communities chance has made. In short documents that alone gives hundreds
of false contrasts. So the chain goes on without the perspective words until it has forgotten them.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

import fastgibbs
from crossview.contrasts.kernels import Rows, as_rows, infer_mixtures
from crossview.corpus.tokens import token_positions
from crossview.training.encoding import encode, kind_of_token, vocabulary_of
from crossview.training.model import Chain, Model

# On random splits of tweets, 20 sweeps leave too many small p-values and 50 do not.
FORGETTING_SWEEPS, COUNTED_SWEEPS = 50, 10
# A word keeps at most this many topics, and none with less than this part of the tokens of its main one.
_MAX_WORD_TOPICS, _MIN_WORD_SHARE = 32, 0.02
_PART_TOKENS = 100_000


def _topic_word_likelihood(model: Model, chain: Chain, threads: int) -> csr_array:
    """(rows of `tagged.words`, topics) p(topic word | topic, language), with the chain's own topic numbers."""
    corpus, settings, vocabulary = model.corpus, model.settings, vocabulary_of(model.corpus)
    arrays = encode(corpus.tagged, vocabulary, corpus.document_is_modelled)
    languages = np.arange(len(vocabulary.languages), dtype=np.int32)
    arrays = arrays._replace(
        perspective_start=np.zeros_like(arrays.perspective_start),
        perspective_words=np.zeros(0, np.int32),
        perspective_vocabulary=(0, 0),
        community_of_document=arrays.language_of_document,
        language_of_community=languages,
    )
    assigned = chain.topic_of_token[kind_of_token(corpus.tagged, vocabulary, corpus.document_is_modelled) == 0]
    state = fastgibbs.init(
        arrays,
        vocabulary.concept_numbers(chain.concepts),
        model.topic_count,
        fastgibbs.Priors(_alpha(model), settings.beta, settings.perspective_beta),
        settings.seed,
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
    kept = (np.arange(len(main)) - main < _MAX_WORD_TOPICS) & (tokens > _MIN_WORD_SHARE * tokens[main])
    number, topic, tokens = number[kept], topic[kept], tokens[kept]
    family = 2 * topic + (number >= arrays.topic_vocabulary[0])
    # A topic that a language hardly uses must not claim its few words as its own.
    totals = np.bincount(family, tokens)[family] + 0.01 * tokens.sum() / model.topic_count
    places = np.concatenate(vocabulary.rows[0])[number], topic
    return csr_array((tokens / totals, places), (len(corpus.tagged.words), model.topic_count))


def topic_word_mixtures(model: Model, chain: Chain, threads: int) -> csr_array:
    """(documents, topics) posterior mean shares of the modelled documents' topic words, without the smallest."""
    tagged, topics, rows = (
        model.corpus.tagged,
        model.topic_count,
        as_rows(_topic_word_likelihood(model, chain, threads)),
    )
    topics_of_word, lengths = np.diff(rows.start), np.diff(tagged.document_start) * model.corpus.document_is_modelled

    def infer(part: NDArray[np.int64]) -> csr_array:
        start = np.append(0, np.cumsum(lengths[part]))
        words = tagged.word_of_token[token_positions(tagged.document_start[part], lengths[part])]
        entries = np.diff(np.append(0, np.cumsum(topics_of_word[words]))[start])
        room = np.minimum(entries, topics).sum()
        shares = Rows(np.zeros_like(start), np.empty(room, np.int32), np.empty(room, np.float32))
        scratch = np.empty(entries.max(initial=0), np.float32), np.zeros(topics, np.float32)
        infer_mixtures(start, words.astype(np.int32), rows, np.float32(_alpha(model)), *scratch, shares)
        used = shares.start[-1]
        arrays = shares.value[:used].copy(), shares.column[:used].copy(), shares.start.astype(np.int32)
        return csr_array(arrays, (len(part), topics))

    cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // _PART_TOKENS)) + 1
    with ThreadPoolExecutor(threads) as pool:
        return vstack(list(pool.map(infer, np.split(np.arange(len(lengths)), cuts))), "csr")


def _alpha(model: Model) -> float:
    assert model.settings.alpha is not None, "a trained model's settings are complete"
    return model.settings.alpha
