"""Influence and the bootstrap beside a loop of scikit-learn refits."""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import eigenlens as el
from benchmarks.data import factor_data
from benchmarks.measure import Case, Contest

K = 3


def refitted(rows, standardised):
    return PCA(K).fit(StandardScaler().fit_transform(rows) if standardised else rows)


def ours(rows, standardised):
    return el.pca(rows, n_components=K, scale="standard" if standardised else "none")


def influence(n, p, standardised):
    rows, looped = factor_data(n, p), []

    def peer():
        fits = (refitted(np.delete(rows, i, axis=0), standardised) for i in range(n))
        # The scaler divides by n, and PCA by n - 1.
        unit = (n - 2) / (n - 1) if standardised else 1
        looped.append(np.array([fit.explained_variance_ * unit for fit in fits]))

    def error(table):
        values = ours(rows, standardised).variance["eigenvalue"].to_numpy()[:K]
        return abs((values + table.to_numpy()[:, :K]) / looped[0] - 1).max()

    return Contest(lambda: ours(rows, standardised).influence(), [peer], error)


def bootstrap(n, p, standardised, draws=1000):
    rows = factor_data(n, p)

    def peer():
        random = np.random.default_rng(0)
        fits = [refitted(rows[random.integers(n, size=n)], standardised) for _ in range(draws)]
        return np.quantile([fit.explained_variance_ for fit in fits], [0.025, 0.975], axis=0)

    return Contest(lambda: ours(rows, standardised).bootstrap(draws), [peer])


CASES = [
    Case(f"{name}, {n:,} x {p}, {kind}", target if n == 2000 else None, partial(work, n, p, scaled))
    for name, work, target in (("influence", influence, 10), ("1000 draws", bootstrap, 5))
    for n, p in ((2000, 20), (60, 8))
    for kind, scaled in (("standardised", True), ("covariance", False))
]
