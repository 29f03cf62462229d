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
        seen, weights, values = run.seen, run.weights[:, None], run.values
        weighted = seen * weights
        factors = seen, weighted, values, np.square(values)
        return *(factor.T @ weighted for factor in factors), run.scatter(values)

    weight, weight_squares, totals, squares, products = rows.total(sums)
    means = ratio(totals, weight)
    products -= means * totals.T
    if correlations:
        centred = squares - means * totals
        centred[centred <= 1e-12 * squares] = 0
        matrix = ratio(products, np.sqrt(centred * centred.T))
    else:
        freedom = divisor(np.where(weight > 0, weight, 1), weight_squares, 1, rows.frequency)
        matrix = ratio(products, np.where(freedom > 1e-12 * weight, freedom, 0))
    np.fill_diagonal(matrix, 1)
    return (matrix + matrix.T) / 2


def nearest_valid(correlations: Floats) -> Floats:
    """Negative eigenvalues raised to 0, and the unit diagonal then restored."""
    values, vectors = eigenpairs(correlations)
    roots = vectors * np.sqrt(np.maximum(values, 0))
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    return roots @ roots.T
