"""`crossview contrasts` and `crossview check`."""

from pathlib import Path
from typing import Annotated

import typer

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A trained run.")]
Threads = Annotated[int | None, typer.Option(help="Cores to use. By default, all.")]


def contrasts(
    run: RunFolder,
    test: Annotated[
        str, typer.Option(help="documents, or paper: the published test, which gives many false findings.")
    ] = "documents",
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Compare only these two communities. Repeatable. By default, every pair."),
    ] = None,
    groups: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Words to test together: a table with columns group, word [, language, pos]."
        ),
    ] = None,
    threads: Threads = None,
) -> None:
    """Find the words that one community uses more than another within a topic."""
    from crossview.contrasts import contrasts

    contrasts(run, test=test, pairs=pair, groups=groups, threads=threads)
