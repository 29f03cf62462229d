"""A fit's rows and variables on chosen axes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.errors import InputError
from eigenlens.interpret.components import shares
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.interpret.labels import axis_positions
from eigenlens.options import Names, as_names, check_choice, check_fraction, check_whole
from eigenlens.present.figures import colouring
from eigenlens.present.figures.biplot import Scaling, biplot
from eigenlens.present.figures.circle import circle_plot
from eigenlens.present.figures.cloud import Cloud, axis_count, cloud_of, reaching
from eigenlens.present.figures.colouring import Colouring
from eigenlens.present.figures.contributions import contributions_plot, largest_row_contributions
from eigenlens.present.figures.loadings import Kind, diagram_plot, loadings_plot
from eigenlens.present.figures.scores import score_plot
from eigenlens.present.figures.space import space_plot
from eigenlens.present.figures.style import Figure, axis_title
from eigenlens.present.readings import telling


@dataclass(frozen=True, eq=False)
class Ordination:
    """Draws one fit."""

    fit: Interpretation

    def scores(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        color: Any = None,
        ellipses: float | None = 0.95,
        labels: int | None = None,
    ) -> Figure:
        check_marks(ellipses, labels)
        flat = y is None and axis_count(self.fit.model) == 1
        axes = self.axes([x] if flat else [x, y], "A score plot")
        cloud = self.cloud(axes)
        points = cloud.scores[:, axes]
        return score_plot(
            cloud,
            points,
            self.titles(axes),
            self.colouring(color, cloud, points),
            ellipses=ellipses,
            labels=labels,
            supplementary=self.supplementary_rows(axes),
        )

    def circle(self, x: Hashable = 1, y: Hashable | None = None) -> Figure:
        axes = self.axes([x, y], "A correlation circle")
        fit, training = self.reaching(axes), self.fit.analysis.training
        shown = None
        if training is not None and training.dataset.roles.numbers:
            shown = fit.supplementary.variables.correlations.iloc[:, axes]
        correlations = fit.variables._telling_correlations
        return circle_plot(correlations.iloc[:, axes], self.titles(axes), shown)

    def biplot(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        color: Any = None,
        scaling: Scaling = "distance",
        labels: int | None = None,
    ) -> Figure:
        check_choice("scaling", scaling, Scaling)
        check_marks(None, labels)
        axes = self.axes([x, y], "A biplot")
        cloud, fit = self.cloud(axes), self.reaching(axes)
        points, others = cloud.scores[:, axes], self.supplementary_rows(axes)
        roots = np.sqrt(fit.model.eigenvalues[axes]) if scaling == "covariance" else np.ones(2)
        return biplot(
            cloud,
            points / roots,
            fit.variables.eigenvectors.iloc[:, axes] * roots,
            self.titles(axes),
            self.colouring(color, cloud, points),
            scaling,
            labels,
            None if others is None else others / roots,
        )

    def space(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        z: Hashable | None = None,
        color: Any = None,
    ) -> Figure:
        axes = self.axes([x, y, z], "A three-dimensional view")
        cloud = self.cloud(axes)
        points = cloud.scores[:, axes]
        return space_plot(cloud, points, self.titles(axes), self.colouring(color, cloud, points))

    def loadings(self, components: Names | None = None, kind: Kind | None = None) -> Figure:
        if kind is not None:
            check_choice("kind", kind, Kind)
        return loadings_plot(*self._loadings(components), kind)

    def diagram(self, components: Names | None = None) -> Figure:
        loadings, titles = self._loadings(components)
        return diagram_plot(telling(self.fit.model, loadings), titles)

    def contributions(self, component: Hashable = 1, of: str = "variables") -> Figure:
        check_choice("of", of, ("variables", "observations"))
        [place] = axes = self.axes([component], "A plot of contributions")
        fit = self.reaching(axes)
        if of == "variables":
            parts, count = fit.variables.contributions.iloc[:, place], len(fit.model.variables)
        else:
            source = fit.analysis.require_rows("Contributions of rows").source
            parts, count = largest_row_contributions(fit.model, source, place)
        return contributions_plot(parts, count, self.titles(axes)[0], of)

    def axes(self, wanted: Sequence[Hashable | None], what: str) -> list[int]:
        """The positions of components, given by name or number. None is the first one left."""
        model = self.fit.model
        names = model.component_names(len(model.spectrum.eigenvalues))
        if len(names) < len(wanted):
            cause = "the data have" if model.rank else "the fit computed"
            raise InputError(
                f"{what} needs {len(wanted)} components, but {cause} only {len(names)}."
                + ("" if model.rank else f" Use keep({len(wanted)}) first.")
            )
        return axis_positions(names, wanted)

    def titles(self, axes: Sequence[int]) -> list[str]:
        names, parts = self.fit.model.component_names(max(axes) + 1), shares(self.fit.model)
        return [axis_title(names[place], parts[place]) for place in axes]

    def cloud(self, axes: Sequence[int]) -> Cloud:
        return cloud_of(self.fit.analysis, max(axes) + 1)

    def reaching(self, axes: Sequence[int]) -> Interpretation:
        """The fit, with more components if the axes lie beyond the retained ones."""
        return Interpretation(reaching(self.fit.analysis, max(axes) + 1))

    def supplementary_rows(self, axes: Sequence[int]) -> pd.DataFrame | None:
        if self.fit.analysis.require_rows("A figure of the rows").held_out is None:
            return None
        return self.reaching(axes).supplementary.observations.scores.iloc[:, list(axes)]

    def colouring(self, color: Any, cloud: Cloud, points: Floats) -> Colouring:
        """By a column's name, by "cos2", or by a value for each fitted row."""
        if color is None or color is False:
            return colouring.plain(len(points))
        if not pd.api.types.is_scalar(color):
            training = self.fit.analysis.require_rows("A figure of the rows")
            return colouring.by_values(color, cloud, training.dataset)
        return colouring.by_name(self.fit.analysis, color, cloud, points)

    def _loadings(self, components: Names | None) -> tuple[pd.DataFrame, list[str]]:
        wanted = as_names(components)
        axes = self.axes(wanted, "This figure") or [*range(self.fit.model.n_components)]
        return self.reaching(axes).variables.loadings.iloc[:, axes], self.titles(axes)


def check_marks(ellipses: float | None, labels: int | None) -> None:
    if ellipses:
        check_fraction("ellipses", ellipses)
    if labels is not None:
        check_whole("labels", labels, least=0)
