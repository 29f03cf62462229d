"""PCA of observations that are themselves tables."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike

from eigenlens.api.result import Result
from eigenlens.arrays import Floats
from eigenlens.errors import DataWarning
from eigenlens.methods.tensor.fitting import fit_tensor
from eigenlens.methods.tensor.model import Method, TensorModel
from eigenlens.methods.tensor.tables import component_table, variance_table
from eigenlens.present.document import Section
from eigenlens.present.sections.tensor import tensor_sections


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

    def project(self, new: ArrayLike) -> pd.DataFrame:
        """The scores of new observations, or of one. Gaps are allowed."""
        return component_table(self._model.project(new))

    def reconstruct(self, scores: ArrayLike | None = None) -> Floats:
        """The tensor as the model gives it, gaps included, from these or else the fitted scores."""
        return self._model.reconstruct(scores)

    def _sections(self) -> list[Section]:
        return tensor_sections(self._model)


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
