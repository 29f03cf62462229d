"""A regression with all that is worked out from it, each when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.data.block import Block
from eigenlens.data.source import RowResults, Source
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.run import keeping
from eigenlens.methods.regression.comparison import COMPONENTS, Comparison
from eigenlens.methods.regression.folds import Folds
from eigenlens.methods.regression.inference import Inference
from eigenlens.methods.regression.record import RegressionRecord, original_units, predict, regress
from eigenlens.methods.regression.response import Response, response_of
from eigenlens.methods.regression.validation import (
    DEFAULT_FOLDS,
    MOST_TRIED,
    Validation,
    best_count,
)
from eigenlens.methods.terms import Terms
from eigenlens.model.record import Model
from eigenlens.options import check_flag, check_whole


@dataclass(frozen=True, eq=False)
class Choice:
    """The number of components that cross-validation chose, and the errors that it went by."""

    count: int
    folds: int | None
    rmsep: Floats


@dataclass(frozen=True, eq=False)
class Study:
    analysis: Analysis
    record: RegressionRecord
    response: Response | None = None
    """A loaded model has none."""
    choice: Choice | None = None

    @property
    def model(self) -> Model:
        return self.analysis.model

    @cached_property
    def inference(self) -> Inference:
        return Inference(self.record)

    @cached_property
    def validation(self) -> Validation:
        self.analysis.require_rows("Residuals and cross-validation")
        if self.response is None:
            raise InputError("This regression holds no response. Call regress on the fit again.")
        return Validation(self.analysis, self.response, complete=not self.record.left_out)

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.validation, self.record)

    @cached_property
    def rows(self) -> RowResults[Floats]:
        """Each fitted row's response and prediction."""
        return self.validation.response.source.evaluate(self.outcomes())

    def outcomes(self) -> partial[Floats]:
        return partial(_outcomes, self.model, self.record)

    def predictions(self, source: Source) -> pd.Series:
        values = source.evaluate(partial(predict, self.model, self.record))
        return values.series(np.asarray, str(self.record.response))

    def coefficients(self) -> pd.Series:
        slopes = original_units(self.model, self.record)[1]
        return pd.Series(slopes, list(self.model.variables), name="coefficient")

    def equations(self) -> pd.DataFrame:
        """The intercept and coefficients in original units, of the rivals too."""
        columns = {COMPONENTS: np.append(*original_units(self.model, self.record))}
        if self.response is not None:
            columns |= self.comparison.coefficients()
        return pd.DataFrame(columns, ["intercept", *self.model.variables])

    def cross_validation(
        self, folds: Folds, most: int | None = None, comparing: bool = False
    ) -> pd.Series:
        """With `comparing`, the passes over the rows serve `compare` too."""
        if most is None:
            most = len(self.choice.rmsep) - 1 if self.choice else len(self.record.names)
        check_whole("max_components", most)
        most = min(most, self.model.rank or len(self.model.variables))
        number = self.validation.fold_count(folds)
        if len(self.curves.get(number, ())) <= most:
            rivals = list(self.comparison.rivals.values()) if comparing else []
            self.curves[number] = self.validation.rmsep(most, folds, rivals)
        counts = pd.RangeIndex(most + 1, name="n_components")
        return pd.Series(self.curves[number][: most + 1], counts, name="rmsep", copy=True)

    def compare(self, folds: Folds) -> pd.DataFrame:
        rmsep = self.cross_validation(folds, comparing=True)
        return self.comparison.table(rmsep[len(self.record.names)], folds)

    @cached_property
    def curves(self) -> dict[int | None, Floats]:
        """The longest run of cross-validated errors so far, for each number of folds."""
        return {self.choice.folds: self.choice.rmsep} if self.choice else {}


def choose_count(analysis: Analysis, response: Response) -> Choice:
    validation = Validation(analysis, response)
    folds = validation.fold_count(DEFAULT_FOLDS)
    rmsep = validation.rmsep(validation.most_components(MOST_TRIED), DEFAULT_FOLDS)
    return Choice(best_count(rmsep), folds, rmsep)


def regress_on_components(
    analysis: Analysis, response: Response, count: Any, standardized: bool
) -> RegressionRecord:
    """On the leading `count` components, or else on the retained ones."""
    check_flag("standardized", standardized)
    if count is not None:
        check_whole("n_components", count, hint="To have it chosen, give 'cv'.")
        analysis = keeping(analysis, count)
    return regress(analysis.model, response, Terms.of_components(analysis.model, standardized))


def _outcomes(model: Model, record: RegressionRecord, block: Block) -> Floats:
    return np.column_stack([response_of(block), predict(model, record, block)])
