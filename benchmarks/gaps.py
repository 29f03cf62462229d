"""Fits with gaps, row weights and classes. The last two are timed against a plain fit."""

import warnings
from functools import partial

import numpy as np

import eigenlens as el
from benchmarks.data import eigenvalue_error, factor_data, true_eigenvalues
from benchmarks.measure import Case, Contest

COMPONENTS = 5


def eigenvalues(rows, **options):
    with warnings.catch_warnings(action="ignore", category=el.DataWarning):
        fit = el.pca(rows, n_components=COMPONENTS, **options)
    return fit.variance["eigenvalue"].to_numpy()[:COMPONENTS]


def fill_em(rows):
    from statsmodels.multivariate.pca import PCA

    return PCA(rows, ncomp=COMPONENTS, missing="fill-em").eigenvals


def iterative_imputer(rows):
    from sklearn.decomposition import PCA
    from sklearn.impute import IterativeImputer
    from sklearn.preprocessing import scale

    with warnings.catch_warnings(action="ignore"):
        return PCA(COMPONENTS).fit(scale(IterativeImputer().fit_transform(rows)))


def with_gaps(n, p, share, peer):
    """The error is against the eigenvalues of the complete table."""
    rows = factor_data(n, p)
    truth = true_eigenvalues(rows, standardised=True)
    rows[np.random.default_rng(1).random(rows.shape) < share] = np.nan
    error = partial(eigenvalue_error, truth=truth)
    return Contest(partial(eigenvalues, rows), [partial(peer, rows)], error)


def weighted(n, p, option):
    rows, random = factor_data(n, p), np.random.default_rng(1)
    values = random.random(n) if option == "weights" else random.integers(5, size=n)
    return Contest(partial(eigenvalues, rows, **{option: values}), [partial(eigenvalues, rows)])


CASES = [
    Case("20,000 x 100, 10% gaps: fill-em", 1, partial(with_gaps, 20_000, 100, 0.1, fill_em)),
    Case("5,000 x 30, 30% gaps: fill-em", None, partial(with_gaps, 5000, 30, 0.3, fill_em)),
    Case("60 x 400, 10% gaps: fill-em", None, partial(with_gaps, 60, 400, 0.1, fill_em)),
    *(
        Case(f"{n:,} x {p}, {option}: plain", target, partial(weighted, n, p, option))
        for option, target in (("weights", 0.67), ("classes", 0.5))
        for n, p in ((1_000_000, 100), (200_000, 50), (2_000_000, 10))
    ),
    Case(
        "20,000 x 100, 10% gaps: IterativeImputer (minutes)",
        100,
        partial(with_gaps, 20_000, 100, 0.1, iterative_imputer),
    ),
]
