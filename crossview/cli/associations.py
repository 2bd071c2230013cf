"""`crossview associations`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def associations(
    file: Annotated[Path, typer.Argument(help="A table or folder with a text and numeric attributes in each row.")],
    attributes: Annotated[str, Option(metavar="A,B,C", help="The numeric columns, separated by commas.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A folder for the page and the tables.")],
    group_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows with the same value here are one author.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="COLUMN", help="Authors with the same value here are not independent.")
    ] = None,
    coordinates: Annotated[
        str | None, Option(metavar="LAT,LON", help="Latitude and longitude columns, if not called lat and lon.")
    ] = None,
    text_column: Annotated[str, Option(metavar="COLUMN", help="The column with the text.")] = "text",
    min_authors: Annotated[
        int | None, Option(help="Authors who must use a term. Default: 40, or a tenth of them if that is fewer.")
    ] = None,
    max_terms: Annotated[int, Option(help="The largest vocabulary.")] = 10_000,
    plain_frequencies: Annotated[
        bool, Option("--plain-frequencies", help="Use frequencies as they are, not their standardised square roots.")
    ] = False,
    regions: Annotated[
        int | None, Option(help="Geographic clusters; 0 for none. Default: 4 to 12, by the number of authors.")
    ] = None,
    depth: Annotated[int, Option(help="The most conditions in a conjunction, from 1 to 3.")] = 2,
    max_conjunctions: Annotated[int, Option(help="The most conjunctions to select.")] = 40,
    seed: Annotated[int, Option(help="Seed for the folds and the regions.")] = 0,
    threads: Annotated[int | None, Option(help="Folds to run at once. Default: one for each core.")] = None,
) -> None:
    """Find the words that go with authors' numeric attributes, and the kinds of author with words of their own."""
    from crossview.associations.analysis import PAGE, find_associations
    from crossview.associations.verdict import verdict

    result = find_associations(
        file,
        attributes,
        output,
        group_by=group_by,
        cluster=cluster,
        coordinates=coordinates,
        text_column=text_column,
        threads=threads,
        min_authors=min_authors,
        max_terms=max_terms,
        plain_frequencies=plain_frequencies,
        regions=regions,
        depth=depth,
        max_conjunctions=max_conjunctions,
        seed=seed,
    )
    typer.echo(verdict(result.evaluation, result.comparisons))
    typer.echo(f"Open {typer.format_filename(output / PAGE)}")
