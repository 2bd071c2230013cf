"""Least squares of every topic's share on one design, with errors that allow for clusters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array
from scipy.special import stdtr, stdtrit

Floats = NDArray[np.float64]

_CELLS_AT_ONCE = 4_000_000
_ZERO = 1e-8


class Estimates(NamedTuple):
    """Each is (combinations, topics). What the documents cannot tell is NaN."""

    estimate: Floats
    se: Floats
    freedom: Floats

    @property
    def p(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return 2 * stdtr(self.freedom, -np.abs(self.estimate) / self.se)

    @property
    def half_interval(self) -> Floats:
        return stdtrit(self.freedom[:, :1], 0.975) * self.se


def estimate(design: Floats, mixtures: csc_array, cluster: NDArray[np.integer], combinations: Floats) -> Estimates:
    """Estimate each row of `combinations` times the coefficients.

    The errors are Bell and McCaffrey's (2002) bias-reduced ones, with their degrees of freedom, which are few if a few
    clusters decide an estimate.
    """
    from statsmodels.regression.linear_model import OLS

    # In an orthonormal basis redundant columns drop out, and the sandwich needs no bread.
    basis, strengths, axes = np.linalg.svd(design, full_matrices=False)
    rank = np.count_nonzero(strengths > _ZERO * strengths[0])
    basis, axes, cluster = basis[:, :rank], axes[:rank], np.unique(cluster, return_inverse=True)[1]
    weights = combinations @ axes.T / strengths[:rank]
    inflated, alone = _inflate(basis, cluster)
    known = np.abs(combinations @ axes.T @ axes - combinations).max(axis=1) <= 1e-6 * np.abs(combinations).max(axis=1)
    # What rests on a single cluster has no error that could be measured.
    measured = known & (np.abs(weights @ alone).max(axis=1, initial=0) <= 1e-6 * np.linalg.norm(weights, axis=1))

    order, start = np.argsort(cluster, kind="stable"), np.append(0, np.cumsum(np.bincount(cluster)))

    def by_cluster(values: Floats, table: Floats = inflated) -> Floats:
        return csr_array((values[order], order, start)) @ table

    def satterthwaite(influence: Floats) -> float:
        own, fitted = np.bincount(cluster, influence**2), by_cluster(influence, basis)
        shared = np.sum(fitted**2, axis=1)
        squares = own @ own - 2 * own @ shared + np.sum((fitted.T @ fitted) ** 2)
        return (own.sum() - shared.sum()) ** 2 / max(squares, 1e-300)

    freedom = np.array([satterthwaite(inflated @ own) for own in weights])
    estimates, variances, step = [], [], max(_CELLS_AT_ONCE // len(design), 1)
    for first in range(0, mixtures.shape[1], step):
        shares = mixtures[:, first : first + step].toarray().astype(float)
        coefficients = OLS(shares, basis, hasconst=False).fit().params.reshape(rank, -1)
        estimates.append(weights @ coefficients)
        for scores in map(by_cluster, (shares - basis @ coefficients).T):
            variances.append(np.sum(weights @ (scores.T @ scores) * weights, axis=1))
    se = np.where(measured[:, None], np.sqrt(np.maximum(variances, 0)).T, np.nan)
    freedom = np.broadcast_to(np.maximum(freedom, 1)[:, None], se.shape)
    return Estimates(np.where(known[:, None], np.hstack(estimates), np.nan), se, freedom)


def _inflate(basis: Floats, cluster: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """The rows, scaled up as much as the fit shrinks their cluster's residuals, and what one cluster alone decides."""
    left = 1 - np.sum(basis**2, axis=1)
    single = np.bincount(cluster)[cluster] == 1
    inflated, alone = (
        basis / np.sqrt(np.where(left > _ZERO, left, np.inf))[:, None],
        [basis[single & (left <= _ZERO)].T],
    )
    rows = np.flatnonzero(~single)[np.argsort(cluster[~single], kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(cluster[rows])) + 1) if len(rows) else ():
        vectors, values, axes = np.linalg.svd(basis[own], full_matrices=False)
        left = 1 - values**2
        inflated[own] = vectors * (values / np.sqrt(np.where(left > _ZERO, left, np.inf))) @ axes
        alone.append(axes[left <= _ZERO].T)
    return inflated, np.hstack(alone)
