"""The test of Gutiérrez et al. (2016), conditioned on the pair's total. It takes every token as independent."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from crossview.contrasts.findings import describe_terms
from crossview.contrasts.overlap import one_sided_topics
from crossview.contrasts.pairs import Pair
from crossview.contrasts.score import effect_sizes
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.terms import Lexicon, Terms, indicator
from crossview.corpus.prepared import Corpus
from crossview.training.model import Chain
from fastgibbs.matching import best_matching


def paired_terms(corpus: Corpus, lexicon: Lexicon) -> Terms:
    """Each modelled word against itself, or against its partner in the heaviest one-to-one matching."""
    usable = lexicon.testable & corpus.word_is_modelled
    ours = theirs = np.flatnonzero(usable)
    if lexicon.translated:
        pairs = corpus.translations
        pairs = pairs[usable[pairs["first"].to_numpy(int)] & usable[pairs["second"].to_numpy(int)]]
        places = tuple(pairs[side].to_numpy(np.int32) for side in ("first", "second"))
        matched = best_matching(csr_array((pairs["weight"].to_numpy(float), places), (len(usable),) * 2))
        ours, theirs = np.where(lexicon.in_language[0, matched[:, :1]], matched, matched[:, ::-1]).T
    terms, shape = np.arange(len(ours)), (len(ours), len(usable))
    members = indicator(terms, ours, shape), indicator(terms, theirs, shape)
    return Terms(members, lexicon.translated, np.zeros(len(ours), np.int64))


def paper_rows(
    corpus: Corpus, chain: Chain, pair: Pair, lexicon: Lexicon, terms: Terms, settings: ContrastSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Hypergeometric tests on the posterior mean counts of each term in each shared topic, and the other topics."""
    from scipy.stats import hypergeom

    names = np.array([corpus.tagged.communities[community].name for community in pair], object)
    assigned = [chain.word_counts[community] for community in pair]
    counts = np.array([(members @ table).toarray() for members, table in zip(terms.members, assigned, strict=True)])
    exposure = np.array([(corpus.tagged.words["kind"] == "perspective").to_numpy(float) @ table for table in assigned])
    one_sided = one_sided_topics(exposure, list(names), settings.least_propensity)
    shared = (exposure >= 1).all(axis=0) & ~np.isin(np.arange(exposure.shape[1]), one_sided["topic"])
    term, topic = np.nonzero(shared & (counts.sum(axis=0) >= settings.least_tokens))
    in_all, counts, exposure = counts.sum(axis=2), counts[:, term, topic].astype(float), exposure[:, topic]
    used, total = np.rint(counts), np.rint(exposure)
    null = hypergeom(total.sum(axis=0), total[0], used.sum(axis=0))

    rates, tokens, place = counts / exposure, counts.sum(axis=0), np.arange(len(term))
    side, lean = rates.argmax(axis=0), np.abs(rates[0] - rates[1]) / rates.sum(axis=0)
    error = np.sqrt(tokens / exposure.sum(axis=0) * (1 / exposure).sum(axis=0)) / rates.sum(axis=0)
    rows = pd.DataFrame(
        {"term": term, "side": side, "topic": topic, "scope": "topic", "kind": "topic", "test": "paper"}
    )
    rows = rows.assign(
        community=names[side],
        versus=names[1 - side],
        p=np.minimum(2 * np.minimum(null.cdf(used[0]), null.sf(used[0] - 1)), 1),
        count=counts[side, place],
        versus_count=counts[1 - side, place],
        rate=1000 * rates[side, place],
        versus_rate=1000 * rates[1 - side, place],
        topic_share=counts[side, place] / in_all[side, term],
        **effect_sizes(lean, error, tokens),
        **describe_terms(lexicon, terms, rows, np.array([table.sum(axis=1) for table in assigned])),
    )
    return rows, one_sided
