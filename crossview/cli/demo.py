"""`crossview demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="RUN", help="The run folder to make.")] = Path(
        "demo"
    ),
    seed: Annotated[int, typer.Option(help="Another seed gives other texts.")] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model trained in RUN.")] = False,
    threads: Annotated[int | None, typer.Option(help="Cores to use. Default: all.")] = None,
) -> None:
    """Go from raw text to a report, offline, on a synthetic English and Spanish corpus with planted contrasts."""
    from crossview.demo import demo as run_demo

    run_demo(output, seed=seed, overwrite=overwrite, threads=threads)
