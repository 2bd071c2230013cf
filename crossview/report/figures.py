"""Figures as SVG files that stand alone. They come from templates because a run can need a thousand."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from textwrap import wrap
from typing import Any

import numpy as np
from markupsafe import Markup

from crossview.pages import render_page
from crossview.report.findings import FINDING_SECTIONS
from crossview.report.topics import Topics
from crossview.report.wording import format_ratio, shorten
from crossview.training.model import Model

CONTRASTS_DRAWN = 24
TOPICS_DRAWN = 50
TRACE_POINTS = 200
WIDTH = 860
# A generous mean width of a character, in ems. An SVG file is laid out before its font is known.
CHARACTER_WIDTH = 0.58
# A word may hold characters that XML has no way to write.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Row = Mapping[str, Any]


def draw(template: str, **context: Any) -> Markup:
    return Markup(_NOT_XML.sub("", render_page("crossview.report", template, fit=fit_list, **context)))


def fit_list(text: str, limit: int) -> str:
    """As many whole words of a list as fit."""
    return text if len(text) <= limit else wrap(text, limit)[0].rstrip(",/ ")


def lay_out_legend(entries: Iterable[tuple[str, str]]) -> list[dict[str, Any]]:
    """`text, colour, x, y` for each text and colour, in lines under a figure's title."""
    placed: list[dict[str, Any]] = []
    x, y = 16, 52
    for text, colour in entries:
        width = 32 + round(13 * CHARACTER_WIDTH * len(text))
        if placed and x + width > WIDTH:
            x, y = 16, y + 20
        placed.append({"text": text, "colour": colour, "x": x, "y": y})
        x += width
    return placed


def pair_name(name: str, pair: Sequence[int], communities: Sequence[Row]) -> str:
    """With many communities, a figure has a version for each pair."""
    return name if len(communities) == 2 else f"{name}-pair-{pair[0]}-{pair[1]}"


def contrast_figures(
    topics: Topics, rows: Sequence[Row], communities: Sequence[Row], relative: bool
) -> dict[str, Markup]:
    """A figure for each topic that has findings and, with many communities, for each pair that has some there.

    `relative` says that ratios across languages are relative to corpus-wide ones.
    """
    chosen: dict[tuple[int, tuple[int, ...]], list[Row]] = defaultdict(list)
    for row in rows:
        if row["section"] in FINDING_SECTIONS:
            chosen[row["topic"], tuple(sorted((row["community"], row["versus"])))].append(row)
            if len(communities) > 2:
                chosen[row["topic"], ()].append(row)
    figures = {}
    for (topic, pair), own in chosen.items():
        total = sum(row["all"] for row in topics[topic]["counts"] if {*pair} <= {row["community"], row["versus"]})
        name = pair_name(f"topic-{topic}", pair, communities) if pair else f"topic-{topic}"
        figures[name] = _contrasts_figure(own[:CONTRASTS_DRAWN], total, pair, communities, relative)
    return figures


def _contrasts_figure(
    rows: Sequence[Row], total: int, pair: Sequence[int], communities: Sequence[Row], relative: bool
) -> Markup:
    """Findings with their intervals. For a pair of communities, the first one's go to the left."""
    # The log2 ratio at the end of the axis is even, so that the tick half-way is a whole ratio too.
    reach = min(6, 2 * math.ceil((max(row["log2_ratio"] for row in rows) + 0.5) / 2))
    start = -reach if pair else -reach / 4
    sides = [communities[side] for side in pair or sorted({row["community"] for row in rows})]
    forms = ("◂ more in {}", "more in {} ▸") if pair else ("{}",) * len(sides)
    entries = lay_out_legend(
        (form.format(side["title"]), side["colour"]) for form, side in zip(forms, sides, strict=True)
    )
    drawn = [_describe_row(row, pair, communities) for row in rows]
    drawn.sort(key=lambda row: (FINDING_SECTIONS.index(row["section"]), row["way"] * row["log2_ratio"]))
    top = bottom = entries[-1]["y"] + 20
    for row in drawn:
        row["y"] = bottom + 14
        bottom += 10 + 14 * len(row["heading"] + row["notes"])
    number, name = rows[0]["topic"], rows[0]["label"]
    return draw(
        "contrasts.svg",
        **{"title": f"Topic {number}: {name}", "number": number, "name": name, "entries": entries},
        **{"rows": drawn, "total": total, "top": top, "bottom": bottom, "height": bottom + 72, "reach": reach},
        relative=relative and any(row["translations"] for row in rows),
        ticks=[part * reach / 2 for part in range(-2 if pair else 0, 3)],
        place=lambda log2: round(400 + 300 * (min(max(log2, start), reach) - start) / (reach - start), 1),
    )


def _describe_row(row: Row, pair: Sequence[int], communities: Sequence[Row]) -> dict[str, Any]:
    own, other = communities[row["community"]], communities[row["versus"]]
    nouns = "".join(f" [{noun}]" for noun, *_ in row["sides"][0]["nouns"][:1])
    place = {"corpus": "in the whole corpus", "subject": f"in text related to {row['subject']}"}.get(row["scope"], "")
    notes = [
        not pair and f"{own['title']} against {other['title']}",
        row["translations"] and f"against {fit_list(row['translations'], 48)}",
        place or (row["kind"] == "overall" and "not shown to be particular to this topic"),
    ]
    interval = "" if row["low"] is None else f" ({format_ratio(row['low'])}–{format_ratio(row['high'])})"
    return dict(row) | {
        "way": -1 if pair and row["community"] == pair[0] else 1,
        "colour": own["colour"],
        "heading": wrap(shorten(row["word"] + nouns, 200), 46),
        "notes": [line for note in notes if note for line in wrap(note, 62)],
        "figures": format_ratio(row["ratio"]) + interval,
    }


def topics_figure(topics: Topics, names: Sequence[str], communities: Sequence[Row]) -> Markup:
    """The largest topics, each divided among the communities."""
    drawn = sorted(topics.items(), key=lambda item: -item[1]["share"])[:TOPICS_DRAWN]
    used = sorted({side["community"] for _, topic in drawn for side in topic["sides"]})
    entries = lay_out_legend((communities[side]["title"], communities[side]["colour"]) for side in used)
    largest = drawn[0][1]["share"] or 1
    return draw("topics.svg", topics=drawn, names=names, communities=communities, entries=entries, largest=largest)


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
    return draw("trace.svg", lines=lines, levels=np.linspace(low, high, 3), sweeps=sweeps)
