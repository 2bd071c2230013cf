"""`crossview validate`."""

import warnings
from typing import Annotated

import typer
from typer import Option

from crossview.cli.options import OutputFolder, Seed


def validate(
    output: OutputFolder,
    quick: Annotated[bool, Option("--quick", help="Fewer draws and smaller corpora.")] = False,
    check: Annotated[
        list[int] | None, Option(metavar="N", help="Run only this check, from 1 to 6. May be repeated.")
    ] = None,
    sampler: Annotated[str, Option(metavar="exact|paper", help="The paper's update is expected to fail.")] = "exact",
    seed: Seed = None,
) -> None:
    """Check the sampler against the model as PyMC declares it. The data is synthetic. Exits with 1 on a failure."""
    warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")  # a daily notice, as PyMC imports it
    from crossview.pages import format_number
    from crossview.validation import Subject, suite

    result = suite.validate(output, quick=quick, seed=seed or 0, subject=Subject(sampler), checks=check or suite.CHECKS)
    table = result.table
    case_width, measure_width = (table[column].str.len().max() for column in ("case", "measure"))
    for title, rows in table.groupby("check"):
        typer.echo(f"\n{title}")
        for row in rows.itertuples():
            mark = typer.style(row.result, fg="green" if row.result == "pass" else "red")
            figures = f"{format_number(row.value):>8}  ({row.must_be} {format_number(row.limit)})"
            typer.echo(f"  {mark}  {row.case:{case_width}}  {row.measure:{measure_width}} {figures}")
    typer.echo(f"\n{result.verdict} Open {typer.format_filename(output / suite.PAGE)} in a browser.")
    if not result.passed:
        raise typer.Exit(1)
