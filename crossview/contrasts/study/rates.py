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
from crossview.contrasts.pairs import REST, Pair, languages_of, names_of
from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.scan import Scan
from crossview.contrasts.score import effect_sizes
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.terms import Lexicon, Terms, indicator
from crossview.contrasts.units import Units
from crossview.corpus.prepared import Corpus
from crossview.corpus.vocabulary import general_words

# Across languages a ratio must be shown to exceed these, since a translation is seldom used just as its word is.
KEYWORD_MARGIN, SKETCH_MARGIN = 4, 2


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
        return np.array(names_of(self.corpus, self.pair), object)

    def word_terms(self, rows: NDArray[np.integer]) -> Terms:
        return self.lexicon.terms(indicator(np.arange(len(rows)), rows, (len(rows), len(self.lexicon.testable))))

    def translatable(self) -> NDArray[np.bool_]:
        """Across languages, the words that mostly have a translation and are no general words. Otherwise, all."""
        words, lexicon = self.corpus.tagged.words, self.lexicon
        if not lexicon.translated:
            return np.ones(len(words), bool)
        general = general_words(words)
        return ~general & (lexicon.shares @ ~general >= 0.5 * (len(lexicon.words_of) - 1))

    def balance(self, units: Units, size: Floats, windows: csr_array | None = None, *more: csr_array) -> Balance:
        """Only the covariates are held equal, and any `more` tables of (units, features)."""
        windows = csr_array(np.ones((1, len(size)), np.float32)) if windows is None else windows
        size, counted = size.astype(np.float32), size * windows[[0]].toarray()[0]
        tables = [*more] if self.covariates is None else [*more, csr_array(self.covariates[units.document])]
        if tables:
            features = Features([Features.block(table) for table in tables]).evened(self.settings.dimensions)
            propensity = fit_propensity(features, units.side, counted, self.settings.ridge)
        else:
            features = no_features(units)
            propensity = np.full(len(size), (counted @ (units.side == 0) + 0.5) / (counted.sum() + 1), np.float32)
        return Balance(units, size, windows, propensity, features, self.settings.ridge)

    def compare(
        self, balance: Balance, terms: Terms, margin: float, cells: Iterable[tuple[int, NDArray[np.intp]]] = ()
    ) -> pd.DataFrame:
        """Terms' rates in some `cells`, which are windows with their terms: by default, all terms in the first.

        A row is given as the `side` that uses its term more against the other, and `p` is NaN if the term is too rare.
        `margin` holds only across languages.
        """
        # The ratio as it stands is wanted, across languages too.
        scan, parts = Scan(balance, replace(terms, translated=False), self.pool), []
        for window, chosen in list(cells) or [(0, np.arange(len(terms)))]:
            (sums, result, _), place = scan.cell(window, chosen), np.arange(len(chosen))
            side, tested = (result.lean < 0).astype(int), sums.tokens.sum(axis=0) >= self.settings.least_tokens
            z = result.z(self.settings.least_ratio, margin if self.lexicon.translated else 1)
            p, least_q = np.where(tested & (result.rate > 0), 2 * upper_tail(np.abs(z)), np.nan), np.zeros(len(z))
            if self.corpus.source_of_document is not None and (small := p <= FINDING_LEVEL).any():
                least_q[small] = scan.by_source(window, chosen[small], side[small])["p"]
            # Without weights, a term that only one side could use has no lean.
            side = np.where(result.rate > 0, side, sums.tokens.argmax(axis=0))
            counts = [table[own, place] for table in (sums.tokens, sums.clusters) for own in (side, 1 - side)]
            parts.append([side, p, least_q, np.abs(result.lean), result.error, result.rate, *counts])
        side, p, least_q, lean, error, rate, *counts = np.hstack(parts)
        return pd.DataFrame(
            {"term": np.arange(len(p)), "side": side.astype(int), "p": p, "least_q": least_q}
            | dict(zip(("count", "versus_count", "documents", "versus_documents"), counts, strict=True))
            | {"rate": rate * (1 + lean), "versus_rate": rate * (1 - lean)}
            | {
                name: np.where(rate > 0, size, np.nan)
                for name, size in effect_sizes(lean, error, counts[0] + counts[1]).items()
            }
        )

    def describe(self, rows: pd.DataFrame, terms: Terms, totals: NDArray[np.float64]) -> pd.DataFrame:
        """Name the communities and words of some rows of `compare`.

        A word is reported only for a side that has it, not for its translations' side, nor for all the rest.
        """
        rows = rows[terms.direction[rows["term"]] != 2 * rows["side"] - 1]
        rows = rows[rows["side"] == 0] if self.pair[1] == REST else rows
        if terms.translated:
            named = describe_terms(self.lexicon, terms, rows, totals)
        else:
            row = terms.members[0].indices[terms.members[0].indptr[rows["term"]]]
            named = {"word": self.lexicon.spellings[row], "pos": self.lexicon.tags[row]}
            named |= {"word_rows": row.astype(str), "translations": np.full(len(row), "")}
        return rows.assign(community=self.names[rows["side"]], versus=self.names[1 - rows["side"]], **named)


def some_units(units: Units, chosen: NDArray[np.intp], tokens: csr_array) -> Units:
    """The `chosen` units, in rising order and with any repeats, holding other tokens."""
    sources, source = np.unique(units.source[chosen], return_inverse=True)
    own = {name: getattr(units, name)[chosen] for name in ("document", "stretch", "language", "cluster")}
    return Units(tokens, **own, source=source.astype(np.int32), side_of_source=units.side_of_source[sources])


def no_features(units: Units) -> Features:
    return Features([Features.block(csr_array((len(units.document), 1)))])


def each_pair(
    corpus: Corpus, pairs: Iterable[Pair], covariates: Floats | None, settings: ContrastSettings, pool: Executor
) -> Iterator[Sides]:
    lexicon = cache(partial(Lexicon, corpus))
    for pair in pairs:
        yield Sides(corpus, pair, lexicon(languages_of(corpus, pair)), covariates, settings, pool)


def corrected(parts: Iterable[pd.DataFrame], corpus: Corpus) -> pd.DataFrame:
    """Rows of `Sides.compare` with `q` and `doubt`, the strongest first. Words are weighted as in the contrasts."""
    if (rows := stack(parts)).empty:
        return rows
    tested = rows[rows["p"].notna()]
    weights = np.sqrt(tested["count"] + tested["versus_count"])
    q = np.maximum(benjamini_hochberg(tested["p"], weights), tested["p"])
    rows = rows.assign(q=np.maximum(q, tested["least_q"]), doubt=source_doubt(rows["least_q"], corpus))
    order = np.lexsort((-rows["count"], rows["p"], ~(rows["q"] <= FINDING_LEVEL)))
    return rows.iloc[order].reset_index(drop=True)


def source_doubt(p_without_source: pd.Series, corpus: Corpus) -> NDArray[np.str_]:
    return np.where(p_without_source > FINDING_LEVEL, f"rests on one {corpus.source_column}", "")
