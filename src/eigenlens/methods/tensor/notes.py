"""What may mislead in a tensor fit."""

import math
from collections.abc import Iterator

import numpy as np

from eigenlens.arrays import Floats, Mask, ratio
from eigenlens.methods.tensor.alternating import MOST_SWEEPS
from eigenlens.methods.tensor.model import TensorModel
from eigenlens.methods.tensor.ranks import is_matrix
from eigenlens.words import counted, joined

_CANCELLING = -0.8
"""The cosine between two terms below which they mostly undo each other."""
_NOTHING = 1e-14
_ROUNDING = 1e-11


def gap_notes(missing: Mask, center: bool) -> list[str]:
    notes = [
        f"{missing.sum():,} of {missing.size:,} cells ({missing.mean():.1%}) are gaps. The "
        "components are fitted to the others, and the reconstruction fills them."
    ]
    if center and (unseen := int(missing.all(axis=0).sum())):
        notes.append(
            f"No observation has a value in {counted(unseen, 'cell')}, so the mean there is "
            "extrapolated from the components."
        )
    return notes


def fit_notes(model: TensorModel) -> Iterator[str]:
    if not model.converged:
        yield (
            f"The iteration did not converge in {MOST_SWEEPS:,} sweeps, so the components may "
            "still be moving. Fewer components usually converge."
        )
    if (empty := model.shares < _NOTHING).any():
        names = joined(f"PC{index + 1}" for index in np.flatnonzero(empty))
        yield f"Nothing was left for {names} to explain. Use fewer components."
    if model.method != "cp" or is_matrix(model.shape):
        return
    units = ratio(model.scores, np.linalg.norm(model.scores, axis=0))
    by_axis = np.array([matrix.T @ matrix for matrix in (units, *model.factors)])
    cosines = by_axis.prod(axis=0)
    if len(pairs := np.argwhere(np.triu(cosines, 1) < _CANCELLING)):
        names = joined(f"PC{first + 1} with PC{second + 1}" for first, second in pairs)
        yield (
            f"Terms largely cancel each other ({names}; cosine {cosines.min():.2f}): the fit "
            "is degenerate, and they mean nothing singly. Use fewer components, or 'tucker'."
        )
    if not empty.any() and (needed := _needed_terms(model, by_axis)) < len(model.shares):
        yield (
            f"The {len(model.shares)} terms differ in at most {counted(needed, 'direction')} on "
            "any axis, beyond what noise would give, so the data seem to have fewer components. "
            "Spare terms fit noise or split the true ones. Use fewer components."
        )


def _needed_terms(model: TensorModel, by_axis: Floats) -> int:
    """The most principal components above the noise that the fitted tensor has along one axis."""
    count = len(model.shares)
    if count == 1 or count > max(len(model.scores) - model.centred, *model.center.shape):
        return count
    sizes = np.sqrt(np.outer(model.shares, model.shares))
    others = [np.delete(by_axis, axis, 0).prod(axis=0) for axis in range(len(by_axis))]
    shares = np.linalg.eigvals((sizes * by_axis) @ others).real
    return int((shares > _noise_share(model)).sum(axis=1).max())


def _noise_share(model: TensorModel) -> float:
    """One term takes at most (the sum of the roots of the axes' lengths)² variances from noise."""
    fitted = len(model.shares) * (sum(model.shape) - len(model.shape) + 1)
    free = math.prod(model.shape) - model.n_gaps - model.centred * model.center.size - fitted
    variance = (1 - model.cumulative_shares[-1]) / free if free > 0 else 0
    return max(float(variance) * sum(map(math.sqrt, model.shape)) ** 2, _ROUNDING)
