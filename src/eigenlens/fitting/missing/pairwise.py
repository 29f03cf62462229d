"""Each covariance from the rows that hold both variables."""

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.data.moments import divisor
from eigenlens.fitting.missing.rows import GappedRows, Run
from eigenlens.spectrum.symmetric import eigenpairs


def pairwise_matrix(rows: GappedRows, correlations: bool) -> Floats:
    """Of the standardised variables, so with a unit diagonal. A pair seen too seldom gets 0.

    As in R, each pair is centred on its own rows and, for `correlations`, scaled by them too.
    """

    def sums(run: Run) -> tuple[Floats, ...]:
        seen, values = run.seen, run.values
        weighted = seen * run.weights[:, None]
        # What each pair's divisor needs: its variables' squares, or the squares of its weights.
        squares = (np.square(values) if correlations else weighted).T @ weighted
        return run.scatter(seen), values.T @ weighted, squares, run.scatter(values)

    weight, totals, squares, products = rows.total(sums)
    means = ratio(totals, weight)
    products -= means * totals.T
    if correlations:
        centred = squares - means * totals
        centred[centred <= 1e-12 * squares] = 0
        matrix = ratio(products, np.sqrt(centred * centred.T))
    else:
        freedom = divisor(np.where(weight > 0, weight, 1), squares, 1, rows.frequency)
        matrix = ratio(products, np.where(freedom > 1e-12 * weight, freedom, 0))
    np.fill_diagonal(matrix, 1)
    return (matrix + matrix.T) / 2


def is_definite(matrix: Floats, slack: float = 0.0) -> bool:
    """Whether every eigenvalue is above -`slack`, for a fraction of the cost of finding them."""
    shifted = matrix.copy()
    shifted.flat[:: len(matrix) + 1] += slack
    try:
        np.linalg.cholesky(shifted.T)
    except np.linalg.LinAlgError:
        return False
    return True


def valid_roots(correlations: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues, and R: R R' has the negative ones raised to 0, and a unit diagonal."""
    values, vectors = eigenpairs(correlations)
    roots = vectors * np.sqrt(np.maximum(values, 0))
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    return values, roots
