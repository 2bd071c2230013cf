"""`crossview demo`."""

from pathlib import Path
from typing import Annotated

import typer

from crossview.cli.options import NewRunFolder, Threads


def demo(
    output: NewRunFolder = Path("demo"),
    seed: Annotated[int, typer.Option(help="Another seed gives other texts.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model trained in RUN.")] = False,
    threads: Threads = None,
) -> None:
    """Go from raw text to a report, offline, on a synthetic English and Spanish corpus with planted contrasts."""
    from crossview.demo import demo as run_demo

    run_demo(output, seed=seed, overwrite=overwrite, threads=threads)
