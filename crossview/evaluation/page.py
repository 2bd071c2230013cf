"""The page and the three figures that `crossview compare` writes."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from crossview.evaluation.comparison import TOLERANCE, Comparison
from crossview.pages import COLOURS, figure_svg, plot_style, render_page
from crossview.training.settings import VARIANTS, TrainSettings

_PERPLEXITIES = {"topic_perplexity": "Topic words", "perspective_perplexity": "Perspective words"}
_MOST_TICKS = 10


def write_page(folder: Path, comparison: Comparison, settings: TrainSettings, clustered: bool) -> None:
    svgs = {name: figure_svg(figure, name.replace("_", " ")) for name, figure in figures(comparison).items()}
    for name, svg in svgs.items():
        (folder / "comparison" / f"{name}.svg").write_text(svg, encoding="utf-8")
    table = comparison.table.assign(recommended=comparison.table["recommended"].map({True: "✓", False: ""}))
    page = render_page(
        "crossview.evaluation",
        "comparison.html",
        comparison=comparison,
        settings=settings,
        clustered=clustered,
        tolerance=f"{TOLERANCE:.0%}",
        figures=svgs,
        models=table.rename(columns={"above_best_se": "±"}).rename(columns=lambda name: name.replace("_", " ")),
    )
    (folder / "comparison.html").write_text(page, encoding="utf-8")


def figures(comparison: Comparison) -> dict[str, Figure]:
    """Perplexity by sweep, at the recommended number of topics, and perplexity and coherence by that number."""
    table, by_sweep = comparison.table, comparison.by_sweep
    panels = {name: title for name, title in _PERPLEXITIES.items() if table[name].notna().any()}
    return {
        "perplexity_by_sweep": _lines(by_sweep[by_sweep["topics"] == comparison.topics], "sweep", panels, "perplexity"),
        "perplexity_by_topics": _lines(table, "topics", panels, "perplexity"),
        "coherence_by_topics": _lines(table, "topics", {"coherence": "Topic words"}, "median coherence"),
    }


@plot_style()
def _lines(table: pd.DataFrame, x: str, panels: dict[str, str], label: str) -> Figure:
    """A line a variant: a colour for each way of matching, dashed where unmatched words are relegated."""
    figure = Figure(figsize=(8.5, 3.8))
    for (column, title), axes in zip(panels.items(), figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        for variant, rows in table.groupby("variant", sort=False):
            colour, relegates = divmod(VARIANTS.index(str(variant)), 2)
            style = ("o-", "s--")[relegates]
            axes.plot(rows[x], rows[column], style, color=COLOURS[colour], markersize=4, label=variant)
        axes.set(title=title, xlabel=x)
        if x == "topics" and table[x].nunique() <= _MOST_TICKS:
            axes.set_xscale("log")
            axes.set_xticks(table[x].unique(), table[x].unique())
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.axes[0].set_ylabel(label)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
