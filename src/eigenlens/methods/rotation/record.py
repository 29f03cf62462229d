"""A rotation: making one, and all that follows from it and the model."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.methods.rotation import search
from eigenlens.methods.terms import Terms
from eigenlens.model.record import Model
from eigenlens.options import RotationMethod, check_choice, check_flag
from eigenlens.spectrum.finish import signs

# Loadings this small beside a variable's deviation are rounding, and have no direction.
NO_LOADING = 1e-10


@dataclass(frozen=True, eq=False)
class RotationRecord:
    method: RotationMethod
    normalize: bool
    matrix: Floats
    """The model's loadings times this are the rotated ones."""
    names: tuple[Hashable, ...]
    notes: tuple[str, ...] = ()

    @property
    def oblique(self) -> bool:
        return self.method in ("promax", "oblimin") and len(self.names) > 1

    @property
    def phi(self) -> Floats:
        """The correlations of the rotated components."""
        if not self.oblique:
            return np.eye(len(self.names))
        inverse = np.linalg.inv(self.matrix)
        return np.clip(inverse @ inverse.T, -1, 1)  # type: ignore[no-any-return]


def rotate(model: Model, method: RotationMethod, normalize: bool) -> RotationRecord:
    check_choice("The rotation method", method, RotationMethod)
    check_flag("normalize", normalize)
    names = tuple(f"RC{j + 1}" for j in range(model.n_components))
    if model.n_components == 1:
        note = (
            "With one component there is nothing to rotate, so it is left as it is. "
            "Keep at least two to rotate them."
        )
        return RotationRecord(method, normalize, np.eye(1), names, (note,))
    loadings, seed = model.loadings, model.basis.method.seed
    weighted = loadings
    if normalize:
        lengths = np.linalg.norm(loadings, axis=1)
        lengths[lengths < NO_LOADING * np.sqrt(model.basis.diagonal)] = 0
        weighted = ratio(loadings, lengths[:, None])
    if method == "oblimin":
        optimum = search.oblimin(weighted, seed)
    else:
        optimum = search.orthomax(weighted, float(method != "quartimax"), seed)
    matrix = optimum.matrix
    if method == "promax":
        matrix = matrix @ search.promax(loadings @ matrix)
    notes = tuple(_notes(model, optimum.converged))
    return RotationRecord(method, normalize, _ordered(model, matrix), names, notes)


def variances(model: Model, matrix: Floats) -> Floats:
    """What each rotated component accounts for: the sum of its loadings times its structure."""
    return model.eigenvalues @ (matrix * np.linalg.inv(matrix).T)  # type: ignore[no-any-return]


def rotated_terms(model: Model, rotation: RotationRecord) -> Terms:
    """The rotated scores, of variance 1."""
    turn = np.linalg.inv(rotation.matrix).T / np.sqrt(model.eigenvalues)[:, None]
    return Terms.of_unit_variance(model, rotation.names, turn)


def _notes(model: Model, converged: bool) -> Iterator[str]:
    method = model.basis.method
    if not converged:
        remedy = "" if method.scale == "standard" else ", or standardise the variables"
        yield (
            "The search for the rotation did not settle, so other rotations are nearly as simple. "
            f"Keep fewer components{remedy}."
        )
    if method.pairs is not None:
        yield (
            "With pair weights, the components' correlations (phi) are those of the weighted "
            "pairs. The rotated scores of the rows correlate differently."
        )
    elif method.off_mean:
        yield (
            "The variables were not centred on their means, so the components' variances and "
            "correlations (phi) are taken about zero. Pearson's, of the rotated scores, differ."
        )


def _ordered(model: Model, matrix: Floats) -> Floats:
    """By variance; components that tie go by the place of their main variable."""
    loadings, variance = model.loadings @ matrix, variances(model, matrix)
    order = np.lexsort((abs(loadings).argmax(axis=0), -(variance / variance.max()).round(9)))
    return (matrix * signs(loadings))[:, order]
