"""The control limits of a fit, for its own rows or for new ones."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from eigenlens.arrays import Floats, Mask
from eigenlens.data.block import Block
from eigenlens.data.source import add_each
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.methods.monitoring import quantiles
from eigenlens.methods.monitoring.calibrating import require_control
from eigenlens.methods.monitoring.incomplete import Incomplete
from eigenlens.methods.monitoring.residual import (
    residual_powers,
)
from eigenlens.methods.monitoring.spread import Spread, q_as_if_complete
from eigenlens.model.calibration import Calibration
from eigenlens.model.record import Model
from eigenlens.options import check_fraction
from eigenlens.words import counted

type QMethod = Literal[
    "jackson-mudholkar",
    "three moments",
    "own q",
    "uneven rows",
    "cross-validation",
    "no residual",
    "too few rows",
]

# Faults are few. Once this part of the rows, and so many, pass the 95% limit for normal rows, it is
# that limit which is at fault.
TOO_MANY_PART = 0.2
TOO_MANY_ROWS = 20
# Rows are uneven, by their weights or gaps, once they count as under this part of their number.
EVEN_PART = 0.95


@dataclass(frozen=True, eq=False)
class Limits:
    """All that judging a row takes. The limits are those of complete rows."""

    model: Model
    confidence: float
    new_rows: bool
    t2: float
    q: float
    """Infinite where q cannot be judged."""
    q_method: QMethod
    calibration: Calibration | None = None

    @property
    def judges_q(self) -> bool:
        return self.q < np.inf

    def with_gaps(self, gaps: Mask) -> tuple[Floats, Floats]:
        """The limits for t2 and q of rows whose cells are empty where `gaps` says."""
        found = self.calibration
        usual = self.model.residual_variance if found is None else quantiles.mean_q(found)
        return self._incomplete.limits(gaps, self.t2, self.q, usual, self.confidence)

    @cached_property
    def _incomplete(self) -> Incomplete:
        return Incomplete(self.model, self.new_rows)


def limits_for_fitted_rows(analysis: Analysis, confidence: float) -> Limits:
    """The beta limit for t2, and Jackson and Mudholkar's for q wherever that holds."""
    model = analysis.model
    n, freedom = _sizes(analysis, confidence)
    divisor = (n - model.basis.method.ddof) * freedom / n
    t2 = divisor * quantiles.t2_of_fitted_rows(model.n_components, freedom, confidence)
    if not model.residual_variance:
        return Limits(model, confidence, False, t2, np.inf, "no residual")
    normal = partial(_q_of_normal_rows, residual_powers(analysis), freedom, divisor)
    usual = model.residual_variance
    if (own := _spread_unless_normal(analysis, normal(0.95)[0] * usual)) is not None:
        q = quantiles.q_from_spread(own, confidence)
        return Limits(model, confidence, False, t2, q, "own q", own)
    q, method = normal(confidence)
    uneven = n < EVEN_PART * (model.basis.n_observations or 0)
    if uneven and method == "three moments" and (own := _spread_of_each(analysis)).count:
        q = quantiles.q_from_spread(own, confidence)
        return Limits(model, confidence, False, t2, q, "uneven rows", own)
    return Limits(model, confidence, False, t2, q * usual, method)


def _q_of_normal_rows(
    powers: Floats, freedom: float, divisor: float, confidence: float
) -> tuple[float, QMethod]:
    """As a multiple of the residual variance."""
    q = quantiles.jackson_mudholkar(powers, confidence)
    # The formula takes the eigenvalues as known. Once they fill over a quarter of the degrees of
    # freedom, as in wide tables, it overstates the variance of q by a third and more.
    if q is not None and 1 / powers[1] <= freedom / 4:
        return q, "jackson-mudholkar"
    q = quantiles.q_of_fitted_rows(powers, freedom, confidence)
    return q * divisor / freedom, "three moments"


def _spread_unless_normal(analysis: Analysis, normal_limit: float) -> Calibration | None:
    """The fitted rows' own spread of q, if far too many of them pass the limit for normal rows."""
    model = analysis.model

    def look(block: Block) -> tuple[Spread, float]:
        q, weights = q_as_if_complete(model, block, new_rows=False), block.row_weights()
        return Spread.of(model, q, weights), float(weights @ (q > normal_limit))

    spread, beyond = analysis.require_rows("Monitoring").source.reduce(look, add_each)
    own, part = spread.calibration(model), beyond / spread.weight
    return own if part > TOO_MANY_PART and part * own.count >= TOO_MANY_ROWS else None


def _spread_of_each(analysis: Analysis) -> Calibration:
    """The fit leaves more of a light row than of a heavy one, and each is judged once."""
    model = analysis.model

    def look(block: Block) -> Spread:
        weights = block.row_weights()
        counts = weights if model.basis.method.weights == "frequency" else np.sign(weights)
        return Spread.of(model, q_as_if_complete(model, block, new_rows=False), counts)

    return analysis.require_rows("Monitoring").source.reduce(look).calibration(model)


def limits_for_new_rows(
    analysis: Analysis, calibration: Calibration | None, confidence: float
) -> Limits:
    """The F limit for t2, and for q the limit of `calibration_of(analysis)`."""
    model = analysis.model
    k, method = model.n_components, model.basis.method
    n, freedom = _sizes(analysis, confidence)
    if np.isinf(n):
        t2 = float(quantiles.of_weighted_squares(np.full(3, float(k)), confidence))
    else:
        t2 = quantiles.t2_of_new_rows(k, freedom, confidence) * (n - method.ddof)
        t2 *= (n + 1) / n if method.center == "mean" else 1
    if not model.residual_variance:
        return Limits(model, confidence, True, t2, np.inf, "no residual")
    if method.from_matrix:
        relative = quantiles.of_weighted_squares(residual_powers(analysis), confidence)
        q = float(relative) * model.residual_variance
        return Limits(model, confidence, True, t2, q, "three moments")
    if calibration is None or calibration.n_components != k:
        raise InputError(
            f"This model holds no limit for q with {counted(k, 'component')}, and no rows to "
            "work one out from. Fit the rows with that many components, and save the model again."
        )
    if not calibration.count:
        return Limits(model, confidence, True, t2, np.inf, "too few rows")
    q = quantiles.q_from_spread(calibration, confidence)
    return Limits(model, confidence, True, t2, q, "cross-validation", calibration)


def _sizes(analysis: Analysis, confidence: float) -> tuple[float, float]:
    """The effective rows and their degrees of freedom; infinite for a matrix of unknown n."""
    check_fraction("confidence", confidence)
    require_control(analysis)
    model = analysis.model
    n = model.basis.n_effective or np.inf
    freedom = n - (model.basis.method.center == "mean")
    if freedom < model.n_components - 1e-9:
        raise InputError(
            f"The fit rests on the equivalent of {n:.3g} complete, equally weighted rows: too few "
            f"for control limits with {counted(model.n_components, 'component')}. Keep fewer."
        )
    return n, freedom
