"""Comparing the components of refits with those of a model. Everything takes a stack of refits."""

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.methods.reweighting import places_in
from eigenlens.model.record import Model

SAME_COMPONENT = 30.0
"""Within this many degrees, a refit's component is the model's even if it has changed places."""
SPARE_COMPONENTS = 2
"""How many beyond the retained ones may turn out to be one of them."""


def components_of(model: Model, refit: Model, count: int) -> tuple[Floats, Floats]:
    """A stack of one: `count` eigenpairs of `refit` on the model's variables, 0 where absent."""
    found = min(count, refit.spectrum.eigenvectors.shape[1])
    values, vectors = np.zeros((1, count)), np.zeros((1, len(model.variables), count))
    values[0, :found] = refit.spectrum.eigenvalues[:found]
    vectors[0, places_in(model, refit), :found] = refit.spectrum.eigenvectors[:, :found]
    return values, vectors


def subspace_angles(original: Floats, vectors: Floats) -> Floats:
    """The largest principal angle, in degrees. Through its sine, since a small one has no digits
    in its cosine. A refit that has lost a component has turned by 90."""
    if len(original) == original.shape[1] and vectors.any(axis=1).all():
        return np.zeros(len(vectors))
    outside = original - vectors @ (vectors.mT @ original)
    angles: Floats = np.degrees(np.arcsin(np.minimum(largest_singular_values(outside), 1)))
    return angles


def largest_singular_values(matrices: Floats) -> Floats:
    return np.asarray(np.sqrt(abs(np.linalg.eigvalsh(matrices.mT @ matrices)[:, -1])))


def matched(original: Floats, vectors: Floats) -> tuple[Indices, Floats, Floats]:
    """For each of the `original` components: its place in each refit, the refit's vector with its
    sign aligned, and the cosine between the two.

    Components that merely change places are followed. Those that mix stay in order: matching them
    to the nearest would report a turn of 53 degrees as one of 37.
    """
    cosines = original.T @ vectors
    clear = abs(cosines) > np.cos(np.radians(SAME_COMPONENT))
    places, taken = clear.argmax(axis=2), clear.any(axis=1)
    for j in range(original.shape[1]):
        open_ = np.flatnonzero(~clear[:, j].any(axis=1))
        places[open_, j] = taken[open_].argmin(axis=1)
        taken[open_, places[open_, j]] = True
    cosine = np.take_along_axis(cosines, places[:, :, None], axis=2)[:, :, 0]
    aligned = np.take_along_axis(vectors, places[:, None], axis=2)
    aligned *= np.where(cosine < 0, -1, 1)[:, None]
    return places, aligned, abs(cosine)
