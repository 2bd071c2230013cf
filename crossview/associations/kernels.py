"""Block coordinate descent for the ℓ1,∞ lasso: each step minimises exactly over one row of coefficients."""

import numpy as np
from numba import njit

from fastgibbs.lanes import prefetch

# With many samples, their rows outgrow the cache. These two keep the time for each entry of X nearly constant.
BLOCK_BYTES = 400_000
FETCH_AHEAD = 12


@njit(cache=True, fastmath=True, nogil=True)
def transposed_product(starts: np.ndarray, samples: np.ndarray, values: np.ndarray, dense: np.ndarray) -> np.ndarray:
    """X' @ dense for sparse columns with sorted indices, one block of samples at a time."""
    product = np.zeros((starts.size - 1, dense.shape[1]))
    next_entry = starts[:-1].copy()
    block = max(BLOCK_BYTES // (8 * dense.shape[1]), 1000)
    for block_end in range(block, dense.shape[0] + block, block):
        for p in range(next_entry.size):
            entry, end = np.int64(next_entry[p]), starts[p + 1]
            # Four entries at a time, because each addition waits for the one before it.
            while entry + 3 < end and samples[entry + 3] < block_end:
                a, b, c, d = samples[entry], samples[entry + 1], samples[entry + 2], samples[entry + 3]
                u, v, w, x = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
                for t in range(dense.shape[1]):
                    product[p, t] += u * dense[a, t] + v * dense[b, t] + w * dense[c, t] + x * dense[d, t]
                entry += 4
            while entry < end and samples[entry] < block_end:
                sample, value = samples[entry], values[entry]
                for t in range(dense.shape[1]):
                    product[p, t] += value * dense[sample, t]
                entry += 1
            next_entry[p] = entry
    return product


@njit(cache=True, fastmath=True)
def _minimise_row(row: np.ndarray, pull: np.ndarray, curvature: float, alpha: float) -> bool:
    """Minimise over `row`, given its feature's correlations with the residuals. Returns whether it moved.

    The answer is the least-squares row clipped at one level, which Michelot's iteration finds without sorting.
    `pull` is overwritten with the step taken.
    """
    for t in range(row.size):
        pull[t] = row[t] + pull[t] / curvature
    level, above = 0.0, row.size + 1
    while True:
        excess, count = -alpha / (2 * curvature), 0
        for t in range(row.size):
            if abs(pull[t]) > level:
                excess += abs(pull[t])
                count += 1
        if excess <= 0 or count >= above:
            break
        level, above = excess / count, count
    moved = False
    for t in range(row.size):
        clipped = min(max(pull[t], -level), level)
        pull[t] = clipped - row[t]
        moved |= clipped != row[t]
        row[t] = clipped
    return moved


@njit(cache=True, fastmath=True, nogil=True)
def sweep_columns(
    coef: np.ndarray,
    cross: np.ndarray,
    alpha: float,
    starts: np.ndarray,
    samples: np.ndarray,
    values: np.ndarray,
    means: np.ndarray,
    curvatures: np.ndarray,
    fitted: np.ndarray,
    fitted_sum: np.ndarray,
) -> None:
    """One pass over sparse columns, keeping `fitted` = X @ coef and its column sums, which do the centring."""
    outputs = coef.shape[1]
    pull = np.empty(outputs)
    for p in range(coef.shape[0]):
        if curvatures[p] <= 0:
            continue
        for t in range(outputs):
            pull[t] = cross[p, t] + means[p] * fitted_sum[t]
        for entry in range(starts[p], starts[p + 1]):
            sample, value = samples[entry], values[entry]
            upcoming = samples[np.minimum(np.int64(entry) + FETCH_AHEAD, samples.size - 1)]
            prefetch(fitted, (np.int64(upcoming), 0))
            prefetch(fitted, (np.int64(upcoming), outputs - 1))
            for t in range(outputs):
                pull[t] -= value * fitted[sample, t]
        if not _minimise_row(coef[p], pull, curvatures[p], alpha):
            continue
        for entry in range(starts[p], starts[p + 1]):
            sample, value = samples[entry], values[entry]
            for t in range(outputs):
                fitted[sample, t] += value * pull[t]
        for t in range(outputs):
            fitted_sum[t] += fitted.shape[0] * means[p] * pull[t]


@njit(cache=True, fastmath=True, nogil=True)
def sweep_gram(coef: np.ndarray, cross: np.ndarray, alpha: float, gram: np.ndarray) -> None:
    """One pass over the rows of a Gram matrix, at a cost that does not depend on the number of samples."""
    features, outputs = coef.shape
    pull = np.empty(outputs)
    active = np.ones(features, np.bool_)
    for p in range(features):
        active[p] = coef[p].any()
    for p in range(features):
        if gram[p, p] <= 0:
            continue
        for t in range(outputs):
            pull[t] = cross[p, t]
        for other in range(features):
            if active[other]:
                weight = gram[p, other]
                for t in range(outputs):
                    pull[t] -= weight * coef[other, t]
        active[p] |= _minimise_row(coef[p], pull, gram[p, p], alpha)
