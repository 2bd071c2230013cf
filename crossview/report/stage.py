"""The `report` stage."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from crossview.contrasts import load_contrasts
from crossview.diagnostics import convergence
from crossview.errors import InputError
from crossview.progress import log
from crossview.report.labels import read_labels
from crossview.report.page import build_page
from crossview.storage import Run, write_csv
from crossview.storage.files import StrPath, sha256
from crossview.training.model import Model


def report(
    run: StrPath,
    *,
    labels: StrPath | pd.DataFrame | None = None,
    nouns: str | Iterable[str] = (),
    model: Model | None = None,
) -> Path:
    """Write report.html into a run that has its contrasts, and return its path.

    The folder `report` beside it gets the page's figures as SVG, its tables as CSV and its methods as text.

    Args:
        labels: A table with the columns `topic, label`, as the page saves it. Equal labels merge topics, and "-" hides
            one, in the page and in that folder.
        nouns: Nouns to give a page with their sketch, besides the few that get one anyway.
        model: The run's own model, if it is in memory already. That saves reading it again.

    Example:
        >>> webbrowser.open(report("news").resolve().as_uri())
    """
    run = Run(run)
    record: dict[str, Any] = {}
    with run.stage("report", record) as folder:
        _refuse_edited_contrasts(run)
        contrasts, model = load_contrasts(run), model or run.model()
        named = read_labels(labels, model)
        record["labels"] = {str(topic): name for topic, name in enumerate(named.given) if name}
        page = build_page(run, model, contrasts, labels=named, nouns=[nouns] if isinstance(nouns, str) else list(nouns))
        (folder / "report.html").write_bytes(page.html)
        files = folder / "report"
        files.mkdir()
        (files / "methods.txt").write_text(page.methods, encoding="utf-8")
        for name, svg in page.figures.items():
            (files / f"{name}.svg").write_text(svg, encoding="utf-8")
        for name, table in page.tables.items():
            write_csv(table, files / f"{name}.csv")
    if not (verdict := convergence(model)).converged:
        log.warning("%s", verdict.advice.replace("RUN", shlex.quote(str(run.path))))
    path = run.path / "report.html"
    log.info("Open %s in a browser.", path)
    return path


def _refuse_edited_contrasts(run: Run) -> None:
    """A table that was filtered in a spreadsheet and saved would make the page wrong."""
    for name, digest in run.record("contrasts")["files"].items():
        if not (run.path / name).is_file() or sha256(run.path / name) != digest:
            raise InputError(f"{run.path / name} has been changed or removed. Run `crossview contrasts` again.")
