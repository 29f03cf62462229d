"""`fit.plot`: the figures of a fit."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.figures.ordination import Ordination
from eigenlens.present.figures.style import Figure

if TYPE_CHECKING:
    import plotly.graph_objects as go


def plotly_figure(figure: Figure) -> "go.Figure":
    """One of our plain figures as Plotly's own object, for a notebook or for changing it."""
    from plotly.graph_objects import Figure as PlotlyFigure

    return PlotlyFigure(figure)


@dataclass(frozen=True, eq=False, repr=False)
class Plots:
    """Plotly figures. An axis is any computed component, by its name or its number from 1."""

    _fit: Interpretation

    def __repr__(self) -> str:
        return f"<Plots: {', '.join(name for name in dir(type(self)) if name[0] != '_')}>"

    def scores(
        self,
        x: Hashable = 1,
        y: Hashable | None = None,
        *,
        color: Any = None,
        ellipses: float | None = 0.95,
        labels: int | None = None,
    ) -> "go.Figure":
        """The rows on two components, with supplementary rows and category centres marked.

        `color` is a supplementary column, a variable, "cos2", or a value for each row.
        `ellipses` is the part of a Gaussian that each group's ellipse holds, or None.
        `labels` is how many of the outermost rows are named.
        """
        return plotly_figure(self._ordination.scores(x, y, color, ellipses, labels))

    def circle(self, x: Hashable = 1, y: Hashable | None = None) -> "go.Figure":
        """Each variable's correlations with two components; supplementary ones are dashed."""
        return plotly_figure(self._ordination.circle(x, y))

    @cached_property
    def _ordination(self) -> Ordination:
        return Ordination(self._fit)
