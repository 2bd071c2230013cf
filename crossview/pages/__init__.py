"""What every HTML page shares: templates, one stylesheet and one look for figures."""

from crossview.pages.figures import COLOURS, distinct_colours, figure_svg, plot_style
from crossview.pages.rendering import render_page
from crossview.pages.text import format_number, format_p, listing, p_clause

__all__ = [
    "COLOURS",
    "distinct_colours",
    "figure_svg",
    "format_number",
    "format_p",
    "listing",
    "p_clause",
    "plot_style",
    "render_page",
]
