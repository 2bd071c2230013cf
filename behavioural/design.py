"""The model matrices of a formula, and the checks that the data can support them."""

import warnings
from dataclasses import dataclass
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from scipy.linalg import block_diag
from scipy.optimize import linprog
from scipy.special import expit

from crossview.behavioural.columns import list_some
from crossview.behavioural.formula import FUNCTIONS, MixedFormula, RandomTerm, term_columns
from crossview.errors import InputError
from crossview.reading.columns import to_label

MAX_LEVELS = 200
MAX_COEFFICIENTS = 500
MAX_EFFECTS_PER_GROUP = 12


@dataclass(frozen=True)
class RandomDesign:
    """All the random terms of one grouping factor."""

    name: str
    groups: pd.Categorical
    columns: pd.DataFrame
    blocks: list[slice]  # the sets of columns whose effects may be correlated

    @property
    def free(self) -> np.ndarray:
        """Which entries of the covariance's Cholesky factor are estimated."""
        return block_diag(*(np.tri(block.stop - block.start) for block in self.blocks)).astype(bool)


def model_matrix(terms: Any, table: pd.DataFrame) -> tuple[pd.DataFrame, formulaic.ModelSpec]:
    """Evaluate a formula's terms, or the spec of an earlier call, on complete rows."""
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            values = terms.get_model_matrix(table, context=FUNCTIONS, output="numpy", na_action="ignore")
    except (FormulaicError, ValueError, TypeError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, InputError) else error
        raise InputError(f"Cannot evaluate the formula: {str(cause).splitlines()[0]}") from None
    matrix = pd.DataFrame(np.asarray(values, dtype=float), table.index, list(values.model_spec.column_names))
    if (broken := ~np.isfinite(matrix.to_numpy()).all(axis=0)).any():
        raise InputError(f"{list_some(matrix.columns[broken])} is infinite or undefined in some rows.")
    return matrix, values.model_spec


def check_size(formula: MixedFormula, table: pd.DataFrame) -> None:
    """Refuse a model matrix too large to be meant, before building it."""
    levels = {name: table[name].nunique() for name in formula.predictors if table[name].dtype == "category"}
    for name, count in levels.items():
        if count > MAX_LEVELS:
            raise InputError(
                f"'{name}' is text with {count:,} different values, such as '{table[name].iloc[0]}'; a factor may have "
                f"{MAX_LEVELS}. Make it numeric, or a grouping: (1 | {name})."
            )
    for terms in (formula.fixed, *(term.effects for term in formula.random)):
        count = sum(np.prod([levels.get(name, 2) - 1.0 for name in term_columns(term)]) for term in terms)
        if count > MAX_COEFFICIENTS:
            raise InputError(f"The formula has about {count:,.0f} coefficients; the limit is {MAX_COEFFICIENTS}.")


def independent_columns(matrix: np.ndarray) -> list[int]:
    """The columns that are not combinations of earlier ones: R's rule for which collinear term to drop."""
    reduced = np.asarray(np.linalg.qr(matrix, mode="r"))
    basis, kept = np.empty((len(reduced), 0)), []
    for index, column in enumerate(reduced.T):
        rest = column - basis @ (column @ basis)
        rest -= basis @ (rest @ basis)  # twice, for rounding
        if (length := np.linalg.norm(rest)) > 1e-9 * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / length])
            kept.append(index)
    return kept


def describe_collinear(matrix: pd.DataFrame, kept: list[int]) -> dict[str, list[str]]:
    """For each dropped column, the kept columns of which it is a combination."""
    if len(kept) == matrix.shape[1]:
        return {}
    scaled = matrix / np.linalg.norm(matrix, axis=0).clip(1e-300)
    base, dropped = scaled.iloc[:, kept], scaled.iloc[:, np.delete(range(matrix.shape[1]), kept)]
    weights = np.linalg.lstsq(base, dropped)[0]
    return {name: list(base.columns[np.abs(row) > 1e-6]) for name, row in zip(dropped.columns, weights.T, strict=True)}


def standardiser(columns: np.ndarray) -> np.ndarray:
    """A lower triangular T that makes `columns @ T` uncorrelated with unit mean square, whatever the user's units."""
    triangle = np.linalg.qr(columns[:, ::-1], mode="r")
    return np.tril(np.linalg.inv(triangle)[::-1, ::-1]) * np.sqrt(len(columns))


def random_designs(terms: tuple[RandomTerm, ...], table: pd.DataFrame, responses: int) -> list[RandomDesign]:
    """One design for each grouping factor, the one with the most effects first."""
    by_factor: dict[tuple[str, ...], list[RandomTerm]] = {}
    for term in terms:
        by_factor.setdefault(term.groups, []).append(term)
    designs = [_random_design(names, shared, table) for names, shared in by_factor.items()]
    for design in designs:
        _check_random(design, responses)
    return sorted(designs, key=lambda design: -len(design.groups.categories) * design.columns.shape[1])


def _random_design(names: tuple[str, ...], terms: list[RandomTerm], table: pd.DataFrame) -> RandomDesign:
    name, labels = ":".join(names), table[names[0]]
    for other in names[1:]:
        labels = labels.astype(str) + ":" + table[other].astype(str)
    groups = pd.Categorical(labels)
    matrices, widths = [], []
    for term in terms:
        if list(term.effects) == ["1"]:
            matrices.append(pd.DataFrame({"Intercept": 1.0}, table.index))
            widths.append(1)
            continue
        matrix, spec = model_matrix(term.effects, table)
        matrices.append(matrix)
        widths += [matrix.shape[1]] if term.correlated else [len(part) for part in spec.term_indices.values()]
    ends = np.cumsum(widths)
    blocks = [slice(end - width, end) for end, width in zip(ends, widths, strict=True)]
    return RandomDesign(name, groups, pd.concat(matrices, axis=1), blocks)


def _check_random(design: RandomDesign, responses: int) -> None:
    name, columns, groups = design.name, design.columns, len(design.groups.categories)
    if groups < 2:
        raise InputError(f"There is only one {name}, '{design.groups[0]}'. A mixed model needs several.")
    if columns.shape[1] > MAX_EFFECTS_PER_GROUP:
        raise InputError(f"Each {name} has {columns.shape[1]} random effects; the limit is {MAX_EFFECTS_PER_GROUP}.")
    if groups * columns.shape[1] >= responses:
        raise InputError(
            f"'{name}' has {groups * columns.shape[1]:,} random effects for {responses:,} responses. "
            f"A mixed model needs repeated rows for each {name}."
        )
    if columns.shape[1] == 1:
        return
    values = columns.to_numpy()
    if collinear := describe_collinear(columns, independent_columns(values)):
        raise InputError(f"The random effects of '{name}' are collinear: remove {list_some(collinear)} from them.")
    codes = design.groups.codes
    first_row = np.unique(codes, return_index=True)[1]
    constant = columns.columns[(values == values[first_row[codes]]).all(axis=0)].drop("Intercept", errors="ignore")
    if len(constant) and "Intercept" in columns:
        raise InputError(f"{list_some(constant)} does not vary within any {name}, so it cannot have a random slope.")


def logistic_start(
    share: np.ndarray, trials: np.ndarray, table: pd.DataFrame, fixed: pd.DataFrame, standard: np.ndarray
) -> np.ndarray:
    """Plain logistic regression on `standard`, the standardised `fixed`, as a starting point. Refuses separation."""
    coefficients = np.zeros(standard.shape[1])
    for _ in range(30):
        log_odds = standard @ coefficients
        if np.abs(log_odds).max() > 15:
            break
        chance = expit(log_odds)
        weights = trials * chance * (1 - chance)
        step = np.linalg.solve(standard.T * weights @ standard, trials * (share - chance) @ standard)
        if np.abs(step).max() < 1e-3:
            return coefficients
        coefficients += step
    rows = np.r_[np.flatnonzero(share > 0), np.flatnonzero(share < 1)]  # a row of counts may have both outcomes
    _refuse_separation(np.arange(len(rows)) < np.sum(share > 0), table.iloc[rows], fixed.iloc[rows])
    return coefficients


def _refuse_separation(outcome: np.ndarray, table: pd.DataFrame, fixed: pd.DataFrame) -> None:
    """Look for coefficients that put no row on the wrong side and some on the right one; name the fewest that do."""
    scaled = (fixed / np.abs(fixed).max()).to_numpy()
    signed, rows = np.unique((2 * outcome - 1)[:, None] * scaled, axis=0, return_index=True)
    both = np.hstack([signed, -signed])
    found = linprog(np.ones(both.shape[1]), -both, np.zeros(len(both)), both.sum(axis=0, keepdims=True), [len(both)])
    if found.success:
        weights = np.abs(np.subtract(*found.x.reshape(2, -1)))
        names = [name for name in fixed.columns[weights > 1e-6 * weights.max()] if name != "Intercept"]
        row = table.round(4).iloc[rows[np.argmax(both @ found.x)]]
        example = list_some(f"{name} = {to_label(value)}" for name, value in row.items())
        raise InputError(
            f"Separation: the outcome is perfectly predicted in some rows by {list_some(names)}, as where {example}. "
            "An odds ratio would be infinite. Merge levels, drop the term or collect more data."
        )
