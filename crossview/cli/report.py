"""`crossview report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder that has its contrasts.")]) -> None:
    """Write report.html, one page that works offline, with its figures as SVG and its evidence as CSV."""
    from crossview.report.stage import report as write_report

    write_report(run)
