"""Least squares from stacks of moments whose last column is the response.

A set of `equations` is resamples x (1 + predictors) x models: the intercept, then the slopes.
"""

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.fitting.refit import ROUNDING, Refits, Sums

# A predictor that keeps less than this part of its variance beside the earlier ones adds nothing.
REDUNDANT = 1e-11


def nested(mean: Floats, scatter: Floats) -> Floats:
    """The equations that use the first 0, 1, 2, ... predictors, by Gauss-Jordan elimination."""
    stack, k = len(scatter), scatter.shape[1] - 1
    rows = scatter[:, :k].copy()
    equations = np.zeros((stack, k + 1, k + 1))
    for j in range(k):
        pivot = rows[:, j, j]
        pivot = np.where(pivot > REDUNDANT * abs(scatter[:, j, j]), pivot, np.inf)
        lead = rows[:, j, j + 1 :] / pivot[:, None]
        rows[:, :, j + 1 :] -= rows[:, :, j, None] * lead[:, None]
        rows[:, j, j + 1 :] = lead
        equations[:, 1 : j + 2, j + 1] = rows[:, : j + 1, k]
    return _through_means(equations, mean)


def least_squares(sums: Sums) -> Floats:
    """The one equation that uses every predictor. Collinear predictors share their part."""
    squares = np.diagonal(sums.scatter, axis1=1, axis2=2)[:, :-1]
    varying = squares > ROUNDING * (sums.size + ROUNDING * sums.mean**2)[:, :-1]
    inverse = ratio(np.ones(1), np.sqrt(squares * varying))[:, :, None]
    correlations = sums.scatter[:, :-1, :-1] * inverse * inverse.mT
    solver = np.linalg.pinv(correlations, rtol=ROUNDING * squares.shape[1], hermitian=True)
    slopes = inverse * (solver @ (sums.scatter[:, :-1, -1:] * inverse))
    return _through_means(np.pad(slopes, ((0, 0), (1, 0), (0, 0))), sums.mean)


def on_components(refits: Refits, sums: Sums) -> Floats:
    """The equations, in the variables, that use each refit's first 0, 1, 2, ... components."""
    stack, p, k = refits.eigenvectors.shape
    onto = np.zeros((stack, p + 1, k + 1))
    onto[:, :p, :k] = refits.eigenvectors * refits.factor[:, :, None]
    onto[:, p, k] = 1
    equations = nested((sums.mean[:, None] @ onto)[:, 0], onto.mT @ sums.scatter @ onto)
    return np.concatenate([equations[:, :1], onto[:, :p, :k] @ equations[:, 1:]], axis=1)


def predicted(predictors: Floats, equations: Floats) -> Floats:
    """Rows x models. Takes stacks of both."""
    return equations[..., :1, :] + predictors @ equations[..., 1:, :]  # type: ignore[no-any-return]


def _through_means(equations: Floats, mean: Floats) -> Floats:
    equations[:, 0] = mean[:, -1:] - (mean[:, None, :-1] @ equations[:, 1:])[:, 0]
    return equations
