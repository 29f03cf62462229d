"""Gaussian EM: the mean and covariance that the complete rows are expected to have.

Each pass fills the gaps with their conditional means and adds their conditional covariance back.
Without that second part the filled cells would fit too well, and inflate the leading eigenvalues.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.memory import MemorySource
from eigenlens.data.moments import Moments
from eigenlens.fitting.missing.acceleration import fixed_point
from eigenlens.fitting.missing.rows import GappedRows, Run
from eigenlens.model.conditional import LEAST_VARIANCE, Gaussian, precision_of

TOLERANCE = 1e-6
RIDGE = 2.0


@dataclass(frozen=True, eq=False)
class Expectation:
    """In the standardised units of the rows."""

    mean: Floats
    covariance: Floats
    converged: bool


def expect(
    rows: GappedRows, mean: Floats, covariance: Floats, tolerance: float = TOLERANCE
) -> Expectation:
    """Iterate from this mean and covariance."""
    p = rows.size
    ridge = RIDGE * rows.gap_share * p / rows.n

    def step(point: Floats) -> Floats:
        mean, covariance = point[:p], point[p:].reshape(p, p)
        precision = precision_of(_regularised(covariance, ridge))
        sums, scatter = rows.total(partial(_expected_sums, mean, precision))
        scatter -= np.outer(sums, sums / rows.weight)
        return np.append(mean + sums / rows.weight, (scatter + scatter.T) / (2 * rows.freedom))

    def least_variance(point: Floats) -> float:
        return float(np.linalg.eigvalsh(point[p:].reshape(p, p))[0])

    def strictness(point: Floats) -> float:
        # A variance that is falling to 0 is followed down, so that an exact relation is found.
        return max(1e4 * tolerance * least_variance(point), 5 * LEAST_VARIANCE)

    start = np.append(mean, covariance)
    point, converged = fixed_point(
        step, start, tolerance, strictness, lambda x: least_variance(x) > -1e-12
    )
    return Expectation(point[:p], point[p:].reshape(p, p), converged)


def expected_moments(
    values: Floats,
    weights: Floats | None,
    start: Gaussian,
    frequency: bool = False,
    tolerance: float = TOLERANCE,
) -> Moments:
    """EM on rows in memory from a warm start in their units, as for a resample of a fit.

    For a model's scaled rows the start is `model.gaussian`. A row drawn twice has the frequency
    weight 2. A variable that has become constant or empty gets no variance.
    """
    if weights is not None:
        values, weights = values[weights > 0], weights[weights > 0]
    source = MemorySource(values=values, weights=weights)
    rows = GappedRows.of(source, np.nan_to_num(np.fmax.reduce(values)), frequency)
    standard = rows.standard
    warm = start.rescaled(-standard.center / standard.scale, 1 / standard.scale)
    found = expect(rows, warm.mean, warm.covariance, tolerance)
    return rows.moments(found.mean, found.covariance)


def _regularised(covariance: Floats, ridge: float) -> Floats:
    """Shrink the correlations by a part of what the other variables leave unexplained of each.

    That tempers regressions on few rows, but leaves an exact relation exact. The variances stay.
    """
    variances = np.maximum(covariance.diagonal(), LEAST_VARIANCE)
    added = ridge / precision_of(covariance).diagonal()
    shrink = np.sqrt(variances / (variances + added))
    result: Floats = covariance * shrink * shrink[:, None]
    np.fill_diagonal(result, variances)
    return result


def _expected_sums(mean: Floats, precision: Floats, run: Run) -> tuple[Floats, Floats]:
    p = len(mean)
    centred = run.values - mean
    centred *= ~run.gaps
    pulls, uncertainty = centred @ precision, np.zeros(p * p)
    for group in run.groups:
        means, covariances = group.conditional(precision, pulls)
        centred[group.rows, group.columns] = means
        weighted = covariances * run.weights[group.rows]
        np.add.at(uncertainty, group.cells(p).ravel(), weighted.ravel())
    return run.weights @ centred, run.scatter(centred) + uncertainty.reshape(p, p)
