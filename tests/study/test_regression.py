import numpy as np
import pytest
import statsmodels.api as sm
from scipy.sparse import csc_array

from crossview.contrasts.study.regression import estimate


def test_without_clusters_the_errors_are_hc2():
    rng = np.random.default_rng(0)
    design, shares = np.column_stack([np.ones(50), rng.normal(size=(50, 2))]), rng.dirichlet([1, 1, 1], 50)
    found = estimate(design, csc_array(shares), np.arange(50), np.eye(3))
    expected = sm.OLS(shares[:, 1], design).fit(cov_type="HC2")
    assert found.estimate[:, 1] == pytest.approx(expected.params)
    assert found.se[:, 1] == pytest.approx(expected.bse)


def test_intervals_cover_with_few_uneven_clusters_and_a_confounder():
    rng = np.random.default_rng(0)
    cluster = np.repeat(np.arange(24), rng.integers(2, 40, 24))
    side, year = cluster % 3 == 0, (rng.normal(size=24) + (np.arange(24) % 3 == 0))[cluster]
    noise = rng.normal(size=(24, 2000))[cluster] + rng.normal(size=(len(cluster), 2000))
    shares = csc_array((0.5 * side + year)[:, None] + noise)
    found = estimate(np.column_stack([side, ~side, year]), shares, cluster, np.array([[1.0, -1, 0]]))
    assert 0.93 <= np.mean(np.abs(found.estimate - 0.5) <= found.half_interval) <= 0.97


def test_what_the_documents_cannot_tell_is_missing():
    side = np.arange(20) < 5
    design, shares = np.column_stack([side, ~side, 0 * side]), csc_array(np.random.default_rng(0).random((20, 1)))
    found = estimate(design.astype(float), shares, np.arange(20) // 5, np.eye(3))
    assert np.isnan(found.estimate).ravel().tolist() == [False, False, True]
    assert np.isnan(found.se).ravel().tolist() == [True, False, True]
