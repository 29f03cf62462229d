"""Shapes, spectra, memory orders and types outside the headline cases. None should be slower.

The peer is the fastest scikit-learn solver that is exact on the data.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

import eigenlens as el
from benchmarks.data import factor_data
from benchmarks.dense import fit_contest
from benchmarks.measure import Case, Contest


def noise(n, p):
    return np.random.default_rng(0).standard_normal((n, p))


def with_a_sum(n, p):
    rows = factor_data(n, p)
    rows[:, -1] = rows[:, 0] + rows[:, 1]
    return rows


def nearly_a_sum(n, p):
    rows = with_a_sum(n, p)
    rows[:, -1] += 1e-6 * noise(n, 1)[:, 0]
    return rows


def contest(make, k, solver):
    return fit_contest(make(), k, False, [solver])


def unchecked(make, k, solver):
    """For input whose truth the shared check, itself a cross-product of an array, cannot give."""
    data = make()
    return Contest(
        lambda: el.pca(data, n_components=k, scale="none").variance,
        [lambda: PCA(k, svd_solver=solver).fit(data)],
    )


def separate_columns(n, p):
    return pd.concat(
        [pd.Series(column, name=f"v{j}") for j, column in enumerate(factor_data(n, p).T)], axis=1
    )


CHECKED = {
    "1,000 x 20": (lambda: factor_data(1000, 20), 3, "auto"),
    "10,000 x 50": (lambda: factor_data(10_000, 50), 5, "auto"),
    "100,000 x 300": (lambda: factor_data(100_000, 300), 10, "auto"),
    "3,000,000 x 3": (lambda: factor_data(3_000_000, 3), 2, "auto"),
    "400,000 x 60, by column": (lambda: np.asfortranarray(factor_data(400_000, 60)), 5, "auto"),
    "300,000 x 64, uint8": (lambda: (factor_data(300_000, 64) + 100).astype(np.uint8), 5, "auto"),
    "100 x 20,000, k=5": (lambda: factor_data(100, 20_000), 5, "arpack"),
    "1,500 x 1,500, k=100": (lambda: factor_data(1500, 1500), 100, "arpack"),
    "3,000 x 3,000, k=2": (lambda: factor_data(3000, 3000), 2, "arpack"),
    "3,000 x 3,000, k=10, flat spectrum": (lambda: noise(3000, 3000), 10, "arpack"),
    "6,000 x 3,000, k=10, float32": (lambda: factor_data(6000, 3000, np.float32), 10, "arpack"),
    "1,200 x 20,000, k=10": (lambda: factor_data(1200, 20_000), 10, "arpack"),
    "200,000 x 50, one column a sum": (lambda: with_a_sum(200_000, 50), 5, "auto"),
}
UNCHECKED = {
    "200,000 x 50, ill-conditioned": (lambda: nearly_a_sum(200_000, 50), 5, "full"),
    "400,000 x 40 frame of separate columns": (lambda: separate_columns(400_000, 40), 5, "auto"),
}
CASES = [
    *(Case(name, 1, partial(contest, *parts)) for name, parts in CHECKED.items()),
    *(Case(name, 1, partial(unchecked, *parts)) for name, parts in UNCHECKED.items()),
]
