"""Correlation against vocabulary size, and the map of regions."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crossview.associations.verdict import FEATURE_NAMES
from crossview.pages import COLOURS, figure_svg, plot_style

_MARKERS = {"lasso": "o", "svd": "s", "frequent": "^", "variance": "v"}
_MOST_POINTS = 1500


@plot_style()
def mean_curve(path: pd.DataFrame, evaluation: pd.DataFrame) -> Markup:
    figure = Figure(figsize=(10, 4))
    axes = figure.subplots()
    _draw_curves(axes, path, evaluation)
    axes.set(xlabel="Terms, or SVD dimensions", ylabel="Held-out r, mean of the attributes")
    figure.legend(loc="outside right upper")
    return figure_svg(figure, "Mean held-out correlation against vocabulary size, for each way of choosing features")


@plot_style()
def attribute_curves(path: pd.DataFrame, evaluation: pd.DataFrame) -> Markup:
    names = path["attribute"].unique()
    columns = min(len(names), 4)
    rows = -(-len(names) // columns)
    # Fixed margins, in inches: a layout engine would take seconds over this many panels.
    width, height = 2.7 * columns + 0.6, 2.5 * rows + 0.2
    figure = Figure(figsize=(width, height))
    figure.set_layout_engine("none")
    margins = {"left": 0.6 / width, "right": 0.99, "bottom": 0.35 / height, "top": 1 - 0.45 / height}
    grid = figure.add_gridspec(rows, columns, wspace=0.25, hspace=0.45, **margins)
    for index, name in enumerate(names):
        axes = figure.add_subplot(grid[index], sharey=figure.axes[0] if index else None)
        _draw_curves(axes, *(table[table["attribute"] == name] for table in (path, evaluation)))
        axes.set_title(textwrap.fill(name, 26, max_lines=2), fontsize=10)
    return figure_svg(figure, "Held-out correlation against vocabulary size, for each attribute")


def _draw_curves(axes: Axes, path: pd.DataFrame, evaluation: pd.DataFrame) -> None:
    means = path.groupby(["features", "size"])["r"].mean()
    for (features, marker), colour in zip(_MARKERS.items(), COLOURS, strict=False):
        width = 2.4 if features == "lasso" else 1.2
        axes.plot(
            means[features], color=colour, marker=marker, markersize=3, linewidth=width, label=FEATURE_NAMES[features]
        )
    axes.axhline(means["full"].item(), color="#1d2530", linestyle="--", linewidth=1.1, label=FEATURE_NAMES["full"])
    chosen = evaluation[evaluation["features"] == "lasso"]
    ring: dict[str, Any] = {"s": 100, "facecolors": "none", "edgecolors": COLOURS[0], "linewidths": 1.8, "zorder": 4}
    axes.scatter(chosen["size"].mean(), chosen["r"].mean(), label="at the chosen λ", **ring)
    axes.set_xscale("log")
    axes.minorticks_off()


@plot_style()
def region_map(places: np.ndarray, regions: pd.DataFrame) -> Markup:
    """`places` holds each author's latitude, longitude and region."""
    figure = Figure(figsize=(7, 4))
    axes = figure.subplots()
    # Rounded, so that the page does not give away where anyone lives.
    points = np.unique(places.round(1), axis=0)
    points = points[:: -(-len(points) // _MOST_POINTS)]
    for region, latitude, longitude in regions[["region", "latitude", "longitude"]].itertuples(index=False):
        colour, own = COLOURS[(region - 1) % len(COLOURS)], points[points[:, 2] == region]
        axes.plot((own[:, 1] + 180) % 360 - 180, own[:, 0], ".", color=colour, markersize=4, alpha=0.6)
        label = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": colour, "alpha": 0.85}
        axes.text(longitude, latitude, str(region), ha="center", va="center", weight="bold", fontsize=9, bbox=label)
    axes.set(xlabel="Longitude", ylabel="Latitude")
    axes.set_aspect(1 / max(np.cos(np.radians(np.median(places[:, 0]))), 0.2), adjustable="datalim")
    return figure_svg(figure, "Authors' locations, coloured and numbered by region")
