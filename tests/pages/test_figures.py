from defusedxml import ElementTree
from matplotlib.figure import Figure

from crossview.pages import COLOURS, figure_svg, plot_style


@plot_style()
def draw():
    figure = Figure()
    axes = figure.subplots()
    axes.loglog([0.01, 1000], [1, 3])
    axes.set_title(r"<script> $5 \oops $6")
    return figure


def test_labels_stay_text_and_log_axes_are_plain_numbers():
    svg = figure_svg(draw(), 'a "line"')
    root = ElementTree.fromstring(svg)
    labels = [element.text for element in root.findall(".//{*}text")]
    assert {r"<script> $5 \oops $6", "0.01", "1000"} <= set(labels)
    assert "mathdefault" not in svg
    assert root.get("aria-label") == 'a "line"'
    assert COLOURS[0].lower() in svg


def test_the_same_figure_gives_the_same_bytes():
    assert figure_svg(draw()) == figure_svg(draw())
