"""The page that `crossview check` writes."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crossview.pages import COLOURS, figure_svg, plot_style, render_page
from crossview.training.settings import TrainSettings

if TYPE_CHECKING:
    from crossview.contrasts.random_splits import Check

_TITLES = {
    "p_rate": "Rate",
    "p_interaction": "Interaction",
    "p_around_rate": "Rate, around",
    "p_around_interaction": "Interaction, around",
    "p": "The paper's test",
}
_FINDINGS_SHOWN = 30


def check_page(check: "Check", settings: TrainSettings) -> str:
    """The verdict, the p-value histograms and the false findings, as HTML."""
    shares = {f"{name}_under_05": f"{title}, p < 0.05" for name, title in _TITLES.items()}
    columns = ["split", "topic", "kind", "word", "count", "versus_count", "log2_ratio", "q"]
    return render_page(
        "crossview.contrasts",
        "check.html",
        check=check,
        settings=settings,
        headline={"false findings": len(check.findings), "tests": int(check.splits["tests"].sum())}
        | {shares[f"{name}_under_05"]: f"{share:.1%}" for name, share in check.small_p_shares().dropna().items()},
        histogram=figure_svg(_histograms(check), "Histograms of the p-values on the random splits"),
        splits=check.splits.rename(columns=lambda name: shares.get(name, name.replace("_", " "))),
        formats=dict.fromkeys(shares.values(), "{:.1%}"),
        findings=check.findings.nsmallest(_FINDINGS_SHOWN, "q")[columns].rename(
            columns=lambda name: name.replace("_", " ")
        ),
    )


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
