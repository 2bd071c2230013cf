"""The score of the contrasts, asked in other places: the whole text, a set of nouns, or the company of one noun."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.comparison import Balance
from crossview.contrasts.findings import describe_terms, stack
from crossview.contrasts.multiplicity import benjamini_hochberg, upper_tail
from crossview.contrasts.nuisance import Features, Floats, fit_propensity
from crossview.contrasts.pairs import Pair
from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.scan import Scan
from crossview.contrasts.score import effect_sizes
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.terms import Lexicon, Terms, indicator
from crossview.contrasts.units import Units
from crossview.corpus.prepared import Corpus
from crossview.corpus.vocabulary import general_words

TRANSLATION_MARGIN = 2
"""Across languages, a ratio must be shown to exceed this, since a translation is seldom used just as its word is."""

Figures = dict[str, NDArray]


@dataclass(frozen=True)
class Sides:
    """Two communities, and how they are compared. `covariates` has a row a document."""

    corpus: Corpus
    pair: Pair
    lexicon: Lexicon
    covariates: Floats | None
    settings: ContrastSettings
    pool: Executor

    @property
    def names(self) -> NDArray[np.object_]:
        return np.array([self.corpus.tagged.communities[community].name for community in self.pair], object)

    def word_terms(self, rows: NDArray[np.integer]) -> Terms:
        return self.lexicon.terms(indicator(np.arange(len(rows)), rows, (len(rows), len(self.lexicon.testable))))

    def translatable(self) -> NDArray[np.bool_]:
        """Across languages, the words that mostly have a translation and are no general words. Otherwise, all."""
        words, shares = self.corpus.tagged.words, self.lexicon.shares
        if not self.lexicon.translated:
            return np.ones(len(words), bool)
        general = general_words(words)
        return ~general & (shares @ ~general >= 0.5)

    def balance(self, units: Units, size: Floats, windows: csr_array | None = None, *more: csr_array) -> Balance:
        """Only the covariates are held equal, and any `more` tables of (units, features)."""
        windows = csr_array(np.ones((1, len(size)), np.float32)) if windows is None else windows
        size, counted = size.astype(np.float32), size * windows[[0]].toarray()[0]
        tables = [*more] if self.covariates is None else [*more, csr_array(self.covariates[units.document])]
        features = Features([Features.block(table) for table in tables or [csr_array((len(size), 1))]])
        if tables:
            propensity = fit_propensity(features, units.side, counted, self.settings.ridge)
        else:
            propensity = np.full(len(size), (counted @ (units.side == 0) + 0.5) / (counted.sum() + 1), np.float32)
        return Balance(units, size, windows, propensity, features, self.settings.ridge)

    def compare(self, units: Units, size: Floats, terms: Terms) -> Figures:
        """Each term's rate for each of `size`, as the `side` that uses it more against the other.

        p is NaN for a term that is too rare, or that leans to the side where only its translations are.
        """
        # The ratio as it stands is wanted, across languages too.
        scan = Scan(self.balance(units, size), replace(terms, translated=False), self.pool)
        sums, result, _ = scan.cell(0)
        term, tokens, side = np.arange(len(terms)), sums.tokens.sum(axis=0), (result.lean < 0).astype(int)
        lean, sign = np.abs(result.lean), 1 - 2 * side
        z = result.z(self.settings.least_ratio, TRANSLATION_MARGIN if terms.translated else 1)
        tested = (tokens >= self.settings.least_tokens) & (terms.direction != -sign) & (result.rate > 0)
        p, without_source = np.where(tested, 2 * upper_tail(np.abs(z)), np.nan), np.zeros(len(terms))
        if self.corpus.source_of_document is not None and len(small := np.flatnonzero(p <= FINDING_LEVEL)):
            without_source[small] = scan.by_source(0, small, side[small])["p"]
        return {
            **{"term": term, "side": side, "p": p, "least_q": without_source, "own": terms.direction != -sign},
            **effect_sizes(lean, result.error, tokens),
            **{"count": sums.tokens[side, term], "versus_count": sums.tokens[1 - side, term]},
            **{"documents": sums.clusters[side, term], "versus_documents": sums.clusters[1 - side, term]},
            **{"rate": result.rate * (1 + lean), "versus_rate": result.rate * (1 - lean)},
        }

    def describe(self, rows: pd.DataFrame, terms: Terms, totals: NDArray[np.float64]) -> pd.DataFrame:
        """Name the communities and words of some rows of `compare`."""
        if terms.translated:
            named = describe_terms(self.corpus, terms, rows, totals)
        else:
            row = terms.members[0].indices[terms.members[0].indptr[rows["term"]]]
            words = self.corpus.tagged.words.iloc[row]
            named = {name: words[name].to_numpy(object) for name in ("word", "pos")}
            named |= {"word_rows": row.astype(str), "translations": np.full(len(row), "")}
        return rows.assign(community=self.names[rows["side"]], versus=self.names[1 - rows["side"]], **named)


def some_units(units: Units, chosen: NDArray[np.intp], tokens: csr_array) -> Units:
    """The `chosen` units, in rising order and with any repeats, holding other tokens."""
    sources, source = np.unique(units.source[chosen], return_inverse=True)
    return Units(
        tokens, units.document[chosen], units.cluster[chosen], source.astype(np.int32), units.side_of_source[sources]
    )


def each_pair(
    corpus: Corpus, pairs: Iterable[Pair], covariates: Floats | None, settings: ContrastSettings, pool: Executor
) -> Iterator[Sides]:
    lexicon = cache(partial(Lexicon, corpus))
    for pair in pairs:
        languages = tuple(corpus.tagged.communities[community].language for community in pair)
        yield Sides(corpus, pair, lexicon(languages), covariates, settings, pool)


def corrected(parts: Iterable[pd.DataFrame], corpus: Corpus, settings: ContrastSettings) -> pd.DataFrame:
    """Rows of `Sides.compare` with `q` and `doubt`, the strongest first. Words are weighted as in the contrasts."""
    if (rows := stack(parts)).empty:
        return rows
    tested = rows[rows["p"].notna()]
    weights = np.minimum(tested["count"] + tested["versus_count"], settings.full_weight_tokens)
    q = np.maximum(benjamini_hochberg(tested["p"], weights), tested["p"])
    rows = rows.assign(q=np.maximum(q, tested["least_q"]), doubt=source_doubt(rows["least_q"], corpus))
    order = np.lexsort((-rows["count"], rows["p"], ~(rows["q"] <= FINDING_LEVEL)))
    return rows.iloc[order].reset_index(drop=True)


def source_doubt(p_without_source: pd.Series, corpus: Corpus) -> NDArray[np.str_]:
    return np.where(p_without_source > FINDING_LEVEL, f"rests on one {corpus.source_column}", "")
