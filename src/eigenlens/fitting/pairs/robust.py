"""Centres, scales and filled gaps that outliers cannot move."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from eigenlens.arrays import Floats, Mask, ratio
from eigenlens.data.memory import MemorySource
from eigenlens.data.moments import moments_of
from eigenlens.data.scaling import Scaling
from eigenlens.fitting.divisors import divisors
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.fitting.missing.treatment import treat
from eigenlens.fitting.pairs.balance import balancing_factors
from eigenlens.model.conditional import Gaussian
from eigenlens.model.record import Basis, Method
from eigenlens.options import Options
from eigenlens.words import named

# The median absolute deviation of a normal variable, times this, is its deviation.
NORMAL_CONSISTENCY = 1.482602218505602
# A value within this many robust deviations of the median counts in that deviation.
REACH = 6.0
# A row this many times as far out as the median row counts in no deviation.
ROW_REACH = 3.0
# A row with a cell this many robust deviations out has no say in how gaps are filled.
FAR_OUT = 10.0
# A variable with more than this share of its values out of reach has a tail, and gets a note.
LONG_TAIL = 0.04


def robust_basis(
    basis: Basis, values: Floats, weights: Floats, options: Options
) -> tuple[Basis, tuple[str, ...]]:
    """The basis, and notes on it."""
    method, center = basis.method, basis.scaling.center
    medians, spread = _medians_and_spreads(values, weights, method)
    # A sample can miss the few rows in which a variable varies.
    spread = np.where(spread > 0, spread, basis.scaling.spread)
    # The cells of an outlying row that happen to lie within reach would still widen the spreads.
    usual = ~_outlying(ratio(values - medians, spread), weights)
    if not usual.all():
        narrower = _medians_and_spreads(values[usual], weights[usual], method)[1]
        spread = np.where(narrower > 0, narrower, spread)
    unit = np.where(spread > 0, spread, 1)
    standard, filling = (values - medians) / unit, None
    if basis.statistics.gaps.any():
        filling = _filling(standard, weights, options, method.weights == "frequency")
    if method.balanced:
        spread = spread * balancing_factors(standard, weights, filling, options)
    notes = tuple(_tail_notes(basis, ratio(values - medians, spread), weights))
    if method.center == "mean":
        method, center = replace(method, center="median"), medians
    scale = divisors(method.scale, spread, basis.scaling.scale)
    scaling = Scaling(center, np.zeros(len(center)), scale, spread)
    if filling is not None:
        filling = filling.rescaled((medians - center) / scale, unit / scale)
    return replace(basis, method=method, scaling=scaling, filling=filling), notes


def _tail_notes(basis: Basis, standard: Floats, weights: Floats) -> Iterator[str]:
    """So many far values in one variable all point the same way, and can turn the components."""
    far, seen = abs(standard) > REACH, ~np.isnan(standard)
    tailed = weights @ far > LONG_TAIL * (weights @ seen)
    if names := named(compress(basis.schema.variables, tailed)):
        yield (
            f"Over {LONG_TAIL:.0%} of the values of {names} count as outliers, enough to turn the "
            "components. If they are a skewed tail and not errors, take logarithms first."
        )


def _outlying(standard: Floats, weights: Floats) -> Mask:
    """The rows that lie far out as a whole. One far cell of a skewed variable is too little."""
    squares: Floats = np.nansum(np.square(np.clip(standard, -REACH, REACH)), axis=1)
    return squares > max(ROW_REACH**2 * _median(squares, weights), 1.5 * REACH**2)


def _medians_and_spreads(values: Floats, weights: Floats, method: Method) -> Floats:
    return np.array([_median_and_spread(column, weights, method) for column in values.T]).T


def _median_and_spread(column: Floats, weights: Floats, method: Method) -> tuple[float, float]:
    """The spread is the ordinary deviation of the values that are not outliers.

    The median absolute deviation only starts the search for those. As a scale it is too small for
    skewed and discrete variables, which would then take over the components.
    """
    seen = ~np.isnan(column)
    column, weights = column[seen], weights[seen]
    median = _median(column, weights)
    distances = abs(column - median)
    # Where most values are equal, the others give the start.
    unit = _median(distances, weights) or _median(distances[distances > 0], weights[distances > 0])
    spread, count = NORMAL_CONSISTENCY * unit, 0
    while unit and np.count_nonzero(near := distances <= REACH * spread) > count:
        moments = moments_of((column[near, None] - median) / unit, weights[near], full=False)
        freedom = moments.divisor(method.ddof, method.weights == "frequency")
        variance = moments.squares[0] / (freedom if freedom > 0 else moments.weight)
        spread, count = unit * float(np.sqrt(variance)), moments.count
    return median, spread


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
    far = abs(standard) > FAR_OUT
    usual = ~far.any(axis=1)
    if usual.mean() < 0.5:
        # With many variables most rows have a far cell, so leave out just those cells.
        standard = np.where(far, np.nan, standard)
    else:
        standard, weights = standard[usual], weights[usual]
    if options.missing == "mean" or (~np.isnan(standard)).sum(axis=0).min() < 2:
        return Gaussian(zeros, np.zeros((len(zeros), 0)), zeros + 1)
    rows = GappedRows.of(MemorySource(values=standard, weights=weights), zeros, frequency)
    return treat(rows, options, full=False).gaussian(rows.freedom)
