"""Scales under which every variable has the same say among pairs weighted by inverse squares.

Those weights reduce each pair to its direction, so a skewed or clustered variable takes a share of
the matrix that its deviation does not tell. For elliptical rows, the mean product of directions has
the covariance's eigenvectors, and its eigenvalues after a known shrinkage. Undoing that gives each
variable a variance, which the scales here bring to 1. For normal rows they are the deviations.
"""

import numpy as np

from eigenlens.arrays import Floats, Mask, ratio
from eigenlens.fitting.pairs.distances import by_distance
from eigenlens.model.conditional import Gaussian
from eigenlens.options import Options

MOST_STEPS = 3
SETTLED = 0.03
# A variable that seldom varies can never have a full share, so its scale would shrink without end.
LIMITS = 0.5, 4.0
# A cell this many deviations out is an error and no tail, so it counts as the median.
GROSS = 100.0
# Even steps in log x integrate the shrinkage to 1e-5.
NODES = np.exp(np.arange(-14, 24, 0.5))
UNSHRINKING_STEPS = 30


def balancing_factors(
    standard: Floats, weights: Floats, filling: Gaussian | None, options: Options
) -> Floats:
    """What to multiply the deviations by, given the rows in deviations from the medians."""
    standard, gaps = np.where(abs(standard) > GROSS, 0, standard), np.isnan(standard)
    rows = standard if filling is None else filling.filled(standard)
    due = _left_by_filling(rows, weights, ~gaps)
    factors, varying = np.ones(len(due)), due > 0
    for _ in range(MOST_STEPS):
        doubts = np.zeros(len(rows))
        if filling is not None:
            doubts = filling.rescaled(0 * factors, 1 / factors).doubts(gaps)
        variances = _implied_variances(rows / factors, doubts, weights, options)
        wanted = factors * np.sqrt(ratio(variances, due))
        before, factors = factors, np.ones(len(due))
        # Only ratios matter. Odd variables mostly shrink, so an upper one keeps its deviation.
        anchor = np.quantile(wanted[varying], 0.75, method="lower")
        factors[varying] = np.clip(wanted[varying] / anchor, *LIMITS)
        if abs(factors / before - 1).max() < SETTLED:
            break
    return factors


def _left_by_filling(rows: Floats, weights: Floats, seen: Mask) -> Floats:
    """The part of each variable's variance that its filled column has."""
    squares = np.minimum(np.square(rows), 9)
    observed = ratio(weights @ (squares * seen), weights @ seen)
    return ratio(weights @ squares / weights.sum(), observed)


def _implied_variances(rows: Floats, doubts: Floats, weights: Floats, options: Options) -> Floats:
    span = None
    if rows.shape[1] > len(rows):
        span = np.linalg.qr(rows.T)[0]
        rows = rows @ span
    shares, axes = np.linalg.eigh(by_distance(rows, doubts, weights, len(rows), options)[0])
    axes = axes if span is None else span @ axes
    variances: Floats = np.square(axes) @ unshrunk(np.maximum(shares, 0))
    return variances


def unshrunk(shares: Floats) -> Floats:
    """The variances, summing to 1, of normal rows whose directions have these mean squares.

    A share is v/2 times the integral over x > 0 of 1 / ((1 + v x) prod(1 + v_j x)^(1/2)), which is
    solved for v by iteration.
    """
    variances = shares / shares.sum()
    for _ in range(UNSHRINKING_STEPS):
        terms = 1 + np.outer(NODES, variances)
        variances = shares / ((NODES * np.exp(-np.log(terms).sum(axis=1) / 2)) @ (1 / terms))
        variances /= variances.sum()
    return variances
