"""Centres, scales and filled gaps that outliers cannot move."""

from dataclasses import replace

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.memory import MemorySource
from eigenlens.data.scaling import Scaling
from eigenlens.fitting.divisors import divisors
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.fitting.missing.treatment import treat
from eigenlens.model.conditional import Gaussian
from eigenlens.model.record import Basis
from eigenlens.options import Options

# The median absolute deviation of a normal variable, times this, is its deviation.
NORMAL_CONSISTENCY = 1.482602218505602
# A row with a cell this many robust deviations out has no say in how gaps are filled.
FAR_OUT = 10.0


def robust_basis(basis: Basis, values: Floats, weights: Floats, options: Options) -> Basis:
    medians, spread = np.array([_median_and_spread(column, weights) for column in values.T]).T
    # A sample can miss the few rows in which a variable varies.
    spread = np.where(spread > 0, spread, basis.scaling.spread)
    method, center = basis.method, basis.scaling.center
    if method.center == "mean":
        method, center = replace(method, center="median"), medians
    scale = divisors(method.scale, spread, basis.scaling.scale)
    scaling, filling = Scaling(center, np.zeros(len(center)), scale, spread), None
    if basis.statistics.gaps.any():
        unit = np.where(spread > 0, spread, 1)
        filling = _filling(
            (values - medians) / unit, weights, options, method.weights == "frequency"
        )
        filling = filling.rescaled((medians - center) / scale, unit / scale)
    return replace(basis, method=method, scaling=scaling, filling=filling)


def _median_and_spread(column: Floats, weights: Floats) -> tuple[float, float]:
    seen = ~np.isnan(column)
    column, weights = column[seen], weights[seen]
    median = _median(column, weights)
    distances = abs(column - median)
    # Where most values are equal, the others give the scale.
    spread = _median(distances, weights) or _median(
        distances[distances > 0], weights[distances > 0]
    )
    return median, NORMAL_CONSISTENCY * spread


def _median(values: Floats, weights: Floats) -> float:
    if not len(values):
        return 0.0
    if not np.ptp(weights):
        return float(np.median(values))
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    middles = np.searchsorted(below, below[-1] / 2 * (1 + np.array([-1e-12, 1e-12])))
    return float(values[order[middles]].mean())


def _filling(standard: Floats, weights: Floats, options: Options, frequency: bool) -> Gaussian:
    zeros = np.zeros(standard.shape[1])
    usual = ~(abs(standard) > FAR_OUT).any(axis=1)
    if usual.mean() < 0.5:
        # With many variables most rows have a far cell, so leave out just those cells.
        standard, usual = np.where(abs(standard) > FAR_OUT, np.nan, standard), usual | True
    standard, weights = standard[usual], weights[usual]
    if options.missing == "mean" or (~np.isnan(standard)).sum(axis=0).min() < 2:
        return Gaussian(zeros, np.zeros((len(zeros), 0)), zeros)
    rows = GappedRows.of(MemorySource(values=standard, weights=weights), zeros, frequency)
    treatment = treat(rows, options, full=False)
    moments = treatment.moments
    about_mean = treatment.filling or Gaussian.of(zeros, moments.scatter / rows.freedom)
    return about_mean.rescaled(moments.mean, zeros + 1)
