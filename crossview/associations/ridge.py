"""The ridge regression by which every set of features is judged, and the score of its predictions."""

import numpy as np
from scipy import linalg, sparse

from crossview.associations.least_squares import Matrix

# Multiples of the features' mean sum of squares. At the top, weights are simply covariances.
RIDGE_PENALTIES = np.geomspace(1e-2, 1e3, 11)
KRYLOV_STEPS = 10
SOLVED_DIRECTLY = 200
BLOCK_ROWS = 512


def ridge_predictions(X: Matrix, Y: np.ndarray, X_test: Matrix) -> np.ndarray:
    """Predictions for each of `RIDGE_PENALTIES`, as test rows × penalties × outputs."""
    means = X.sum(axis=0) / X.shape[0]
    cross = X.T @ (Y - Y.mean(axis=0))
    if not cross.any():
        return np.tile(Y.mean(axis=0), (X_test.shape[0], len(RIDGE_PENALTIES), 1))
    if X.shape[1] <= max(SOLVED_DIRECTLY, KRYLOV_STEPS * Y.shape[1]):
        basis, gram = np.eye(X.shape[1]), _gram_in_blocks(X, means)
    else:
        basis, gram = _krylov_space(X, means, cross)
    values, vectors = linalg.eigh(gram, driver="evd")
    basis = basis @ vectors
    mean_square = ((X**2).sum() - X.shape[0] * means @ means) / X.shape[1]
    shrinkage = 1 / (np.abs(values)[:, None] + RIDGE_PENALTIES * max(mean_square, 1e-20))
    weights = basis @ (shrinkage[:, :, None] * (basis.T @ cross)[:, None, :]).reshape(len(values), -1)
    return (X_test @ weights - means @ weights).reshape(X_test.shape[0], -1, Y.shape[1]) + Y.mean(axis=0)


def _gram_in_blocks(X: Matrix, means: np.ndarray) -> np.ndarray:
    """X'X of the centred columns. A few rows at a time go through BLAS, which beats a sparse product."""
    gram = np.zeros((X.shape[1], X.shape[1]))
    for start in range(0, X.shape[0], BLOCK_ROWS):
        block = X[start : start + BLOCK_ROWS] - means
        gram += block.T @ block
    return gram


def _krylov_space(X: Matrix, means: np.ndarray, cross: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of the space that conjugate gradients would search, and X'X within it.

    The space is the same for every penalty, so a few products with X serve them all.
    """
    basis, images = np.empty((X.shape[1], 0)), []
    block = cross
    for _ in range(KRYLOV_STEPS):
        negligible = 1e-9 * np.linalg.norm(block)
        for _ in range(2):  # once leaves rounding error, which matters when the block adds little
            block = block - basis @ (basis.T @ block)
        directions, lengths, _ = np.linalg.svd(block, full_matrices=False)
        block = directions[:, lengths > negligible]
        basis = np.hstack([basis, block])
        block = X.T @ (X @ block - means @ block)
        images.append(block)
    return basis, basis.T @ np.hstack(images)


def principal_axes(X: sparse.csr_array, count: int) -> np.ndarray:
    """The leading right singular vectors of the centred X, as columns, from the smaller of X'X and XX'."""
    means = X.sum(axis=0) / X.shape[0]
    wide = X.shape[1] > X.shape[0]
    if wide:
        gram = _gram_in_blocks(X.T.tocsr(), np.zeros(X.shape[0]))
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
    else:
        gram = _gram_in_blocks(X, means)
    gram = gram.astype(np.float32)  # quicker, and ample for ranking directions
    vectors = linalg.eigh(gram.T, driver="evd", overwrite_a=True)[1][:, : -count - 1 : -1].astype(float)
    if not wide:
        return vectors
    axes = X.T @ (vectors - vectors.mean(axis=0))
    return axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-12)


def correlation_shares(predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """A value for each row whose mean is Pearson's r, and whose spread gives r's standard error (its influence).

    Where either side is constant, r is 0.
    """
    predicted, actual = _standard_scores(predicted), _standard_scores(actual)
    products = predicted * actual
    return products + products.mean(axis=0) * (1 - (predicted**2 + actual**2) / 2)


def _standard_scores(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)


def standard_error(shares: np.ndarray, clusters: np.ndarray) -> float:
    """The standard error of the mean of `shares`, where those of one cluster may be dependent."""
    sums = np.bincount(np.unique(clusters, return_inverse=True)[1], shares - shares.mean())
    return float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)) / len(shares))
