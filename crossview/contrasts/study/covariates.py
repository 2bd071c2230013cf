"""The documents' columns as numbers: those to adjust for, and the one that gives the time."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crossview.contrasts.pairs import Pair, names_of, second_side
from crossview.corpus.prepared import Corpus
from crossview.errors import InputError
from crossview.reading.columns import match_column, missing_column, to_label
from crossview.reading.numbers import to_numbers

MAX_CATEGORIES = 100
_SECONDS_IN_YEAR = 365.2425 * 86400
_YEAR_FIRST = re.compile(r"\d{4}[-/]\d\d?(?:$|[-/]\d)")
_YEAR_LAST = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b.*")


class Column(NamedTuple):
    """`kind` is `numbers`, `dates` (as years, with a fraction) or `categories`. A missing value is NaN."""

    name: str
    kind: str
    values: pd.Series


class Covariates(NamedTuple):
    """What is held equal.

    Attributes:
        kinds: What each of the user's columns was read as.
        table: A row a document, and a column a term, centred on the modelled documents. A category is 0 or 1.
        spread: What each term is divided by, to be on one scale with the others.
    """

    kinds: dict[str, str]
    table: pd.DataFrame
    spread: NDArray[np.float64]

    @property
    def features(self) -> NDArray[np.float32] | None:
        return (self.table.to_numpy() / self.spread).astype(np.float32) if self.kinds else None


def read_column(corpus: Corpus, name: str, option: str) -> Column:
    """Only the modelled documents have values."""
    documents = corpus.tagged.documents
    if (found := match_column(documents.columns, name)) is None:
        raise missing_column(f"{option} {name}: the input", name, documents.columns)
    cells = documents[found][corpus.document_is_modelled].dropna()
    kind, values = _interpret(cells)
    if values.nunique() < 2:
        raise InputError(f"{option} {name}: that column {'has only one value' if values.count() else 'is empty'}.")
    return Column(found, kind, values.reindex(documents.index))


def _interpret(cells: pd.Series) -> tuple[str, pd.Series]:
    if cells.dtype.kind == "M":
        return "dates", _years(cells)
    if cells.dtype.kind != "b":
        with suppress(InputError):
            return "numbers", to_numbers(cells)
    codes, distinct = pd.factorize(cells)
    labels = pd.Series([to_label(cell) or None for cell in distinct], dtype=object)
    dates = _dates(labels.dropna(), str(cells.name))
    kind, values = ("categories", labels) if dates is None else ("dates", _years(dates).reindex(labels.index))
    return kind, values.take(codes).set_axis(cells.index)


def _dates(written: pd.Series, column: str) -> pd.Series | None:
    """None unless most cells look like dates. The column as a whole decides whether the day or the month is first."""
    if written.str.match(_YEAR_FIRST).mean() > 0.5:
        readings = [written]
    elif written.str.match(_YEAR_LAST).mean() > 0.5:
        readings = [written.str.replace(_YEAR_LAST, order, regex=True) for order in (r"\3-\2-\1", r"\3-\1-\2")]
    else:
        return None
    parsed = [pd.to_datetime(each, format="ISO8601", errors="coerce", utc=True) for each in readings]
    parsed.sort(key=lambda dates: dates.isna().sum())
    if parsed[0].isna().any():
        raise InputError(f"Column {column!r} holds {written[parsed[0].isna()].iloc[0][:40]!r}, which is not a date.")
    if parsed[-1].notna().all() and (differ := parsed[0] != parsed[-1]).any():
        raise InputError(
            f"Column {column!r} holds {written[differ].iloc[0][:40]!r}, where the day or the month could be first. "
            "Write dates as 2016-12-31."
        )
    return parsed[0]


def _years(dates: pd.Series) -> pd.Series:
    return 1970 + (pd.to_datetime(dates, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds() / _SECONDS_IN_YEAR


def time_labels(column: Column, times: Iterable[float]) -> list[str]:
    """Times as the user would write them."""
    if column.kind == "dates":
        return [str(np.datetime64(round((time - 1970) * _SECONDS_IN_YEAR), "s"))[:10] for time in times]
    return [to_label(float(f"{time:.10g}")) for time in times]


def read_time(corpus: Corpus, name: str) -> Column:
    column = read_column(corpus, name, "--over")
    if column.kind == "categories":
        try:
            to_numbers(column.values.dropna().rename(column.name))
        except InputError as error:
            raise InputError(f"--over takes numbers, or dates such as 2016-12-31. {error}") from None
    return column


def read_covariates(corpus: Corpus, names: str | Iterable[str], pairs: Iterable[Pair]) -> Covariates:
    """A category is set against the commonest one. Having no value is a category, and in numbers a term of its own."""
    columns = [read_column(corpus, name, "--adjust") for name in ([names] if isinstance(names, str) else names)]
    modelled, spread = corpus.document_is_modelled, {}
    terms: dict[str, pd.Series] = {}
    for name, kind, values in columns:
        if kind == "categories":
            levels = values.value_counts().index
            if len(levels) > MAX_CATEGORIES:
                raise InputError(
                    f"--adjust {name}: that column is not all numbers or dates, and its {len(levels):,} categories, "
                    f"such as {levels[-1][:40]!r}, are over the limit of {MAX_CATEGORIES}."
                )
            terms |= {f"{name}[{level}]": values == level for level in levels[1:]}
        else:
            terms[name], spread[name] = values.fillna(values.mean()), values.std()
        if values[modelled].isna().any():
            terms[f"{name}[]"] = values.isna()
    table = pd.DataFrame(terms, corpus.tagged.documents.index, dtype=float)
    kinds = {column.name: column.kind for column in columns}
    covariates = Covariates(kinds, table - table[modelled].mean(), np.array([spread.get(term, 1) for term in terms]))
    if kinds:
        _refuse_what_tells_the_community(corpus, covariates, pairs)
    return covariates


def _refuse_what_tells_the_community(corpus: Corpus, covariates: Covariates, pairs: Iterable[Pair]) -> None:
    community, table = corpus.tagged.community_of_document, covariates.table.to_numpy() / covariates.spread
    for pair in pairs:
        own = corpus.document_is_modelled & np.isin(community, [pair[0], *second_side(corpus, pair)])
        side, known = community[own] == pair[0], np.column_stack([table[own], np.ones(own.sum())])
        if own.any() and np.allclose(known @ np.linalg.lstsq(known, side)[0], side, atol=1e-6):
            first, second = names_of(corpus, pair)
            raise InputError(
                f"--adjust {', '.join(covariates.kinds)}: that tells whether a document is from {first} or {second}, "
                "so nothing is left to compare. For groups of related documents, prepare with --cluster."
            )
