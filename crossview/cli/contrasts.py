"""`crossview contrasts` and `crossview check`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from crossview.cli.options import RunFolder, Seed, Threads, given, testing, with_options


@with_options(testing)
def contrasts(
    run: RunFolder,
    corrections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Translations to add and to veto, without training again.")
    ] = None,
    threads: Threads = None,
    **options: Any,
) -> None:
    """Find where communities differ. This tests their keywords, their topic shares and their words within a topic."""
    from crossview.contrasts import contrasts

    contrasts(run, corrections=corrections, threads=threads, **given(options))


def check(
    run: RunFolder,
    community: Annotated[str | None, typer.Option(help="The one to split. By default, the largest.")] = None,
    ways: Annotated[
        list[str] | None,
        typer.Option("--way", metavar="WAY", help="random, source, story or length. Repeatable. By default, all."),
    ] = None,
    splits: Annotated[int, typer.Option(help="How many splits in each way. Each trains a model.")] = 1,
    share: Annotated[float, typer.Option(help="The first side's part of the documents or clusters.")] = 0.5,
    test: Annotated[str | None, typer.Option(help="documents or paper. By default, the run's own.")] = None,
    seed: Seed = None,
    threads: Threads = None,
) -> None:
    """Repeat the analysis on one community split in two. Every finding there is false."""
    options = given(locals())
    from crossview.contrasts import check

    check(**options)
