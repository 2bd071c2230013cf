"""Figures as SVG files that stand alone. They come from templates because a run can need a thousand."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from crossview.pages import render_page
from crossview.report.wording import shorten
from crossview.training.model import Model

CONTRASTS_DRAWN = 24
TOPICS_DRAWN = 50
TRACE_POINTS = 200
# A word may hold characters that XML has no way to write.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _draw(template: str, **context: Any) -> Markup:
    return Markup(_NOT_XML.sub("", render_page("crossview.report", template, shorten=shorten, **context)))


def _reach(rows: Sequence[Mapping[str, Any]]) -> int:
    """The log2 ratio at the end of an axis. It is even, so that the tick half-way is a whole ratio too."""
    return min(6, 2 * math.ceil((max((row["log2_ratio"] or 0 for row in rows), default=0) + 0.5) / 2))


def contrasts_figure(
    number: int, topic: Mapping[str, Any], rows: Sequence[Mapping[str, Any]], communities: list[dict[str, str]]
) -> Markup:
    """A topic's first findings, with their intervals. With two communities, the first one's go to the left."""
    two_sided = len(communities) == 2

    def sign(row: Mapping[str, Any]) -> int:
        return -1 if two_sided and row["community"] == 0 else 1

    drawn = sorted(rows[:CONTRASTS_DRAWN], key=lambda row: (row["section"] != "topic", sign(row) * row["log2_ratio"]))
    reach = _reach(drawn)
    start = -reach if two_sided else -reach / 4

    def place(log2: float) -> float:
        return round(400 + 340 * (min(max(log2, start), reach) - start) / (reach - start), 1)

    ticks = [part * reach / 2 for part in range(-2 if two_sided else 0, 3)]
    return _draw(
        "contrasts.svg",
        title=f"Topic {number}: {topic['label']}",
        rows=drawn,
        total=topic["findings"],
        communities=communities,
        ticks=ticks,
        reach=reach,
        place=place,
        sign=sign,
    )


def topics_figure(topics: Sequence[Mapping[str, Any]], communities: list[dict[str, str]]) -> Markup:
    """The largest topics, each divided among the communities."""
    drawn = topics[:TOPICS_DRAWN]
    return _draw("topics.svg", topics=drawn, communities=communities, largest=max(topic["share"] for topic in drawn))


def trace_figure(model: Model) -> Markup:
    """Each chain's log likelihood per token."""
    tokens = np.count_nonzero(model.reported.topic_of_token >= 0)
    traces = [chain.log_likelihood / tokens for chain in model.chains]
    # The first few sweeps climb so steeply that they would flatten the part worth seeing.
    settled = np.concatenate([trace[len(trace) // 25 :] for trace in traces])
    low, high = settled.min(), max(settled.max(), settled.min() + 0.01)
    sweeps = max(1, int(model.reported.trace_sweeps[-1]))
    lines = []
    for chain, trace in zip(model.chains, traces, strict=True):
        kept = np.linspace(len(trace) // 25, len(trace) - 1, min(len(trace), TRACE_POINTS)).astype(int)
        xs, ys = 64 + 430 * chain.trace_sweeps[kept] / sweeps, 180 - 150 * (trace[kept] - low) / (high - low)
        lines.append(" ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)))
    return _draw("trace.svg", lines=lines, levels=np.linspace(low, high, 3), sweeps=sweeps)
