"""How much of two communities' text could be compared, and what the rest is about."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.comparison import Comparison
from crossview.contrasts.result import ONE_SIDED_COLUMNS, OVERLAP_COLUMNS
from crossview.corpus.clusters import FEWEST_CLUSTERS


def describe_overlap(comparison: Comparison, names: Sequence[str], labels: Sequence[str]) -> pd.DataFrame:
    """A row for each side. `apart` has the labels of the main topics of its text that was not comparable."""
    units, size, rows = comparison.balance.units, comparison.balance.size, []
    for side in (0, 1):
        own = units.side == side
        apart = (size * (own & ~comparison.comparable)) @ comparison.mixtures
        main = [labels[topic] for topic in np.argsort(-apart)[:3] if apart[topic] > apart.sum() / 20]
        kept = own & comparison.comparable
        counts = (len(np.unique(each[kept])) for each in (units.document, units.cluster))
        rows.append((names[side], names[1 - side], size @ kept / max(size @ own, 1), *counts, "; ".join(main)))
    return pd.DataFrame(rows, columns=OVERLAP_COLUMNS)


def one_sided_topics(tokens: NDArray[np.floating], names: Sequence[str], least_propensity: float) -> pd.DataFrame:
    """From (2, topics) tokens: the topics that one side hardly uses, each under the side that does use it."""
    shares = tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1)
    rows = [
        (topic, names[side], names[1 - side], *shares[[side, 1 - side], topic], f"rare in {names[1 - side]}")
        for topic in np.flatnonzero(shares.min(axis=0) < least_propensity * shares.sum(axis=0))
        for side in [int(shares[:, topic].argmax())]
    ]
    return pd.DataFrame(rows, columns=ONE_SIDED_COLUMNS)


def verdict(overlap: pd.DataFrame, tests: int, findings: int, cluster_column: str | None) -> str:
    """How far the comparison reaches and, if nothing was found, the likeliest reason. It speaks of the worst pair."""
    worst = int(overlap["comparable"].argmin()) // 2 * 2
    pair = overlap.iloc[worst : worst + 2]
    shares = " and ".join(f"{row.comparable:.0%} of the text of {row.community}" for row in pair.itertuples())
    if pair["comparable"].min() < 0.5:
        apart = (f" Only {row.community} writes about {row.apart}." for row in pair.itertuples() if row.apart)
        return f"These corpora cover different things: only {shares} could be compared.{''.join(apart)}"
    said = f"{shares} could be compared" + (", and no less in any other pair." if len(overlap) > 2 else ".")
    if findings:
        return said
    if pair["clusters"].sum() < FEWEST_CLUSTERS or pair["clusters"].min() < 2:
        kind = f"values of “{cluster_column}”" if cluster_column else "documents"
        counts = " and ".join(map(str, pair["clusters"]))
        return f"{said} That text rests on {counts} {kind}, too few to show a difference."
    if not tests:
        return f"{said} No word has enough tokens there for a test, or a translation that has."
    return f"{said} No word differs there by more than chance allows, though small or rare differences could go unseen."
