"""Placing rows on the components, and taking scores back to original units."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats, Indices, dense, is_sparse, may_overflow, ratio
from eigenlens.data.block import Block
from eigenlens.data.census import refuse_infinities
from eigenlens.errors import InputError
from eigenlens.model.conditional import precision_of
from eigenlens.model.record import Model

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


@may_overflow
def project(model: Model, block: Block) -> Projected:
    """A row with gaps is placed where its conditional mean lies; its q is of the observed cells."""
    scaling, vectors, values = model.basis.scaling, model.eigenvectors, block.values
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
    q = _q(model, block, scores, distances)
    redone = np.flatnonzero(np.isnan(distances) | (model.overlaps is not None))
    for rows in _runs(model, redone):
        scaled = scaling.apply(values[rows])
        scores[rows], filled = _placed(model, scaled)
        distances[rows] = np.einsum("ij,ij->i", filled, filled)
        if model.n_components < len(model.variables) or model.overlaps is not None:
            left = scaled - scores[rows] @ model.eigenvectors.T
            q[rows] = np.where(np.isnan(scaled), 0, np.square(left)).sum(axis=1)
    return Projected(scores, distances, q, block.row_weights())


@may_overflow
def t2(model: Model, scores: Floats) -> Floats:
    """Hotelling's squared distance within the retained components."""
    if model.basis.method.pairs is None:
        return np.square(scores) @ (1 / model.eigenvalues)  # type: ignore[no-any-return]
    centred = scores - model.score_mean
    return (centred @ precision_of(model.score_covariance) * centred).sum(axis=1)  # type: ignore[no-any-return]


@may_overflow
def standardized(model: Model, scores: Floats) -> Floats:
    """Scores of variance 1."""
    return (scores - model.score_mean) / np.sqrt(model.score_covariance.diagonal())


@may_overflow
def residuals(model: Model, block: Block) -> Floats:
    """What the retained components leave of each cell, in scaled units. A gap stays NaN."""
    scaled = model.basis.scaling.apply(block.values)
    scaled -= project(model, block).scores @ model.eigenvectors.T
    return scaled


@may_overflow
def completed(model: Model, block: Block) -> Floats:
    """The rows in original units, with their gaps filled."""
    refuse_infinities(block, model.variables)
    scaling, values = model.basis.scaling, np.array(dense(block.values), dtype=np.float64)
    gaps = np.isnan(values)
    for rows in _runs(model, np.flatnonzero(gaps.any(axis=1))):
        filled = scaling.restore(_placed(model, scaling.apply(values[rows]))[1])
        values[rows] = np.where(gaps[rows], filled, values[rows])
    return values


def reconstruct(model: Model, scores: Floats) -> Floats:
    """Rows x variables in original units."""
    # With two 1s after each row of scores, one product also restores the scales and centres.
    scaling = model.basis.scaling
    terms = np.vstack([model.eigenvectors.T * scaling.scale, scaling.remainder, scaling.center])
    return np.asarray(np.column_stack([scores, np.ones((len(scores), 2))]) @ terms)


def _q(model: Model, block: Block, scores: Floats, distances: Floats) -> Floats:
    if model.n_components == len(model.variables):
        return np.zeros(len(block))
    q: Floats = distances - np.einsum("ij,ij->i", scores, scores)
    doubtful = np.flatnonzero(q < SMALL_RESIDUAL * distances)
    for rows in _runs(model, doubtful):
        left = model.basis.scaling.apply(block.values[rows]) - scores[rows] @ model.eigenvectors.T
        q[rows] = np.einsum("ij,ij->i", left, left)
    return q


def _runs(model: Model, rows: Indices) -> list[Indices]:
    step = max(1, 2**19 // len(model.variables))
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def _placed(model: Model, scaled: Floats) -> tuple[Floats, Floats]:
    """The scores of scaled rows that may have gaps, and the rows with those filled."""
    vectors = model.eigenvectors
    if model.overlaps is None:
        filled = model.gaussian.filled(scaled)
        return filled @ vectors, filled
    # NIPALS regresses what is left of the observed cells on one eigenvector after another.
    seen = ~np.isnan(scaled)
    left, scores = np.where(seen, scaled, 0), np.zeros((len(scaled), model.n_components))
    for j, vector in enumerate(vectors.T):
        scores[:, j] = ratio(left @ vector, seen @ vector**2)
        scores[:, j] -= scores[:, :j] @ model.overlaps[:j, j]
        left -= np.outer(scores[:, j], vector) * seen
    return scores, np.where(seen, scaled, scores @ vectors.T)
