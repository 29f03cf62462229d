"""EM on rows in memory from a warm start in their units, as for a resample of a fit.

For a model's scaled rows the start is `model.gaussian`. A row drawn twice has the frequency
weight 2. A variable that has become constant or empty gets no variance.
"""

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.memory import MemorySource
from eigenlens.data.moments import Moments
from eigenlens.fitting.missing import em, low_rank
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.model.conditional import Gaussian


def expected_moments(
    values: Floats, weights: Floats, start: Gaussian, frequency: bool, rough: bool = False
) -> Moments:
    """By estimating every covariance."""
    rows, warm = _standardised(values, weights, start, frequency)
    found = em.expect(rows, warm.mean, warm.covariance, rough)
    return rows.moments(found.mean, found.covariance)


def expected_rows(values: Floats, weights: Floats, start: Gaussian, frequency: bool) -> Floats:
    """Complete stand-ins for the rows that have weight, by as many factors as `start` has.

    Choosing their number anew would take each repeated row for a factor.
    """
    complete, counted = np.zeros_like(values), np.flatnonzero(weights > 0)
    low, high = np.fmin.reduce(values[counted]), np.fmax.reduce(values[counted])
    complete[counted] = np.nan_to_num(high)
    if len(varying := np.flatnonzero(low < high)):
        rows, warm = _standardised(values[:, varying], weights, start.select(varying), frequency)
        loadings = np.column_stack([warm.mean, warm.factors])
        factors, _ = low_rank.settled(rows, loadings, min(float(np.median(warm.noise)), 1))
        complete[np.ix_(counted, varying)] = low_rank.stand_in(rows, factors).gather().values
    return complete


def _standardised(
    values: Floats, weights: Floats, start: Gaussian, frequency: bool
) -> tuple[GappedRows, Gaussian]:
    values, weights = values[weights > 0], weights[weights > 0]
    source = MemorySource(values=values, weights=weights)
    rows = GappedRows.of(source, np.nan_to_num(np.fmax.reduce(values)), frequency)
    standard = rows.standard
    return rows, start.rescaled(-standard.center / standard.scale, 1 / standard.scale)
