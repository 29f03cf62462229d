"""Removing noise of unit variance by shrinking the principal components of similar patches.

The overlapping patches of a window are sorted into groups of similar ones, and each group gets its
own PCA. The first pass drops the scores that noise could explain. The second learns groups and
components from the first one's result, and shrinks each score by Wiener's factor.
"""

import math
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from eigenlens.arrays import Indices, Mask
from eigenlens.spectrum.symmetric import eigenpairs
from eigenlens.threads import blas_limit, in_threads

type Reals = NDArray[np.floating[Any]]

_WINDOW = 64
_SORTING_COMPONENTS = 6
_THRESHOLD = 2.4
_NOISE_EDGE = 0.85
"""A component counts if its eigenvalue passes this part of the largest that noise would give."""
_GROUP_SHARE = 0.25
"""A score's expected square is this much its group's eigenvalue, and the rest the patch's own."""


@dataclass(frozen=True)
class _Pass:
    side: int
    group_size: int
    spacing: int
    """One patch in so many is used. Neighbours are so alike that using all gains only 0.2 dB."""


_GREY = _Pass(8, 256, 3), _Pass(6, 128, 2)
_COLOUR = _Pass(5, 256, 2), _Pass(4, 128, 2)


def shrink(noisy: Reals) -> Reals:
    """Denoise up to three bands x height x width."""
    first, second = _GREY if len(noisy) == 1 else _COLOUR
    # The matrices are small, so BLAS threads only wait for each other, even with one window.
    with blas_limit(1):
        return _filtered(noisy, _filtered(noisy, None, first), second)


def _filtered(noisy: Reals, guide: Reals | None, settings: _Pass) -> Reals:
    sides = [min(settings.side, (length + 1) // 2) for length in noisy.shape[1:]]
    # The second pass's windows straddle the seams of the first's.
    spans = [
        _spans(length, side, staggered=guide is not None)
        for length, side in zip(noisy.shape[1:], sides, strict=True)
    ]
    windows = [(slice(None), *span) for span in product(*spans)]

    def estimate(window: tuple[slice, ...]) -> Reals:
        shape = noisy[window].shape
        used = _corners(shape[1:], sides, settings.spacing)
        patches = _patches(noisy[window], sides, used)
        model = None if guide is None else _patches(guide[window], sides, used)
        return _overlaid(_shrunk(patches, model, settings.group_size), used, shape, sides)

    sums = np.zeros((len(noisy) + 1, *noisy.shape[1:]), noisy.dtype)
    for window, part in zip(windows, in_threads(estimate, windows), strict=True):
        sums[window] += part
    return np.asarray(sums[:-1] / sums[-1])


def _spans(length: int, side: int, staggered: bool) -> list[slice]:
    """Windows along one axis, overlapping so that every patch lies in exactly one."""
    corners = length - side + 1
    edges = np.linspace(0, corners, max(1, round(corners / _WINDOW)) + 1)
    if staggered and len(edges) > 2:
        edges = np.array([0, *(edges[1:] + edges[:-1]) / 2, corners])
    return [slice(int(start), int(stop) + side - 1) for start, stop in pairwise(edges)]


def _corners(shape: tuple[int, ...], sides: list[int], spacing: int) -> Mask:
    """Where the patches that are used start: on diagonals, and wherever else a pixel needs one."""
    rows, columns = np.ogrid[: shape[0] - sides[0] + 1, : shape[1] - sides[1] + 1]
    used = (rows + columns) % min(spacing, *sides) == 0
    used[:: max(rows.size - 1, 1), :: max(columns.size - 1, 1)] = True
    return np.asarray(used)


def _patches(window: Reals, sides: list[int], used: Mask) -> Reals:
    """One row for each patch."""
    shifted = sliding_window_view(window, used.shape, axis=(1, 2)).reshape(-1, used.size)
    return np.asarray(shifted.T[used.ravel()])


def _shrunk(patches: Reals, guide: Reals | None, group_size: int) -> Reals:
    """Each patch's estimate times its weight, and in a last column the weight."""
    groups = _groups(patches if guide is None else guide, group_size)
    noisy = patches.take(groups, axis=0)
    model = noisy if guide is None else guide.take(groups, axis=0)
    means = _means(model)
    noisy -= means
    if guide is not None:
        model -= means
    values, vectors = _components(model)
    scores = noisy @ vectors
    if guide is None:
        edge = _NOISE_EDGE * (1 + math.sqrt(patches.shape[1] / groups.shape[1])) ** 2
        factors = ((np.abs(scores) > _THRESHOLD) & (values > edge)).astype(scores.dtype)
    else:
        factors = np.square(model @ (vectors * math.sqrt(1 - _GROUP_SHARE)))
        factors += _GROUP_SHARE * np.maximum(values, 0)
        factors /= factors + 1
    scores *= factors
    # A patch that keeps fewer components keeps less noise, and counts for more.
    weights = 1 / (1 + np.einsum("gpc,gpc->gp", factors, factors))
    estimates = scores @ vectors.mT
    estimates += means
    estimates *= weights[..., np.newaxis]
    result = np.empty((len(patches), patches.shape[1] + 1), patches.dtype)
    result[groups, :-1], result[groups, -1] = estimates, weights
    return result


def _groups(patches: Reals, size: int) -> Indices:
    """Halve the patches along their first component, again and again: groups x members.

    The groups are equally large, so that each later step is one call on a stack of matrices.
    """
    centred = patches - _means(patches)
    features = centred @ _components(centred)[1][:, :_SORTING_COMPONENTS]
    groups = np.arange(len(patches))[np.newaxis]
    while groups.shape[1] > size * math.sqrt(2):
        members = features.take(groups, axis=0)
        members -= _means(members)
        positions = (members @ _components(members)[1][..., :1])[..., 0]
        ordered = np.take_along_axis(groups, np.argsort(positions, axis=1), axis=1)
        half = (groups.shape[1] + 1) // 2
        groups = np.concatenate([ordered[:, :half], ordered[:, -half:]])
    return groups


def _means(rows: Reals) -> Reals:
    """As a product, which is several times faster than `mean` along this axis."""
    count = rows.shape[-2]
    return np.asarray(np.full((1, count), 1 / count, rows.dtype) @ rows)


def _components(centred: Reals) -> tuple[Reals, Reals]:
    """Eigenvalues, as a row, and eigenvectors of each group, in the precision of the patches."""
    values, vectors = eigenpairs((centred.mT @ centred / centred.shape[-2]).astype(np.float64))
    return values[..., np.newaxis, :].astype(centred.dtype), vectors.astype(centred.dtype, "C")


def _overlaid(weighted: Reals, used: Mask, shape: tuple[int, ...], sides: list[int]) -> Reals:
    """Add the patches up where they lie: a sum for each band, then the sum of the weights."""
    bands, height, width = shape
    down, across = used.shape
    layers = np.zeros((weighted.shape[1], used.size), weighted.dtype)
    layers[:, used.ravel()] = weighted.T
    estimates = layers[:-1].reshape(bands, *sides, down, across)
    # One direction at a time takes 2 s additions for a patch of side s, not s^2.
    rows = np.zeros((bands + 1, sides[1], height, across), weighted.dtype)
    for row in range(sides[0]):
        rows[:-1, :, row : row + down] += estimates[:, row]
        rows[-1, :, row : row + down] += layers[-1].reshape(down, across)
    sums = np.zeros((bands + 1, height, width), weighted.dtype)
    for column in range(sides[1]):
        sums[:, :, column : column + across] += rows[:, column]
    return sums
