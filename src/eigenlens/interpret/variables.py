"""What a fit says of its variables."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, ratio
from eigenlens.data.capacity import require_memory
from eigenlens.errors import InputError
from eigenlens.fitting.run import full_matrix
from eigenlens.interpret.labels import View, component_position
from eigenlens.model.projection import require_centres
from eigenlens.model.record import Model


@dataclass(frozen=True, eq=False, repr=False)
class Variables(View):
    """Tables with a row for each analysed variable."""

    @property
    def statistics(self) -> pd.DataFrame:
        """Count, mean, variance, deviation and gaps, in original units."""
        basis = self._model.basis
        statistics, n = basis.statistics, basis.n_observations
        with np.errstate(over="ignore"):
            variance = statistics.deviation**2
        columns = {
            "count": np.nan if n is None else n - statistics.gaps,
            "mean": statistics.mean,
            "variance": variance,
            "deviation": statistics.deviation,
            "gaps": statistics.gaps,
        }
        table = pd.DataFrame(columns, self._variable_index.copy(), copy=True)
        # A matrix tells neither counts nor means.
        return table.dropna(axis=1, how="all")

    @property
    def center(self) -> pd.Series:
        """What is subtracted from each variable."""
        require_centres(self._model)
        return self._by_variable(self._model.basis.scaling.center, "center")

    @property
    def scale(self) -> pd.Series:
        """What each centred variable is divided by."""
        return self._by_variable(self._model.basis.scaling.scale, "scale")

    @property
    def eigenvectors(self) -> pd.DataFrame:
        """Variables x components, each column of unit length."""
        return self._by_component(self._model.eigenvectors)

    @property
    def loadings(self) -> pd.DataFrame:
        """Eigenvectors times the root of the eigenvalue; correlations, when standardised."""
        return self._by_component(self._model.loadings)

    @property
    def correlations(self) -> pd.DataFrame:
        """Pearson's correlation of each variable with each component's scores."""
        return self._by_component(correlations(self._model))

    @property
    def cos2(self) -> pd.DataFrame:
        """The part of each variable that a component shows: loading² / the variable's variance."""
        return self._by_component(self._cos2)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each variable's part in a component: its squared eigenvector entry. Columns sum to 1."""
        return self._by_component(self._model.eigenvectors**2)

    @property
    def communalities(self) -> pd.Series:
        """The part of each variable that the retained components show together."""
        return self._by_variable(np.minimum(self._cos2.sum(axis=1), 1), "communality")

    @property
    def matrix(self) -> pd.DataFrame:
        """The matrix analysed: correlations, or the covariances of the scaled variables."""
        return self._square(self._matrix)

    @property
    def reproduced(self) -> pd.DataFrame:
        """The part of `matrix` that the retained components give: loadings @ loadings.T."""
        return self._square(self._product(self._model.loadings))

    def reproduced_by(self, component: Hashable) -> pd.DataFrame:
        """The part of `matrix` that one component gives, by name or by number from 1."""
        model = self._model
        values, vectors = model.spectrum.eigenvalues, model.spectrum.eigenvectors
        place = component_position(model.component_names(vectors.shape[1]), component)
        return self._square(self._product(vectors[:, [place]] * np.sqrt(values[place])))

    @property
    def residual_matrix(self) -> pd.DataFrame:
        """`matrix` less `reproduced`."""
        return self._square(self._matrix - self._product(self._model.loadings))

    @property
    def _telling_correlations(self) -> pd.DataFrame:
        """Outliers decide Pearson's, so a robust fit is read by those of the matrix analysed."""
        model = self._model
        return (
            in_deviations(model, self.loadings) if model.basis.method.robust else self.correlations
        )

    @property
    def _cos2(self) -> Floats:
        return ratio(self._model.loadings**2, self._model.basis.diagonal[:, None])

    @cached_property
    def _matrix(self) -> Floats:
        self._require_room()
        matrix = full_matrix(self._analysis)
        if matrix is None and self._analysis.training is not None:
            raise InputError("NIPALS forms no matrix of this many variables. Make missing 'em'.")
        if matrix is None:
            raise InputError(
                "The saved model holds only leading components, too few to give the matrix."
            )
        return matrix

    def _product(self, loadings: Floats) -> Floats:
        self._require_room()
        return loadings @ loadings.T  # type: ignore[no-any-return]

    def _square(self, values: Floats) -> pd.DataFrame:
        return self._variable_table(values, self._variable_index.copy())

    def _require_room(self) -> None:
        p = len(self._model.variables)
        require_memory(32.0 * p * p, f"A {p:,} x {p:,} table", "Use the loadings instead.")


def in_deviations(model: Model, loadings: pd.DataFrame) -> pd.DataFrame:
    """In deviations of each variable, as a standardised fit has them."""
    deviations = np.sqrt(model.basis.diagonal)
    return loadings / np.where(deviations > 0, deviations, 1)[:, None]


def correlations(model: Model) -> Floats:
    """Variables x retained components. A constant, which an uncentred fit keeps, has 0."""
    if model.score_moments is not None:
        return model.score_moments.correlations[:, : model.n_components]
    basis, vectors = model.basis, model.eigenvectors
    deviation = basis.statistics.deviation / basis.scaling.scale
    covariances, variances = vectors * model.eigenvalues, model.eigenvalues
    if basis.method.off_mean:
        # The matrix is the covariance plus the outer product of (mean - centre).
        apart = np.sqrt(np.maximum(basis.diagonal - deviation**2, 0))
        apart *= np.sign(basis.statistics.mean - basis.scaling.center)
        along = apart @ vectors
        covariances, variances = covariances - np.outer(apart, along), variances - along**2
    spread = np.outer(deviation, np.sqrt(np.maximum(variances, 0)))
    return np.clip(ratio(covariances, spread), -1, 1)
