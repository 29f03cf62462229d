"""How simple the loadings are on a stack of axes, and how turning each pair of axes changes that.

Axes are in rows. A step is a matrix whose entry (i, j) moves axis i along axis j.
"""

from dataclasses import dataclass
from functools import cached_property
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
        overlaps, cubes = self._fourth_moments(axes)
        inner, share = axes @ self._gram @ axes.mT, self.gamma / self.loadings.shape[1]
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

    def _fourth_moments(self, axes: Floats) -> tuple[Floats, Floats]:
        """For the loadings x and y on each pair of axes, the sums of x² y² and of x³ y."""
        k, p = self.loadings.shape
        if k**3 > p:
            rotated = axes @ self.loadings
            squares = rotated * rotated
            return squares @ squares.mT, (squares * rotated) @ rotated.mT
        pairs = (axes[..., None] * axes[:, :, None]).reshape(-1, k, k * k)
        summed = pairs @ self._gram_of_pairs
        cubes = np.vecdot(summed.reshape(-1, k, k, k), axes[:, :, None]) @ axes.mT
        return summed @ pairs.mT, cubes

    @cached_property
    def _gram(self) -> Floats:
        return self.loadings @ self.loadings.T  # type: ignore[no-any-return]

    @cached_property
    def _gram_of_pairs(self) -> Floats:
        """All that the fourth moments need of the variables, however many those are."""
        pairs = (self.loadings[:, None] * self.loadings).reshape(-1, self.loadings.shape[1])
        return np.asarray(pairs @ pairs.T)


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
