"""Estimating the noise in an image from the spectrum of its patches.

Pictures fill few directions of patch space and white noise fills all of them alike, so the small
eigenvalues scatter about the noise variance (Chen, Zhu and Heng, ICCV 2015).
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenlens.arrays import Floats, Mask
from eigenlens.data.moments import moments_of
from eigenlens.spectrum.symmetric import eigenpairs

_SIDE = 7
_MOST_PATCHES = 20_000
_PATCHES_PER_DIMENSION = 8
_NOISE_REACH = 2


def noise_deviation(band: Floats, clipped: Mask) -> float:
    """The deviation of white noise in one band; 0 where it is too small or flat to tell.

    Pixels that are `clipped` to the ends of the range have lost some or all of their noise.
    """
    for side in range(_SIDE, 1, -1):
        patches = _least_clipped_patches(band, clipped, side)
        enough = _PATCHES_PER_DIMENSION * patches.shape[1]
        if patches.shape[1] > 1 and len(patches) >= enough:
            # Edges and texture reach into every direction, so look again without the busiest
            # patches. The bound is too high to cut into those that hold only noise.
            variances = patches.var(axis=1)
            quiet = np.sort(variances)[max(enough, len(patches) // 3) - 1]
            bound = max(quiet, _NOISE_REACH * _noise_variance(patches))
            return math.sqrt(_noise_variance(patches[variances <= bound]))
    return 0.0


def _least_clipped_patches(band: Floats, clipped: Mask, side: int) -> Floats:
    shape = min(side, band.shape[0]), min(side, band.shape[1])
    windows = sliding_window_view(band, shape)
    count = math.prod(windows.shape[:2])
    chosen = np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_PATCHES), False))
    corners = np.unravel_index(chosen, windows.shape[:2])
    shares = sliding_window_view(clipped, shape)[corners].mean(axis=(1, 2))
    usable = shares < 0.75
    if usable.any():
        usable &= shares <= np.median(shares[usable])
    return np.asarray(windows[corners][usable].reshape(-1, math.prod(shape)))


def _noise_variance(patches: Floats) -> float:
    """Drop leading eigenvalues until the rest are no longer skewed upwards; give their mean."""
    values = np.maximum(eigenpairs(moments_of(patches).covariance(1))[0], 0)
    tails = (values[start:] for start in range(len(values)))
    return float(next(tail.mean() for tail in tails if tail.mean() <= np.median(tail)))
