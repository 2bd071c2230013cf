"""Figures of topic shares and keywords."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from crossview.contrasts.result import FINDING_LEVEL, Contrasts
from crossview.report.figures import CHARACTER_WIDTH, TOPICS_DRAWN, Row, draw, lay_out_legend, pair_name

CURVES_DRAWN = 8
KEYWORDS_LABELLED = 90
POINTS_DRAWN = 3000
_LABEL_SIZE = 12


def _scale(low: float, high: float, start: float, end: float) -> Callable[[Any], Any]:
    return lambda value: np.round(start + (end - start) * (value - low) / ((high - low) or 1), 1)


def _ticks(largest: float) -> list[float]:
    """Round numbers from 0 that reach `largest` in at most six steps."""
    unit = 10.0 ** np.floor(np.log10(max(largest, 1e-6) / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if 6 * unit * times >= largest)
    return (step * np.arange(max(np.ceil(largest / step), 1) + 1)).tolist()


def share_figures(rows: Sequence[Row], pairs: Sequence[Sequence[int]], communities: Sequence[Row]) -> dict[str, Markup]:
    """For each pair, the topics whose shares differ most, with each side's share and its interval."""
    shares = {
        (row["topic"], row["community"]): row for row in rows if row["kind"] == "share" and row["low"] is not None
    }
    differences = defaultdict(list)
    for row in sorted((row for row in rows if row["kind"] == "difference"), key=lambda row: -abs(row["estimate"])):
        if all((row["topic"], row[side]) in shares for side in ("community", "versus")):
            differences[frozenset((row["community"], row["versus"]))].append(row)
    figures = {}
    for pair in pairs:
        drawn: list[dict[str, Any]] = [
            {"topic": row["topic"], "label": row["label"], "sides": [shares[row["topic"], side] for side in pair]}
            | {"differs": row["q"] is not None and row["q"] <= FINDING_LEVEL}
            for row in differences[frozenset(pair)][:TOPICS_DRAWN]
        ]
        if drawn:
            drawn.sort(key=lambda row: row["sides"][1]["estimate"] - row["sides"][0]["estimate"])
            ticks = _ticks(max(side["high"] for row in drawn for side in row["sides"]))
            figures[pair_name("shares", pair, communities)] = draw(
                "shares.svg",
                rows=drawn,
                entries=lay_out_legend((communities[side]["title"], communities[side]["colour"]) for side in pair),
                ticks=ticks,
                place=_scale(0, ticks[-1], 460, 830),
            )
    return figures


def time_figures(contrasts: Contrasts, communities: Sequence[Row], limit: int) -> dict[str, Markup]:
    """The first topics' shares over time, with a band for each of the communities that use it most."""
    described, figures = {community["name"]: community for community in communities}, {}
    table = contrasts.prevalence_over.dropna(subset="estimate")
    table = table.fillna({"low": table["estimate"], "high": table["estimate"]})
    for number, own in table[table["topic"].isin(table["topic"].unique()[:limit])].groupby("topic"):
        own = own[own["community"].isin(own.groupby("community")["estimate"].mean().nlargest(CURVES_DRAWN).index)]
        sides = [described[name] for name in own["community"].unique()]
        entries, levels = (
            lay_out_legend((side["title"], side["colour"]) for side in sides),
            _ticks(own["high"].max()),
        )
        top = entries[-1]["y"] + 20
        x, y = _scale(own["time"].min(), own["time"].max(), 70, 810), _scale(0, levels[-1], top + 220, top)
        curves = [
            {"colour": described[name]["colour"]}
            | {
                column: np.column_stack([x(curve["time"]), y(curve[column])]).tolist()
                for column in ("estimate", "low", "high")
            }
            for name, curve in own.groupby("community", sort=False)
        ]
        marks = {own["time"].sub(at).abs().idxmin() for at in np.linspace(own["time"].min(), own["time"].max(), 6)}
        figures[f"time-{number}"] = draw(
            "time.svg",
            **{"number": number, "name": own["label"].iloc[0], "over": contrasts.summary["over"], "entries": entries},
            **{"curves": curves, "levels": levels, "top": top, "y": y},
            marks=[(x(own["time"][mark]), own["time_label"][mark]) for mark in sorted(marks)],
        )
    return figures


def keyword_figures(
    keywords: pd.DataFrame, pairs: Sequence[Sequence[int]], communities: Sequence[Row]
) -> dict[str, Markup]:
    """For each pair that has keywords, every tested word by its frequency and its ratio."""
    figures, rows_of = {}, keywords.groupby(["community", "versus"]).indices
    for pair in pairs:
        sides = [communities[side] for side in pair]
        names = tuple(side["name"] for side in sides)
        own = keywords.iloc[sorted([*rows_of.get(names, []), *rows_of.get(names[::-1], [])])]
        if (own["q"] <= FINDING_LEVEL).any():
            figures[pair_name("keywords", pair, communities)] = _keywords_figure(
                own, sides, POINTS_DRAWN // min(len(pairs), 6)
            )
    return figures


def _keywords_figure(table: pd.DataFrame, sides: Sequence[Row], limit: int) -> Markup:
    second, found = (table["community"] == sides[1]["name"]).to_numpy(), (table["q"] <= FINDING_LEVEL).to_numpy()
    ratio, uses = (
        table["log2_ratio"].to_numpy(float),
        np.log10((table["count"] + table["versus_count"]).to_numpy(float)),
    )
    reach, span = int(ratio[found].max() + 1.1), (np.floor(uses.min()), uses.max() + 0.1)
    entries = lay_out_legend(
        [*((f"more in {side['title']}", side["colour"]) for side in sides), ("not a keyword", "#c9cdd2")]
    )
    top = entries[-1]["y"] + 16
    x, y = _scale(-reach, reach, 110, 800), _scale(*span, top + 480, top)
    points = pd.DataFrame({"x": x(np.where(second, ratio, -ratio)), "y": y(uses), "word": table["word"].to_numpy()})
    points["colour"] = np.where(found, np.where(second, sides[1]["colour"], sides[0]["colour"]), "#c9cdd2")
    # The table is in order of evidence, so an even spread of its rows keeps the cloud's shape.
    drawn = pd.concat(
        [own.iloc[:: len(own) // limit + 1] for own in (points[~found & (ratio <= reach)], points[found])]
    )
    labelled = _place_labels(points[found].head(10 * KEYWORDS_LABELLED))
    return draw(
        "keywords.svg",
        clouds={colour: own[["x", "y"]].to_numpy().tolist() for colour, own in drawn.groupby("colour", sort=False)},
        labels=labelled,
        entries=entries,
        top=top,
        ratios=[(x(tick), tick) for tick in range(-reach, reach + 1) if tick % (1 + reach // 5) == 0],
        levels=[(y(power), 10**power) for power in range(int(span[0]), int(span[1]) + 1)],
    )


def _place_labels(points: pd.DataFrame) -> list[dict[Any, Any]]:
    """The first words whose labels fit beside their points and cover no other: outwards and level if possible."""
    placed: list[dict[Any, Any]] = []
    for point in points.to_dict("records"):
        x, width = point["x"], 6 + _LABEL_SIZE * CHARACTER_WIDTH * len(point["word"])
        sides = [("end", x - width, x + 4), ("start", x - 4, x + width)]
        for (anchor, left, right), shift in product(sides if x < 455 else sides[::-1], (0, -7, 7)):
            near = (other for other in placed if abs(other["level"] - point["y"] - shift) < _LABEL_SIZE)
            if left > 70 and right < 855 and all(right < other["left"] or left > other["right"] for other in near):
                placed.append(point | {"anchor": anchor, "left": left, "right": right, "level": point["y"] + shift})
                break
        if len(placed) == KEYWORDS_LABELLED:
            break
    return placed
