"""Words that one side simply uses more, and the nouns that it prefers among those of like meaning."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from crossview.contrasts.comparison import Balance
from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.scan import Scan
from crossview.contrasts.score import effect_sizes
from crossview.contrasts.study.rates import KEYWORD_MARGIN, Sides, no_features, some_units
from crossview.contrasts.terms import Terms, indicator
from crossview.contrasts.units import Units
from crossview.corpus.prepared import Corpus
from crossview.corpus.tokens import token_positions
from crossview.corpus.vocabulary import general_words

SYNONYM_COSINE = 0.6
"""The least mean cosine between the encoder's vectors within a set of nouns."""
_NEWTON_STEPS = 8


def keyword_rows(sides: Sides, units: Units, stop_words: Collection[str], like: Balance | None) -> pd.DataFrame:
    """Rates are for each 1,000 tagged words. `like` is the balance of the contrasts, which compares like with like."""
    usable = sides.translatable() & ~sides.corpus.tagged.words["word"].isin(list(stop_words)).to_numpy()
    terms = sides.word_terms(np.flatnonzero(usable & (units.totals.sum(axis=0) >= sides.settings.least_tokens)))
    documents = _whole_documents(units)
    size = documents.tokens.sum(axis=1)
    rows = sides.compare(sides.balance(documents, size), terms, KEYWORD_MARGIN)
    rows[["rate", "versus_rate"]] *= 1000
    if not terms.translated:
        # One text's many repeats would hide a difference among the others. So where the rates differ, the evidence
        # is how widely the word is used (Egbert and Biber 2019).
        spread = sides.compare(sides.balance(_dispersion(documents, size), size), terms, 1)
        p = spread["p"].where(spread["side"] == rows["side"], 1).fillna(rows["p"])
        # A word that most passages hold on both sides can differ only in its rate, so either test may show it.
        everywhere = rows["versus_rate"] / 1000 * _passage_length(documents, size) > 1
        p = p.mask(everywhere, np.minimum(2 * np.minimum(p, rows["p"]), 1))
        rows["p"] = p.where(rows["p"] <= FINDING_LEVEL, np.maximum(p, rows["p"]))
    rows = sides.describe(rows.dropna(subset="p"), terms, units.totals)
    return rows if like is None else rows.join(_what_remains(sides, like, terms, rows[rows["p"] <= FINDING_LEVEL]))


def _whole_documents(units: Units) -> Units:
    documents = replace(units, stretch=units.document).stretches()
    counts = documents.tokens.copy()
    counts.sum_duplicates()
    return replace(documents, tokens=counts)


def _passage_length(documents: Units, size: NDArray[np.floating]) -> float:
    """That of the shorter side's median document, so that long and short documents count alike."""
    return max(pd.Series(size).groupby(documents.side).median().min(), 1)


def _dispersion(documents: Units, size: NDArray[np.floating]) -> Units:
    """Each count becomes the number of passages that would hold the word, if the document were dealt into passages."""
    passage, counts = _passage_length(documents, size), documents.tokens.copy()
    passages = np.repeat(np.maximum(size / passage, 1), np.diff(counts.indptr))
    counts.data = (passages * (1 - (1 - 1 / passages) ** counts.data)).astype(np.float32)
    return replace(documents, tokens=counts)


def _what_remains(sides: Sides, like: Balance, terms: Terms, rows: pd.DataFrame) -> pd.DataFrame:
    sums, result, _ = Scan(like, terms.take(rows["term"].to_numpy()), sides.pool).cell(0)
    tokens = sums.tokens.sum(axis=0)
    sizes = effect_sizes(result.lean * (1 - 2 * rows["side"].to_numpy()), result.error, tokens)
    table = pd.DataFrame(sizes, rows.index).add_prefix("like_")
    table["remains"] = (table["like_log2_ratio"] / rows["log2_ratio"]).clip(0, 1)
    # A word that is hardly used in comparable text has no ratio there.
    return table[tokens >= sides.settings.least_tokens]


def near_synonyms(corpus: Corpus, stop_words: Collection[str], least_tokens: float) -> list[NDArray[np.int32]]:
    """Sets of rows of `tagged.words`: common nouns of one language, by average linkage. None without an encoder."""
    from scipy.cluster.hierarchy import fcluster, linkage

    words, vectors, sets = corpus.tagged.words, corpus.vectors, []
    if vectors is None:
        return []
    usable = (words["pos"] == "NOUN") & ~words["word"].isin(list(stop_words)) & ~general_words(words)
    usable &= corpus.tagged.count_tokens(corpus.document_is_modelled) >= least_tokens
    for language in corpus.tagged.languages:
        chosen = (usable & (words["language"] == language)).to_numpy()[vectors.words]
        if chosen.sum() > 1:
            values = vectors.values[chosen]
            distances = (1 - values @ values.T)[~np.tri(len(values), dtype=bool)].clip(min=0)
            number = fcluster(linkage(distances, "average"), 1 - SYNONYM_COSINE, "distance")
            sets += [vectors.words[chosen][number == each] for each in np.flatnonzero(np.bincount(number) > 1)]
    return sets


def choice_rows(sides: Sides, units: Units, sets: Sequence[NDArray[np.int32]]) -> pd.DataFrame:
    """A noun's rate is its share of its set's tokens, so it does not matter how often a side raises the subject."""
    tokens, spellings = units.totals.sum(axis=0), sides.corpus.tagged.words["word"].to_numpy(object)
    usable = sides.translatable() & (tokens > 0)
    sets = [
        own[np.argsort(-tokens[own], kind="stable")] for own in (each[usable[each]] for each in sets) if len(own) > 1
    ]
    terms, sizes = sides.word_terms(np.concatenate([np.zeros(0, int), *sets])), np.array([*map(len, sets)], int)
    by_side = [np.bincount(np.repeat(np.arange(len(sets)), sizes), own) for own in terms.tokens(units.totals)]
    chosen = np.min(by_side, axis=0) >= sides.settings.least_tokens
    if not chosen.any():
        return pd.DataFrame()
    names = np.array([", ".join(spellings[own]) for own in sets], object)[chosen]
    terms, sizes = terms.take(np.flatnonzero(np.repeat(chosen, sizes))), sizes[chosen]
    slots = csr_array(np.eye(sizes.max(), dtype=np.float32))
    cells = [(window, np.arange(size)) for window, size in enumerate(sizes, 1)]
    by_slot = Terms((slots, slots), False, np.zeros(sizes.max(), np.int64))
    rows = sides.compare(_sets_as_windows(sides, units, terms, sizes), by_slot, KEYWORD_MARGIN, cells)
    rows = rows.assign(nouns=np.repeat(names, sizes), share=rows["rate"], versus_share=rows["versus_rate"])
    return sides.describe(rows, terms, units.totals)


def _sets_as_windows(sides: Sides, units: Units, terms: Terms, sizes: NDArray[np.int64]) -> Balance:
    """A unit is a text's tokens of one set, with a column for the set's first noun, one for its second, and so on."""
    counts = vstack([units.tokens_of(side) @ terms.members[side].T.tocsr() for side in (0, 1)]).tocoo()
    set_of_term = np.repeat(np.arange(len(sizes)), sizes)
    keys, unit = np.unique(counts.row.astype(np.int64) * len(sizes) + set_of_term[counts.col], return_inverse=True)
    text, own_set = np.divmod(keys, len(sizes))
    tokens = csr_array((counts.data, (unit, token_positions(0 * sizes, sizes)[counts.col])))
    tokens.resize(len(keys), sizes.max())
    among, size = some_units(units, text, tokens), tokens.sum(axis=1)
    # The covariates bear on who wrote a text as they do in the whole corpus, but each set has its own intercept.
    odds = logit(sides.balance(units, np.diff(units.tokens.indptr)).propensity.clip(1e-6, 1 - 1e-6))[text]
    for _ in range(_NEWTON_STEPS):
        chance = expit(odds)
        excess, slope = (
            np.bincount(own_set, size * part) for part in ((among.side == 0) - chance, chance * (1 - chance))
        )
        odds = odds + np.clip(excess / slope, -2, 2)[own_set]
    windows = indicator(
        np.append(0 * own_set, 1 + own_set), np.tile(np.arange(len(keys)), 2), (1 + len(sizes), len(keys))
    )
    return Balance(among, size, windows, expit(odds).astype(np.float32), no_features(among), sides.settings.ridge)
