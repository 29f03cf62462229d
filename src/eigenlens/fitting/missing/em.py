"""Gaussian EM: the mean and covariance that the complete rows are expected to have.

Each pass fills the gaps with their conditional means and adds their conditional covariance back.
Without that second part the filled cells would fit too well, and inflate the leading eigenvalues.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.arrays import EPSILON, Floats
from eigenlens.data.moments import Moments, moments_of
from eigenlens.fitting.missing.acceleration import fixed_point
from eigenlens.fitting.missing.rows import GappedRows, Run
from eigenlens.model.conditional import LEAST_VARIANCE, precision_of

TOLERANCE = 1e-6
ROUGH_TOLERANCE = 0.01
RIDGE = 2.0
# Each pass shrinks anew what the last one filled in. Past this share of gaps that is enough.
MOST_RIDGED_SHARE = 0.35
# The degrees of freedom that the complete rows must leave to measure each faint direction.
FREEDOM_TO_MEASURE = 10


@dataclass(frozen=True, eq=False)
class Expectation:
    """In the standardised units of the rows."""

    mean: Floats
    covariance: Floats
    converged: bool


def expect(rows: GappedRows, mean: Floats, covariance: Floats, rough: bool = False) -> Expectation:
    """Iterate from this mean and covariance; if `rough`, only to well within the sampling error."""
    p = rows.size
    ridge = RIDGE * min(rows.gap_share, MOST_RIDGED_SHARE) * p / rows.n

    def step(point: Floats) -> Floats:
        mean, covariance = point[:p], point[p:].reshape(p, p)
        precision = precision_of(_regularised(covariance, ridge))
        sums, scatter = rows.total(partial(_expected_sums, mean, precision))
        scatter -= np.outer(sums, sums / rows.weight)
        return np.append(mean + sums / rows.weight, (scatter + scatter.T) / (2 * rows.freedom))

    def least_variance(point: Floats) -> float:
        return float(np.linalg.eigvalsh(point[p:].reshape(p, p))[0])

    def tolerance(point: Floats) -> float:
        if rough:
            return float(ROUGH_TOLERANCE / np.sqrt(rows.n))
        # A variance that is falling to 0 is followed down, so that an exact relation is found.
        return min(max(least_variance(point) / 100, 5 * LEAST_VARIANCE), TOLERANCE)

    start = np.append(mean, covariance)
    point, converged = fixed_point(step, start, tolerance, lambda x: least_variance(x) > -1e-12)
    return Expectation(point[:p], point[p:].reshape(p, p), converged)


def resolution(rows: GappedRows) -> float:
    """The variance below which the iteration cannot tell a direction from an exact relation."""
    return 100 * LEAST_VARIANCE * min(rows.size * rows.gap_share, 1)


def sharpened(rows: GappedRows, covariance: Floats) -> tuple[Floats, float]:
    """The covariance and its resolution, once complete rows have measured its faint directions.

    Their variance is what a regression on the other directions leaves of them in those rows.
    """
    values, vectors = np.linalg.eigh(covariance)
    count = int(np.count_nonzero(values < resolution(rows)))
    if not count:
        return covariance, resolution(rows)

    def of_complete(run: Run) -> tuple[Moments]:
        complete = ~run.gaps.any(axis=1)
        return (moments_of(run.values[complete] @ vectors, run.weights[complete]),)

    (moments,) = rows.total(of_complete)
    n = moments.effective_count(rows.frequency) if moments.count else 0
    freedom = n - 1 - (rows.size - count)
    if freedom < FREEDOM_TO_MEASURE * count:
        return covariance, resolution(rows)
    scatter, faint = moments.scatter, vectors[:, :count]
    slopes = np.linalg.lstsq(scatter[count:, count:], scatter[count:, :count])[0]
    left = (scatter[:count, :count] - scatter[:count, count:] @ slopes) * (n / moments.weight)
    change = faint @ (left / freedom - np.diag(values[:count])) @ faint.T
    return covariance + change, 4 * rows.size * EPSILON * float(values[-1])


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
