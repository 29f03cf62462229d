"""Finding the rotation with the simplest loadings: gradient projection from many starts at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.arrays import Floats

MOST_STARTS = 30
LEAST_STARTS = 4
# The starts share this many multiplications in each step.
WORK_PER_STEP = 4e6
MOST_STEPS = 5000
# The size of the projected gradient, beside that of the loadings, at which a search ends.
ROUGH, TIGHT = 1e-6, 1e-13
# A search that runs out of steps has still converged for every practical purpose below this.
SETTLED = 1e-9
SAME_OPTIMUM = 1e-9

Criterion = Callable[[Floats], tuple[Floats, Floats]]
"""For a stack of loadings, the values to minimise and their gradients."""


@dataclass(frozen=True, eq=False)
class Optimum:
    matrix: Floats
    """The rotated loadings are the given ones times this."""
    converged: bool


def orthomax(loadings: Floats, gamma: float, seed: int) -> Optimum:
    """Varimax for `gamma` 1, and quartimax for 0."""
    return _best(loadings, partial(_orthomax, gamma), False, seed)


def oblimin(loadings: Floats, seed: int) -> Optimum:
    """Direct oblimin with gamma 0, which is quartimin."""
    return _best(loadings, _quartimin, True, seed)


def promax(loadings: Floats, power: int = 4) -> Floats:
    """The oblique turn that takes varimax loadings nearest to their own signed powers."""
    target = loadings / abs(loadings).max(axis=0)
    turn = np.linalg.lstsq(loadings, target * abs(target) ** (power - 1))[0]
    return turn * np.linalg.norm(np.linalg.inv(turn), axis=1)  # type: ignore[no-any-return]


def _orthomax(gamma: float, loadings: Floats) -> tuple[Floats, Floats]:
    squares = loadings * loadings
    squares -= gamma * squares.mean(axis=1, keepdims=True)
    return -np.einsum("bij,bij->b", squares, squares) / 4, -loadings * squares


def _quartimin(loadings: Floats) -> tuple[Floats, Floats]:
    squares = loadings * loadings
    others = squares @ (1 - np.eye(loadings.shape[2]))
    return np.einsum("bij,bij->b", squares, others) / 4, loadings * others


def _best(loadings: Floats, criterion: Criterion, oblique: bool, seed: int) -> Optimum:
    p, k = loadings.shape
    # In these units a criterion is at most 1/4, so that the tolerances can be absolute.
    loadings = loadings / abs(loadings).max()
    loadings = loadings / np.linalg.norm(np.square(loadings).sum(axis=1)) ** 0.5
    count = int(np.clip(WORK_PER_STEP / (p * k * k), LEAST_STARTS, MOST_STARTS))
    starts = np.linalg.qr(np.random.default_rng(seed).standard_normal((count, k, k))).Q
    starts[0] = np.eye(k)
    surface = _Surface(loadings, criterion, oblique)
    axes, values, _ = _descend(surface, starts, ROUGH)
    first_best = np.flatnonzero(values <= values.min() + SAME_OPTIMUM * abs(values.min()))[:1]
    axes, _, slopes = _descend(surface, axes[first_best], TIGHT)
    return Optimum(np.linalg.inv(axes[0]).T if oblique else axes[0], bool(slopes[0] < SETTLED))


@dataclass(frozen=True, eq=False)
class _Surface:
    """A criterion as a function of a stack of axes: unit columns, orthogonal unless oblique."""

    loadings: Floats
    criterion: Criterion
    oblique: bool

    def at(self, axes: Floats) -> tuple[Floats, Floats]:
        """The values, and the gradients along the constraint (Jennrich 2001, 2002)."""
        if not self.oblique:
            values, gradient = self.criterion(self.loadings @ axes)
            inner = axes.mT @ (self.loadings.T @ gradient)
            return values, axes @ (inner - inner.mT) / 2
        inverse = np.linalg.inv(axes)
        rotated = self.loadings @ inverse.mT
        values, gradient = self.criterion(rotated)
        gradient = -(rotated.mT @ gradient @ inverse).mT
        return values, gradient - axes * (axes * gradient).sum(axis=1, keepdims=True)

    def constrained(self, matrices: Floats) -> Floats:
        if self.oblique:
            return matrices / np.linalg.norm(matrices, axis=1, keepdims=True)  # type: ignore[no-any-return]
        axes, triangle = np.linalg.qr(matrices)
        return axes * np.sign(np.diagonal(triangle, axis1=1, axis2=2))[:, None]  # type: ignore[no-any-return]


def _descend(surface: _Surface, axes: Floats, tolerance: float) -> tuple[Floats, Floats, Floats]:
    """The axes, values and sizes of the gradient at the optimum that each start leads to.

    Steps have Barzilai and Borwein's length, and need only beat an average of past values. That
    keeps converging after the values themselves have stopped changing in floating point.
    """
    values, gradients = surface.at(axes)
    slopes, ceilings, lengths = _sizes(gradients), values.copy(), np.ones(len(axes))
    for _ in range(MOST_STEPS):
        moving = np.flatnonzero(slopes > tolerance)
        if not len(moving):
            break
        length = np.minimum(lengths[moving], 0.5 / slopes[moving])
        tried = surface.constrained(axes[moving] - length[:, None, None] * gradients[moving])
        value, gradient = surface.at(tried)
        good = value <= ceilings[moving] - 1e-4 * length * slopes[moving] ** 2 + 1e-15
        change = gradient - gradients[moving]
        curvature = abs(((tried - axes[moving]) * change).sum(axis=(1, 2)))
        secant = (curvature + 1e-300) / (_sizes(change) ** 2 + 1e-300)
        lengths[moving] = np.where(good, secant, length / 4)
        taken = moving[good]
        axes[taken], values[taken], gradients[taken] = tried[good], value[good], gradient[good]
        slopes[taken] = _sizes(gradient[good])
        ceilings[taken] += 0.15 * (value[good] - ceilings[taken])
    return axes, values, slopes


def _sizes(matrices: Floats) -> Floats:
    return np.sqrt(np.einsum("bij,bij->b", matrices, matrices))  # type: ignore[no-any-return]
