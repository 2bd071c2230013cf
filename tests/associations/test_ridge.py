import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from crossview.associations.ridge import (
    RIDGE_PENALTIES,
    correlation_shares,
    principal_axes,
    ridge_predictions,
    standard_error,
)


@pytest.mark.parametrize(("rows", "columns", "outputs"), [(1200, 30, 2), (500, 300, 3), (60, 400, 1), (9, 250, 4)])
def test_ridge_agrees_with_scikit_learn(rows, columns, outputs):
    rng = np.random.default_rng(0)
    X, X_test = (sparse.random_array((size, columns), density=0.2, format="csr", rng=rng) for size in (rows, 20))
    Y = X @ rng.normal(size=(columns, outputs)) + rng.normal(2, 1, size=(rows, outputs))
    predictions = ridge_predictions(X, Y, X_test)
    for index, tolerance in [(0, 0.05), (4, 1e-3), (8, 1e-6)]:
        exact = Ridge(RIDGE_PENALTIES[index] * rows * X.toarray().var(axis=0).mean()).fit(X.toarray(), Y)
        expected = exact.predict(X_test.toarray()).reshape(20, -1)
        assert np.linalg.norm(predictions[:, index] - expected) < tolerance * np.linalg.norm(expected - Y.mean(axis=0))


@pytest.mark.parametrize("shape", [(80, 30), (30, 80)])
def test_principal_axes_agree_with_scikit_learn(shape):
    X = sparse.random_array(shape, density=0.3, format="csr", rng=1)
    cosines = np.sum(principal_axes(X, 5) * PCA(5).fit(X.toarray()).components_.T, axis=0)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-4)


def test_shares_give_r_and_its_standard_error():
    x, noise = np.random.default_rng(2).normal(size=(2, 20_000))
    y = 0.6 * x + 0.8 * noise
    shares = correlation_shares(x, y)
    assert shares.mean() == pytest.approx(np.corrcoef(x, y)[0, 1])
    se = standard_error(shares, np.arange(len(x)))
    assert se == pytest.approx((1 - 0.6**2) / np.sqrt(len(x)), rel=0.05)
    assert standard_error(shares.repeat(3), np.arange(len(x)).repeat(3)) == pytest.approx(se)
    assert not correlation_shares(np.full(len(x), 0.1), y).any()
