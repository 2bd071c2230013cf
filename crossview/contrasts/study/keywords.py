"""Words that one side simply uses more, and the nouns that it prefers among those of like meaning."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import vstack

from crossview.contrasts.comparison import Balance
from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.scan import Scan
from crossview.contrasts.score import effect_sizes
from crossview.contrasts.study.rates import Sides, some_units
from crossview.contrasts.terms import Terms, indicator
from crossview.contrasts.units import Units
from crossview.corpus.prepared import Corpus
from crossview.corpus.vocabulary import general_words

SYNONYM_COSINE = 0.6
"""The least mean cosine between the encoder's vectors within a set of nouns."""


def keyword_rows(sides: Sides, units: Units, stop_words: Collection[str], like: Balance | None) -> pd.DataFrame:
    """Rates are for each 1,000 tagged words. `like` is the balance of the contrasts, which compares like with like."""
    usable = sides.translatable() & ~sides.corpus.tagged.words["word"].isin(list(stop_words)).to_numpy()
    terms = sides.word_terms(np.flatnonzero(usable & (units.totals.sum(axis=0) >= sides.settings.least_tokens)))
    rows = pd.DataFrame(sides.compare(units, np.diff(units.tokens.indptr), terms)).dropna(subset="p")
    rows[["rate", "versus_rate"]] *= 1000
    if like is not None:
        rows = rows.join(_what_remains(sides, like, terms, rows[rows["p"] <= FINDING_LEVEL]))
    return sides.describe(rows, terms, units.totals)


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
    start, terms = np.cumsum([0, *map(len, sets)]), sides.word_terms(np.concatenate([np.zeros(0, int), *sets]))
    counts, parts = vstack([units.tokens_of(side) @ terms.members[side].T.tocsr() for side in (0, 1)]).tocsc(), []
    for first, members in zip(start, sets, strict=False):
        own = counts[:, first : first + len(members)].tocsr()
        size, alone = own.sum(axis=1), indicator(*[np.arange(len(members))] * 2, (len(members),) * 2)
        if np.bincount(units.side, size, 2).min() >= sides.settings.least_tokens:
            used = np.flatnonzero(size)
            among = some_units(units, used, own[used])
            each = Terms((alone, alone), terms.translated, terms.direction[first : first + len(members)])
            figures = sides.compare(among, size[used], each)
            name = np.full(len(members), ", ".join(spellings[members]), object)
            parts.append(figures | {"term": first + figures["term"], "nouns": name})
    if not parts:
        return pd.DataFrame()
    rows = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    rows = rows[rows["own"]].rename(columns={"rate": "share", "versus_rate": "versus_share"})
    return sides.describe(rows, terms, units.totals)
