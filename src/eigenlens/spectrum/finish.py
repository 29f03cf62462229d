"""The step in which every route ends: rank and signs."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats

SIGN_TIE = 1e-3


@dataclass(frozen=True, eq=False)
class Spectrum:
    eigenvalues: Floats
    """From the largest down, all above rounding noise."""
    eigenvectors: Floats
    """Variables x components. For very wide data, only the leading components have them."""
    following: float | None
    """Roughly the first eigenvalue that was not computed, or None if there is no other."""
    route: str


def finish(
    eigenvalues: Floats,
    eigenvectors: Floats,
    route: str,
    noise: Floats,
    resolution: float,
    following: float | None = None,
) -> Spectrum:
    """Drop the components that are only rounding, and sign the others. They come in order.

    `noise` is the variance that the rounding of the input gives each variable. `resolution` is
    the smallest fraction of the first eigenvalue that the route can tell from zero.
    """
    formed, floor = eigenvectors.shape[1], resolution * eigenvalues[0]
    if eigenvalues[-1] <= floor + noise.max():
        rounding = np.full(len(eigenvalues), noise.mean())
        rounding[:formed] = noise @ np.square(eigenvectors)
        real = eigenvalues > floor + rounding
        real[0] = True
        eigenvalues, eigenvectors = eigenvalues[real], eigenvectors[:, real[:formed]]
        following = following if real[-1] else None
    eigenvectors = np.ascontiguousarray(eigenvectors)
    eigenvectors *= signs(eigenvectors)
    return Spectrum(eigenvalues, eigenvectors, following, route)


def signs(vectors: Floats) -> Floats:
    """For each column, the factor that makes its largest entry positive; the first, of a tie."""
    high, low = vectors.max(axis=0), -vectors.min(axis=0)
    result = np.where(high < low, -1.0, 1.0)
    threshold = (1 - SIGN_TIE) * np.maximum(high, low)
    for column in np.flatnonzero(np.minimum(high, low) >= threshold):
        entries = vectors[:, column]
        result[column] = -1 if entries[(abs(entries) >= threshold[column]).argmax()] < 0 else 1
    return result
