"""The regression on components beside ordinary least squares and a power law."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, dense
from eigenlens.data.block import Block
from eigenlens.fitting.refit import Sums
from eigenlens.methods.regression.folds import Folds, Learner
from eigenlens.methods.regression.record import RegressionRecord
from eigenlens.methods.regression.response import response_of
from eigenlens.methods.regression.solving import least_squares
from eigenlens.methods.regression.validation import LARGEST_MATRIX, Validation, scaled_rows
from eigenlens.model.projection import completed
from eigenlens.model.record import Model

COMPONENTS, LEAST_SQUARES, POWER_LAW = "components", "least squares", "power law"
# The logarithm of the largest prediction whose square can still be summed.
LARGEST_LOGARITHM = 340.0


@dataclass(frozen=True, eq=False)
class Comparison:
    validation: Validation
    record: RegressionRecord

    @property
    def obstacle(self) -> str | None:
        """Why no model can be fitted to the variables themselves."""
        p = len(self._model.variables)
        if p >= self.validation.moments.count:
            return "there are no more rows than variables"
        return f"there are over {LARGEST_MATRIX:,} variables" if p > LARGEST_MATRIX else None

    def table(self, rmsep: float, folds: Folds) -> pd.DataFrame:
        """Given the cross-validated error of the components, on the same folds."""
        record, validation, p = self.record, self.validation, len(self._model.variables)
        rows = {
            COMPONENTS: (len(record.names), np.sqrt(record.residual_squares / record.n), rmsep),
            LEAST_SQUARES: (p, np.nan, np.nan),
        }
        assessed = validation.assess(list(self.rivals.values()), validation.fold_count(folds))
        for name, found in zip(self.rivals, assessed, strict=True):
            errors = np.sqrt(np.append(found.fitted, found.held_out) / validation.moments.weight)
            if not np.isnan(found.equations).any():
                rows[name] = (p, errors[0], errors[1])
        table = pd.DataFrame.from_dict(rows, "index", columns=["terms", "rmse", "rmsep"])
        variance = record.total_squares / record.n
        table["r2"] = 1 - table["rmse"] ** 2 / variance
        table["cv_r2"] = 1 - table["rmsep"] ** 2 / variance
        return table[["terms", "r2", "rmse", "cv_r2", "rmsep"]]

    def coefficients(self) -> dict[str, Floats]:
        """Each rival's intercept and slopes in original units; for the power law, of logarithms."""
        fitted = zip(
            self.rivals, self.validation.equations(list(self.rivals.values())), strict=True
        )
        found = {name: each[:, 0].copy() for name, each in fitted if not np.isnan(each).any()}
        if LEAST_SQUARES in found:
            scaling, equation = self._model.basis.scaling, found[LEAST_SQUARES]
            equation[1:] /= scaling.scale
            equation[0] -= scaling.center @ equation[1:]
        return found

    @property
    def _model(self) -> Model:
        return self.validation.analysis.model

    @cached_property
    def rivals(self) -> dict[str, Learner]:
        """Where a pass is dear the power law is just tried, and comes out NaN if it cannot be."""
        if self.obstacle:
            return {}
        model, source = self._model, self.validation.response.source
        learners = {LEAST_SQUARES: Learner(model.basis, partial(scaled_rows, model), _solve)}
        if not (source.in_memory and source.reduce(partial(_not_positive, model))):
            learners[POWER_LAW] = Learner(model.basis, partial(_logarithms, model), _solve, _power)
        return learners


def _solve(everything: Sums, answering: Sums) -> Floats:
    if np.isnan(answering.scatter).any():
        return np.full((*answering.mean.shape, 1), np.nan)
    return least_squares(answering)


def _values(model: Model, block: Block) -> Floats:
    return completed(model, block) if model.has_gaps else dense(block.values)


def _not_positive(model: Model, block: Block) -> bool:
    if not len(block):
        return False
    # The first test spares sparse rows from being made dense.
    return bool(
        block.values.min() <= 0
        or (response_of(block) <= 0).any()
        or _values(model, block).min() <= 0
    )


def _logarithms(model: Model, block: Block) -> Floats:
    rows = np.column_stack([_values(model, block), response_of(block)])
    if (rows <= 0).any():
        # A response of NaN would only leave its row out.
        rows[:, :-1], rows[:, -1] = np.nan, 1
    return np.log(rows)  # type: ignore[no-any-return]


def _power(logarithms: Floats) -> Floats:
    return np.exp(np.minimum(logarithms, LARGEST_LOGARITHM))
