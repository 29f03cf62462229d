"""Sparse matrices beside scikit-learn, and Dask arrays beside dask-ml."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA

import eigenlens as el
from benchmarks.data import FACTORS, eigenvalue_error, factor_data, true_eigenvalues
from benchmarks.measure import Case, Contest


def topic_counts(n, p, per_row):
    """Like word counts: half of a row's entries come from one of 50 topics of falling weight."""
    random = np.random.default_rng(0)
    weights = 0.97 ** np.arange(FACTORS + 1)
    topics = random.choice(FACTORS + 1, (n, 1), p=weights / weights.sum())
    width = p // (FACTORS + 1)
    own = topics * width + random.integers(0, width, (n, per_row // 2))
    columns = np.hstack([own, random.integers(0, p, (n, per_row // 2))]).astype(np.int32)
    starts = np.arange(0, columns.size + 1, per_row, dtype=np.int32)
    matrix = sparse.csr_array(
        (random.exponential(1, columns.size), columns.ravel(), starts), (n, p)
    )
    matrix.sum_duplicates()
    return matrix


def uniform_entries(n, p, per_row):
    return sparse.random_array((n, p), density=per_row / p, format="csr", rng=0)


def sparse_contest(make, n, p, per_row, k):
    matrix, truths = make(n, p, per_row), []

    def peer():
        truths.append(PCA(k, svd_solver="arpack").fit(matrix).explained_variance_)

    return Contest(
        lambda: el.pca(matrix, n_components=k).variance["eigenvalue"],
        [peer],
        lambda found: eigenvalue_error(found, truths[0]),
    )


def dask_contest():
    import dask.array as da
    from dask_ml.decomposition import PCA as DaskPCA  # noqa: N811

    rows = factor_data(1_000_000, 100)
    array = da.from_array(rows, chunks=(100_000, 100), name=False).persist()
    return Contest(
        lambda: el.pca(array, n_components=10, scale="none").variance["eigenvalue"],
        [lambda: DaskPCA(10).fit(array)],
        lambda found: eigenvalue_error(found, true_eigenvalues(rows)),
    )


CASES = [
    Case(
        "sparse 100,000 x 20,000, 12 million entries, k=50",
        4,
        partial(sparse_contest, topic_counts, 100_000, 20_000, 124, 50),
    ),
    Case(
        "sparse 30,000 x 6,000, flat spectrum, k=20",
        None,
        partial(sparse_contest, uniform_entries, 30_000, 6_000, 60, 20),
    ),
    Case("Dask array 1,000,000 x 100, k=10 (dask-ml)", 8, dask_contest),
]
