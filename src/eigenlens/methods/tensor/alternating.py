"""Repeating a sweep of least-squares updates until the fit settles, filling gaps on the way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.methods.tensor.algebra import patterns

MOST_SWEEPS = 2000
TOLERANCE = 1e-9
"""Of the residual sum of squares: a sweep that gains less has gained nothing."""

# What rounding hides of the total, in a residual found by difference and in one summed directly.
_ROUNDING, _DIRECT_ROUNDING = 4e-15, 1e-24


@dataclass(frozen=True)
class Cells:
    """The tensor to fit, less its observed means if it is centred."""

    values: Floats
    """A gap holds a first guess at its value."""
    total: float
    """The sum of squares of the observed cells."""
    gaps: Indices | None = None
    """Positions in the flattened tensor."""
    recenter: bool = False
    """Whether filling gaps may move the means: those of the observed cells are not the best."""


@dataclass(frozen=True)
class Terms:
    scores: Floats
    factors: list[Floats]
    core: Floats | None
    residual: float
    """The sum of squares that is left in the observed cells."""
    shift: Floats | float = 0.0
    """How far filling the gaps moved the means."""
    converged: bool = True

    def fitted(self) -> Floats:
        """Observations x cells, without the means."""
        return self.scores @ patterns(self.factors, self.core)  # type: ignore[no-any-return]


type Sweep = Callable[[Floats, float, list[Floats]], Terms]
"""Improves the factors for a complete tensor, given with its sum of squares."""


class _Step(NamedTuple):
    terms: Terms
    state: list[Floats]
    """The factors, and then the values of the gaps if there are any."""


def alternate(
    sweep: Sweep,
    cells: Cells,
    factors: list[Floats],
    tolerance: float = TOLERANCE,
    most_sweeps: int = MOST_SWEEPS,
) -> Terms:
    """Sweep with Nesterov's momentum, which is dropped whenever it overshoots.

    Plain sweeps crawl where factors are nearly parallel or many cells are missing.
    """
    if cells.gaps is None:
        rounding, step = _ROUNDING, _step(sweep, cells, factors)
    else:
        guesses = cells.values.take(cells.gaps)
        cells = replace(cells, values=cells.values.copy())
        rounding, step = _DIRECT_ROUNDING, _step(sweep, cells, [*factors, guesses])
    previous, run, quiet = step, 0, 0
    for _ in range(most_sweeps):
        push = run / (run + 3)
        pairs = zip(step.state, previous.state, strict=True)
        trial = _step(sweep, cells, [now + push * (now - before) for now, before in pairs])
        gain = step.terms.residual - trial.terms.residual
        negligible = tolerance * abs(step.terms.residual) + rounding * cells.total
        if run and gain < -negligible:
            run = 0
            continue
        previous, step, run = step, trial, run + 1
        # One small gain can be the top of an overshoot.
        quiet = quiet + 1 if gain <= negligible else 0
        if quiet == 2:
            return step.terms
    return replace(step.terms, converged=False)


def _step(sweep: Sweep, cells: Cells, state: list[Floats]) -> _Step:
    if cells.gaps is None:
        terms = sweep(cells.values, cells.total, state)
        return _Step(terms, terms.factors)
    cells.values.reshape(-1)[cells.gaps] = state[-1]
    shift = cells.values.mean(axis=0) if cells.recenter else np.zeros(cells.values.shape[1:])
    terms = sweep(cells.values - shift if cells.recenter else cells.values, cells.total, state[:-1])
    fitted = terms.fitted()
    fitted += shift.reshape(-1)
    guesses = fitted.take(cells.gaps)
    residuals = fitted.reshape(-1)
    residuals -= cells.values.reshape(-1)
    residuals[cells.gaps] = 0
    terms = replace(terms, residual=float(residuals @ residuals), shift=shift)
    return _Step(terms, [*terms.factors, guesses])
