"""From a table as people keep it to complete rows of numbers, factors and a 0/1 outcome."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crossview.behavioural.formula import MixedFormula, evaluate
from crossview.errors import InputError
from crossview.reading.columns import to_label
from crossview.reading.tables import find_column, to_numbers

MISSING = {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "."}
# What PsychoPy writes where no key was pressed. Elsewhere, as for a dose, "None" is a level like any other.
_NO_ANSWER = {"none", "[]"}
SUCCESSES = {"1", "yes", "true", "improved", "correct", "success", "sí", "si", "verdadero", "mejoró", "да"}
FAILURES = {"0", "no", "false", "worsened", "incorrect", "failure", "falso", "empeoró", "нет"}
_INITIALS = {"y": "yes", "n": "no", "t": "true", "f": "false"}
_NUMBER_LIKE = re.compile(r"[-+−(]?[$€£]?[\d.,\s'’]*\d([eE][-+]?\d+)?\s*[-%€)]?")


@dataclass(frozen=True)
class CompleteRows:
    """The formula's columns, under the formula's names."""

    table: pd.DataFrame
    successes: np.ndarray  # in each row
    trials: np.ndarray  # 1 in each row, unless the outcome is cbind(successes, failures)
    success: str  # the outcome's level that counts as 1
    failure: str
    notes: list[str]  # on dropped rows and doubtful levels


def complete_rows(data: pd.DataFrame, formula: MixedFormula, success: str | None) -> CompleteRows:
    """Drop incomplete rows. Predictors become floats or sorted categories; groups become categories."""
    columns = {name: tidy(data[find_column(data, name)].rename(name)) for name in formula.columns}
    for name in set(formula.predictors) - formula.factors:
        columns[name] = _numbers_if_numeric(columns[name])
    for name in formula.outcome_columns:
        columns[name] = to_numbers(columns[name]) if formula.counts else tidy_outcome(columns[name])
    table = pd.DataFrame(columns)
    if notes := describe_incomplete(table):
        table = table.dropna()
    if table.empty:
        raise InputError(" ".join(["There is no complete row.", *notes]))
    if formula.counts:
        if success is not None:
            raise InputError("--success does not apply to cbind(), whose first count is the successes.")
        successes, failures = (_counts(expression, table) for expression in formula.counts)
        if not successes.any() or not failures.any():
            raise InputError(f"{formula.outcome} needs both successes and failures.")
        trials, (one, zero) = successes + failures, formula.counts
        if not trials.all():
            notes.append(f"Rows dropped as both their counts are zero: {np.sum(trials == 0):,}.")
            table, successes, trials = table[trials > 0], successes[trials > 0], trials[trials > 0]
        coded = {name: table[name] for name in formula.outcome_columns}
    else:
        outcome, one, zero = code_outcome(table[formula.outcome], success)
        coded, successes, trials = {formula.outcome: outcome}, outcome.to_numpy(), np.ones(len(outcome))
    others = [name for name in formula.columns if name not in coded]
    for name in others:
        numeric = name in formula.predictors and name not in formula.factors and table[name].dtype == float
        coded[name] = table[name] if numeric else as_factor(table[name])
    for name in formula.predictors:
        if coded[name].nunique() == 1:
            raise InputError(f"'{name}' has only one value, {coded[name].iloc[0]}, so it cannot be a predictor.")
    for name in others:
        if coded[name].dtype == "category":
            levels = coded[name].cat.categories
            if len(twins := levels[levels.str.casefold().duplicated(keep=False)]):
                notes.append(f"Levels of '{name}' that differ only in letter case were kept apart: {list_some(twins)}.")
    return CompleteRows(pd.DataFrame(coded), successes, trials, one, zero, notes)


def _counts(expression: str, table: pd.DataFrame) -> np.ndarray:
    values = evaluate(expression, table)
    counts = values.round()
    if (wrong := ~(np.isfinite(values) & (counts >= 0) & np.isclose(values, counts, rtol=0, atol=1e-6))).any():
        raise InputError(f"In cbind(), '{expression}' must be a count, but in one row it is {values[wrong][0]:g}.")
    return counts


def describe_incomplete(table: pd.DataFrame) -> list[str]:
    """A sentence that counts the incomplete rows, if there are any."""
    empty = table.isna()
    if not (rows := empty.to_numpy().any(axis=1).sum()):
        return []
    cells = list_counts({name: count for name, count in empty.sum().items() if count})
    return [f"Incomplete rows dropped: {rows:,} of {len(table):,}. Empty cells: {cells}."]


def code_like(data: pd.DataFrame, fitted: pd.DataFrame) -> pd.DataFrame:
    """New rows, with the columns and levels of those that a model was fitted on."""
    coded = {}
    for name, model_column in fitted.items():
        column = tidy(data[find_column(data, name)])
        if model_column.dtype != "category":
            coded[name] = to_numbers(column)
        elif unknown := set(column.map(to_label)) - set(model_column.cat.categories):
            raise InputError(f"'{name}' has levels that the model has not seen: {list_some(sorted(unknown))}.")
        else:
            coded[name] = column.astype(object).map(to_label).astype(model_column.dtype)
    return pd.DataFrame(coded, data.index)


def tidy(column: pd.Series) -> pd.Series:
    """Trim text, compose its accents, and mark what R and spreadsheets write for a missing value."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    codes, values = pd.factorize(column)
    labels = [to_label(value) for value in values]
    cleaned = np.array([None if label in MISSING else label for label in labels] + [None], dtype=object)
    result = pd.Series(cleaned[codes], column.index, object, column.name)
    result.attrs = column.attrs
    if isinstance(column.dtype, pd.CategoricalDtype):  # the user's order of levels stands
        levels = dict.fromkeys(map(to_label, column.cat.categories))
        return result.astype(pd.CategoricalDtype(list(levels)))
    return result


def to_labels(column: pd.Series) -> pd.Series:
    """Ids or names as text, with None where they are missing."""
    codes, values = pd.factorize(tidy(column))
    return pd.Series(np.array([*map(to_label, values), None], object)[codes], column.index, object, column.name)


def tidy_outcome(column: pd.Series) -> pd.Series:
    """As `tidy`, and "None" is missing too, unless it is one of just two values."""
    column = tidy(column)
    values = column.dropna().unique()
    unanswered = [value for value in values if to_label(value).casefold() in _NO_ANSWER]
    return column.mask(column.isin(unanswered)) if unanswered and len(values) - len(unanswered) >= 2 else column


def code_outcome(column: pd.Series, success: str | None, *, any_levels: bool = True) -> tuple[pd.Series, str, str]:
    """The outcome as 0/1, with the spellings of 1 and 0.

    Of two levels that do not say which is the success, the later is 1, as in R; without `any_levels` they are refused.
    """
    codes, values = pd.factorize(column)
    labels = [to_label(value) for value in values]
    present = {label.casefold() for label in labels}
    keys = [_outcome_key(label, present) for label in labels]
    levels = sorted(set(keys), key=lambda key: (len(key) * key.isdigit(), key))
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = list(
            dict.fromkeys(keys[labels.index(to_label(level))] for level in column.cat.categories if level in values)
        )
    # In 1/2 coding, 1 is not the success that it is in 0/1.
    familiar = not {"0", "1"}.isdisjoint(levels) and set(levels) != {"1", "2"}
    if familiar:
        levels.sort(key=lambda key: (key == "1") - (key == "0"))
    if len(levels) != 2:
        raise InputError(
            f"The outcome '{column.name}' must be binary, but it has {len(levels)} "
            f"value{'s' * (len(levels) > 1)}: {list_some(sorted(set(labels)))}."
        )
    if success is not None:
        if (chosen := _outcome_key(str(success), present)) not in levels:
            raise InputError(f"The outcome '{column.name}' has no value '{success}', only {list_some(labels)}.")
        levels.sort(key=lambda key: key == chosen)
    elif not familiar and not any_levels:
        raise InputError(f"'{column.name}' is {' or '.join(levels)}. Say with --success which of them counts as 1.")
    is_one = np.array([key == levels[1] for key in keys])
    one, zero = ("/".join(dict.fromkeys(np.array(labels)[side])) for side in (is_one, ~is_one))
    return pd.Series(is_one[codes].astype(float), column.index, name=column.name), one, zero


def list_some(values: Iterable[object], limit: int = 8) -> str:
    shown = [" ".join(str(value).split()) for value in values]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if len(shown) > limit else "")


def list_counts(counts: dict[str, int]) -> str:
    return list_some(f"{name} ({count:,})" for name, count in counts.items())


def _outcome_key(label: str, present: set[str]) -> str:
    """One key for every spelling of success, and one for failure. `present` is all the values, in lower case."""
    whole, _, decimals = label.replace(",", ".").partition(".")
    key = whole if whole.isdigit() and not decimals.strip("0") else label.casefold()
    # A letter is a key on the keyboard, unless it stands beside its word or its opposite.
    if key in _INITIALS and (_INITIALS[key] in present or present & _INITIALS.keys() in ({"y", "n"}, {"t", "f"})):
        key = _INITIALS[key]
    return "1" if key in SUCCESSES else "0" if key in FAILURES else key


def as_factor(column: pd.Series) -> pd.Series:
    """Complete values as categories, in R's order: numbers by size, and text alphabetically."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    codes, values = pd.factorize(column)
    labels = np.array([to_label(value) for value in values], dtype=object)
    numbers = pd.to_numeric(labels, errors="coerce")
    keys = [label.casefold() for label in labels] if np.isnan(numbers).any() else numbers
    order = sorted(range(len(labels)), key=lambda index: (keys[index], labels[index]))
    return pd.Series(pd.Categorical.from_codes(np.argsort(order)[codes], labels[order]), column.index, name=column.name)


def _numbers_if_numeric(column: pd.Series) -> pd.Series:
    """Floats if most cells look like numbers, so that a stray word is an error and not a factor of 500 levels."""
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column):
        return column
    if not pd.api.types.is_numeric_dtype(column):
        counts = column.value_counts()
        counts = counts[[text.casefold() not in _NO_ANSWER for text in counts.index]]
        if sum(count for text, count in counts.items() if _NUMBER_LIKE.fullmatch(text)) <= counts.sum() / 2:
            return column
    try:
        return to_numbers(column)
    except InputError as error:
        raise InputError(f"{error} If its values are labels, write factor({column.name}).") from None
