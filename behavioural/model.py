"""The binary logit mixed model, as a statsmodels model."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import expit
from statsmodels.base.model import LikelihoodModel, LikelihoodModelResults, LikelihoodResultsWrapper

from crossview.behavioural import design
from crossview.behavioural.columns import complete_rows, list_some
from crossview.behavioural.formula import parse_formula, term_columns
from crossview.behavioural.likelihood import Grouping, Likelihood
from crossview.behavioural.results import MixedLogitResults
from crossview.errors import InputError

DEFAULT_POINTS = 25
MAX_POINTS = 100
# Effects outside the largest grouping are held in dense matrices.
MAX_CROSSED_EFFECTS = 4_000
MAX_CROSSED_CELLS = 30_000_000
# The fit is in log odds for each standard deviation of a predictor, so this curvature is a standard error of 10.
_FLAT = 1e-2


class MixedLogit(LikelihoodModel):
    """A logistic regression with normal random effects, fitted by maximum likelihood as lme4's `glmer` does.

    `formula` is lme4's, such as `"y ~ a * b + (1 + b | participant) + (1 | item)"`. `quadrature` is the number of
    adaptive Gauss-Hermite points: by default 25 where there is a single random effect, and otherwise 1, which is
    Laplace's approximation. `success` names the outcome's level that counts as 1, where that is not obvious.
    Counts go on the left as `cbind(successes, failures)`.
    Incomplete rows and collinear columns are dropped, and the results' `notes` say so.

        results = MixedLogit("correct ~ group * time + (1 | participant)", data).fit()
        print(results.summary(), results.anova())

    As in statsmodels' `MixedLM`, the parameters are the fixed effects followed by those of the random effects:
    the entries of their covariance's Cholesky factor.
    """

    def __init__(
        self, formula: str, data: pd.DataFrame, *, quadrature: int | None = None, success: str | None = None
    ) -> None:
        self.formula_text, self.terms = formula, parse_formula(formula)
        self.rows = complete_rows(data, self.terms, success)
        table = self.rows.table
        design.check_size(self.terms, table)
        self.random = design.random_designs(self.terms.random, table, int(self.rows.trials.sum()))
        self.points = self._choose_points(quadrature)
        self._check_groupings()
        self.all_columns, self.spec = design.model_matrix(self.terms.fixed, table)
        kept = design.independent_columns(self.all_columns.to_numpy())
        self.collinear = design.describe_collinear(self.all_columns, kept)
        self.fixed = self.all_columns.iloc[:, kept]
        share = pd.Series(self.rows.successes / self.rows.trials, table.index, name=self.terms.outcome)
        super().__init__(share, self.fixed, hasconst="Intercept" in self.fixed)
        self.k_fe = len(kept)
        self.data.param_names = [*self.fixed.columns, *self._random_parameter_names()]
        self._standardise()

    @classmethod
    def from_formula(cls, formula: str, data: pd.DataFrame, **options: Any) -> Self:
        """The same as the constructor, under statsmodels' usual name."""
        return cls(formula, data, **options)

    @property
    def fixed_table(self) -> pd.DataFrame:
        """The fitted rows of the columns that the fixed effects use."""
        return self.rows.table[list(dict.fromkeys(name for term in self.terms.fixed for name in term_columns(term)))]

    def _choose_points(self, quadrature: int | None) -> int:
        single = len(self.random) == 1 and self.random[0].columns.shape[1] == 1
        if quadrature is None:
            return DEFAULT_POINTS if single else 1
        if not 1 <= quadrature <= MAX_POINTS:
            raise InputError(f"Quadrature takes 1 to {MAX_POINTS} points, not {quadrature}.")
        if quadrature > 1 and not single:
            raise InputError(
                "Quadrature needs a single random effect. Slopes and crossed groups take 1 point (Laplace)."
            )
        return quadrature

    def _check_groupings(self) -> None:
        first, *rest = (len(part.groups.categories) * part.columns.shape[1] for part in self.random)
        if sum(rest) > MAX_CROSSED_EFFECTS or first * sum(rest) > MAX_CROSSED_CELLS:
            raise InputError(
                f"Too many random effects: {first:,} for '{self.random[0].name}' and {sum(rest):,} for the rest. "
                f"The limits are {MAX_CROSSED_EFFECTS:,} for the rest and {MAX_CROSSED_CELLS:,} for the product."
            )
        for part in self.random:
            successes = np.bincount(part.groups.codes, self.rows.successes)
            if np.all((successes == 0) | (successes == np.bincount(part.groups.codes, self.rows.trials))):
                raise InputError(
                    f"Separation: each {part.name} always has the same outcome, so no model can be fitted."
                )

    def _random_parameter_names(self) -> list[str]:
        return [
            f"{part.name} chol[{part.columns.columns[row]}, {part.columns.columns[column]}]"
            for part in self.random
            for row, column in zip(*np.nonzero(part.free), strict=True)
        ]

    def _standardise(self) -> None:
        """Fit on orthonormal columns, so that units and offsets cannot matter. `_to_params` maps the result back."""
        fixed_map = design.standardiser(self.exog)
        self.standard_exog = self.exog @ fixed_map
        groupings, maps = [], []
        for part in self.random:
            columns = part.columns.to_numpy()
            maps.append(block_diag(*(design.standardiser(columns[:, block]) for block in part.blocks)))
            groupings.append(Grouping(part.groups.codes.astype(np.intp), columns @ maps[-1], part.free))
        self._likelihood = Likelihood(self.rows.successes, self.rows.trials, self.standard_exog, groupings, self.points)
        self._random_map = block_diag(*maps)
        row, column = np.nonzero(self._likelihood.free)
        self._to_params = block_diag(fixed_map, self._random_map[np.ix_(row, row)] * (column[:, None] == column))

    def loglike(self, params: np.ndarray) -> float:
        """The marginal log-likelihood."""
        return self._likelihood.loglike(np.linalg.solve(self._to_params, params))

    def score(self, params: np.ndarray) -> np.ndarray:
        """The exact gradient of `loglike`."""
        return np.linalg.solve(self._to_params.T, self._likelihood.score(np.linalg.solve(self._to_params, params)))

    def hessian(self, params: np.ndarray) -> np.ndarray:
        """The second derivatives of `loglike`."""
        back = np.linalg.inv(self._to_params)
        return back.T @ self._likelihood.hessian(back @ np.asarray(params)) @ back

    def predict(self, params: np.ndarray, exog: np.ndarray | None = None) -> np.ndarray:
        """The probability of a 1 for a typical group: one whose random effects are zero."""
        return expit((self.exog if exog is None else exog) @ np.asarray(params)[: self.k_fe])

    def fit(self, maxiter: int = 500) -> LikelihoodResultsWrapper:
        """Maximise the likelihood. Separation and failure to converge raise `InputError`."""
        likelihood = self._likelihood
        start = design.logistic_start(self.endog, self.rows.trials, self.fixed_table, self.fixed, self.standard_exog)
        spread = 0.7 * np.eye(len(likelihood.free))[likelihood.free]
        best, flat_directions = fit_to_maximum(likelihood, np.concatenate([start, spread]), maxiter)
        self._check_maximum(best.params, flat_directions)

        # The likelihood is the same for either sign of a column of the Cholesky factor; make its diagonal positive.
        factor = self._random_map @ likelihood.factor(best.params)
        signs = np.broadcast_to(np.where(np.diag(factor) < 0, -1, 1), factor.shape)[likelihood.free]
        to_params = np.concatenate([np.ones(self.k_fe), signs])[:, None] * self._to_params
        results = MixedLogitResults(self, best, to_params)
        first_column = first_effect = 0
        for part in self.random:
            names, groups = part.columns.columns, part.groups.categories
            own = slice(first_column, first_column + len(names))
            modes = likelihood.mode[first_effect : first_effect + len(groups) * len(names)].reshape(len(groups), -1)
            results.cov_re[part.name] = pd.DataFrame(factor[own, own] @ factor[own, own].T, names, names)
            results.random_effects[part.name] = pd.DataFrame(modes @ factor[own, own].T, groups, names)
            first_column, first_effect = own.stop, first_effect + modes.size
        results.singular = bool(np.linalg.svd(likelihood.factor(best.params), compute_uv=False).min() < 1e-3)
        results.notes = self._notes(results.singular, np.abs(best.params[self.k_fe :]).max())
        return LikelihoodResultsWrapper(results)

    def _check_maximum(self, parameters: np.ndarray, flat_directions: np.ndarray) -> None:
        likelihood = self._likelihood
        all_right = np.array_equal(likelihood.successes, likelihood.trials * (likelihood.log_odds > 0))
        if all_right and np.abs(parameters[self.k_fe :]).max() > 3:
            raise InputError(
                f"Separation: within each {self.random[0].name} the predictors give the outcome without fail, "
                "so the variance between them would be infinite."
            )
        if np.abs(flat_directions[: self.k_fe]).max(initial=0) > 0.05:
            raise InputError(
                "The model did not converge: the likelihood is flat in a fixed effect, as when a condition nearly "
                "always has the same outcome. Try fewer interactions or random slopes."
            )

    def _notes(self, singular: bool, largest_spread: float) -> list[str]:
        notes = list(self.rows.notes)
        if self.collinear:
            causes = (
                f"{name} (collinear with {' and '.join(sources)})" if sources else f"{name} (no rows)"
                for name, sources in self.collinear.items()
            )
            notes.append(
                f"Dropped from the model: {list_some(causes)}. The data cannot tell collinear terms apart, "
                "so the coefficient that stays carries the effect of both."
            )
        if singular:
            notes.append(
                "The fit is singular: some variation between groups is estimated as zero, or a correlation as ±1. "
                "This is common, and the tests of fixed effects still apply."
            )
        if self.points == 1 and largest_spread > 3:
            notes.append("Groups differ very widely, and Laplace's approximation may then misjudge effect sizes.")
        for part in self.random:
            if (count := len(part.groups.categories)) < 20:
                notes.append(f"'{part.name}' has only {count} groups. With so few, Wald p-values tend to be too small.")
        return notes


def fit_to_maximum(
    model: LikelihoodModel, start: np.ndarray, maxiter: int
) -> tuple[LikelihoodModelResults, np.ndarray]:
    """Call statsmodels' `fit`, again if need be, until a maximum is less than a thousandth of a standard error away.

    Returns its results, and the directions along which the data say nothing, as a singular fit has. statsmodels would
    then give no covariance at all, so it is taken over the other directions.
    """
    rows = len(model.endog)  # statsmodels divides the likelihood by this
    curvatures, directions = np.linalg.eigh(-model.hessian(start))
    for _ in range(5):
        guess = directions / np.maximum(np.abs(curvatures), 1) @ directions.T
        bfgs = {"min_method": "BFGS", "hess_inv0": rows * (guess + guess.T) / 2, "gtol": 1e-5 / rows}
        results = model.fit(start, "minimize", maxiter, disp=False, skip_hessian=True, warn_convergence=False, **bfgs)
        start = results.params
        curvatures, directions = np.linalg.eigh(-model.hessian(start))
        if curvatures[0] < -_FLAT:
            # A variance of zero always has zero gradient, even where it is a saddle.
            start = start + 0.1 * directions[:, 0]
        elif np.sum((model.score(start) @ directions) ** 2 / np.maximum(curvatures, _FLAT)) < 1e-6:
            curved = curvatures > _FLAT
            results.df_resid = rows - len(start)
            results.normalized_cov_params = directions[:, curved] / curvatures[curved] @ directions[:, curved].T
            return results, directions[:, ~curved]
    raise InputError(
        "The model did not converge: the data may be too few for it. Try fewer random slopes or interactions."
    )
