import numpy as np
import pytest
from scipy import sparse, stats

from crossview.associations.significance import correlate


def test_p_is_the_larger_of_the_plain_test_and_an_explicit_jackknife():
    rng = np.random.default_rng(0)
    clusters = np.arange(120) // 3
    attribute = rng.exponential(size=40)[clusters]
    frequencies = rng.poisson(np.exp(rng.normal(size=(40, 30))[clusters] + 0.4 * attribute[:, None])).astype(float)
    frequencies[:, 0] = 2
    table = correlate(sparse.csr_array(frequencies), attribute, clusters, tests=7)
    assert (table["r"][0], table["p"][0]) == (0, 1)

    x, Y = attribute - attribute.mean(), (frequencies - frequencies.mean(axis=0))[:, 1:]
    slope = x @ Y / (x @ x)
    moved = [x[kept] @ Y[kept] / (x[kept] @ x[kept]) - slope for kept in clusters != np.arange(40)[:, None]]
    leverage = np.bincount(clusters, x**2) / (x @ x)
    jackknife = stats.t.sf(np.abs(slope) / np.linalg.norm(moved, axis=0), 1 / (leverage @ leverage) - 1)
    r = np.corrcoef(x, Y.T)[0, 1:]
    np.testing.assert_allclose(table["r"][1:], r)
    np.testing.assert_allclose(table["p"][1:], 2 * np.maximum(jackknife, stats.norm.sf(np.abs(r) * np.sqrt(119))))
    np.testing.assert_allclose(table["p_corrected"], np.minimum(7 * table["p"], 1))


@pytest.mark.parametrize("kind", ["normal", "skewed", "rare", "clustered"])
def test_rare_bursty_terms_raise_no_false_alarm(kind):
    rng = np.random.default_rng(1)
    clusters = np.arange(400) // (8 if kind == "clustered" else 1)
    frequencies = sparse.csr_array((rng.lognormal(size=(400, 4000)) * (rng.random((400, 4000)) < 0.1))[clusters])
    attribute = {"skewed": rng.lognormal(0, 1.5, 400), "rare": np.arange(400) < 4}.get(kind, rng.normal(size=400))
    table = correlate(frequencies, attribute[clusters].astype(float), clusters, 4000)
    assert (table["p"] < 0.01).mean() < 0.01
    assert table["p_corrected"].min() > 0.05
