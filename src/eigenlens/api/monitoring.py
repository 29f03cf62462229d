"""Rows judged against the control limits of a fit."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from eigenlens.api.result import Result
from eigenlens.data.source import RowResults
from eigenlens.interpret.observations import Projection
from eigenlens.methods.monitoring.limits import Limits
from eigenlens.methods.monitoring.tally import Tally, tally
from eigenlens.methods.monitoring.verdicts import (
    COLUMNS,
    Verdicts,
    judge,
    q_parts,
    t2_parts,
    verdict_columns,
)
from eigenlens.present.document import RowColumns, Section
from eigenlens.present.figures.style import Figure
from eigenlens.present.sections.monitoring import control_figure, monitoring_section
from eigenlens.writing import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Monitoring(Result):
    """t2 and q of each row against their limits. Tables of Dask input are lazy."""

    _limits: Limits
    _rows: Projection
    _path: PathLike | None = None

    @property
    def confidence(self) -> float:
        """The part of in-control rows that each of the two limits lets pass."""
        return self._limits.confidence

    @property
    def t2_limit(self) -> float:
        """For complete rows: from the beta distribution if they were fitted, and else from F."""
        return self._limits.t2

    @property
    def q_limit(self) -> float:
        """For complete rows: Jackson and Mudholkar's, where that holds, if they were fitted, and
        else fitted to cross-validated q. Infinite where no residual space is left."""
        return self._limits.q

    @property
    def table(self) -> pd.DataFrame:
        """Rows x `t2`, `q`, `t2_alarm` and `q_alarm`. A constant that moves is a q alarm."""
        table = self._verdicts.table(
            lambda rows: np.column_stack(list(rows.columns().values())), COLUMNS
        )
        return table.astype({"t2_alarm": bool, "q_alarm": bool})

    @property
    def limits(self) -> pd.DataFrame:
        """Rows x `t2_limit` and `q_limit`: a row with gaps has limits of its own."""
        return self._verdicts.table(
            lambda rows: np.column_stack([rows.t2_limits, rows.q_limits]), ["t2_limit", "q_limit"]
        )

    @property
    def moved(self) -> pd.DataFrame:
        """Rows x the columns set aside: True where one that was constant has another value."""
        names = list(self._limits.model.basis.schema.set_aside)
        return self._verdicts.table(lambda rows: rows.moved.astype(float), names).astype(bool)

    @property
    def t2_by_variable(self) -> pd.DataFrame:
        """Rows x variables: z * (V Λ⁻¹ t). Rows sum to t2; a part may be negative."""
        return self._rows._cells(t2_parts)

    @property
    def q_by_variable(self) -> pd.DataFrame:
        """Rows x variables: the squared residuals. Rows sum to q."""
        return self._rows._cells(q_parts)

    @cached_property
    def _verdicts(self) -> RowResults[Verdicts]:
        return self._rows._source.evaluate(partial(judge, self._limits))

    @cached_property
    def _tally(self) -> Tally:
        return self._rows._source.reduce(partial(tally, self._limits))

    def _figure(self) -> Figure:
        return control_figure(self._limits, self._tally)

    def _row_columns(self) -> list[RowColumns]:
        return [partial(verdict_columns, self._limits)]

    def _inputs(self) -> list[PathLike | None]:
        return [self._rows._analysis.path, self._path]

    def _sections(self) -> list[Section]:
        return [monitoring_section(self._limits, self._tally, self._rows._source)]
