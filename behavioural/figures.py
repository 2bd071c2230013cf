"""The figures: rates on conflicting trials, odds ratios, and power."""

from pathlib import Path
from textwrap import fill, wrap
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crossview.behavioural.task import CONFLICTS
from crossview.pages import COLOURS, figure_svg, plot_style
from crossview.reading.languages import language_name

# Narrow enough to be read whole on a phone, or in one column of a paper.
_SIZE = (4.6, 3.8)
_TITLE_CHARACTERS = 44
_GUIDE: dict[str, Any] = {"color": COLOURS[6], "linewidth": 1, "linestyle": "--", "zorder": 0.8}


@plot_style()
def rates_figure(rates: pd.DataFrame, answer: str, synthetic: str) -> Figure:
    figure, axes = _start(f"Share of {answer} on conflicting trials, with 95% intervals", synthetic)
    width = 0.7 / rates["language"].nunique()
    for index, (language, rows) in enumerate(rates.groupby("language")):
        places = rows["condition"].map(list(CONFLICTS.values()).index) - 0.35 + (index + 0.5) * width
        errors = _errors(rows, "rate")
        bars = axes.bar(places, rows["rate"], 0.9 * width, yerr=errors, capsize=4, label=language_name(language))
        axes.bar_label(bars, [f"{rate:.0%}" for rate in rows["rate"]], padding=3)
    axes.axhline(0.5, **_GUIDE)
    axes.set_xticks(range(len(CONFLICTS)), [name.capitalize() for name in CONFLICTS.values()])
    axes.set(ylim=(0, 1.1), ylabel="Share of answers", yticks=np.linspace(0, 1, 5))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.grid(False)
    figure.legend(loc="outside lower center", ncols=min(3, rates["language"].nunique()))
    return figure


@plot_style()
def odds_figure(coefficients: pd.DataFrame, synthetic: str) -> Figure:
    rows = coefficients[coefficients["term"] != "Intercept"] if len(coefficients) > 1 else coefficients
    figure, axes = _start("Odds ratios, with 95% intervals", synthetic)
    labels = [fill(term.replace(":", ": "), 26, max_lines=4, placeholder="…") for term in rows["term"]]
    figure.set_figheight(1.4 + len(rows) * (0.3 + 0.16 * max(label.count("\n") for label in labels)))
    # Drawn in doublings, which stay finite whatever a predictor's unit.
    axes.errorbar(rows["estimate"] / np.log(2), range(len(rows)), xerr=1.96 * rows["se"] / np.log(2), fmt="o")
    axes.axvline(0, **_GUIDE)
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Odds ratio (log scale)")
    axes.locator_params("x", integer=True, nbins=6)
    axes.xaxis.set_major_formatter(lambda value, _: f"{2**value:.4g}" if abs(value) < 14 else f"2^{value:g}")
    return figure


@plot_style()
def power_figure(power: pd.DataFrame) -> Figure:
    figure, axes = _start("Power to find the language-by-size interaction", "synthetic data")
    axes.errorbar(power["participants_per_language"], power["power"], _errors(power, "power"), fmt="o-", capsize=3)
    axes.axhline(0.8, **_GUIDE)
    axes.set(ylim=(0, 1.03), xticks=power["participants_per_language"], xlabel="Participants in each language")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


@plot_style()
def save(figure: Figure, stem: Path) -> Markup:
    """Write the figure as SVG and as PNG for print. Returns the SVG."""
    svg = figure_svg(figure, " ".join(figure.get_suptitle().split()))
    stem.with_suffix(".svg").write_text(svg, encoding="utf-8")
    figure.savefig(stem.with_suffix(".png"), dpi=min(300, 6000 / figure.get_figheight()))
    return svg


def _start(title: str, synthetic: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=_SIZE)
    axes = figure.subplots()
    lines = wrap(f"{title} ({synthetic})" if synthetic else title, _TITLE_CHARACTERS, max_lines=6, placeholder="…")
    figure.suptitle("\n".join(lines), x=0.02, ha="left", fontsize=10.5, fontweight="bold")
    return figure, axes


def _errors(rows: pd.DataFrame, centre: str) -> np.ndarray:
    return np.abs(rows[["lower", "upper"]].to_numpy().T - rows[centre].to_numpy())
