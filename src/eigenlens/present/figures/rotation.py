"""Variables and rows on rotated components."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.errors import InputError
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.interpret.labels import axis_positions
from eigenlens.methods.rotation.record import rotated_terms
from eigenlens.methods.rotation.tables import RotationTables
from eigenlens.present.figures.circle import circle_plot
from eigenlens.present.figures.cloud import cloud_of
from eigenlens.present.figures.loadings import loadings_plot
from eigenlens.present.figures.ordination import Ordination, check_marks
from eigenlens.present.figures.scores import score_plot
from eigenlens.present.figures.style import Figure, axis_title
from eigenlens.present.readings import spectrum_positions


@dataclass(frozen=True, eq=False)
class RotatedFigures:
    fit: Interpretation
    tables: RotationTables

    def circle(self, x: Hashable = 1, y: Hashable | None = None) -> Figure:
        axes = self._axes(x, y)
        if len(axes) < 2:
            raise InputError("A circle needs two rotated components, but there is only one.")
        loadings = self.tables.standardized(self.tables.loadings()).iloc[:, axes]
        return circle_plot(loadings, self._titles(axes), title="Rotated loadings")

    def scores(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        color: Any = None,
        ellipses: float | None = 0.95,
        labels: int | None = None,
    ) -> Figure:
        check_marks(ellipses, labels)
        model, axes, cloud = self.fit.model, self._axes(x, y), cloud_of(self.fit.analysis)
        terms, scores = (
            rotated_terms(model, self.tables.record),
            cloud.scores[:, : model.n_components],
        )
        held_out, ordination = None, Ordination(self.fit)
        if self.fit.analysis.require_rows("A figure of the rows").held_out is not None:
            held_out = self.tables.scores(self.fit.supplementary.observations).iloc[:, axes]
        # For cos2: the rows' parts in the plane of the two axes, in scaled units.
        in_plane = scores @ np.linalg.qr(np.linalg.inv(terms.turn)[axes].T).Q
        return score_plot(
            cloud,
            terms.of(scores)[:, axes],
            self._titles(axes),
            ordination.colouring(color, cloud, in_plane),
            title="Rotated scores",
            ellipses=ellipses,
            labels=labels,
            supplementary=held_out,
        )

    def loadings(self) -> Figure:
        table = self.tables.loadings()
        if spectrum_positions(table.index.tolist()) is None:
            table = self.tables.for_reading(table)
        titles = self._titles(list(range(table.shape[1])))
        return loadings_plot(table, titles, title="Rotated loadings")

    def _axes(self, x: Hashable, y: Hashable | None) -> list[int]:
        return axis_positions(self.tables.record.names, [x, y])

    def _titles(self, axes: list[int]) -> list[str]:
        return [axis_title(*pair) for pair in self.tables.variance()["share"].iloc[axes].items()]
