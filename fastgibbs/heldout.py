"""The probability of held-out documents, by the Chib-style estimator of Murray and Salakhutdinov (2009).

Let q be one backward sweep over the tokens' topics z, from a likely state z*. Draw one state from q, put it at a random
place in a chain, and run Gibbs sweeps forwards and backwards from there. Then 1 / mean(q(z) / p(z, words)) over the
chain is an unbiased estimate of p(words).

That holds for any q, and the logarithm is the less biased the nearer q is to the posterior. So here z* shares each
token out among the topics, and q leans towards the topics of the perspective words, whose own topics are summed out.
"""

from math import exp, log, log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgibbs.corpus import Corpus, Documents
from fastgibbs.draw import add_follower, as_weights, cumulate, pick
from fastgibbs.inference import (
    Chain,
    Document,
    Topics,
    checked_for,
    in_parts,
    move,
    point,
    start,
)
from fastgibbs.lanes import LANES, Floats, aligned_zeros, kernel, load, store, total_of, where
from fastgibbs.streams import below, streams

_WARM_UP, _AVERAGED = 8, 16
_LEAST_LEAN = 1e-13
# With so few topic words, each one changes what the perspective words ask of the others.
_SHORT = 12


class Proposal(NamedTuple):
    """q, and working memory.

    Attributes:
        lean: How far q leans towards each topic.
        guess, scale_of_token: In z*, token i has `scale_of_token[i]` · p(word | k) · `guess[k]` of topic k.
        likely_counts, running_counts: The tokens in each topic, in z* and part of the way through a sweep.
        first_state: The z that was drawn from q.
    """

    lean: Floats
    guess: Floats
    scale_of_token: Floats
    likely_counts: Floats
    running_counts: Floats
    first_state: NDArray[np.uint16]


def log_likelihoods(
    corpus: Corpus, topics: Topics, samples: int = 50, seed: int = 0, threads: int = 1
) -> NDArray[np.float64]:
    """(2, documents) estimates of ln p(topic words) and of ln p(perspective words | topic words).

    Both are 0 for a document with no topic word.
    """
    corpus, key = checked_for(corpus, topics), streams(1, seed)[0, 0]
    if samples < 1:
        raise ValueError("there must be a sample")
    topic_words_only = corpus._replace(perspective_start=np.zeros_like(corpus.perspective_start))
    results = np.zeros((2, len(corpus.community_of_document)))

    def job(first: int, stop: int, chain: Chain) -> None:
        lean, guess, likely, running = aligned_zeros((4, len(chain.counts)), np.float32)
        scales = np.zeros(len(chain.topic_of_token), np.float32)
        proposal = Proposal(lean, guess, scales, likely, running, chain.topic_of_token.copy())
        for words, result in zip((topic_words_only, corpus), results, strict=True):
            _estimate(words.documents, first, topics, chain, proposal, key, samples, result[first:stop])

    in_parts(corpus, topics, job, threads)
    results[1] -= results[0]
    return results


@kernel
def _estimate(
    corpus: Documents,
    first: int,
    topics: Topics,
    chain: Chain,
    proposal: Proposal,
    seed: np.uint64,
    samples: int,
    results: NDArray[np.float64],
) -> None:
    for index in range(len(results)):
        tokens, followers = start(corpus, first + index, topics, chain, seed)
        document = Document(chain.room.topic_words[:tokens], chain.room.perspective_words[:followers])
        if tokens == 0:
            continue
        _find_likely_state(document, topics, chain, proposal)
        total = -_backward_sweep(document, topics, chain, proposal, np.bool_(True)) - point(document, topics, chain)
        for token in range(tokens):
            proposal.first_state[token] = chain.topic_of_token[token]
        ahead = below(chain.stream, samples)
        for sample in range(samples - 1):
            if sample == ahead > 0:
                chain.counts[:] = 0
                for token in range(tokens):
                    chain.topic_of_token[token] = proposal.first_state[token]
                    chain.counts[proposal.first_state[token]] += 1
                point(document, topics, chain)
            move(document, topics, chain, np.bool_(sample >= ahead))
            term = -_backward_sweep(document, topics, chain, proposal, np.bool_(False)) - point(document, topics, chain)
            total = max(total, term) + log1p(exp(-abs(total - term)))
        results[index] = log(samples) - total


@kernel
def _find_likely_state(document: Document, topics: Topics, chain: Chain, proposal: Proposal) -> None:
    mean = proposal.running_counts
    mean[:] = 0
    for sweep in range(_WARM_UP + _AVERAGED):
        point(document, topics, chain)
        move(document, topics, chain, np.bool_(False))
        for k in range(0, len(mean) if sweep >= _WARM_UP else 0, LANES):
            store(mean, k, load(mean, k) + load(chain.counts, k) / _AVERAGED)

    for k in range(topics.size):
        proposal.guess[k] = mean[k] + topics.alpha
        mean[k] *= 1 - 1 / len(document.topic_words)
    _lean(document, topics, chain, mean, proposal.lean)
    for k in range(topics.size):
        proposal.guess[k] *= proposal.lean[k]

    proposal.likely_counts[:] = 0
    for token, row in enumerate(document.topic_words):
        proposal.scale_of_token[token] = scale = 1 / total_of(
            cumulate(topics.table[row], proposal.guess, 0.0, chain.sums)
        )
        for k in range(0, len(mean), LANES):
            share = load(topics.table, (row, k)) * load(proposal.guess, k) * scale
            store(proposal.likely_counts, k, load(proposal.likely_counts, k) + share)


@kernel
def _lean(document: Document, topics: Topics, chain: Chain, others: Floats, lean: Floats) -> None:
    """`lean[k]` ∝ the probability of the perspective words, if a token in topic k joins the `others`."""
    chain.product[:] = scale = 1.0
    for row in document.perspective_words:
        from_others = total_of(cumulate(topics.table[row], others, 0.0, chain.sums))
        scale = add_follower(chain.product, scale, topics.table[row], from_others)
    as_weights(chain.product, scale, lean)
    for k in range(0, len(lean), LANES):
        store(lean, k, where(load(lean, k) > _LEAST_LEAN, load(lean, k), _LEAST_LEAN))


@kernel
def _backward_sweep(document: Document, topics: Topics, chain: Chain, proposal: Proposal, draw: np.bool_) -> float:
    """Draw z from q, or else retrace the steps to the chain's z. Returns ln p(z, topic words) − ln q(z)."""
    tokens, counts, total = len(document.topic_words), proposal.running_counts, 0.0
    for k in range(0, len(counts), LANES):
        store(counts, k, load(proposal.likely_counts, k))
        store(chain.counts, k, 0)
    for done in range(tokens):
        token = np.uint64(tokens - 1 - done)
        row, scale = document.topic_words[token], proposal.scale_of_token[token]
        for k in range(0, len(counts), LANES):
            others = load(counts, k) - load(topics.table, (row, k)) * load(proposal.guess, k) * scale
            store(counts, k, where(others > 0, others, 0))
        if tokens <= _SHORT and len(document.perspective_words):
            _lean(document, topics, chain, counts, proposal.lean)
        for k in range(0, len(counts), LANES):
            store(chain.weights, k, (load(counts, k) + topics.alpha) * load(proposal.lean, k))
        lane_sums = cumulate(topics.table[row], chain.weights, 0.0, chain.sums)
        if draw:
            chain.topic_of_token[token] = pick(chain.sums, lane_sums, topics.table[row], chain.stream)
        topic = chain.topic_of_token[token]
        prior = (chain.counts[topic] + topics.alpha) / (done + topics.size * topics.alpha)
        total += log(prior * total_of(lane_sums) / chain.weights[topic])
        counts[topic] += 1
        chain.counts[topic] += 1
    return total
