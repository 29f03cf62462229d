"""How simple the loadings are on a stack of axes, and how turning each pair of axes changes that.

Axes are in rows. A step is a matrix whose entry (i, j) moves axis i along axis j.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Floats


class Terrain(NamedTuple):
    values: Floats
    """To be minimised."""
    gradients: Floats
    """By each entry of a step."""
    curvatures: Floats
    """Positive, and about the second derivative by that entry."""


@dataclass(frozen=True, eq=False)
class Orthomax:
    """Varimax for `gamma` 1, and quartimax for 0. The axes stay orthonormal."""

    loadings: Floats
    """Components x variables."""
    gamma: float

    def at(self, axes: Floats) -> Terrain:
        rotated = axes @ self.loadings
        squares = rotated * rotated
        overlaps, cubes = squares @ squares.mT, (squares * rotated) @ rotated.mT
        inner, share = rotated @ rotated.mT, self.gamma / rotated.shape[2]
        fourths, sums = _diagonals(overlaps), _diagonals(inner)
        excess, sizes = share * (sums - sums.mT), fourths + fourths.mT
        gradients = cubes.mT - cubes + excess * inner
        bends = sizes - 6 * overlaps - excess * (sums - sums.mT) + 4 * share * inner * inner
        # Within one pair the criterion is a cosine of four times the angle: this is its height.
        curvatures = np.hypot(bends, 4 * gradients) + 0.01 * sizes
        return Terrain((share * sums * sums - fourths).sum(axis=(1, 2)) / 2, gradients, curvatures)

    def moved(self, axes: Floats, steps: Floats) -> Floats:
        """By Cayley's transform of the skew-symmetric steps."""
        return 2 * np.linalg.solve(np.eye(axes.shape[1]) - steps / 2, axes) - axes

    def matrix(self, axes: Floats) -> Floats:
        return axes.T


@dataclass(frozen=True, eq=False)
class Quartimin:
    """Direct oblimin with gamma 0. The axes keep unit length."""

    loadings: Floats
    """Components x variables."""

    def at(self, axes: Floats) -> Terrain:
        rotated = np.linalg.inv(axes.mT) @ self.loadings
        squares = rotated * rotated
        off_diagonal = 1 - np.eye(axes.shape[1])
        others = off_diagonal @ squares
        overlaps = squares @ others.mT
        own = _diagonals(overlaps)
        others *= rotated
        gradients = (own * (axes @ axes.mT) - rotated @ others.mT) * off_diagonal
        return Terrain(own.sum(axis=(1, 2)) / 4, gradients, overlaps + own)

    def moved(self, axes: Floats, steps: Floats) -> Floats:
        axes = axes + steps @ axes
        return np.asarray(axes / np.sqrt(np.vecdot(axes, axes))[..., None])

    def matrix(self, axes: Floats) -> Floats:
        return np.asarray(np.linalg.inv(axes))


def _diagonals(matrices: Floats) -> Floats:
    """As columns."""
    return matrices.diagonal(axis1=1, axis2=2)[..., None]
