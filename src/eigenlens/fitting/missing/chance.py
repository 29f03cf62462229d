"""What chance does to rows with gaps, so that tests do not take the gaps for structure.

Filling independent variables with their means leaves them independent. So whatever the method of
the fit, the correlations of the mean-filled table have the null distribution of complete data.
"""

import numpy as np

from eigenlens.arrays import Floats, dense, ratio
from eigenlens.data.block import Block
from eigenlens.data.source import add_each
from eigenlens.data.tiles import CACHED_CELLS
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.fitting.uneven import n_for_first_eigenvalue, share_sums
from eigenlens.spectrum.symmetric import SUBSET_ABOVE


def mean_filled_correlations(rows: GappedRows) -> Floats:
    (scatter,) = rows.total(lambda run: (run.scatter(run.values),))
    return correlations_of(scatter)


def mean_filled_n(rows: GappedRows) -> float:
    """The n of those correlations: the number of rows, or less where gaps come together."""
    return _n_and_shares(rows)[0]


def mean_filled_parallel_n(rows: GappedRows) -> float:
    """The n of their first eigenvalue."""
    return max(n_for_first_eigenvalue(*_n_and_shares(rows), rows.size), 2.0)


def parallel_n(rows: GappedRows, mean_filled: Floats, estimate: Floats) -> float:
    """The n for parallel analysis of an `estimate` that undoes the mean filling's shrinkage.

    It enlarges chance correlations too: in large samples to those of the rows that a pair shares,
    and in small ones further. The first eigenvalue, (1 + sqrt(p / n))² by chance, shows how far.
    """
    filled, found = (
        (np.sqrt(_first_eigenvalue(correlations_of(matrix))) - 1) ** 2
        for matrix in (mean_filled, estimate)
    )
    return max(mean_filled_parallel_n(rows) * float(filled / found if found > filled else 1), 2.0)


def correlations_of(covariance: Floats) -> Floats:
    deviations = np.sqrt(abs(covariance.diagonal()))
    return ratio(covariance, np.outer(deviations, deviations))


def _n_and_shares(rows: GappedRows) -> tuple[float, Floats]:
    """`mean_filled_n`, and the `share_sums` of the rows of the mean-filled table."""
    p, inverses = rows.size, rows.observed[:, None] ** [-1.0, -2.0]

    def look(block: Block) -> tuple[float, Floats]:
        overlap, shares = 0.0, share_sums(np.zeros(0))
        for run in block.runs(CACHED_CELLS // p):
            weights = run.row_weights()
            copies, each = (weights, 1.0) if rows.frequency else (1.0, weights)
            sums, squares = (~np.isnan(dense(run.values)) @ inverses).T
            overlap += (weights * each) @ (sums**2 - squares)
            shares = shares + share_sums(each * sums / p, copies)
        return overlap, shares

    overlap, shares = rows.source.reduce(look, add_each)
    pairs = p * (p - 1)
    return float(pairs / max(overlap, pairs / rows.n)) if pairs else rows.n, shares


def _first_eigenvalue(matrix: Floats) -> float:
    if len(matrix) <= SUBSET_ABOVE:
        return float(np.linalg.eigvalsh(matrix)[-1])
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).standard_normal(len(matrix))
    return float(eigsh(matrix, 1, which="LA", v0=start, tol=1e-10)[0][0])
