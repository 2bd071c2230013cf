"""Topic shares by community, with the effects of covariates and of time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from crossview.contrasts.multiplicity import benjamini_hochberg
from crossview.contrasts.pairs import REST, THE_REST, Pair, second_side
from crossview.contrasts.result import FINDING_LEVEL, PREVALENCE_COLUMNS, PREVALENCE_OVER_COLUMNS
from crossview.contrasts.study.covariates import Column, Covariates, time_labels
from crossview.contrasts.study.rates import source_doubt
from crossview.contrasts.study.regression import Floats, estimate
from crossview.corpus.prepared import Corpus

CURVE_POINTS, CURVE_KNOTS = 25, 4
_INTERVAL = ["estimate", "low", "high"]
# A row of a table, and the weight that it gives to each column of the design that it needs.
Question = tuple[dict[str, Any], dict[int, float]]


class TopicShares:
    """Regressions of the documents' `mixtures`, in which each document counts once."""

    def __init__(self, corpus: Corpus, mixtures: csr_array, pairs: Sequence[Pair], covariates: Covariates) -> None:
        self.corpus, self.mixtures, self.pairs, self.covariates = corpus, mixtures, pairs, covariates
        self.names = [community.name for community in corpus.tagged.communities]
        self.community = corpus.tagged.community_of_document
        self.compared = sorted({community for pair in pairs for community in (pair[0], *second_side(corpus, pair))})
        self.counted = np.isin(self.community, self.compared) & (mixtures.sum(axis=1) > 0)

    def table(self, time: Column | None) -> pd.DataFrame:
        """As in prevalence.csv. Each kind of term is corrected on its own."""
        place = {community: number for number, community in enumerate(self.compared)}
        questions: list[Question] = [(self._about("share", own), {place[own]: 1}) for own in self.compared]
        questions += [(self._about("difference", *pair), self._gap(pair, self.counted)) for pair in self.pairs]
        for number, (term, spread) in enumerate(zip(self.covariates.table, self.covariates.spread, strict=True)):
            questions.append(({"kind": "covariate", "term": term}, {len(place) + number: 1 / spread}))
        members = self.community[:, None] == self.compared
        table = self._answer(self.counted, members, self.covariates.table.columns, questions, test=True)
        if time is not None:
            table = pd.concat([table, self._trends(time, members, place)], ignore_index=True)
        shares = table["kind"] == "share"
        table.loc[shares, _INTERVAL] = _possible(table.loc[shares, _INTERVAL])
        table["p"] = table["p"].mask(shares)
        q = table.dropna(subset="p").groupby("kind")["p"].transform(benjamini_hochberg)
        table = table.assign(q=np.maximum(q, table["least_q"]), doubt=source_doubt(table["least_q"], self.corpus))
        table = table.reindex(columns=PREVALENCE_COLUMNS).sort_values("topic", kind="stable", ignore_index=True)
        table["change"] = table["change"].astype(object).where(table["q"] <= FINDING_LEVEL)
        return table.fillna(dict.fromkeys(("community", "versus", "change"), ""))

    def _gap(self, pair: Pair, counted: NDArray[np.bool_]) -> dict[int, float]:
        """The communities' weights in a difference. The rest are pooled by their numbers of documents."""
        others = second_side(self.corpus, pair)
        sizes = np.bincount(self.community[counted], minlength=len(self.names))[others] + 1e-12
        weights = zip([pair[0], *others], [1, *-sizes / sizes.sum()], strict=True)
        return {self.compared.index(community): weight for community, weight in weights}

    def _about(self, kind: str, *communities: int, per: str = "") -> dict[str, Any]:
        names = [THE_REST if community == REST else self.names[community] for community in communities]
        term = " - ".join(names) + (per and f": {per}")
        return {"kind": kind, "term": term, **dict(zip(("community", "versus"), names, strict=False))}

    def _trends(self, time: Column, members: NDArray[np.bool_], place: dict[int, int]) -> pd.DataFrame:
        """A straight line for each community, and for each pair the difference between the slopes."""
        dated, values = self.counted & time.values.notna().to_numpy(), time.values
        spread, count = values.std(), len(place)
        scaled = ((values - values.mean()) / spread).to_numpy()
        span = pd.Series(scaled[dated]).groupby(self.community[dated]).agg(["min", "max"]).reindex(self.compared)
        questions: list[Question] = [
            (self._about("trend", own, per=time.name), {count + place[own]: 1 / spread}) for own in self.compared
        ]
        for pair in self.pairs:
            gap, about = self._gap(pair, dated), self._about("gap trend", *pair, per=time.name)
            own, others = span.loc[pair[0]], span.loc[second_side(self.corpus, pair)]
            ends = np.maximum(own["min"], others["min"].min()), np.minimum(own["max"], others["max"].max())
            # Communities that never wrote at the same time have no gap.
            if ends[0] < ends[1]:
                questions.append((about, {count + column: weight / spread for column, weight in gap.items()}))
                for kind, at in zip(("first", "last"), ends, strict=True):
                    slopes = {count + column: weight * at for column, weight in gap.items()}
                    questions.append((about | {"kind": kind}, gap | slopes))
        design = np.column_stack([members, members * scaled[:, None]])
        table = self._answer(dated, design, self._besides(time), questions, test=True)
        first, last = (table[table["kind"] == kind] for kind in ("first", "last"))
        signs = (np.sign(end["estimate"]) * (end["p"] <= FINDING_LEVEL) for end in (first, last))
        reverses = np.prod(list(signs), axis=0) < 0
        table.loc[table["kind"] == "gap trend", "change"] = gap_change(first["estimate"], last["estimate"], reverses)
        return table[~table["kind"].isin(["first", "last"])]

    def curves(self, time: Column) -> pd.DataFrame:
        """Each community's share at up to 25 of its times, by a natural cubic spline."""
        from scipy.interpolate import CubicSpline

        values, questions = time.values.to_numpy(), []
        columns: list[Floats] = []
        dated = self.counted & ~np.isnan(values)
        for community in np.unique(self.community[dated]):
            own = dated & (self.community == community)
            distinct = np.unique(values[own])
            knots = np.unique(np.quantile(distinct, np.linspace(0, 1, min(CURVE_KNOTS, len(distinct)))))
            spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural") if len(knots) > 1 else _constant
            times = distinct[np.unique(np.searchsorted(distinct, np.linspace(knots[0], knots[-1], CURVE_POINTS)))]
            for at, label, weights in zip(times, time_labels(time, times), spline(times), strict=True):
                about = {"community": self.names[community], "time": at, "label": label}
                questions.append((about, dict(enumerate(weights, len(columns)))))
            columns += list((spline(np.where(own, values, knots[0])) * own[:, None]).T)
        table = self._answer(dated, np.transpose(columns), self._besides(time), questions, test=False)
        table[_INTERVAL] = _possible(table[_INTERVAL])
        return table.sort_values("topic", kind="stable", ignore_index=True)[PREVALENCE_OVER_COLUMNS]

    def _besides(self, time: Column) -> list[str]:
        return [term for term in self.covariates.table if term != time.name]

    def _answer(
        self, counted: NDArray[np.bool_], design: NDArray, terms: Sequence[str], questions: list[Question], test: bool
    ) -> pd.DataFrame:
        """A row for each question and topic. The covariates' `terms` join the design, after its own columns."""
        corpus, covariates = self.corpus, self.covariates.table / self.covariates.spread
        design = np.column_stack([design, covariates[list(terms)].to_numpy()]).astype(float)
        cluster = np.arange(len(design)) if corpus.cluster_of_document is None else corpus.cluster_of_document
        combinations = np.zeros((len(questions), design.shape[1]))
        for row, (_, weights) in zip(combinations, questions, strict=True):
            row[list(weights)] = list(weights.values())
        found = estimate(design[counted], self.mixtures[counted].tocsc(), cluster[counted], combinations)
        least_q, sources = np.zeros(found.se.shape), corpus.source_of_document
        for source in np.unique(sources[counted]) if test and sources is not None else ():
            if (rest := counted & (sources != source)).any():
                without = estimate(design[rest], self.mixtures[rest].tocsc(), cluster[rest], combinations)
                least_q = np.fmax(least_q, np.where(without.estimate * found.estimate < 0, 1, without.p))
        topics, compares = (
            found.se.shape[1],
            [about.get("kind") in ("difference", "gap trend") for about, _ in questions],
        )
        least_q *= np.array(compares)[:, None] & (found.p <= FINDING_LEVEL)
        low, high = found.estimate - found.half_interval, found.estimate + found.half_interval
        figures = {
            "estimate": found.estimate,
            "se": found.se,
            "low": low,
            "high": high,
            "p": found.p,
            "least_q": least_q,
        }
        table = pd.DataFrame([about for about, _ in questions]).merge(pd.DataFrame({"topic": range(topics)}), "cross")
        return table.assign(**{name: values.ravel() for name, values in figures.items()})


def _possible(shares: pd.DataFrame) -> pd.DataFrame:
    """A fitted share outside 0 to 1 moves to the edge, and its interval with it."""
    return shares.add(shares["estimate"].clip(0, 1) - shares["estimate"], axis=0).clip(0, 1)


def _constant(times: Floats) -> Floats:
    return np.ones((len(times), 1))


def gap_change(first: Any, last: Any, reverses: Any) -> NDArray[np.str_]:
    """What a gap does between two times. `reverses` marks those that are significant at both, with opposite signs."""
    return np.select(
        [reverses, np.abs(np.asarray(last)) > np.abs(np.asarray(first))], ["reverses", "widens"], "narrows"
    )
