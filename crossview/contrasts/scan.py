"""Terms scored in every window, and each term's p-value."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.comparison import Balance
from crossview.contrasts.multiplicity import combine, upper_tail
from crossview.contrasts.result import FINDING_LEVEL
from crossview.contrasts.score import Floats, Score, Sums, effect_sizes, rescale, score, tally
from crossview.contrasts.settings import ContrastSettings
from crossview.contrasts.terms import Terms

Chosen = slice | NDArray[np.intp]
EVERY = slice(None)


class Cell(NamedTuple):
    """Terms in one window. `relative` is the score once each term's corpus-wide ratio is taken out."""

    sums: Sums
    plain: Score
    relative: Score


class Scan:
    def __init__(self, balance: Balance, terms: Terms, pool: Executor) -> None:
        self.balance, self.terms, self.pool, units = balance, terms, pool, balance.units
        self._counts = [units.tokens_of(side) @ terms.members[side].T.tocsr().astype(np.float32) for side in (0, 1)]
        self._explained = [balance.regression.explained(side, counts) for side, counts in enumerate(self._counts)]
        self._side, self._size = units.side.astype(np.int32), balance.size.astype(np.float32)
        self._other_chance = np.abs((units.side == 0) - balance.propensity, dtype=np.float32)
        self._of_side = slice(0, self._counts[0].shape[0]), slice(self._counts[0].shape[0], len(self._side))

        whole = score(*self._split(self._tally(0, self._side), EVERY), self._explained[0][0] + self._explained[1][0])
        lean, self._corpus_variance = whole.lean.clip(-0.99, 0.99), np.where(whole.rate > 0, whole.error**2, 0)
        self._scale = np.sqrt([(1 - lean) / (1 + lean), (1 + lean) / (1 - lean)])

    def _tally(self, window: int, part: NDArray[np.int32]) -> Floats:
        """(fields of `Sums`, parts, terms and then size)."""
        balance, units = self.balance, self.balance.units
        own = slice(*balance.windows.indptr[window : window + 2])
        members, weights = balance.windows.indices[own].astype(np.int64), balance.windows.data[own]
        sums = np.zeros((max(part[-1] + 1, 2), len(self.terms) + 1, len(Sums._fields)))
        for counts, side in zip(self._counts, self._of_side, strict=True):
            inside = slice(*np.searchsorted(members, [side.start, side.stop]))
            of_units = self._size[side], self._other_chance[side], balance.calibration, units.cluster[side], part[side]
            arrays = counts.indptr, counts.indices, counts.data
            tally(arrays, members[inside] - side.start, weights[inside], *of_units, sums)
        return sums.transpose(2, 0, 1)

    @staticmethod
    def _split(by_side: Floats, terms: Chosen) -> tuple[Sums, Sums]:
        return Sums(*np.ascontiguousarray(by_side[:, :, :-1][:, :, terms])), Sums(*by_side[:, :, -1:])

    def _cell(self, window: int, terms: Chosen, sums: Sums, size: Sums) -> Cell:
        explained, scale = np.array([side[window, terms] for side in self._explained]), self._scale[:, terms]
        relative = score(rescale(sums, scale), size, (explained * scale).sum(axis=0))
        # A window is a part of the corpus, so the two ratios err together, and their difference varies the less.
        variance = relative.error**2
        error = np.sqrt(np.maximum(variance - self._corpus_variance[terms], variance / 2))
        return Cell(sums, score(sums, size, explained.sum(axis=0)), relative._replace(error=error))

    def cell(self, window: int, terms: Chosen = EVERY) -> Cell:
        return self._cell(window, terms, *self._split(self._tally(window, self._side), terms))

    def reported(self, cell: Cell) -> Score:
        """A corpus-wide difference between two languages cannot be told from the languages' own."""
        return cell.relative if self.terms.translated else cell.plain

    def p_values(self, settings: ContrastSettings, margin: float = 1) -> pd.DataFrame:
        """`term, side, p, p_relative, window` for each term and each side that it is tested for. p is one-sided.

        `margin` is the ratio that a difference must be shown to exceed.
        """
        translated, windows = self.terms.translated, self.balance.windows.shape[0]
        z, relative_z, weights = np.zeros((3, windows, len(self.terms)), np.float32)

        def fill(window: int) -> None:
            by_side = self._tally(window, self._side)
            # A word that one language all but lacks in a window marks a gap in the table of translations.
            tokens = 2 * by_side[0, :, :-1].min(axis=0) if translated else by_side[0, :, :-1].sum(axis=0)
            terms = np.flatnonzero(tokens >= settings.least_tokens)
            cell = self._cell(window, terms, *self._split(by_side, terms))
            plain, relative = (each.z(settings.least_ratio, margin) for each in (cell.plain, cell.relative))
            z[window, terms], weights[window, terms] = plain, cell.plain.rate
            # A difference is particular to a window only if it is a difference there at all.
            relative_z[window, terms] = np.clip(relative, plain.clip(max=0), plain.clip(min=0))

        list(self.pool.map(fill, range(windows if len(self.terms) else 0)))
        in_corpus, weights[0] = weights[0] > 0, 0
        subjects, topics = settings.subject_weight, (1 - settings.subject_weight) / 2
        # Half of the weight goes where a word is most used, and half is spread evenly. The sides are pooled for this,
        # so no chance difference between them is favoured.
        weights /= np.maximum(weights.max(axis=0), 1e-30)
        weights **= settings.focus
        weights += (weights > 0) * (weights.sum(axis=0) / np.maximum(np.count_nonzero(weights, axis=0), 1))
        for kind, part in zip(np.split(weights, [self.balance.first_subject]), (topics, subjects), strict=True):
            kind *= part / np.maximum(kind.sum(axis=0), 1e-30)
        total = weights.sum(axis=0)
        in_others = total > 0
        weights /= np.maximum(total, 1e-30)
        relative = [combine(sign * relative_z, weights) for sign in (1, -1)]
        weights *= total / (total + topics)
        weights[0] = in_corpus * topics / (total + topics)

        rows = []
        for side, sign in enumerate((1, -1)):
            p_relative, window = relative[side]
            p, tested = p_relative, in_others & (self.terms.direction != -sign)
            if not translated:
                (p, plain_window), tested = combine(sign * z, weights), in_corpus
                window = np.where(2 * p_relative <= FINDING_LEVEL, window, plain_window)
            columns = {"term": np.arange(len(p)), "side": side, "p": p, "p_relative": p_relative, "window": window}
            rows.append(pd.DataFrame(columns)[tested])
        return pd.concat(rows, ignore_index=True)

    def figures(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The counts and effect sizes of each row's `term` in its `window`, as its `side` against the other."""

        def in_window(group: tuple[int, pd.DataFrame]) -> dict[str, NDArray]:
            window, own = group
            cell, side, place = self.cell(window, own["term"].to_numpy()), own["side"].to_numpy(), np.arange(len(own))
            result, tokens, clusters = self.reported(cell), cell.sums.tokens, cell.sums.clusters
            lean = result.lean * (1 - 2 * side)
            return {
                "row": own.index.to_numpy(),
                "z": lean / result.error,
                **effect_sizes(lean, result.error, tokens.sum(axis=0)),
                **{"count": tokens[side, place], "versus_count": tokens[1 - side, place]},
                **{"documents": clusters[side, place], "versus_documents": clusters[1 - side, place]},
                **{"rate": 1000 * result.rate * (1 + lean), "versus_rate": 1000 * result.rate * (1 - lean)},
            }

        parts = list(self.pool.map(in_window, list(rows.groupby("window")) or [(0, rows)]))
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return pd.DataFrame(columns, columns.pop("row")).loc[rows.index]

    def in_topics(self, side: int, mixtures: csr_array) -> Floats:
        """(terms, topics) a side's tokens, shared out by its units' mixtures."""
        return (self._counts[side].T @ mixtures[self._of_side[side]]).toarray()

    def by_source(self, window: int, terms: NDArray[np.intp], side: NDArray[np.intp]) -> dict[str, NDArray]:
        """How many of `side`'s sources show each term's difference, and its largest p with any one source left out."""
        units, sign, place = self.balance.units, 1 - 2 * side, np.arange(len(terms))
        sources = self._tally(window, units.source)[:, :, np.append(terms, -1)]
        in_side = np.eye(2)[units.side_of_source].T
        both, p = in_side @ sources, np.zeros(len(terms))
        for source in np.flatnonzero((in_side @ (sources[0, :, -1] > 0))[units.side_of_source] > 1):
            rest = self._split(both - in_side[:, [source]] * sources[:, [source]], EVERY)
            result = self.reported(self._cell(window, terms, *rest))
            p = np.maximum(p, 2 * upper_tail(sign * result.lean / result.error))
        scale = self._scale[:, terms] if self.terms.translated else np.ones((2, len(terms)))
        (own, own_size), (pooled, size) = self._split(sources, EVERY), self._split(both, EVERY)
        versus_rate = (pooled.weighted * scale / np.maximum(size.weighted, 1e-9))[1 - side, place]
        writes = (units.side_of_source[:, None] == side) & (own_size.weighted > 0)
        shows = writes & (own.weighted * scale[side, place] > versus_rate * own_size.weighted)
        return {"sources": writes.sum(axis=0), "sources_agreeing": shows.sum(axis=0), "p": p.clip(max=1)}
