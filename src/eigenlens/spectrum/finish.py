"""The step in which every route ends: rank and signs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.threads import in_threads

SIGN_TIE = 1e-3
CLEAR_OF_ROUNDING = 100
CELLS_FOR_THREADS = 2**22
PART_CELLS = 2**19
FOLDED_CELLS = 512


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
    threads: int | None = 1,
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
        # After one that is rounding, only a variable on a far smaller scale gives another.
        real &= np.minimum.accumulate(real) | (eigenvalues > floor + CLEAR_OF_ROUNDING * rounding)
        eigenvalues, eigenvectors = eigenvalues[real], eigenvectors[:, real[:formed]]
        following = following if real[-1] else None
    eigenvectors = np.ascontiguousarray(eigenvectors)
    factors = signs(eigenvectors, threads)
    _over_parts(lambda part: np.multiply(part, factors, out=part), eigenvectors, threads)
    return Spectrum(eigenvalues, eigenvectors, following, route)


def signs(vectors: Floats, threads: int | None = 1) -> Floats:
    """For each column, the factor that makes its largest entry positive; the first, of a tie."""
    high, low = reduce(np.maximum, _over_parts(_extremes, vectors, threads))
    result = np.where(high < low, -1.0, 1.0)
    threshold = (1 - SIGN_TIE) * np.maximum(high, low)
    for column in np.flatnonzero(np.minimum(high, low) >= threshold):
        entries = vectors[:, column]
        result[column] = -1 if entries[(abs(entries) >= threshold[column]).argmax()] < 0 else 1
    return result  # type: ignore[no-any-return]


def _extremes(vectors: Floats) -> Floats:
    """How far each column reaches above zero, and below it."""
    (n, count), folded = vectors.shape, FOLDED_CELLS // vectors.shape[1]
    if folded > 1 and n > 8 * folded and vectors.flags.c_contiguous:
        # NumPy is slow over short rows, so many are taken as one.
        long = vectors[: n - n % folded].reshape(-1, folded * count)
        ends = long.max(axis=0), long.min(axis=0), vectors[-folded:]
        vectors = np.concatenate([part.reshape(-1, count) for part in ends])
    return np.array([vectors.max(axis=0), -vectors.min(axis=0)])


def _over_parts(
    function: Callable[[Floats], Floats], vectors: Floats, threads: int | None
) -> list[Floats]:
    """Large vectors are cut into runs of rows that stay in the cache."""
    if vectors.size < CELLS_FOR_THREADS:
        return [function(vectors)]
    parts = np.array_split(vectors, min(vectors.size // PART_CELLS, len(vectors)))
    return list(in_threads(function, parts, threads))
