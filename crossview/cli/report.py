"""`crossview report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crossview.cli.options import RunFolder

Labels = Annotated[
    Path | None,
    Option(metavar="FILE", help="Names for topics, in the columns topic and label. Equal names merge, and - hides."),
]
Nouns = Annotated[
    list[str] | None, Option(metavar="NOUN", help="Give this noun a page in the report. May be repeated.")
]


def report(run: RunFolder, labels: Labels = None, noun: Nouns = None) -> None:
    """Write report.html, one page that works offline. Its figures are also saved as SVG, and its tables as CSV."""
    from crossview.report import report

    report(run, labels=labels, nouns=noun or ())
