"""The formulas of the control limits."""

from typing import Any

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.model.calibration import Calibration

ROOT = 4
# The skewness of this many rows is half believed. Chosen on simulated tables of 10 to 200 rows.
SKEWNESS_DOUBT = 20
# Beyond these, a few wild rows would bend the fitted curve more than they tell of its tail.
SKEWNESS_RANGE = (-1.0, 2.0)
LEAST_EXPONENT = 1e-3


def t2_of_fitted_rows(k: int, freedom: float, confidence: float) -> float:
    """The beta quantile of a fitted row's leverage; `freedom` is n - 1, or n for known centres."""
    from scipy.special import betaincinv

    if freedom <= k:
        # Every row then has the same t2, and rounding must not raise an alarm.
        return 1 + 1e-6
    return float(betaincinv(k / 2, (freedom - k) / 2, confidence))


def t2_of_new_rows(k: int, freedom: float, confidence: float) -> float:
    """The F quantile of z' W⁻¹ z, where W is a Wishart matrix with this `freedom`."""
    from scipy.special import fdtri

    return float(k / (freedom - k + 1) * fdtri(k, freedom - k + 1, confidence))


def jackson_mudholkar(powers: Floats, confidence: float) -> float | None:
    """The limit for residual eigenvalues with these sums of first, second and third powers.

    None where its exponent h0 is not positive: the formula then picks the wrong tail.
    """
    from scipy.special import ndtri

    first, second, third = powers
    exponent = 1 - 2 * first * third / (3 * second**2)
    if exponent < LEAST_EXPONENT:
        return None
    spread = exponent * np.sqrt(2 * second) / first
    base = 1 + ndtri(confidence) * spread + second * exponent * (exponent - 1) / first**2
    return float(first * max(base, 0) ** (1 / exponent))


def of_weighted_squares(powers: Floats, confidence: float) -> Any:
    """The quantile of a weighted sum of squared normals, from the weights' three power sums.

    The powers run along the first axis.
    """
    first, second, third = powers
    second = np.maximum(second, 0)
    skewness = ratio(np.sqrt(8) * third, second**1.5)
    return np.maximum(first + np.sqrt(2 * second) * pearson(skewness, confidence), 0)


def q_of_fitted_rows(powers: Floats, freedom: float, confidence: float) -> float:
    """From the exact moments of a fitted row's q, given the residual eigenvalues.

    For normal rows, q is `freedom` times their mean under Dirichlet(1/2, ...) weights, with zeros
    for the other degrees of freedom. It varies far less than a chi-square if rows are few.
    """
    first, second, third = powers
    level = first / freedom
    squares = max(second - first * level, 0)
    cubes = third - 3 * level * second + 2 * first * level**2
    variance = 2 * squares * freedom / (freedom + 2)
    moment = 8 * cubes * freedom**2 / ((freedom + 2) * (freedom + 4))
    skewness = np.clip(ratio(moment, variance**1.5), -3, 3)
    return float(max(first + np.sqrt(variance) * pearson(skewness, confidence), 0) * (1 + 1e-9))


def q_from_spread(calibration: Calibration, confidence: float) -> float:
    """A prediction limit for the root of q: Student's t allows for its moments being estimates."""
    from scipy.special import ndtr, stdtrit

    n = calibration.count
    normal = stdtrit(n - 1, confidence) * np.sqrt(1 + 1 / n)
    skewness = np.clip(calibration.skewness * n / (n + SKEWNESS_DOUBT), *SKEWNESS_RANGE)
    # A normal deviate past this has no probability that a float can tell from 1.
    within = np.clip(normal, -7, 7)
    deviate = pearson(skewness, ndtr(within)) * (1 if normal == within else normal / within)
    return float(max(calibration.mean + calibration.deviation * deviate, 0) ** ROOT * (1 + 1e-9))


def mean_q(calibration: Calibration) -> float:
    """The fourth moment of the root, but for a negligible term in its kurtosis."""
    mean, deviation = calibration.mean, calibration.deviation
    skewed = 4 * mean * calibration.skewness * deviation**3
    return mean**4 + 6 * (mean * deviation) ** 2 + skewed + 3 * deviation**4


def pearson(skewness: Any, probability: Any) -> Any:
    """The quantile of the shifted gamma distribution of mean 0, variance 1 and this skewness."""
    from scipy.special import gammaincinv, ndtri

    shape = 4 / np.maximum(np.square(skewness), 1e-6)
    upper = np.where(skewness > 0, probability, 1 - probability)
    gamma = np.sign(skewness) * (gammaincinv(shape, upper) - shape) / np.sqrt(shape)
    return np.where(abs(skewness) < 1e-3, ndtri(probability), gamma)
