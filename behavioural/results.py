"""A fitted mixed model: statsmodels' usual results, and the tables that a paper reports."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit
from statsmodels.base.model import LikelihoodModelResults
from statsmodels.iolib.summary import Summary, summary_params
from statsmodels.iolib.table import SimpleTable

from crossview.behavioural import wald
from crossview.behavioural.columns import code_like
from crossview.behavioural.design import model_matrix

if TYPE_CHECKING:
    from crossview.behavioural.model import MixedLogit


class MixedLogitResults(LikelihoodModelResults):
    """What `MixedLogit.fit` returns.

    Beside `params`, `bse`, `pvalues`, `conf_int()`, `t_test()` and the rest, it has `cov_re` and `random_effects`
    (a DataFrame for each grouping factor), `singular`, and `notes` on anything that a reader should know.
    """

    def __init__(self, model: "MixedLogit", standard: LikelihoodModelResults, to_params: np.ndarray) -> None:
        """`standard` is statsmodels' fit on standardised columns, and `to_params` maps it to the user's units."""
        covariance = standard.cov_params(to_params)
        super().__init__(model, to_params @ standard.params, covariance, cov_type="nonrobust")
        self._standard = standard
        self._cache = {"llf": standard.llf}
        self.mle_retvals = standard.mle_retvals | {"converged": True}  # the Hessian has confirmed it
        self.mle_settings = standard.mle_settings
        self.nobs = len(model.endog)
        self.df_model = model.k_fe - model.k_constant
        self.df_resid = self.nobs - len(self.params)
        self.aic = 2 * len(self.params) - 2 * self.llf
        self.bic = np.log(self.nobs) * len(self.params) - 2 * self.llf
        self.cov_re: dict[str, pd.DataFrame] = {}
        self.random_effects: dict[str, pd.DataFrame] = {}
        self.singular = False
        self.notes: list[str] = []

    @property
    def fe_params(self) -> pd.Series:
        """The fixed effects, in log odds."""
        return pd.Series(self.params[: self.model.k_fe], self.model.fixed.columns)

    @property
    def bse_fe(self) -> pd.Series:
        """Their standard errors, which allow for uncertainty in the variances."""
        return pd.Series(self.bse[: self.model.k_fe], self.model.fixed.columns)

    @property
    def fittedvalues(self) -> np.ndarray:
        """Each row's probability of a 1, given its groups' random effects."""
        log_odds = self.model.exog @ self.fe_params.to_numpy()
        for part in self.model.random:
            effects = self.random_effects[part.name].to_numpy()[part.groups.codes]
            log_odds += (part.columns.to_numpy() * effects).sum(axis=1)
        return expit(log_odds)

    @property
    def method(self) -> str:
        """How the likelihood was approximated, in words."""
        points = self.model.points
        return "Laplace approximation" if points == 1 else f"adaptive Gauss-Hermite quadrature, {points} points"

    def predict(self, exog: pd.DataFrame | None = None) -> pd.Series:
        """The probability of a 1 for a typical group, in the fitted rows or in new ones."""
        if exog is None:
            matrix = self.model.fixed
        else:
            matrix = model_matrix(self.model.spec, code_like(exog, self.model.fixed_table))[0]
        return pd.Series(self.model.predict(self.params, matrix[self.model.fixed.columns].to_numpy()), matrix.index)

    def odds_ratios(self, alpha: float = 0.05) -> pd.DataFrame:
        """The fixed effects: `term, estimate, se, odds_ratio, lower, upper, z, p`, with Wald intervals."""
        table = wald.odds_table(self, np.eye(self.model.k_fe), alpha)
        table.insert(0, "term", self.model.fixed.columns)
        return table

    def anova(self, typ: int = 2) -> pd.DataFrame:
        """Wald chi-square tests of whole terms, as `car::Anova` gives: `term, chisq, df, p`.

        Type II tests each term after all those that do not contain it. Type III tests it after all others, always
        with sum-to-zero contrasts. Neither depends on how factors are coded. A collinear term has `df` 0.
        """
        return wald.term_tests(self.model, self._standard, typ)

    def simple_effects(self, of: str, within: str, *, step: float = 1, alpha: float = 0.05) -> pd.DataFrame:
        """The effect of one column at each level of another, as `emmeans` gives it.

        A factor's levels are compared with its first. A number's effect is that of a rise by `step` or, if the formula
        transforms it, from the lower to the upper quartile of its distinct values. Other factors are averaged with
        equal weights, and other numbers held at their means.
        """
        return wald.simple_effects(self.model, self._standard, of, within, step, alpha)

    def variance_components(self) -> pd.DataFrame:
        """The random effects' standard deviations and correlations: `group, kind, term, estimate`."""
        rows = []
        for group, covariance in self.cov_re.items():
            sd = dict(zip(covariance.index, np.sqrt(np.diag(covariance)), strict=True))
            rows += [(group, "sd", name, value) for name, value in sd.items()]
            rows += [
                (group, "correlation", f"{one}, {other}", covariance.loc[one, other] / (sd[one] * sd[other]))
                for one, other in combinations(sd, 2)
                if abs(covariance.loc[one, other]) > 1e-6 * np.sqrt(sd[one] * sd[other]) * max(sd.values())
            ]
        return pd.DataFrame(rows, columns=["group", "kind", "term", "estimate"])

    def summary(self, alpha: float = 0.05) -> Summary:
        """The fit, the fixed effects, the random effects and the notes, in statsmodels' usual form."""
        model, summary = self.model, Summary()
        left = [("Dep. Variable:", [model.endog_names]), ("Counts as 1:", [model.rows.success])]
        left += [("No. Observations:", [self.nobs])]
        left += [(f"No. {part.name}:", [len(part.groups.categories)]) for part in model.random]
        right = [("Log-Likelihood:", [f"{self.llf:.2f}"]), ("AIC:", [f"{self.aic:.1f}"]), ("BIC:", [f"{self.bic:.1f}"])]
        summary.add_table_2cols(self, gleft=left, gright=right, title="Mixed Logit Regression Results")
        columns = (self.params, self.bse, self.tvalues, self.pvalues, self.conf_int(alpha))
        fixed = (self, *(column[: model.k_fe] for column in columns))
        summary.tables.append(summary_params(fixed, model.endog_names, list(model.fixed.columns), alpha, use_t=False))
        random = self.variance_components().round(4)
        summary.tables.append(SimpleTable(random.to_numpy().tolist(), list(random.columns), title="Random effects"))
        summary.add_extra_txt([model.formula_text, f"Maximum likelihood ({self.method}).", *self.notes])
        return summary
