import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import norm
from statsmodels.base.model import LikelihoodModel

from crossview.behavioural import MixedLogit
from crossview.behavioural.model import fit_to_maximum
from crossview.errors import InputError


@pytest.mark.parametrize(
    ("random", "quadrature"),
    [
        ("(1 | person)", 1),
        ("(1 | person)", 3),
        ("(0 + x | person)", 8),
        ("(x | person)", 1),
        ("(x || person) + (1 | item)", 1),
        ("(x | person) + (x | item) + (1 | tone)", 1),
    ],
)
def test_gradient_matches_differences_of_the_likelihood(study, random, quadrature):
    model = MixedLogit(f"y ~ group * x + {random}", study, quadrature=quadrature)
    point = np.random.default_rng(0).normal(0, 0.8, len(model.data.param_names))
    steps = 1e-5 * np.eye(len(point))
    differences = [(model.loglike(point + step) - model.loglike(point - step)) / 2e-5 for step in steps]
    assert model.score(point) == pytest.approx(differences, abs=1e-5)


def test_quadrature_equals_the_integral(study):
    def integrand(effect, rows):
        return expit((2 * rows[:, 0] - 1) * (0.2 + 0.7 * rows[:, 1] + 1.5 * effect)).prod() * norm.pdf(effect)

    data = study.head(120)
    people = [rows[["y", "x"]].to_numpy() for _, rows in data.groupby("person")]
    exact = sum(np.log(quad(integrand, -8, 8, (rows,), epsabs=0)[0]) for rows in people)
    assert MixedLogit("y ~ x + (1 | person)", data).loglike([0.2, 0.7, 1.5]) == pytest.approx(exact, abs=1e-7)


def test_crossed_laplace_equals_the_textbook_formula(study):
    people, items = (pd.get_dummies(study[name]).to_numpy(float) for name in ("person", "item"))
    x, y = study[["x"]].to_numpy(), study["y"].to_numpy()
    loadings = np.hstack([people * (0.9 + 0.3 * x), people * 0.6 * x, items * (0.5 - 0.2 * x), items * 0.4 * x])

    def log_odds(effects):
        return 0.1 + x[:, 0] + loadings @ effects

    def loss(effects):
        value = effects @ effects / 2 - log_expit((2 * y - 1) * log_odds(effects)).sum()
        return value, effects - (y - expit(log_odds(effects))) @ loadings

    mode = minimize(loss, np.zeros(loadings.shape[1]), jac=True, tol=1e-8)
    chance = expit(log_odds(mode.x))
    curvature = np.eye(len(mode.x)) + loadings.T * chance * (1 - chance) @ loadings
    model = MixedLogit("y ~ x + (x | person) + (x | item)", study)
    expected = -mode.fun - np.linalg.slogdet(curvature)[1] / 2
    assert model.loglike([0.1, 1, 0.9, 0.3, 0.6, 0.5, -0.2, 0.4]) == pytest.approx(expected, abs=1e-5)


def test_the_optimiser_leaves_a_saddle():
    model = LikelihoodModel(np.zeros(3))
    model.loglike = lambda x: -((x[0] ** 2 - 1) ** 2)
    model.score, model.hessian = lambda x: -4 * x * (x**2 - 1), lambda x: np.diag(4 - 12 * x**2)
    best, _ = fit_to_maximum(model, np.zeros(1), 100)
    assert abs(best.params[0]) == pytest.approx(1, abs=1e-4)
    assert best.cov_params()[0, 0] == pytest.approx(1 / 8, rel=1e-3)


def test_a_fit_that_stops_short_is_refused(study):
    with pytest.raises(InputError, match="did not converge"):
        MixedLogit("y ~ x + (x | person)", study).fit(maxiter=0)
