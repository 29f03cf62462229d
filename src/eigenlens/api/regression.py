"""A regression on components."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import pandas as pd

from eigenlens.api.result import Result
from eigenlens.data.block import Block
from eigenlens.data.new_rows import open_new_rows
from eigenlens.errors import DataWarning
from eigenlens.fitting.analysis import Analysis
from eigenlens.methods.regression.folds import Folds
from eigenlens.methods.regression.record import (
    RegressionRecord,
    left_out_note,
    original_units,
    predict,
    regress,
)
from eigenlens.methods.regression.response import Response, open_response, refuse_analysed
from eigenlens.methods.regression.study import Choice, Study, choose_count, regress_on_components
from eigenlens.methods.regression.validation import DEFAULT_FOLDS
from eigenlens.methods.terms import Terms
from eigenlens.model.projection import Projected
from eigenlens.model.record import Model
from eigenlens.options import ReadOptions
from eigenlens.present.document import RowColumns, Section
from eigenlens.present.reproduction import Recipe
from eigenlens.present.sections.regression import regression_section
from eigenlens.writing import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Result):
    """Least squares of a response on components, and the same equation in the variables."""

    _analysis: Analysis
    _record: RegressionRecord
    _response: Response | None = None
    _choice: Choice | None = None

    @property
    def n_components(self) -> int:
        """How many components the equation uses."""
        return len(self._record.names)

    @property
    def n_observations(self) -> int:
        """The rows with a response, or the sum of their frequency weights."""
        return round(self._record.n)

    @property
    def notes(self) -> list[str]:
        """Rows that were left out, and what may mislead."""
        return list(self._record.notes)

    @property
    def coefficients(self) -> pd.Series:
        """For each variable, in original units: prediction = `intercept` + values @ these."""
        return self._study.coefficients()

    @property
    def intercept(self) -> float:
        """The prediction where every variable is 0."""
        return original_units(self._analysis.model, self._record)[0]

    @property
    def table(self) -> pd.DataFrame:
        """`intercept` and the components x `estimate`, `se`, `t` and two-sided `p_value`."""
        return self._study.inference.table()

    @property
    def r(self) -> float:
        """The correlation of the response with its fitted values."""
        return float(self.r2**0.5)

    @property
    def r2(self) -> float:
        """The part of the response's variance that the fitted values reproduce."""
        return self._study.inference.r2

    @property
    def adjusted_r2(self) -> float:
        """1 - (1 - r2)(n - 1) / (n - k - 1)."""
        return self._study.inference.adjusted_r2

    @property
    def f(self) -> float:
        """The F statistic of all components together, on k and n - k - 1 degrees of freedom."""
        return self._study.inference.f

    @property
    def f_p_value(self) -> float:
        """The chance of so large an F if no component predicted the response."""
        return self._study.inference.f_p_value

    @property
    def sigma(self) -> float:
        """The residual standard error: the root of the squared residuals' sum over n - k - 1."""
        return self._study.inference.sigma

    @property
    def fitted(self) -> pd.Series:
        """The prediction for each fitted row, also for one without a response."""
        return self._study.rows.series(lambda rows: rows[:, 1], "fitted")

    @property
    def residuals(self) -> pd.Series:
        """Each fitted row's response less its prediction; NaN where it has none."""
        return self._study.rows.series(lambda rows: rows[:, 0] - rows[:, 1], "residual")

    def critical_t(self, confidence: float = 0.95) -> float:
        """The size that a t must exceed to be significant, two-sided."""
        return self._study.inference.critical_t(confidence)

    def critical_f(self, confidence: float = 0.95) -> float:
        """The value that `f` must exceed to be significant."""
        return self._study.inference.critical_f(confidence)

    def predict(self, new: Any, **reading: Any) -> pd.Series:
        """The response predicted for new rows, given as for `Fit.project`."""
        schema, options = self._analysis.model.basis.schema, ReadOptions.from_keywords(reading)
        source, _ = open_new_rows(new, schema, options, self._analysis.options.threads)
        return self._study.predictions(source)

    def cross_validation(
        self, folds: Folds = DEFAULT_FOLDS, max_components: int | None = None
    ) -> pd.Series:
        """The root mean squared error on held-out rows, by number of components from 0.

        `folds` is a number, or "loo" to leave out each row in turn. Every fold refits centres,
        scales and components. The Series ends at the components used, or tried by "cv", unless
        `max_components` says otherwise.
        """
        return self._study.cross_validation(folds, max_components)

    def compare(self, folds: Folds = DEFAULT_FOLDS) -> pd.DataFrame:
        """Rows `components`, `least squares` and, if all values are positive, `power law`.

        The columns are `terms`, `r2` and `rmse` on the fitted rows, and `cv_r2` and `rmsep` on
        held-out rows, all on the response's own scale. Least squares is NaN unless there are more
        rows than variables.
        """
        return self._study.compare(folds)

    @cached_property
    def _study(self) -> Study:
        return Study(self._analysis, self._record, self._response, self._choice)

    def _inputs(self) -> list[PathLike | None]:
        return [self._analysis.path]

    def _sections(self) -> list[Section]:
        return [regression_section(self._study)]

    def _row_columns(self) -> list[RowColumns]:
        return [partial(_columns, self._analysis.model, self._record)]


def regress_on(analysis: Analysis, y: Any, terms: Terms, recipe: Recipe | None) -> Regression:
    response = open_response(analysis, y)
    record = regress(analysis.model, response, terms)
    return _announced(Regression(analysis, record, response, _recipe=recipe), response)


def regress_on_leading(
    analysis: Analysis,
    y: Any,
    count: int | Literal["cv"] | None,
    standardized: bool,
    recipe: Recipe,
) -> Regression:
    response, choice = open_response(analysis, y), None
    if isinstance(count, str) and count == "cv":
        choice = choose_count(analysis, response)
        count = choice.count
    record = regress_on_components(analysis, response, count, standardized)
    return _announced(Regression(analysis, record, response, choice, _recipe=recipe), response)


def _announced(regression: Regression, response: Response) -> Regression:
    record = regression._record
    within = record.deviation * (1 if record.left_out else 1e-3)
    refuse_analysed(regression._analysis, response, record.mean, within)
    if record.left_out:
        warnings.warn(left_out_note(record), DataWarning, stacklevel=4)
    return regression


def _columns(
    model: Model, record: RegressionRecord, block: Block, rows: Projected
) -> dict[Hashable, Any]:
    return {f"predicted_{record.response}": predict(model, record, block)}
