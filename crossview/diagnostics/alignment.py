"""The same topic in different chains. Topic numbers are arbitrary, so topics are paired by their words."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.errors import InputError
from crossview.training.model import Chain, Model

STABLE = 0.5
"""A topic comes back in another chain if the two have this much of their topic words' probability in common."""


def align_topics(model: Model) -> NDArray[np.int64]:
    """(chains, topics): each chain's own number for every topic of the reported chain. The pairing is one to one."""
    return _alignment(model)[0]


def topic_stability(model: Model) -> pd.DataFrame:
    """How well each reported topic comes back in the other chains, of which there must be one or more.

    Returns:
        A row a topic. `stability` is the share of its topic words' probability that its counterpart has too, from
        0 to 1 and averaged over the other chains; `lowest` is that of the worst chain; and `chains_agreeing` counts
        the other chains in which it is at least `STABLE`.
    """
    if len(model.chains) < 2:
        raise InputError("Stability compares chains: train with --chains 2 or more.")
    overlaps = _alignment(model)[1][1:]
    return pd.DataFrame(
        {
            "topic": np.arange(model.topic_count),
            "stability": overlaps.mean(axis=0),
            "lowest": overlaps.min(axis=0),
            "chains_agreeing": (overlaps >= STABLE).sum(axis=0),
        }
    )


def pair_topics(first: csr_array, second: csr_array) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each row of `first`, its counterpart in `second` and their overlap. Rows are topics' counts of words."""
    from scipy.optimize import linear_sum_assignment

    # The Bhattacharyya coefficient ranks pairs much as the overlap does, and takes one sparse product for all.
    _, counterpart = linear_sum_assignment((_shares(first).sqrt() @ _shares(second).sqrt().T).toarray(), maximize=True)
    return counterpart, overlap(first, second[counterpart])


def overlap(first: csr_array, second: csr_array) -> NDArray[np.float64]:
    """Row by row, the share of their probability that two tables of counts have in common."""
    return _shares(first).minimum(_shares(second)).sum(axis=1).clip(max=1)


def _alignment(model: Model) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    counterparts = np.tile(np.arange(model.topic_count), (len(model.chains), 1))
    overlaps = np.ones(counterparts.shape)
    for index, chain in enumerate(model.chains[1:], start=1):
        counterparts[index], overlaps[index] = pair_topics(
            _topic_word_counts(model, model.reported), _topic_word_counts(model, chain)
        )
    return counterparts, overlaps


def _topic_word_counts(model: Model, chain: Chain) -> csr_array:
    """(topics, topic words) mean tokens. Unlike concepts, words mean the same in every chain of every variant."""
    rows = np.flatnonzero(model.corpus.tagged.words["kind"] == "topic")
    return csr_array(sum(chain.word_counts[1:], chain.word_counts[0])[rows].T)


def _shares(counts: csr_array) -> csr_array:
    totals = counts.sum(axis=1, dtype=np.float64)
    return csr_array(counts / np.where(totals > 0, totals, 1)[:, None])
