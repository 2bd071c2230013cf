import tracemalloc

import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from crossview.associations.lasso import MultiOutputLasso, MultiOutputLassoCV, lasso_path


def random_problem(seed, samples=40, features=25, outputs=3, quirk=None):
    rng = np.random.default_rng(seed)
    X = rng.exponential(size=(samples, features)) * (rng.random((samples, features)) < 0.4)
    Y = X[:, :4] @ rng.normal(size=(4, outputs)) + rng.normal(3, 0.5, size=(samples, outputs))
    if quirk == "ties":
        X[:, 5], X[:, 6], Y[:, -1] = X[:, 0], -X[:, 1], -Y[:, 0]
    elif quirk == "empty":
        X[:, [0, 7]], X[:, 8], X[3], Y[:, -1] = 0, 0.1, 0, 2
    elif quirk == "correlated":
        X += 5 * X[:, :1]
    elif quirk == "mostly zero":
        X *= rng.random(X.shape) < 0.15
    elif quirk == "scales":
        X *= np.geomspace(1e-2, 1e2, features)
    return X, Y


def objective(model, X, Y):
    return np.sum((Y - model.predict(X)) ** 2) + model.alpha * np.abs(np.atleast_2d(model.coef_)).max(axis=0).sum()


def clarabel_objective(X, Y, alpha, fit_intercept):
    coef, intercept = cvxpy.Variable((X.shape[1], Y.shape[1])), cvxpy.Variable((1, Y.shape[1]))
    fitted = X @ coef + np.full((len(X), 1), float(fit_intercept)) @ intercept
    goal = cvxpy.sum_squares(Y - fitted) + alpha * cvxpy.sum(cvxpy.max(cvxpy.abs(coef), axis=1))
    return cvxpy.Problem(cvxpy.Minimize(goal)).solve(cvxpy.CLARABEL, canon_backend=cvxpy.SCIPY_CANON_BACKEND)


@pytest.mark.parametrize("quirk", [None, "ties", "empty", "correlated", "mostly zero", "scales"])
@pytest.mark.parametrize("shape", [(40, 25, 1), (50, 35, 3), (20, 130, 2), (30, 10, 12)])
@pytest.mark.parametrize(("share", "fit_intercept"), [(0.4, True), (0.1, False), (0.01, True)])
def test_objective_matches_clarabel(quirk, shape, share, fit_intercept):
    X, Y = random_problem(sum(shape), *shape, quirk)
    alpha = share * next(lasso_path(X, Y, fit_intercept=fit_intercept)).alpha
    expected = clarabel_objective(X, Y, alpha, fit_intercept)
    for x_format, y_format in [
        (np.array, np.array),
        (sparse.csr_matrix, np.array),
        (sparse.coo_array, sparse.csr_array),
    ]:
        model = MultiOutputLasso(alpha, fit_intercept=fit_intercept).fit(x_format(X), y_format(Y))
        assert objective(model, X, Y) == pytest.approx(expected, rel=1e-6)
        assert model.objective_ == pytest.approx(expected, rel=1e-6)


@given(st.integers(0, 10**6), st.floats(0.1, 100), st.sampled_from([1e-1, 1e-3]))
def test_the_gap_bounds_the_distance_from_the_minimum(seed, alpha, tol):
    X, Y = random_problem(seed, quirk="correlated")
    rough = MultiOutputLasso(alpha, tol=tol).fit(X, Y)
    assert rough.dual_gap_ <= tol * rough.objective_ + 1e-9
    assert objective(rough, X, Y) - objective(MultiOutputLasso(alpha).fit(X, Y), X, Y) <= rough.dual_gap_ + 1e-9


def test_one_output_is_the_ordinary_lasso():
    X, Y = random_problem(1, outputs=1)
    ours = MultiOutputLasso(4.0, tol=1e-12).fit(X, Y[:, 0])
    theirs = Lasso(4.0 / (2 * len(X)), tol=1e-12).fit(X, Y[:, 0])
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


def test_the_path_starts_empty_and_agrees_with_cold_fits():
    X, Y = random_problem(2)
    path = list(lasso_path(X, Y, alphas=12))
    assert path[0].rows.size == 0
    assert MultiOutputLasso(0.999 * path[0].alpha, tol=1e-12).fit(X, Y).support_.sum() == 1
    for solution in path:
        assert solution.objective == pytest.approx(MultiOutputLasso(solution.alpha).fit(X, Y).objective_, rel=1e-6)


def test_a_warm_start_at_the_answer_takes_no_sweep():
    X, Y = random_problem(3)
    model = MultiOutputLasso(5.0, warm_start=True)
    assert model.fit(X, Y).n_iter_ > 0
    assert model.fit(X, Y).n_iter_ == 0
    with pytest.raises(ValueError, match="warm_start"):
        model.fit(X, Y[:, :2])


@pytest.mark.parametrize("x_format", [np.array, sparse.csr_array])
def test_cross_validation_scores_each_fold_on_held_out_rows(x_format):
    X, Y = random_problem(4, samples=100, features=40)
    model = MultiOutputLassoCV(alphas=20).fit(x_format(X), Y)
    train, test = list(KFold(5).split(X))[2]
    fold = MultiOutputLasso(model.alphas_[7] * np.sqrt(0.8)).fit(X[train], Y[train])
    assert model.mse_path_[7, 2] == pytest.approx(np.mean((Y[test] - fold.predict(X[test])) ** 2), rel=1e-4)
    assert model.alpha_ == model.alphas_[model.mse_path_.mean(axis=1).argmin()]
    assert model.support_[:4].all()
    assert not model.support_.all()


def test_cross_validation_can_stop_early():
    X, Y = random_problem(4, samples=100, features=40)
    whole, patient = (MultiOutputLassoCV(alphas=30, patience=steps).fit(X, Y) for steps in (None, 2))
    assert patient.alpha_ == whole.alpha_
    assert len(patient.alphas_) < len(whole.alphas_)
    assert 0 < MultiOutputLassoCV(max_selected=3).fit(X, Y).support_.sum() <= 3


def test_repeated_sparse_entries_are_summed_and_left_alone():
    X, Y = random_problem(5, features=40)
    halves = sparse.csc_array(X / 2)
    doubled = sparse.csc_array((halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr), X.shape)
    assert MultiOutputLasso(3.0).fit(doubled, Y).objective_ == pytest.approx(MultiOutputLasso(3.0).fit(X, Y).objective_)
    assert doubled.nnz == 2 * halves.nnz


def test_sparse_and_dense_agree_over_several_blocks_of_samples():
    X, Y = random_problem(9, samples=30_000, features=45, outputs=4)
    fits = [MultiOutputLasso(500.0, tol=1e-12).fit(data, Y) for data in (X, sparse.csc_array(X))]
    assert 4 < fits[0].support_.sum() < 45
    np.testing.assert_allclose(fits[1].coef_, fits[0].coef_, atol=1e-7)


def test_sparse_input_stays_sparse():
    rng = np.random.default_rng(6)
    X = sparse.random_array((20_000, 5_000), density=0.001, format="csr", rng=rng)
    Y = X[:, :50] @ rng.normal(size=(50, 3)) + rng.normal(0, 0.1, size=(20_000, 3))
    MultiOutputLasso(0.1).fit(X[:500], Y[:500])  # the compiler's memory is not the solver's
    tracemalloc.start()
    model = MultiOutputLasso(2.0).fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.support_[:50].all()
    assert peak < 0.02 * 8 * X.shape[0] * X.shape[1]


def test_running_out_of_sweeps_warns():
    with pytest.warns(ConvergenceWarning):
        model = MultiOutputLasso(0.1, max_iter=2).fit(*random_problem(7, quirk="correlated"))
    assert model.n_iter_ == 2


@pytest.mark.parametrize("alpha", [0, -1, np.nan])
def test_the_penalty_must_be_positive(alpha):
    with pytest.raises(ValueError, match="positive"):
        MultiOutputLasso(alpha).fit(*random_problem(8))


@parametrize_with_checks([MultiOutputLasso(), MultiOutputLassoCV(alphas=4, cv=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
