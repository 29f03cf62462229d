"""`fit.plot`: the figures of a fit."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eigenlens.api.monitoring import Monitoring
from eigenlens.api.stability import Bootstrap, Sensitivity
from eigenlens.errors import InputError
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.options import Names, check_whole
from eigenlens.present.figures.biplot import Scaling
from eigenlens.present.figures.loadings import Kind
from eigenlens.present.figures.matrix import matrix_plot
from eigenlens.present.figures.ordination import Ordination
from eigenlens.present.figures.scree import scree_plot
from eigenlens.present.figures.style import Figure

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from eigenlens.api.clusters import Clusters
    from eigenlens.api.regression import Regression


def plotly_figure(figure: Figure) -> go.Figure:
    """One of our plain figures as Plotly's own object, for a notebook or for changing it."""
    from plotly.graph_objects import Figure as PlotlyFigure

    return PlotlyFigure(figure)


@dataclass(frozen=True, eq=False, repr=False)
class Plots:
    """Plotly figures. An axis is any computed component, by its name or its number from 1."""

    _fit: Interpretation

    def __repr__(self) -> str:
        return f"<Plots: {', '.join(name for name in dir(type(self)) if name[0] != '_')}>"

    def scree(self, n_components: int | None = None) -> go.Figure:
        """Eigenvalues and cumulative share, with the thresholds of the retention rules."""
        if n_components is not None:
            check_whole("n_components", n_components)
        return plotly_figure(scree_plot(self._fit.analysis, n_components))

    def scores(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        *,
        color: Any = None,
        ellipses: float | None = 0.95,
        labels: int | None = None,
    ) -> go.Figure:
        """The rows on two components, with supplementary rows and category centres marked.

        `color` is a supplementary column, a variable, "cos2", or a value for each row.
        `ellipses` is the part of a Gaussian that each group's ellipse holds, or None.
        `labels` is how many of the outermost rows are named.
        """
        return plotly_figure(self._ordination.scores(x, y, color, ellipses, labels))

    def circle(self, x: Hashable = 1, y: Hashable | None = None) -> go.Figure:
        """Each variable's correlations with two components; supplementary ones are dashed."""
        return plotly_figure(self._ordination.circle(x, y))

    def biplot(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        *,
        color: Any = None,
        scaling: Scaling = "distance",
        labels: int | None = None,
    ) -> go.Figure:
        """Rows as points and variables as arrows. `color` and `labels` are as in `scores`.

        "distance" scaling draws scores and eigenvectors, which keeps the distances between rows;
        "covariance" draws standardised scores and loadings, whose angles show correlations.
        """
        return plotly_figure(self._ordination.biplot(x, y, color, scaling, labels))

    def space(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        z: Hashable | None = None,
        *,
        color: Any = None,
    ) -> go.Figure:
        """A rotatable view of three components, with the plane of two and the 95% ellipsoid."""
        return plotly_figure(self._ordination.space(x, y, z, color))

    def loadings(self, components: Names | None = None, *, kind: Kind | None = None) -> go.Figure:
        """Of the retained components unless told: a "heatmap" or, for spectra, "lines"."""
        return plotly_figure(self._ordination.loadings(components, kind))

    def contributions(self, component: Hashable = 1, *, of: str = "variables") -> go.Figure:
        """The largest contributions to a component, of "variables" or of "observations"."""
        return plotly_figure(self._ordination.contributions(component, of))

    def matrix(self) -> go.Figure:
        """The correlations between the variables, with those that load alike together."""
        return plotly_figure(matrix_plot(self._fit))

    def diagram(self, components: Names | None = None) -> go.Figure:
        """Each retained component, or each of `components`, linked to its main variables."""
        return plotly_figure(self._ordination.diagram(components))

    def control(self, monitoring: Monitoring) -> go.Figure:
        """t2 and q of each row against their limits, for a result of `fit.monitor`."""
        if not isinstance(monitoring, Monitoring):
            raise InputError("plot.control takes the result of fit.monitor().")
        return plotly_figure(monitoring._figure())

    def stability(self, result: Bootstrap | Sensitivity[Any]) -> go.Figure:
        """The loadings with their bootstrap intervals, or with and without some rows."""
        if not isinstance(result, Bootstrap | Sensitivity):
            raise InputError("plot.stability takes the result of fit.bootstrap or fit.sensitivity.")
        return plotly_figure(result._figure())

    def dendrogram(self, clusters: Clusters) -> go.Figure:
        """The tree of a result of `cluster`, coloured by cluster. A large one shows its top."""
        from eigenlens.api.clusters import Clusters
        from eigenlens.present.figures.clusters import dendrogram

        if not isinstance(clusters, Clusters):
            raise InputError("plot.dendrogram takes the result of fit.cluster().")
        return plotly_figure(dendrogram(clusters._tables))

    def regression(self, regression: Regression) -> go.Figure:
        """For a result of `regress`: the response, and the residuals, against the fitted values."""
        from eigenlens.api.regression import Regression
        from eigenlens.present.figures.regression import regression_plot

        if not isinstance(regression, Regression):
            raise InputError("plot.regression takes the result of fit.regress().")
        return plotly_figure(regression_plot(regression._study))

    @property
    def _ordination(self) -> Ordination:
        return Ordination(self._fit)
