"""One look for matplotlib figures, and their way into a page."""

import colorsys
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct with colour blindness. The first two also serve as text on white.
COLOURS = ("#0072B2", "#C85200", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#5D5D5D", "#882255")

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.axisbelow": True,
    "axes.edgecolor": "#9aa1a9",
    "axes.grid": True,
    "axes.labelcolor": "#1d2530",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "figure.figsize": (7, 3.6),
    "font.size": 10,
    "grid.color": "#e9ebee",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",
    "svg.hashsalt": "crossview",
    "text.color": "#1d2530",
    # Labels hold users' words, where a dollar sign is not mathematics.
    "text.parse_math": False,
    "xtick.color": "#566070",
    "ytick.color": "#566070",
}


def distinct_colours(count: int) -> list[str]:
    """`COLOURS` if there are enough. Otherwise hues round the wheel, with neighbours apart in hue and lightness."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    hues = (0.57 + (place // 2 + place % 2 * ((count + 1) // 2)) / count for place in range(count))
    colours = (colorsys.hls_to_rgb(hue % 1, (0.32, 0.48, 0.64)[place % 3], 0.7) for place, hue in enumerate(hues))
    return ["#" + bytes(round(255 * part) for part in colour).hex() for colour in colours]


@contextmanager
def plot_style() -> Iterator[None]:
    """The shared style. Build a `matplotlib.figure.Figure` inside `with plot_style():` or under `@plot_style()`."""
    import matplotlib

    with matplotlib.rc_context(_STYLE):
        yield


@plot_style()
def figure_svg(figure: "Figure", description: str = "") -> Markup:
    """The figure as an `<svg>` element, fit for a page or a file of its own. Screen readers say `description`."""
    from matplotlib.ticker import LogFormatter, LogFormatterMathtext

    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            axis.set_major_formatter("{x:g}")
        if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
            axis.set_minor_formatter(LogFormatter())
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    _, _, rest = buffer.getvalue().partition("<svg")
    label = f' role="img" aria-label="{escape(description)}"' if description else ""
    return Markup(f"<svg{label}{rest}")
