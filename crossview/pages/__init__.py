"""What every HTML page shares: templates, one stylesheet and one look for figures."""

from crossview.pages.figures import COLOURS, figure_svg, plot_style
from crossview.pages.rendering import format_number, render_page

__all__ = ["COLOURS", "figure_svg", "format_number", "plot_style", "render_page"]
