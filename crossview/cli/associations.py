"""`crossview associations`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo, format_filename

from crossview.cli.options import OutputFolder, Seed, TextColumn, Threads, given


def associations(
    data: Annotated[Path, Argument(metavar="FILE", help="A table with a text and numeric attributes in each row.")],
    attributes: Annotated[str, Option(metavar="A,B,C", help="The numeric columns, separated by commas.")],
    output: OutputFolder,
    group_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows with the same value here are one author.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="COLUMN", help="Authors with the same value here are not independent; or none.")
    ] = None,
    coordinates: Annotated[
        str | None, Option(metavar="LAT,LON", help="Latitude and longitude columns. [default: lat,lon]")
    ] = None,
    text_column: TextColumn = None,
    min_authors: Annotated[
        int | None, Option(metavar="N", help="Authors who must use a term. [default: 40, or a tenth if that is fewer]")
    ] = None,
    max_terms: Annotated[int | None, Option(metavar="N", help="The largest vocabulary. [default: 10000]")] = None,
    plain_frequencies: Annotated[
        bool, Option("--plain-frequencies", help="Use frequencies as they are, not their standardised square roots.")
    ] = False,
    regions: Annotated[
        int | None, Option(metavar="N", help="Geographic clusters; 0 for none. [default: 4 to 12]")
    ] = None,
    depth: Annotated[
        int | None, Option(metavar="N", help="The most conditions in a conjunction, from 1 to 3. [default: 2]")
    ] = None,
    max_conjunctions: Annotated[
        int | None, Option(metavar="N", help="The most conjunctions to select. [default: 40]")
    ] = None,
    seed: Seed = None,
    threads: Threads = None,
) -> None:
    """Find the words that go with authors' numeric attributes. Also finds kinds of author with words of their own."""
    options = given(locals())
    from crossview.associations.analysis import PAGE, find_associations

    echo(find_associations(**options).verdict)
    echo(f"Open {format_filename(output / PAGE)} in a browser.")
