"""A user's rows to one row for each author: term counts, attributes, place and cluster."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crossview.associations.settings import MIN_AUTHORS, MIN_CLUSTERS, split_names
from crossview.associations.terms import count_terms
from crossview.corpus.clusters import group_by_value, resemblance
from crossview.errors import InputError
from crossview.progress import log
from crossview.reading import Source, parse_sources, read_documents
from crossview.reading.columns import column_key, match_column, missing_column, to_label
from crossview.reading.numbers import ROWS_THAT_SHOW_NUMBERS
from crossview.reading.tables import number_style, to_numbers

MAX_ATTRIBUTES = 40
LARGEST_VALUE = 1e30  # statistics packages write larger ones for "missing"
_VARIANCE_WITHIN_AN_AUTHOR = 0.1
_FEWEST_REPEATED_AUTHORS = 10  # two for each fold
_AUTHOR_COLUMN = re.compile(
    r"(?i)user|usuario|author|autor|автор|account|speaker|writer|name|handle|participant|respondent|id$"
)
_COORDINATE_NAMES = (("lat", "latitude"), ("lon", "lng", "long", "longitude"))


@dataclass(frozen=True)
class Authors:
    """Row i of each field is the same author.

    Attributes:
        places: Latitude and longitude in degrees, NaN where unknown. None if the data has no coordinates.
        clusters: Authors with the same number are not independent.
        notes: What was dropped, averaged or assumed, in plain words.
    """

    terms: np.ndarray
    counts: sparse.csr_array
    attributes: pd.DataFrame
    places: np.ndarray | None
    clusters: np.ndarray
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.attributes)


def read_authors(
    data: Any,
    attributes: str | Sequence[str],
    *,
    group_by: str | None = None,
    cluster: str | None = None,
    coordinates: str | Sequence[str] | None = None,
    text_column: str = "text",
) -> Authors:
    """Read a file, folder, DataFrame or iterable of records. The options are those of `find_associations`."""
    names = _attribute_names(attributes)
    axes = _COORDINATE_NAMES if coordinates is None else _coordinate_names(coordinates)
    # Terms are counted as written, so the language is left undetermined.
    [source] = parse_sources({"authors:und": data})
    discover = cluster is None
    cluster = None if cluster and cluster.lower() == "none" else cluster
    required = [*names, *filter(None, (group_by, cluster)), *(axis[0] for axis in axes if coordinates is not None)]
    terms, counts, rows, others = _read_rows(source, required, [name for axis in axes for name in axis], text_column)

    notes: list[str] = []
    author = _number_labels(rows[group_by], "is an author", notes) if group_by else np.arange(len(rows))
    counts = indicator(author) @ counts
    values = _attribute_values(rows, names, author, notes)
    kept = _usable(values, counts, notes)
    values = values[kept].reset_index(drop=True)
    if cluster:
        clusters = _named_clusters(rows[cluster], author, kept, notes)
    elif discover:
        labels = others.groupby(author).first()[kept]
        found = _repeated_authors(labels, values, counts[kept], notes)
        clusters = _clusters_of_equal_attributes(values, notes) if found is None else found
    else:
        clusters = np.arange(len(values))
    places = _places(rows, axes, author, kept, notes)
    for note in notes:
        log.warning(note)
    return Authors(terms, counts[kept], values, places, clusters, tuple(notes))


def indicator(groups: np.ndarray) -> sparse.csr_array:
    """The matrix that sums rows within groups numbered from 0."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def _authors(count: int) -> str:
    return "1 author" if count == 1 else f"{count:,} authors"


def _attribute_names(attributes: str | Sequence[str]) -> list[str]:
    names = list({column_key(name): name for name in split_names(attributes)}.values())
    if not 1 <= len(names) <= MAX_ATTRIBUTES:
        raise InputError(
            f"--attributes takes 1 to {MAX_ATTRIBUTES} numeric columns, as in age,income; got {len(names)}."
        )
    return names


def _coordinate_names(coordinates: str | Sequence[str]) -> tuple[tuple[str, ...], ...]:
    names = split_names(coordinates)
    if len(names) != 2:
        raise InputError("--coordinates takes two columns, latitude and then longitude, as in lat,lon.")
    return tuple((name,) for name in names)


def _read_rows(
    source: Source, required: list[str], optional: list[str], text_column: str
) -> tuple[np.ndarray, sparse.csr_array, pd.DataFrame, pd.DataFrame]:
    """Stream the texts into counts. The named columns keep their cells, and the others only a hash of each."""
    cells: defaultdict[str, list[Any]] = defaultdict(list)
    hashes: dict[str, array[float]] = {}
    fields_seen: dict[str, None] = {}
    first_rows: list[dict[str, Any]] = []

    @cache
    def layout(fields: tuple[str, ...]) -> dict[str, str | None]:
        fields_seen.update(dict.fromkeys(fields))
        return {name: match_column(fields, name) for name in (*required, *optional)}

    def texts() -> Iterator[str]:
        for row, document in enumerate(read_documents([source], text_column=text_column, unique_ids=False)):
            record = {"id": document.id, **document.columns}
            if len(first_rows) < ROWS_THAT_SHOW_NUMBERS:
                first_rows.append(document.columns)
            for name, field in layout(tuple(record)).items():
                cells[name].append(record[field] if field else None)
            for field in record.keys() - layout(tuple(record)).values():
                if label := to_label(record[field]):
                    column = hashes.setdefault(field, array("d"))
                    column.extend([np.nan] * (row - len(column)) + [hash(label) >> 11])
            yield document.text

    terms, counts = count_terms(texts())
    present = {column_key(field) for field in fields_seen}
    for name in required:
        if column_key(name) not in present:
            raise missing_column(source.label, name, fields_seen)
    rows = pd.DataFrame({name: column for name, column in cells.items() if column_key(name) in present}, dtype=object)
    file = source.path if source.path and source.path.is_file() else None
    rows.attrs = number_style(pd.DataFrame(first_rows, dtype=object), file, [text_column, *required])
    others = {field: pd.Series(np.asarray(hashes[field])) for field in fields_seen if field in hashes}
    return terms, counts, rows, pd.DataFrame(others, index=rows.index)


def _number_labels(column: pd.Series, blank_means: str, notes: list[str]) -> np.ndarray:
    """Number the labels in order of appearance, with a new number for each blank."""
    labels = [to_label(value) or row for row, value in enumerate(column)]
    blanks = sum(isinstance(label, int) for label in labels)
    if blanks == len(labels):
        raise InputError(f"Column {column.name!r} is empty.")
    if blanks:
        notes.append(f"{blanks:,} rows have nothing in column {column.name!r}; each {blank_means} of its own.")
    return pd.factorize(np.array(labels, dtype=object))[0]


def _attribute_values(rows: pd.DataFrame, names: list[str], author: np.ndarray, notes: list[str]) -> pd.DataFrame:
    by_author = pd.DataFrame({name: to_numbers(rows[name]) for name in names}).groupby(author)
    varies = by_author.nunique() > 1
    for name, authors in varies.sum().items():
        if authors:
            notes.append(f"Column {name!r} differs between the rows of {_authors(authors)}; the mean is used.")
    # The mean of equal numbers can differ from them in the last digit.
    return by_author.first().mask(varies, by_author.mean())


def _usable(values: pd.DataFrame, counts: sparse.csr_array, notes: list[str]) -> np.ndarray:
    missing, silent = values.isna(), np.diff(counts.indptr) == 0
    for name in values.columns[missing.all()]:
        raise InputError(f"Column {name!r} holds no numbers. Leave it out of --attributes.")
    for name in values.columns[values.abs().max() > LARGEST_VALUE]:
        raise InputError(f"Column {name!r} holds {values[name].abs().max():g}; the limit is {LARGEST_VALUE:g}.")
    incomplete = missing.any(axis=1).to_numpy()
    dropped = []
    if incomplete.any():
        causes = ", ".join(f"{name}: {number:,}" for name, number in missing.sum().items() if number)
        dropped.append(f"Dropped {_authors(incomplete.sum())} with a missing attribute ({causes}).")
    if (silent & ~incomplete).any():
        dropped.append(f"Dropped {_authors((silent & ~incomplete).sum())} with no text.")
    kept = ~incomplete & ~silent
    if kept.sum() < MIN_AUTHORS:
        raise InputError(" ".join([f"The analysis needs {MIN_AUTHORS} authors and has {kept.sum()}.", *dropped]))
    for name in values.columns[values[kept].nunique() == 1]:
        raise InputError(
            f"Column {name!r} is constant: always {values[name][kept].iloc[0]:g}. Leave it out of --attributes."
        )
    notes += dropped
    return kept


def _named_clusters(column: pd.Series, author: np.ndarray, kept: np.ndarray, notes: list[str]) -> np.ndarray:
    first = column.map(to_label).replace("", None).groupby(author).first()
    clusters = _number_labels(first[kept], "is a cluster", notes)
    if clusters.max() + 1 < MIN_CLUSTERS:
        raise InputError(f"Column {column.name!r} has {clusters.max() + 1} values; --cluster needs {MIN_CLUSTERS}.")
    notes.append(
        f"Authors with the same {column.name} stay together in folds and tests ({clusters.max() + 1:,} clusters)."
    )
    return clusters


def _repeated_authors(
    labels: pd.DataFrame, values: pd.DataFrame, counts: sparse.csr_array, notes: list[str]
) -> np.ndarray | None:
    """The clusters of a column whose rows share their attributes and resemble each other, as one user's posts do."""
    best, strongest = None, 0.0
    for name in labels:
        grouping = group_by_value(labels[name])
        groups = grouping.codes.max() + 1
        if not 1 < groups < len(values):
            continue
        # The share of each attribute's variance that lies within groups is 1 by chance, and 0 for an author's own.
        within = (values - values.groupby(grouping.codes).transform("mean")).pow(2).sum() / (len(values) - groups)
        if (within / values.var()).min() > _VARIANCE_WITHIN_AN_AUTHOR:
            continue
        # A few bands of an attribute, such as age groups, differ in words through the very association that is sought.
        is_band = groups < MIN_CLUSTERS and not _AUTHOR_COLUMN.search(name)
        measured = resemblance(lambda rows: (counts[rows], None), grouping.codes, np.zeros(len(values), int))
        if measured.beyond_chance and not is_band and (best is None or measured.correlation > strongest):
            best, strongest = grouping, measured.correlation
    if best is None:
        return None
    groups = best.codes.max() + 1
    if groups < _FEWEST_REPEATED_AUTHORS:
        raise InputError(
            f"All rows come from {groups} values of {best.column!r}, too few authors to test. "
            "If the rows are independent, add --cluster none."
        )
    notes.append(
        f"Rows with the same {best.column} resemble each other, so they stay together in folds and tests "
        f"({groups:,} clusters{', too few to show much' * int(groups < MIN_CLUSTERS)}); --cluster none turns this off."
    )
    return best.codes


def _clusters_of_equal_attributes(values: pd.DataFrame, notes: list[str]) -> np.ndarray:
    """Attributes of a district or school repeat for all its authors, who also share its local words.

    Taking such authors as one unit costs little where the ties are chance, as long as the units are many and small.
    Ties in one attribute alone are usually just its rounding, unless it has very many values.
    """
    clusters = values.groupby(list(values.columns), sort=False).ngroup().to_numpy()
    sizes = np.bincount(clusters)
    fine_grained = len(sizes) >= (50 if values.shape[1] > 1 else 150)
    if not fine_grained or not 1 < sizes.max() <= 0.05 * len(values):
        return np.arange(len(values))
    notes.append(
        "Authors with identical attributes, as in one district, stay together in folds and tests "
        f"({len(sizes):,} clusters)."
    )
    return clusters


def _places(
    rows: pd.DataFrame, axes: Sequence[Sequence[str]], author: np.ndarray, kept: np.ndarray, notes: list[str]
) -> np.ndarray | None:
    """Each author's first complete pair of coordinates."""
    names = [name for axis in axes for name in [name for name in axis if name in rows][:1]]
    if len(names) < 2:
        return None
    degrees = np.column_stack([to_numbers(rows[name]) for name in names])
    for name, column, limit in zip(names, degrees.T, (90, 360), strict=True):
        if (outside := column[np.abs(column) > limit]).size:
            raise InputError(
                f"Column {name!r} holds {outside[0]:g}, which is no {'latitude' if limit == 90 else 'longitude'} in "
                "degrees. Name the right columns with --coordinates, or rename this one."
            )
    degrees[np.isnan(degrees).any(axis=1)] = np.nan
    places = pd.DataFrame(degrees).groupby(author).first().to_numpy()[kept]
    if unknown := np.isnan(places[:, 0]).sum():
        notes.append(f"No coordinates for {_authors(unknown)}: kept, but in no region.")
    return places
