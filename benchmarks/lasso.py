"""The ℓ1,∞ lasso against SPAMS at the same duality gap, and its growth with the number of authors.

The data is synthetic, at the size of Eisenstein, Smith and Xing (2011). Both sides run on one thread, and SPAMS gets
its input already dense, centred and in column order. It needs the `benchmarks` dependency group.
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import spams
from scipy import sparse
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from crossview.associations import MultiOutputLasso
from crossview.associations.selection import lasso_of_size

AUTHORS, TERMS, ATTRIBUTES = 9_250, 5_418, 10
GAP = 1e-6
SIZES = (50, 380, 1_500)  # terms selected; the paper keeps about 380


def synthetic_problem(authors: int) -> tuple[sparse.csc_array, np.ndarray]:
    """Zipfian frequencies from 400 words an author, scaled to unit variance; 400 terms carry a weak signal."""
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(TERMS, ATTRIBUTES)) * rng.exponential(size=(TERMS, 1))
    weights[rng.permutation(TERMS)[400:]] = 0
    zipf = 1 / np.arange(3, TERMS + 3)
    words = rng.choice(TERMS, authors * 400, p=zipf / zipf.sum()).astype(np.int32)
    counts = sparse.csc_array((np.ones(len(words)), (np.arange(authors, dtype=np.int32).repeat(400), words)))
    X = sparse.csc_array(scale(counts, with_mean=False))
    return X, scale(scale(X @ weights) + 1.5 * rng.normal(size=(authors, ATTRIBUTES)))


def cpu_seconds(job: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result


def objective_and_gap(X: np.ndarray, Y: np.ndarray, coef: np.ndarray, alpha: float) -> tuple[float, float]:
    """One yardstick for both solvers, on centred data. The gap is relative."""
    residuals = Y - X @ coef
    primal = np.sum(residuals**2) + alpha * np.abs(coef).max(axis=1).sum()
    dual_point = residuals * min(1, alpha / (2 * np.abs(residuals.T @ X).sum(axis=0).max()))
    return primal, 1 - (np.sum(Y**2) - np.sum((Y - dual_point) ** 2)) / primal


def fit_spams(X: np.ndarray, Y: np.ndarray, alpha: float, ista: bool) -> np.ndarray:
    """SPAMS halves the squared error. Its first step size is set from the columns' norms, which spares it a search."""
    start = np.zeros((X.shape[1], Y.shape[1]), order="F")
    settings = {"loss": "square", "regul": "l1linf", "tol": GAP, "it0": 5, "max_it": 10_000, "numThreads": 1}
    return spams.fistaFlat(Y, X, start, lambda1=alpha / 2, L0=float(len(X)), ista=ista, **settings)


def against_spams() -> None:
    X, Y = synthetic_problem(AUTHORS)
    dense = X.toarray(order="C")
    centred, Y = np.asfortranarray(dense - dense.mean(axis=0)), np.asfortranarray(Y)
    print(f"| {AUTHORS:,} × {TERMS:,} × {ATTRIBUTES} | terms selected | crossview, s | SPAMS, s | ratio ", end="")
    print("| gaps (crossview, SPAMS) | objectives differ by |\n|---|--:|--:|--:|--:|--:|--:|")
    for size in SIZES:
        alpha = lasso_of_size(X, Y, size).alpha
        runs = [cpu_seconds(partial(fit_spams, centred, Y, alpha, ista), 1) for ista in (False, True)]
        theirs, their_coef = min(runs, key=lambda run: run[0])
        their_objective, their_gap = objective_and_gap(centred, Y, their_coef, alpha)
        for name, data in (("sparse", X), ("dense", dense)):
            ours, model = cpu_seconds(partial(MultiOutputLasso(alpha, tol=GAP).fit, data, Y), 3)
            objective, gap = objective_and_gap(centred, Y, model.coef_.T, alpha)
            print(
                f"| {name} X | {model.support_.sum()} | {ours:.3f} | {theirs:.2f} "
                f"| {theirs / ours:.1f}× | {gap:.0e}, {their_gap:.0e} | {abs(objective / their_objective - 1):.0e} |"
            )


def growth() -> None:
    print("\n| authors | terms selected | fit, s | ratio | X and the fit, MB | ratio | X if dense, MB |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    first = None
    for authors in (AUTHORS, 10 * AUTHORS):
        X, Y = synthetic_problem(authors)
        fit = partial(MultiOutputLasso(lasso_of_size(X, Y, SIZES[1]).alpha, tol=GAP).fit, X, Y)
        seconds, model = cpu_seconds(fit, 3)
        tracemalloc.start()
        fit()
        memory = tracemalloc.get_traced_memory()[1] + X.data.nbytes + X.indices.nbytes
        tracemalloc.stop()
        first = first or (seconds, memory)
        print(
            f"| {authors:,} | {model.support_.sum()} | {seconds:.3f} | {seconds / first[0]:.1f}× "
            f"| {memory / 1e6:.0f} | {memory / first[1]:.1f}× | {8 * authors * TERMS / 1e6:,.0f} |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        against_spams()
        growth()
