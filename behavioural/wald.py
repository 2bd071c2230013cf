"""The hypotheses behind the tests of terms and the simple effects. statsmodels' `wald_test` and `t_test` test them.

`standard` is the fit on the model's standardised columns, where the arithmetic is well conditioned.
"""

from itertools import product
from typing import TYPE_CHECKING, Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.parser.types import Factor, Term
from statsmodels.base.model import LikelihoodModelResults

from crossview.behavioural.design import independent_columns, model_matrix
from crossview.behavioural.formula import term_columns
from crossview.errors import InputError

if TYPE_CHECKING:
    from crossview.behavioural.model import MixedLogit

# A number with more values than this is held at its quartiles.
MAX_LISTED_VALUES = 6


def odds_table(results: LikelihoodModelResults, contrasts: np.ndarray, alpha: float) -> pd.DataFrame:
    """Contrasts of the fixed effects in log odds, with their odds ratios, Wald intervals and p-values."""
    columns = ["estimate", "se", "odds_ratio", "lower", "upper", "z", "p"]
    if not len(contrasts):
        return pd.DataFrame(columns=columns, dtype=float)
    test = results.t_test(_over_all_parameters(contrasts, results), use_t=False)
    with np.errstate(over="ignore"):  # an intercept far outside the data, as at year 0
        odds = np.exp([test.effect, *test.conf_int(alpha).T])
    values = map(np.ravel, (test.effect, test.sd, *odds, test.tvalue, test.pvalue))
    return pd.DataFrame(dict(zip(columns, values, strict=True)))


def _over_all_parameters(contrasts: np.ndarray, results: LikelihoodModelResults) -> np.ndarray:
    return np.pad(contrasts, [(0, 0), (0, len(results.params) - contrasts.shape[1])])


def term_tests(model: "MixedLogit", standard: LikelihoodModelResults, typ: int) -> pd.DataFrame:
    """Each hypothesis is that the whitened estimate is zero along what a term adds to the others' span.

    That equals car's hypothesis matrices, and plainly depends on spans alone, not on how factors are coded.
    """
    if typ not in (2, 3):
        raise InputError(f"Wald tests are of type 2 or 3, not {typ}.")
    matrix, spec = (model.all_columns, model.spec) if typ == 2 else _sum_coded(model)
    coordinates = model.standard_exog.T @ matrix.to_numpy()
    lengths = np.linalg.norm(coordinates, axis=0)
    coordinates = coordinates / np.where(lengths > 0, lengths, 1)
    whiten = np.linalg.inv(np.linalg.cholesky(standard.cov_params()[: model.k_fe, : model.k_fe]))
    kept = set(independent_columns(coordinates))
    terms = list(model.spec.terms)
    # A term that was dropped whole has left the model, as in lme4.
    columns: list[list[int]] = [own if kept.intersection(own) else [] for own in spec.term_indices.values()]

    rows = []
    for term, own in zip(terms, columns, strict=True):
        if term.degree == 0 and typ == 2:
            continue
        others = [
            index
            for other, theirs in zip(terms, columns, strict=True)
            if other != term and (typ == 3 or not set(term.factors) <= set(other.factors))
            for index in theirs
        ]
        span = coordinates[:, others + own]
        independent = independent_columns(span) if own else []
        added = sum(index >= len(others) for index in independent)
        chisq = p = np.nan
        if added:
            basis = np.linalg.qr(whiten @ span[:, independent]).Q[:, -added:]
            test = standard.wald_test(_over_all_parameters(basis.T @ whiten, standard), use_f=False, scalar=True)
            chisq, p = float(test.statistic), float(test.pvalue)
        name = ":".join(factor.expr for factor in term.factors) if term.degree else "Intercept"
        rows.append((name, chisq, added, p))
    return pd.DataFrame(rows, columns=["term", "chisq", "df", "p"])


def _sum_coded(model: "MixedLogit") -> tuple[pd.DataFrame, formulaic.ModelSpec]:
    def recode(factor: Factor) -> Factor:
        if factor not in model.spec.factor_contrasts:
            return factor
        values = f"`{factor.expr}`" if factor.eval_method is Factor.EvalMethod.LOOKUP else factor.expr
        return Factor(f"C({values}, contr.sum)", eval_method="python")

    terms = [Term(map(recode, term.factors)) for term in model.spec.terms]
    return model_matrix(formulaic.Formula(terms), model.rows.table)


def simple_effects(
    model: "MixedLogit", standard: LikelihoodModelResults, of: str, within: str, step: float, alpha: float
) -> pd.DataFrame:
    """Differences between predictions on a grid: `effect, contrast, within, level`, then the odds table."""
    table = model.fixed_table
    if of == within or not {of, within} <= set(table.columns):
        raise InputError(f"Simple effects need two of the fixed effects' columns: {', '.join(table.columns)}.")
    # Columns that share no term with `of` cancel in the difference, so one value of them is enough.
    partners = {name for term in model.spec.terms if of in term_columns(term) for name in term_columns(term)}
    grid = {name: _typical_values(table[name])[: None if name in partners else 1] for name in table.columns}

    def mean_row(value: Any, level: Any) -> np.ndarray:
        values = {**grid, of: [value], within: [level]}
        points = pd.DataFrame(product(*values.values()), columns=list(values)).astype(table.dtypes)
        return model_matrix(model.spec, points)[0].to_numpy().mean(axis=0)

    if table[of].dtype == "category":
        first, *rest = table[of].cat.categories
        contrasts = {f"{level} vs {first}": (first, level) for level in rest}
    elif any(of in term_columns(Term([factor])) and factor.expr != of for factor in model.spec.factors):
        # Inside a function, as in log(x), a step has no one effect, and could leave the function's domain.
        low, high = np.quantile(table[of].unique(), [0.25, 0.75], method="nearest")
        contrasts = {f"{high:.6g} vs {low:.6g}": (low, high)}
    else:
        contrasts = {f"rise of {step:g}": (table[of].mean() - step / 2, table[of].mean() + step / 2)}
    labels = list(product(contrasts, _listed_values(table[within])))
    rows = np.array([mean_row(contrasts[name][1], at) - mean_row(contrasts[name][0], at) for name, at in labels])

    # A contrast that the data cannot estimate, as for an empty cell, is no combination of the data's rows.
    lengths = np.linalg.norm(model.all_columns, axis=0).clip(1e-12)
    coordinates, rows = model.standard_exog.T @ model.all_columns.to_numpy() / len(table) / lengths, rows / lengths
    weights = np.linalg.lstsq(coordinates.T, rows.T)[0].T
    estimable = np.flatnonzero(np.abs(weights @ coordinates - rows).max(axis=1) <= 1e-6 * np.abs(rows).max(axis=1))
    odds = odds_table(standard, weights[estimable], alpha).set_axis(estimable)
    names = [(of, name, within, at if isinstance(at, str) else f"{at:.6g}") for name, at in labels]
    return pd.DataFrame(names, columns=["effect", "contrast", "within", "level"]).join(odds)


def _typical_values(column: pd.Series) -> list:
    return list(column.cat.categories) if column.dtype == "category" else [column.mean()]


def _listed_values(column: pd.Series) -> list:
    if column.dtype == "category":
        return list(column.cat.categories)
    if column.nunique() <= MAX_LISTED_VALUES:
        return sorted(column.unique())
    return list(column.quantile([0.25, 0.5, 0.75]).unique())
