"""PCA of observations that are themselves tables."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from eigenlens.api.plots import plotly_figure
from eigenlens.api.result import Result, sections_of
from eigenlens.arrays import Floats
from eigenlens.errors import DataWarning
from eigenlens.interpret.observations import scores_by_name
from eigenlens.methods.tensor.fitting import fit_tensor
from eigenlens.methods.tensor.model import Method, TensorModel
from eigenlens.methods.tensor.tables import component_table, variance_table
from eigenlens.present.document import Document, Section
from eigenlens.present.figures.tensor import factor_plot, scree_plot, tensor_score_plot
from eigenlens.present.sections.tensor import tensor_document, tensor_sections

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True, eq=False, repr=False)
class TensorPlots:
    """Plotly figures of a tensor PCA."""

    _model: TensorModel

    def __repr__(self) -> str:
        return "<TensorPlots: factors, scores, scree>"

    def factors(self, axis: int | None = None) -> go.Figure:
        """A curve for each component along the array's axis 1, 2, ..., or a panel for each axis."""
        return plotly_figure(factor_plot(self._model, axis))

    def scores(self, x: Hashable = 1, y: Hashable | None = None, *, color: Any = None) -> go.Figure:
        """The observations on two components. `color` has a category or number for each."""
        return plotly_figure(tensor_score_plot(self._model, x, y, color))

    def scree(self) -> go.Figure:
        """Each component's own share, and the cumulative share."""
        return plotly_figure(scree_plot(self._model))


@dataclass(frozen=True, eq=False, repr=False)
class TensorFit(Result):
    """A fitted tensor PCA. It never changes, and keeps no reference to the data."""

    _model: TensorModel

    @property
    def n_components(self) -> int:
        """How many scores each observation has."""
        return self._model.ranks[0]

    @property
    def scores(self) -> pd.DataFrame:
        """Observations x components, in the data's units."""
        return component_table(self._model.scores)

    @property
    def factors(self) -> tuple[pd.DataFrame, ...]:
        """For each of the axes 1, 2, ...: its positions x components, with unit columns."""
        return tuple(map(component_table, self._model.factors))

    @property
    def core(self) -> Floats | None:
        """For "tucker", how each score's pattern mixes the factors: an axis for each rank."""
        return None if self._model.core is None else self._model.core.copy()

    @property
    def center(self) -> Floats:
        """The mean observation, or zeros if the data were not centred."""
        return self._model.center.copy()

    @property
    def share(self) -> float:
        """1 - residual sum of squares / centred sum of squares, both over the observed cells."""
        return float(self._model.cumulative_shares[-1])

    @property
    def variance(self) -> pd.DataFrame:
        """Components x `share`, each one's own, and `cumulative_share`, of the first k together.

        CP terms overlap, so their shares need not add up to the cumulative share.
        """
        return variance_table(self._model)

    @property
    def converged(self) -> bool:
        """Whether the iteration settled."""
        return self._model.converged

    @property
    def notes(self) -> list[str]:
        """What was decided for the user, and what may mislead."""
        return list(self._model.notes)

    @cached_property
    def plot(self) -> TensorPlots:
        """Figures of the factors, the scores and the shares."""
        return TensorPlots(self._model)

    def project(self, new: ArrayLike) -> pd.DataFrame:
        """The scores of new observations, or of one. Gaps are allowed."""
        return component_table(self._model.project(new))

    def reconstruct(self, scores: ArrayLike | None = None) -> Floats:
        """The tensor as the model gives it, gaps included, from these or else the fitted scores."""
        if scores is None:
            return self._model.reconstruct()
        ordered = scores_by_name(scores, self.scores.columns.tolist())
        return self._model.reconstruct(
            ordered.iloc[0] if isinstance(scores, pd.Series) else ordered
        )

    def _sections(self) -> list[Section]:
        return tensor_sections(self._model)

    def _document(self, *results: Result) -> Document:
        return tensor_document(self._model, sections_of(self, *results))


def tensor_pca(
    array: ArrayLike,
    n_components: int | Sequence[int],
    method: Method = "cp",
    center: bool = True,
    *,
    seed: int = 0,
) -> TensorFit:
    """PCA of an array with the observations on axis 0, any number of other axes, and NaN for gaps.

    With three axes, "cp" fits x[i, j, k] = center[j, k] + sum over r of s[i, r] a[j, r] b[k, r] by
    least squares. "greedy" finds such terms one at a time, so that they are nested. "tucker" gives
    each axis orthogonal components of its own, and takes a rank for each, starting with axis 0.
    On a matrix, each is ordinary covariance PCA.
    """
    model = fit_tensor(array, n_components, method, center, seed)
    if model.n_gaps:
        warnings.warn(" ".join(model.notes), DataWarning, stacklevel=2)
    return TensorFit(model)
