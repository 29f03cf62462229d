"""A regression on components: fitting one from moments, and predicting with it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlens.arrays import Floats, may_overflow, ratio
from eigenlens.data.block import Block
from eigenlens.data.moments import Moments, moments_of
from eigenlens.data.source import add_each
from eigenlens.errors import InputError
from eigenlens.fitting.refit import CANCELLED, ROUNDING
from eigenlens.methods.regression.response import Response, answering_weights, response_of
from eigenlens.methods.regression.solving import REDUNDANT
from eigenlens.methods.terms import Terms
from eigenlens.model.projection import completed, project
from eigenlens.model.record import Model
from eigenlens.words import counted, quoted


@dataclass(frozen=True, eq=False)
class RegressionRecord:
    response: Hashable
    names: tuple[Hashable, ...]
    """Of the terms: components, which may be standardised or rotated."""
    estimates: Floats
    """The intercept, then the slope of each term."""
    unit_errors: Floats
    """Their standard errors, if the residual standard error were 1."""
    term_deviations: Floats
    level: float
    weights: Floats
    """The prediction is `level` plus the model's scores times these."""
    slopes: Floats
    """It is also `level` plus the scaled variables times these."""
    n: float
    """The rows with a response, or the sum of their frequency weights."""
    mean: float
    total_squares: float
    residual_squares: float
    """Relative weights count in both sums as if their mean were 1."""
    left_out: int = 0
    """The rows without a response."""
    notes: tuple[str, ...] = ()

    @property
    def deviation(self) -> float:
        """Of the response."""
        return float(np.sqrt(self.total_squares / (self.n - 1)))


def regress(model: Model, response: Response, terms: Terms) -> RegressionRecord:
    """Weighted least squares on the terms, which need not be orthogonal."""
    moments, left_out = response.source.reduce(partial(_joint_moments, model), add_each)
    _require_enough(response.name, moments, len(terms.names))
    n = moments.weight if model.basis.method.weights == "frequency" else moments.count
    scatter, mean = moments.scatter * (n / moments.weight), moments.mean
    inverse = _inverse(scatter[:-1, :-1], response.name)
    # Solved for the scores: oblique terms may be nearly collinear, but predict the same.
    weights, back = inverse @ scatter[:-1, -1], np.linalg.inv(terms.turn)
    level, apart = mean[-1] - mean[:-1] @ weights, mean[:-1] - terms.origin
    unit_variances = [1 / n + apart @ inverse @ apart, *(back @ inverse @ back.T).diagonal()]
    term_squares = (terms.turn.T @ scatter[:-1, :-1] @ terms.turn).diagonal()
    record = RegressionRecord(
        response.name,
        terms.names,
        estimates=np.append(level + terms.origin @ weights, back @ weights),
        unit_errors=np.sqrt(unit_variances),
        term_deviations=np.sqrt(term_squares / (n - 1)),
        level=float(level),
        weights=weights,
        slopes=model.score_coefficients @ weights,
        n=float(n),
        mean=float(mean[-1]),
        total_squares=float(scatter[-1, -1]),
        residual_squares=float(scatter[-1, -1] - weights @ scatter[:-1, -1]),
        left_out=left_out,
    )
    if record.residual_squares < CANCELLED * record.total_squares:
        squares = response.source.reduce(partial(_residual_squares, model, record))
        record = replace(record, residual_squares=squares * n / moments.weight)
    return replace(record, notes=tuple(_notes(model, record)))


@may_overflow
def predict(model: Model, record: RegressionRecord, block: Block) -> Floats:
    """Gaps are filled as `project` fills them. The model may retain any number of components."""
    count, scaling = len(record.weights), model.basis.scaling
    if model.overlaps is not None and count <= len(model.overlaps):
        # The scores that NIPALS gives a row with gaps are not those of the filled row.
        scores = project(replace(model, n_components=count), block).scores
        return record.level + scores @ record.weights  # type: ignore[no-any-return]
    values = scaling.times(block.values, record.slopes[:, None])[:, 0]
    if len(gappy := np.flatnonzero(~np.isfinite(values))):
        values[gappy] = scaling.apply(completed(model, block.rows(gappy))) @ record.slopes
    return record.level + values


def original_units(model: Model, record: RegressionRecord) -> tuple[float, Floats]:
    """The intercept, and a coefficient for each variable."""
    scaling = model.basis.scaling
    slopes = record.slopes / scaling.scale
    return float(record.level - scaling.remainder @ slopes - scaling.center @ slopes), slopes


def left_out_note(record: RegressionRecord) -> str:
    return (
        f"Left out of the regression: {counted(record.left_out, 'row')} with no value of "
        f"{quoted(record.response)}. The components still come from all rows."
    )


def _joint_moments(model: Model, block: Block) -> tuple[Moments, int]:
    answering = block.rows(answering_weights(block) > 0)
    rows = np.column_stack([project(model, answering).scores, response_of(answering)])
    left_out = int(np.count_nonzero(block.row_weights())) - len(answering)
    return moments_of(rows, answering.weights), left_out


def _residual_squares(model: Model, record: RegressionRecord, block: Block) -> float:
    residuals = np.nan_to_num(response_of(block) - predict(model, record, block))
    return float(block.row_weights() @ residuals**2)


def _require_enough(name: Hashable, moments: Moments, count: int) -> None:
    if not moments.count:
        raise InputError(
            f"No fitted row has a value of the response {quoted(name)}. A Series is matched to "
            "the rows by label: to match it by position, pass its values."
        )
    if moments.count <= count:
        raise InputError(
            f"Only {counted(moments.count, 'row has', 'rows have')} a value of {quoted(name)}, "
            f"which is too few for an intercept and {counted(count, 'component')}. "
            "Use fewer components."
        )
    if np.sqrt(abs(moments.squares[-1]) / moments.weight) <= ROUNDING / 64 * abs(moments.mean[-1]):
        raise InputError(f"The response {quoted(name)} is constant: there is nothing to predict.")


def _inverse(scatter: Floats, name: Hashable) -> Floats:
    inverse_sizes = ratio(np.ones(1), np.sqrt(abs(scatter.diagonal())))
    scales = np.outer(inverse_sizes, inverse_sizes)
    values, vectors = np.linalg.eigh(scatter * scales)
    if values[0] < REDUNDANT:
        raise InputError(
            f"The components are collinear over the rows that have a value of {quoted(name)}, so "
            "their effects cannot be told apart. Use fewer components."
        )
    return (vectors / values) @ vectors.T * scales  # type: ignore[no-any-return]


def _notes(model: Model, record: RegressionRecord) -> list[str]:
    notes = [left_out_note(record)] if record.left_out else []
    if model.has_gaps:
        gaps = int(model.basis.statistics.gaps.sum())
        notes.append(
            f"The scores rest on {counted(gaps, 'filled gap')}. The standard errors treat the "
            "filled values as measured, so they are somewhat too small."
        )
    if record.n <= len(record.estimates):
        notes.append(
            "There are as many coefficients as rows, so the fit is exact and cannot be tested. "
            "Use fewer components."
        )
    return notes
