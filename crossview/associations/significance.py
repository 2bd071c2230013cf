"""Whether a term's frequency goes with an attribute, one pair at a time."""

import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.utils.sparsefuncs import mean_variance_axis

from crossview.associations.authors import indicator


def correlate(frequencies: sparse.csr_array, attribute: np.ndarray, clusters: np.ndarray, tests: int) -> pd.DataFrame:
    """Each term's `sign`, `r`, `p` and `p_corrected` (Bonferroni, for `tests` tests) against one attribute.

    Both sides can be very skewed, which misleads either usual test in one direction. So p is the larger of two:
    the test that takes the authors as exchangeable, and a jackknife over clusters, whose degrees of freedom fall
    when a few clusters hold most of the attribute's variance.
    """
    authors = len(attribute)
    centred = attribute - attribute.mean()
    centred /= np.linalg.norm(centred)
    means, variances = mean_variance_axis(frequencies, 0)
    slope = centred @ frequencies
    spread = np.sqrt(authors * variances)
    r = np.divide(slope, spread, out=np.zeros_like(slope), where=spread > 1e-9 * means)

    # Leaving out a cluster moves the slope by its sum of attribute × residual, over 1 − its leverage. That is
    # `products − left @ right`, whose squares are summed without making it dense.
    within = indicator(clusters)
    leverage = within @ centred**2
    inflated = within * (1 / np.maximum(1 - leverage, 1e-9))[:, None]
    products = sparse.csr_array(inflated * centred) @ frequencies
    left, right = inflated @ np.column_stack([centred, centred**2]), np.vstack([means, slope])
    variance = products.power(2).sum(axis=0) + np.sum(right * (left.T @ left @ right - 2 * left.T @ products), axis=0)
    freedom = max(1 / (leverage @ leverage) - 1, 1e-3)

    exchangeable = special.ndtr(-np.abs(r) * np.sqrt(authors - 1))
    jackknife = special.stdtr(freedom, -np.abs(slope) / np.sqrt(np.maximum(variance, 1e-300)))
    p = 2 * np.maximum(exchangeable, jackknife)
    return pd.DataFrame({"sign": np.where(r < 0, -1, 1), "r": r, "p": p, "p_corrected": np.minimum(p * tests, 1)})
