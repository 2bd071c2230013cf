"""The whole analysis, from a user's file to tables and a page."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossview.associations.authors import Authors, read_authors
from crossview.associations.conditions import candidate_conjunctions, find_regions
from crossview.associations.conjunctions import select_conjunctions
from crossview.associations.evaluation import Evaluation
from crossview.associations.features import learn_vocabulary
from crossview.associations.settings import AssociationSettings
from crossview.associations.verdict import verdict
from crossview.associations.words import select_words
from crossview.parallel import Workers
from crossview.progress import log
from crossview.storage import output_folder, write_csv
from crossview.storage.files import StrPath, write_json

PAGE = "report.html"
_WORTH_MORE_PROCESSES = 200_000  # non-zero counts; below this, starting them takes longer than the folds


@dataclass(frozen=True, repr=False)
class Associations:
    """The result of `find_associations`. Each table is saved as a CSV file of the same name.

    Attributes:
        terms: The selected terms against each attribute: sign, correlation and corrected p.
        evaluation: Held-out r for each attribute and kind of features, at the chosen penalty.
        path: The same at every size.
        comparisons: The lasso against each rival, with standard errors.
        conjunctions: The selected kinds of author.
        conjunction_terms: The terms that each uses more or less than other authors do.
        regions: The geographic clusters.
        summary: Counts, the penalty, the settings, and notes on what was dropped.
        places: Each located author's latitude, longitude and region, for the map. Not saved.
    """

    terms: pd.DataFrame
    evaluation: pd.DataFrame
    path: pd.DataFrame
    comparisons: pd.DataFrame
    conjunctions: pd.DataFrame
    conjunction_terms: pd.DataFrame
    regions: pd.DataFrame
    summary: dict[str, Any]
    places: np.ndarray

    @property
    def verdict(self) -> str:
        """How well the selected terms predict held-out authors' attributes, in words."""
        return verdict(self.evaluation, self.comparisons)

    def save(self, output: StrPath) -> None:
        """Write the tables and the page to a new or empty folder, or over an earlier analysis."""
        with output_folder(output, "associations") as folder:
            _write(self, folder)

    def __repr__(self) -> str:
        return "<Associations: {selected_terms:,} of {terms:,} terms, {authors:,} authors>".format(**self.summary)


def find_associations(
    data: Any,
    attributes: str | Sequence[str],
    output: StrPath | None = None,
    *,
    group_by: str | None = None,
    cluster: str | None = None,
    coordinates: str | Sequence[str] | None = None,
    text_column: str = "text",
    threads: int | None = None,
    **settings: Any,
) -> Associations:
    """Find the few terms that go with authors' attributes, and the combinations of attributes that shape word use.

    >>> result = find_associations("posts.csv", ["age", "income"], group_by="user")  # doctest: +SKIP
    >>> result.terms.query("p_corrected <= 0.05")  # doctest: +SKIP

    Args:
        data: A file, a folder, a DataFrame or an iterable of records, with a text and the attributes in each row.
        attributes: The numeric columns.
        output: A folder for the tables and the page.
        group_by: Rows with the same value in this column are one author.
        cluster: Authors with the same value in this column are not independent. By default such a column is
            looked for; with `none` it is not.
        coordinates: The latitude and longitude columns, if they are not called lat and lon or the like.
        settings: The fields of `AssociationSettings`.
    """
    chosen, workers = AssociationSettings(**settings), Workers(threads)
    columns: dict[str, Any] = {
        "group_by": group_by,
        "cluster": cluster,
        "coordinates": coordinates,
        "text_column": text_column,
    }
    # The folder is claimed first, so that one that cannot be used is refused before the work.
    with nullcontext() if output is None else output_folder(output, "associations") as folder:
        result = analyse(read_authors(data, attributes, **columns), chosen, workers)
        result.summary["settings"].update(columns)
        if folder:
            _write(result, folder)
    return result


def analyse(authors: Authors, settings: AssociationSettings, workers: Workers) -> Associations:
    """Both regressions and the evaluation, on authors that have been read."""
    vocabulary = learn_vocabulary(authors, np.arange(len(authors)), settings)
    regions, region_of_author = find_regions(authors.places, settings)
    names, members = candidate_conjunctions(authors, regions, region_of_author, settings.depth)
    log.info(f"{len(authors):,} authors, {len(vocabulary.columns):,} terms, {len(names):,} conjunctions.")
    notes = list(authors.notes)
    if vocabulary.capped:
        notes.append(f"Only the {settings.max_terms:,} terms with the most authors were kept (--max-terms).")
        log.warning(notes[-1])

    evaluation = Evaluation(authors, settings, workers if authors.counts.nnz > _WORTH_MORE_PROCESSES else Workers(1))
    terms, alpha = select_words(authors, vocabulary, evaluation, settings)
    conjunctions, conjunction_terms = select_conjunctions(authors, vocabulary, names, members, settings)
    summary = {
        "authors": len(authors),
        "attributes": list(authors.attributes),
        "terms": len(vocabulary.columns),
        "selected_terms": terms["term"].nunique(),
        "lambda": alpha,
        "fold_sizes": [fold.sizes for fold in evaluation.folds],
        "candidate_conjunctions": len(names),
        "settings": {**asdict(settings), "min_authors": settings.authors_for_a_term(len(authors))},
        "notes": notes,
    }
    places = np.empty((0, 2)) if authors.places is None else authors.places
    return Associations(
        terms=terms,
        evaluation=evaluation.at("chosen"),
        path=evaluation.path(),
        comparisons=evaluation.comparisons(),
        conjunctions=conjunctions,
        conjunction_terms=conjunction_terms,
        regions=regions,
        summary=summary,
        places=np.column_stack([places, region_of_author])[region_of_author > 0],
    )


def _write(result: Associations, folder: Path) -> None:
    from crossview.associations.page import render  # matplotlib is slow to import, and the folds' workers need none

    for field in fields(result):
        if isinstance(table := getattr(result, field.name), pd.DataFrame):
            write_csv(table, folder / f"{field.name}.csv")
    write_json(result.summary, folder / "summary.json")
    (folder / PAGE).write_text(render(result), encoding="utf-8")
