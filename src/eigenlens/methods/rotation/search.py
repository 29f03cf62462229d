"""Finding the rotation with the simplest loadings: descent from many starts at once."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats, Mask
from eigenlens.methods.rotation.criteria import Orthomax, Quartimin

MOST_STARTS = 30
LEAST_STARTS = 4
# The starts share this many multiplications in each step.
WORK_PER_STEP = 4e6
MOST_STEPS = 3000
STEPS_PER_ROUND = 4
# The length of the next step, in radians, at which a search ends.
TIGHT = 1e-12
# A search that runs out of steps has still converged for every practical purpose below this.
SETTLED = 1e-8
SAME_OPTIMUM = 1e-9
SAME_AXIS = 0.98
"""The cosine above which the axes of two starts are taken to lead to one optimum."""
HOPE = 100
"""A start goes on while this many times its next gain would make it the best."""
LEAST_CURVATURE = 1e-20

type Criterion = Orthomax | Quartimin


@dataclass(frozen=True, eq=False)
class Optimum:
    matrix: Floats
    """The rotated loadings are the given ones times this."""
    converged: bool


def orthomax(loadings: Floats, gamma: float, seed: int) -> Optimum:
    """Varimax for `gamma` 1, and quartimax for 0."""
    return _best(Orthomax(_in_units(loadings), gamma), seed)


def oblimin(loadings: Floats, seed: int) -> Optimum:
    return _best(Quartimin(_in_units(loadings)), seed)


def promax(loadings: Floats, power: int = 4) -> Floats:
    """The oblique turn that takes varimax loadings nearest to their own signed powers."""
    target = loadings / abs(loadings).max(axis=0)
    turn = np.linalg.lstsq(loadings, target * abs(target) ** (power - 1))[0]
    return np.asarray(turn * np.linalg.norm(np.linalg.inv(turn), axis=1))


def _in_units(loadings: Floats) -> Floats:
    """Transposed, and scaled so that a criterion is below 1 and tolerances can be absolute."""
    loadings = loadings / abs(loadings).max()
    return np.ascontiguousarray(loadings.T / np.linalg.norm(np.vecdot(loadings, loadings)) ** 0.5)


def _best(criterion: Criterion, seed: int) -> Optimum:
    k, p = criterion.loadings.shape
    count = int(np.clip(WORK_PER_STEP / (p * k * k), LEAST_STARTS, MOST_STARTS))
    starts = np.linalg.qr(np.random.default_rng(seed).standard_normal((count, k, k))).Q
    starts[0] = np.eye(k)
    descent = _Descent(criterion, starts)
    for _ in range(MOST_STEPS // STEPS_PER_ROUND):
        for _ in range(STEPS_PER_ROUND):
            descent.step()
        if len(descent.axes) > 1:
            descent.keep(_contenders(descent))
        if abs(descent.directions).max() < TIGHT:
            break
    best = _leader(descent.values)
    settled = abs(descent.directions[best]).max() < SETTLED
    return Optimum(criterion.matrix(descent.axes[best]), bool(settled))


class _Descent:
    """Each start's way down: the gradient over the curvature, at Barzilai and Borwein's length.

    A step need only beat an average of past values. That keeps converging after the values
    themselves have stopped changing in floating point.
    """

    def __init__(self, criterion: Criterion, axes: Floats) -> None:
        self._criterion, self.axes = criterion, axes
        self.values, self._gradients, curvatures = criterion.at(axes)
        self.directions = -self._gradients / (curvatures + LEAST_CURVATURE)
        self._ceilings, self._lengths = self.values.copy(), np.ones(len(axes))

    @property
    def gains(self) -> Floats:
        """To first order, what a step of length 1 takes from each value."""
        return -_products(self._gradients, self.directions)

    def step(self) -> None:
        sizes = np.sqrt(_products(self.directions, self.directions)) + 1e-300
        lengths = np.minimum(self._lengths, 0.8 / sizes)
        steps = lengths[:, None, None] * self.directions
        axes = self._criterion.moved(self.axes, steps)
        values, gradients, curvatures = self._criterion.at(axes)
        curvatures += LEAST_CURVATURE
        change = gradients - self._gradients
        secants = abs(_products(steps, change)) + 1e-300
        secants /= _products(change, change / curvatures) + 1e-300
        directions = -gradients / curvatures
        bad = values > self._ceilings + 1e-15
        if bad.any():
            axes[bad], values[bad] = self.axes[bad], self.values[bad]
            gradients[bad], directions[bad] = self._gradients[bad], self.directions[bad]
            secants[bad] = lengths[bad] / 4
        self.axes, self.values, self._gradients = axes, values, gradients
        self.directions, self._lengths = directions, secants
        self._ceilings += 0.15 * (values - self._ceilings)

    def keep(self, kept: Mask) -> None:
        self.axes, self.values = self.axes[kept], self.values[kept]
        self._gradients, self.directions = self._gradients[kept], self.directions[kept]
        self._ceilings, self._lengths = self._ceilings[kept], self._lengths[kept]


def _contenders(descent: _Descent) -> Mask:
    """The leader, and the starts that have neither joined it nor slowed down far behind it."""
    leader = _leader(descent.values)
    cosines = abs(descent.axes @ descent.axes[leader].T)
    kept = np.minimum(cosines.max(axis=1), cosines.max(axis=2)).min(axis=1) < SAME_AXIS
    kept &= descent.values - HOPE * descent.gains < descent.values[leader]
    kept[leader] = True
    return np.asarray(kept)


def _leader(values: Floats) -> int:
    """Among equally good starts the first, so that rounding does not choose."""
    least = values.min()
    return int(np.argmax(values <= least + SAME_OPTIMUM * abs(least)))


def _products(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.vecdot(first.reshape(len(first), -1), second.reshape(len(first), -1)))
