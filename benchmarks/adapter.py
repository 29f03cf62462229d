"""eigenlens.sklearn.PCA beside scikit-learn's: the dense fits, then projection and batches."""

from functools import partial

import numpy as np
from sklearn import decomposition

from benchmarks.data import eigenvalue_error, factor_data, true_eigenvalues
from benchmarks.dense import SHAPES, scikit_learn, shape_name
from benchmarks.measure import Case, Contest
from eigenlens.sklearn import PCA

PROJECTED = [
    (1_000_000, 100, 10, False, np.float64),
    (1_000_000, 100, 10, False, np.float32),
    (5_000_000, 10, 3, False, np.float64),
    (70_000, 784, 50, False, np.float64),
    (150, 4, 2, False, np.float64),
]


def variance_error(rows, k, standardised, estimator):
    # Centring leaves n rows with n - 1 components; the last is zero.
    found = estimator.explained_variance_[: len(rows) - 1]
    return eigenvalue_error(found, true_eigenvalues(rows, standardised, k))


def fit(n, p, k, standardised, dtype):
    rows = factor_data(n, p, dtype)
    return Contest(
        lambda: PCA(k, scale=standardised).fit(rows),
        scikit_learn(rows, k, standardised),
        partial(variance_error, rows, k, standardised),
    )


def projection(method, n, p, k, standardised, dtype):
    rows = factor_data(n, p, dtype)
    ours, peer = (getattr(kind(k).fit(rows), method) for kind in (PCA, decomposition.PCA))

    def error(scores):
        variances = scores.var(axis=0, ddof=1, dtype=np.float64)
        return eigenvalue_error(variances, true_eigenvalues(rows, standardised))

    return Contest(partial(ours, rows), [partial(peer, rows)], error)


def batches(n=200_000, p=100, k=10, size=1000):
    rows = factor_data(n, p)

    def fed(kind):
        estimator = kind(k)
        for start in range(0, n, size):
            estimator.partial_fit(rows[start : start + size])
        assert len(estimator.components_) == k
        return estimator

    peer = partial(fed, decomposition.IncrementalPCA)
    return Contest(partial(fed, PCA), [peer], partial(variance_error, rows, k, False))


CASES = [
    *(Case(f"fit {shape_name(*shape)}", target, partial(fit, *shape)) for *shape, target in SHAPES),
    *(
        Case(f"{method} {shape_name(*shape)}", None, partial(projection, method, *shape))
        for method in ("transform", "fit_transform")
        for shape in PROJECTED
    ),
    Case("partial_fit 200,000 x 100 by 1,000 (IncrementalPCA)", None, batches),
]
