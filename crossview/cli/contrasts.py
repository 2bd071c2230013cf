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


def check(
    run: RunFolder,
    community: Annotated[str | None, typer.Option(help="The one to split. By default, the largest.")] = None,
    splits: Annotated[int, typer.Option(help="How many splits. Each trains a model.")] = 1,
    share: Annotated[float, typer.Option(help="The first side's part of the documents or clusters.")] = 0.5,
    test: Annotated[str | None, typer.Option(help="documents or paper. By default, the run's own.")] = None,
    seed: Annotated[int, typer.Option(help="Decides the splits.")] = 0,
    threads: Threads = None,
) -> None:
    """Repeat the analysis on a random split of one community, where every finding is false."""
    from crossview.contrasts import check

    check(run, community=community, splits=splits, share=share, test=test, seed=seed, threads=threads)
