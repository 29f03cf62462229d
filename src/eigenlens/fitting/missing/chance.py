"""What chance does to rows with gaps, so that tests do not take the gaps for structure.

Filling independent variables with their means leaves them independent. So whatever the method of
the fit, the correlations of the mean-filled table have the null distribution of complete data.
"""

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.fitting.missing.rows import GappedRows, Run


def mean_filled_correlations(rows: GappedRows) -> Floats:
    (scatter,) = rows.total(lambda run: (run.scatter(run.values),))
    return correlations_of(scatter)


def mean_filled_n(rows: GappedRows) -> float:
    """The n of those correlations: the number of rows, or less where gaps come together."""
    inverse, p, power = 1 / rows.observed, rows.size, 1 if rows.frequency else 2
    if p < 2:
        return rows.n

    def overlap(run: Run) -> tuple[float]:
        seen = run.seen
        pairs = np.square(seen @ inverse) - seen @ inverse**2
        return (float(run.weights**power @ pairs),)

    (variance,) = rows.total(overlap)
    return float(p * (p - 1) / max(variance, p * (p - 1) / rows.n))


def parallel_n(rows: GappedRows, mean_filled: Floats, estimate: Floats) -> float:
    """The n for parallel analysis of an `estimate` that undoes the mean filling's shrinkage.

    It enlarges chance correlations too: in large samples to those of the rows that a pair shares,
    and in small ones further. The first eigenvalue, (1 + sqrt(p / n))² by chance, shows how far.
    """
    filled, found = (
        (np.sqrt(np.linalg.eigvalsh(correlations_of(matrix))[-1]) - 1) ** 2
        for matrix in (mean_filled, estimate)
    )
    return max(mean_filled_n(rows) * float(filled / found if found > filled else 1), 2.0)


def correlations_of(covariance: Floats) -> Floats:
    deviations = np.sqrt(abs(covariance.diagonal()))
    return ratio(covariance, np.outer(deviations, deviations))
