"""The page that `crossview check` writes."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crossview.pages import COLOURS, figure_svg, plot_style, render_page
from crossview.training.settings import TrainSettings

if TYPE_CHECKING:
    from crossview.contrasts.checking import Check

_TITLES = {"random": "At random", "source": "By source", "story": "By story", "length": "By length"}
_FINDINGS_SHOWN = 30


def check_page(check: "Check", settings: TrainSettings) -> str:
    """The verdict, the p-value histograms and the false findings, as HTML."""
    columns = ["way", "split", "kind", "word", "subject", "count", "versus_count", "log2_ratio", "q"]
    return render_page(
        "crossview.contrasts",
        "check.html",
        check=check,
        settings=settings,
        headline={"false findings": len(check.findings), "tests": int(check.splits["tests"].sum())},
        histogram=figure_svg(_histograms(check), "Histograms of the p-values on the splits"),
        splits=check.splits.rename(columns={"p_under_05": "p < 0.05"}).rename(columns=_spaced),
        findings=check.findings.sort_values("q").head(_FINDINGS_SHOWN)[columns].rename(columns=_spaced),
    )


def _spaced(name: str) -> str:
    return name.replace("_", " ")


@plot_style()
def _histograms(check: "Check") -> Figure:
    bins = check.histogram
    tests = [name for name in _TITLES if name in bins]
    figure = Figure(figsize=(9, 3))
    for name, axes in zip(tests, figure.subplots(1, len(tests), sharey=True, squeeze=False)[0], strict=True):
        shares, width = bins[name] / max(bins[name].sum(), 1), 1 / len(bins)
        colours = [COLOURS[1], *[COLOURS[0]] * (len(bins) - 1)]
        axes.bar(bins["p_from"], shares, width, align="edge", color=colours, edgecolor="white")
        axes.axhline(width, color="black", linestyle="--", linewidth=1)
        axes.set(title=_TITLES[name], xlabel="p-value", xlim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.axes[0].set_ylabel("share of tests")
    return figure
