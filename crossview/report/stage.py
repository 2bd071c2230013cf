"""The `report` stage."""

from pathlib import Path

from crossview.contrasts import load_contrasts
from crossview.progress import log
from crossview.report.page import build_page
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath
from crossview.training.model import Model


def report(run: StrPath, *, model: Model | None = None) -> Path:
    """Write report.html into a run that has its contrasts, and return its path.

    The folder `report` beside it gets the page's figures as SVG, its evidence as CSV and its methods as text.

    Args:
        model: The run's own model, if it is in memory already. That saves reading it again.

    Example:
        >>> webbrowser.open(report("news").resolve().as_uri())
    """
    run = Run(run)
    with run.stage("report") as folder:
        contrasts = load_contrasts(run)
        page = build_page(run, model or run.model(), contrasts)
        (folder / "report.html").write_bytes(page.html)
        files = folder / "report"
        files.mkdir()
        (files / "methods.txt").write_text(page.methods, encoding="utf-8")
        for name, svg in page.figures.items():
            (files / f"{name}.svg").write_text(svg, encoding="utf-8")
        for name, table in page.tables.items():
            write_csv(table, files / f"{name}.csv")
    path = run.path / "report.html"
    log.info("Open %s in a browser.", path)
    return path
