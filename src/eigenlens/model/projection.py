"""Placing rows on the components, and taking scores back to original units."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats, dense, is_sparse
from eigenlens.data.block import Block
from eigenlens.data.census import refuse_infinities
from eigenlens.errors import InputError
from eigenlens.model.record import Model
from eigenlens.words import quoted

# Below this part of a row's squared distance, q as a difference has lost too many digits.
SMALL_RESIDUAL = 1e-5


@dataclass(frozen=True, eq=False)
class Projected:
    scores: Floats
    """Rows x retained components."""
    squared_distances: Floats
    q: Floats
    weights: Floats


def require_centres(model: Model) -> None:
    if model.basis.method.center == "unknown":
        raise InputError(
            "A matrix does not tell the variables' means, so rows cannot be placed on its "
            "components. Fit the rows themselves, or give a covariance matrix and center."
        )


def project(model: Model, block: Block) -> Projected:
    scaling, vectors, values = model.basis.scaling, model.eigenvectors, block.values
    with np.errstate(invalid="ignore"):
        if is_sparse(values):
            scores = scaling.times(values, vectors)
            distances = scaling.sparse_squared_lengths(values)
        else:
            vectors = np.ascontiguousarray(vectors)
            scores, distances = np.empty((len(block), model.n_components)), np.empty(len(block))
            for run, scaled in scaling.chunks(values):
                np.matmul(scaled, vectors, out=scores[run])
                np.einsum("ij,ij->i", scaled, scaled, out=distances[run])
    if not np.isfinite(distances).all():
        refuse_infinities(block, model.variables)
        row = np.flatnonzero(np.isnan(distances))[0]
        raise InputError(f"Row {quoted(block.label(row))} has a gap.")
    return Projected(scores, distances, _q(model, block, scores, distances), block.row_weights())


def t2(model: Model, scores: Floats) -> Floats:
    """Hotelling's squared distance within the retained components."""
    return np.square(scores) @ (1 / model.eigenvalues)


def residuals(model: Model, block: Block) -> Floats:
    """What the retained components leave of each cell, in scaled units."""
    scaled = model.basis.scaling.apply(block.values)
    scaled -= project(model, block).scores @ model.eigenvectors.T
    return scaled


def completed(model: Model, block: Block) -> Floats:
    """The rows in original units, with their gaps filled."""
    return np.array(dense(block.values), dtype=np.float64)


def reconstruct(model: Model, scores: Floats) -> Floats:
    """Rows x variables in original units."""
    return model.basis.scaling.restore(scores @ model.eigenvectors.T)


def _q(model: Model, block: Block, scores: Floats, distances: Floats) -> Floats:
    if model.n_components == len(model.variables):
        return np.zeros(len(block))
    q: Floats = distances - np.einsum("ij,ij->i", scores, scores)
    doubtful = np.flatnonzero(q < SMALL_RESIDUAL * distances)
    step = max(1, 2**18 // len(model.variables))
    for start in range(0, len(doubtful), step):
        rows = doubtful[start : start + step]
        left = model.basis.scaling.apply(block.values[rows]) - scores[rows] @ model.eigenvectors.T
        q[rows] = np.einsum("ij,ij->i", left, left)
    return q
