"""Findings over time: each one's ratio in a few periods, and whether it changes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from crossview.contrasts.multiplicity import benjamini_hochberg, upper_tail
from crossview.contrasts.result import FINDING_LEVEL, WORD_TREND_COLUMNS, WORDS_OVER_COLUMNS
from crossview.contrasts.scan import Scan
from crossview.contrasts.score import Z_95, effect_sizes
from crossview.contrasts.study.covariates import Column, time_labels
from crossview.contrasts.study.prevalence import gap_change
from crossview.contrasts.study.rates import Sides
from crossview.contrasts.units import Units

PERIODS = 5
_NAMING = ["table", "topic", "community", "versus", "word", "pos"]


def period_rows(
    sides: Sides, units: Units, time: Column, found: pd.DataFrame, mixtures: csr_array | None = None
) -> pd.DataFrame:
    """A row for each of the findings in `found` and each period in which both sides wrote enough.

    Keywords are compared in the whole text. Contrasts come with the documents' `mixtures`, which are then held equal,
    and are compared in their topic, unless they were found in the whole corpus.
    """
    found = found[found["community"].isin(sides.names) & found["versus"].isin(sides.names)]
    terms, side = (
        sides.word_terms(found["word_rows"].to_numpy(int)),
        (found["community"] == sides.names[1]).to_numpy(int),
    )
    windows = csr_array(np.ones((1, len(units.side)), np.float32))
    if mixtures is None:
        terms, size, about = replace(terms, translated=False), np.diff(units.tokens.indptr), []
        window = np.zeros(len(found), int)
    else:
        size, about = units.tokens @ np.float32(~sides.lexicon.is_topic), [mixtures[units.document]]
        windows = vstack([windows, about[0].T.tocsr()], "csr", np.float32)
        window = np.where(found["scope"] == "corpus", 0, found["topic"].to_numpy(int) + 1)

    times, parts = time.values.to_numpy()[units.document], []
    for within in _periods(times, units) if len(found) else ():
        own = csr_array(windows.multiply(within[None, :]), dtype=np.float32)
        own.eliminate_zeros()
        own.sort_indices()
        scan = Scan(sides.balance(units, size, own, *about), terms, sides.pool)
        label = " to ".join(dict.fromkeys(time_labels(time, (times[within].min(), times[within].max()))))
        for each in np.unique(window):
            term = np.flatnonzero(window == each)
            cell, place = scan.cell(each, term), np.arange(len(term))
            result, tokens = scan.reported(cell), cell.sums.tokens
            lean, enough = result.lean * (1 - 2 * side[term]), tokens.sum(axis=0) >= sides.settings.least_tokens
            rows = found.iloc[term][_NAMING].assign(
                time=times[within].mean(),
                label=label,
                count=tokens[side[term], place],
                versus_count=tokens[1 - side[term], place],
                lean=lean,
                error=result.error,
                **effect_sizes(lean, result.error, tokens.sum(axis=0)),
            )
            # A lean lies between -1 and 1, so with a larger error a side has too little text to tell anything.
            parts.append(rows[enough & (result.error < 1)])
    return pd.concat(parts) if parts else pd.DataFrame(columns=[*WORDS_OVER_COLUMNS, "lean", "error"])


def _periods(times: NDArray[np.float64], units: Units) -> list[NDArray[np.bool_]]:
    """Up to five stretches of time with about as many units each, in which each side has several clusters."""
    period = np.floor(pd.Series(times).rank(pct=True).to_numpy() * PERIODS - 1e-9)
    marks = (period == number for number in range(PERIODS))
    return [
        within
        for within in marks
        if all(len(np.unique(units.cluster[within & (units.side == side)])) > 1 for side in (0, 1))
    ]


def word_trends(rows: pd.DataFrame) -> pd.DataFrame:
    """A line through each finding's periods, weighted by their precision. The index of `rows` numbers the findings."""
    rows = rows[rows.index.duplicated(keep=False)].astype({"time": float, "lean": float, "error": float})
    rows = rows.sort_values("time", kind="stable")

    def total(values: pd.Series) -> pd.Series:
        return values.groupby(level=0).sum()

    # A lean varies less near ±1, as a proportion does near 0 and 1. Its arcsine has the same error everywhere.
    weight, angle = rows["error"] ** -2, np.arcsin(rows["lean"])
    centred = rows["time"] - (total(weight * rows["time"]) / total(weight))[rows.index].to_numpy()
    mean, spread = total(weight * angle) / total(weight), total(weight * centred**2)
    slope, tokens = total(weight * centred * angle) / spread, total(rows["count"] + rows["versus_count"])
    ends = [centred.groupby(level=0).agg(end) for end in ("first", "last")]
    leans, errors = (
        [np.sin((mean + slope * at).clip(-np.pi / 2, np.pi / 2)) for at in ends],
        [np.sqrt(1 / total(weight) + at**2 / spread) for at in ends],
    )
    reverses = (
        np.prod([np.sign(lean) * (lean.abs() > Z_95 * error) for lean, error in zip(leans, errors, strict=True)], 0) < 0
    )
    first, last = (
        effect_sizes(lean.to_numpy(), error.to_numpy(), tokens.to_numpy(float))["log2_ratio"]
        for lean, error in zip(leans, errors, strict=True)
    )
    p = 2 * upper_tail(np.abs(slope) * np.sqrt(spread))
    q, groups = benjamini_hochberg(p), rows.groupby(level=0)
    table = (
        groups[_NAMING].first().assign(periods=groups.size(), first_log2_ratio=first, last_log2_ratio=last, p=p, q=q)
    )
    table["change"] = np.where(q <= FINDING_LEVEL, gap_change(leans[0], leans[1], reverses), "")
    return table.sort_values("p", kind="stable", ignore_index=True)[WORD_TREND_COLUMNS]
