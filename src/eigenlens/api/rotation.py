"""Rotated components."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from eigenlens.api.plots import plotly_figure
from eigenlens.api.regression import Regression, regress_on
from eigenlens.api.result import Result
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.run import renamed
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.interpret.observations import project_new
from eigenlens.methods.rotation.record import RotationRecord, rotated_terms
from eigenlens.methods.rotation.tables import RotationTables
from eigenlens.options import ReadOptions
from eigenlens.present.document import RowColumns, Section
from eigenlens.present.figures.rotation import RotatedFigures
from eigenlens.present.sections.rotation import rotated_columns, rotation_section
from eigenlens.writing import PathLike

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True, eq=False, repr=False)
class Rotation(Result):
    """The retained components, turned so that each follows a few variables and can be named.

    They span the same space, so communalities do not change. They have no eigenvalues.
    """

    _analysis: Analysis
    _record: RotationRecord

    @property
    def method(self) -> str:
        """Which rotation it is: varimax, quartimax, promax or oblimin."""
        return self._record.method

    @property
    def n_components(self) -> int:
        """How many components were rotated."""
        return len(self._record.names)

    @property
    def notes(self) -> list[str]:
        """What may mislead, such as that there was nothing to rotate."""
        return list(self._record.notes)

    @property
    def loadings(self) -> pd.DataFrame:
        """Variables x components: the unrotated loadings @ `rotation_matrix`; the pattern."""
        return self._tables.loadings()

    @property
    def structure(self) -> pd.DataFrame:
        """`loadings` @ `phi`: correlations with the components, when standardised."""
        return self._tables.structure()

    @property
    def phi(self) -> pd.DataFrame:
        """The correlations of the rotated components: the identity, unless oblique."""
        return self._tables.phi()

    @property
    def rotation_matrix(self) -> pd.DataFrame:
        """Unrotated x rotated components, with the order and signs included."""
        return self._tables.matrix()

    @property
    def variance(self) -> pd.DataFrame:
        """Components x `variance` (loadings * structure, summed), `share`, `cumulative_share`."""
        return self._tables.variance()

    @property
    def communalities(self) -> pd.Series:
        """The part of each variable that the components show together, as before the rotation."""
        return self._views.variables.communalities

    @property
    def scores(self) -> pd.DataFrame:
        """Rows x components, each of variance 1 and correlated as `phi` says."""
        return self._tables.scores(self._views.observations)

    @cached_property
    def plot(self) -> RotatedPlots:
        """Plotly figures: `circle`, `scores` and `loadings`."""
        return RotatedPlots(RotatedFigures(self._views, self._tables))

    def project(self, new: Any, **reading: Any) -> pd.DataFrame:
        """The rotated scores of new rows, given as for `Fit.project`."""
        rows = project_new(self._analysis, new, ReadOptions.from_keywords(reading))
        return self._tables.scores(rows)

    def rename(self, names: Mapping[Hashable, Hashable]) -> Rotation:
        """The same rotation with named components: `rotated.rename({"RC1": "speed"})`."""
        new = tuple(renamed(self._record.names, names))
        return replace(self, _record=replace(self._record, names=new))

    def regress(self, y: Any) -> Regression:
        """Regress `y`, given as for `Fit.regress`, on the rotated scores."""
        terms = rotated_terms(self._analysis.model, self._record)
        recipe = self._recipe and self._recipe.then("regress", y=y)
        return regress_on(self._analysis, y, terms, recipe)

    @cached_property
    def _views(self) -> Interpretation:
        return Interpretation(self._analysis)

    @cached_property
    def _tables(self) -> RotationTables:
        return RotationTables(self._analysis, self._record)

    def _inputs(self) -> list[PathLike | None]:
        return [self._analysis.path]

    def _sections(self) -> list[Section]:
        return [rotation_section(self._views, self._tables)]

    def _row_columns(self) -> list[RowColumns]:
        return [rotated_columns(self._analysis.model, self._record)]


@dataclass(frozen=True, eq=False, repr=False)
class RotatedPlots:
    """Plotly figures. An axis is a rotated component, by its name or its number from 1."""

    _figures: RotatedFigures

    def __repr__(self) -> str:
        return "<RotatedPlots: circle, loadings, scores>"

    def circle(self, x: Hashable = 1, y: Hashable | None = None) -> go.Figure:
        """Each variable's standardised loadings on two components."""
        return plotly_figure(self._figures.circle(x, y))

    def scores(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        *,
        color: Any = None,
        ellipses: float | None = 0.95,
        labels: int | None = None,
    ) -> go.Figure:
        """The rows on two components, with the options of `fit.plot.scores`."""
        return plotly_figure(self._figures.scores(x, y, color, ellipses, labels))

    def loadings(self) -> go.Figure:
        """A heat map of the standardised loadings, by main component; for spectra, plain lines."""
        return plotly_figure(self._figures.loadings())
