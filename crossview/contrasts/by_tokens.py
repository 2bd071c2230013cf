"""The test of Gutiérrez et al. (2016), conditioned on the pair's total. It takes every token as independent."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.communities import Sample
from crossview.contrasts.effects import effect_sizes
from crossview.contrasts.result import P_VALUES
from crossview.contrasts.terms import MIN_TOKENS, Terms, has_counterpart, indicator
from crossview.corpus.prepared import Corpus
from crossview.training.model import Chain
from fastgibbs.matching import best_matching


def paired_terms(corpus: Corpus, first: Sample, second: Sample, testable: NDArray[np.bool_]) -> Terms:
    """Each modelled word against itself, or against its partner in the heaviest one-to-one matching."""
    usable = testable & corpus.word_is_modelled
    if first.language == second.language:
        ours = theirs = np.flatnonzero(usable & (corpus.tagged.words["language"] == first.language).to_numpy())
    else:
        pairs, usable = corpus.translations, usable & has_counterpart(corpus)
        pairs = pairs[usable[pairs["first"].to_numpy(int)] & usable[pairs["second"].to_numpy(int)]]
        places = tuple(pairs[side].to_numpy(np.int32) for side in ("first", "second"))
        ours, theirs = best_matching(csr_array((pairs["weight"].to_numpy(float), places), (len(usable),) * 2)).T
        if first.language != corpus.tagged.languages[0]:
            ours, theirs = theirs, ours
    terms, shape = np.arange(len(ours)), (len(ours), len(usable))
    return Terms((indicator(terms, ours, shape), indicator(terms, theirs, shape)), np.zeros(len(ours), np.int64))


def paper_cells(
    chain: Chain,
    samples: tuple[Sample, Sample],
    terms: Terms,
    shared_topics: NDArray[np.int64],
    perspective: NDArray[np.bool_],
) -> pd.DataFrame:
    """Hypergeometric tests on the posterior mean counts, in the columns of the documents test."""
    from scipy.stats import hypergeom

    assigned = [chain.word_counts[sample.community] for sample in samples]
    counts = np.array([(members @ table).toarray() for members, table in zip(terms.members, assigned, strict=True)])
    exposure = np.array([table.T @ perspective.astype(np.float64) for table in assigned])
    shared = np.isin(np.arange(exposure.shape[1]), shared_topics)
    term, topic = np.nonzero(shared & (exposure >= 1).all(axis=0) & (counts.sum(axis=0) >= MIN_TOKENS))
    counts, exposure = counts[:, term, topic].astype(np.float64), exposure[:, topic]
    used, total = np.rint(counts), np.rint(exposure)
    null = hypergeom(total.sum(axis=0), total[0], used.sum(axis=0))
    p = np.minimum(2 * np.minimum(null.cdf(used[0]), null.sf(used[0] - 1)), 1)
    tokens = counts.sum(axis=0)
    columns = {
        "term": term,
        "scope": "topic",
        "topic": topic,
        "in_topic": counts[0],
        "versus_in_topic": counts[1],
        "tokens": tokens,
        "p_rate": p,
        "z_rate": used[0] - null.mean(),
    }
    unknown = [f"{figure}_{test}" for figure in "zp" for test in P_VALUES[1:]]
    unknown += ["documents", "versus_documents"]
    effects = effect_sizes(counts, exposure, exposure[0] / exposure.sum(axis=0), tokens, np.zeros(len(p)))
    return pd.DataFrame(columns | effects | dict.fromkeys(unknown, np.nan))
