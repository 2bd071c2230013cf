"""The layout that the plots of checks 2 and 3 share."""

from collections.abc import Sequence
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec


def panels(figure: Figure, row: SubplotSpec, case: str, summaries: Sequence[str]) -> list[Axes]:
    """A titled row of the figure, with a panel for each summary."""
    part = figure.add_subfigure(row)
    part.suptitle(case, x=0.01, horizontalalignment="left", fontweight="bold", fontsize=10)
    made = list(part.subplots(1, len(summaries), sharey=True, squeeze=False)[0])
    for axes, summary in zip(made, summaries, strict=True):
        axes.set_xlabel(fill(summary, 16), fontsize=9)
    return made
