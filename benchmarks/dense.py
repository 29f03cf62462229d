"""Fits of dense arrays beside scikit-learn, prince and a plain parallel analysis."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import eigenlens as el
from benchmarks.data import eigenvalue_error, factor_data, true_eigenvalues
from benchmarks.measure import Case, Contest
from eigenlens.fitting.null import null_thresholds

# Rows, columns, components (None for all), standardised, type, target.
SHAPES = [
    (1_000_000, 100, 10, True, np.float64, 6),
    (1_000_000, 100, 10, False, np.float64, 2),
    (1_000_000, 100, 10, False, np.float32, 2),
    (5_000_000, 10, 3, True, np.float64, 7),
    (5_000_000, 10, 3, False, np.float64, 2),
    (70_000, 784, 50, True, np.float64, 2),
    (70_000, 784, 50, False, np.float64, 1.1),
    (5_000, 1_000, None, False, np.float64, 5),
    (20_000, 2_000, 20, False, np.float64, 3.5),
    (8_000, 8_000, 20, False, np.float64, 3),
    (500, 50_000, None, False, np.float64, 8),
    (150, 4, 2, True, np.float64, 2),
]


def shape_name(n, p, k, standardised, dtype):
    components = "all" if k is None else f"k={k}"
    kind = "standardised" if standardised else "covariance"
    return f"{n:,} x {p:,}, {components}, {kind}" + (", float32" if dtype == np.float32 else "")


def scikit_learn(rows, k, standardised, solvers=None):
    """Its default solver, and ARPACK where that has a chance of being faster."""

    def fit(solver):
        prepared = StandardScaler().fit_transform(rows) if standardised else rows
        return PCA(k, svd_solver=solver).fit(prepared)

    tall = rows.shape[1] <= 1000 and rows.shape[0] >= 10 * rows.shape[1] and len(rows) > 1000
    solvers = solvers or (["auto"] if k is None or tall else ["auto", "arpack"])
    return [partial(fit, solver) for solver in solvers]


def fit_contest(rows, k, standardised, solvers=None):
    options = {"retain": "all"} if k is None else {"n_components": k}

    def ours():
        fit = el.pca(rows, scale="standard" if standardised else "none", **options)
        return fit.variance, fit.variables.eigenvectors

    def error(result):
        return eigenvalue_error(result[0]["eigenvalue"], true_eigenvalues(rows, standardised, k))

    return Contest(ours, scikit_learn(rows, k, standardised, solvers), error)


def fit_of_shape(n, p, k, standardised, dtype):
    return fit_contest(factor_data(n, p, dtype), k, standardised)


def interpretation():
    import prince

    frame = pd.DataFrame(factor_data(200_000, 50)).add_prefix("v")

    def ours():
        fit = el.pca(frame, n_components=5)
        return fit.variance, *(
            getattr(fit.observations, name) for name in ("scores", "cos2", "contributions")
        )

    def peer():
        fit = prince.PCA(n_components=5).fit(frame)
        return (
            fit.row_coordinates(frame),
            fit.row_cosine_similarities(frame),
            fit.row_contributions_,
        )

    def error(result):
        return eigenvalue_error(result[1].var(), true_eigenvalues(frame.to_numpy(), True))

    return Contest(ours, [peer], error)


def parallel_analysis(n=20_000, p=100, draws=200):
    rows = factor_data(n, p)
    simulated = []

    def peer():
        random = np.random.default_rng(0)
        noise = (random.standard_normal((n, p)) for _ in range(draws))
        drawn = [np.linalg.eigvalsh(np.corrcoef(table, rowvar=False))[::-1] for table in noise]
        simulated.append(np.quantile(drawn, 0.95, axis=0))

    def error(_):
        return eigenvalue_error(null_thresholds(np.ones(p), n, seed=0), simulated[0])

    return Contest(lambda: el.pca(rows, retain="parallel").n_components, [peer], error)


CASES = [
    *(Case(shape_name(*shape), target, partial(fit_of_shape, *shape)) for *shape, target in SHAPES),
    Case("200,000 x 50 frame, k=5, with row tables (prince)", 10, interpretation),
    Case("parallel analysis of 20,000 x 100, with the fit", 50, parallel_analysis),
]
