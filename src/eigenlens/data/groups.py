"""The moments of each group of a block's rows."""

import operator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Indices, Values, is_sparse
from eigenlens.data.chunks import CHUNK_BYTES, centred_into
from eigenlens.data.moments import Moments, moments_of, near_mean
from eigenlens.data.tiles import THIN, THIN_ROWS, aligned, stacked_cross_products

FEW_GROUPS = 64


def moments_by_group(
    values: Values, weights: Floats | None, groups: NDArray[np.integer], count: int
) -> tuple[Moments, list[Moments]]:
    """Of all rows, and of each group. `groups` gives each row a number below `count`."""
    n, p = values.shape
    if n and p <= THIN and count <= FEW_GROUPS and not is_sparse(values):
        with np.errstate(all="ignore"):
            parts = _sorted_in_the_cache(values, weights, groups, count)
            if not (overall := reduce(operator.add, parts)).far_from_origin().any():
                return overall, parts
    # A stable sort of small integers is a radix sort.
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")
    members = np.split(order, np.bincount(groups, minlength=count).cumsum()[:-1])
    parts = [moments_of(values[own], None if weights is None else weights[own]) for own in members]
    return reduce(operator.add, parts), parts


def _sorted_in_the_cache(
    values: NDArray[Any], weights: Floats | None, groups: NDArray[np.integer], count: int
) -> list[Moments]:
    """Fetching short rows from all over memory would cost more than their products.

    So each run of rows is centred on one origin, and dealt into tiles that hold one group each.
    """
    (n, p), origin = values.shape, near_mean(values, weights)
    length = min(max(CHUNK_BYTES // (8 * p), 4 * THIN_ROWS * count), n)
    centred, dealt = aligned(length + 1, p), aligned(length + THIN_ROWS * count, p)
    roots = np.ones(length + THIN_ROWS)
    sizes, sums, scatters = np.zeros(count), np.zeros((count, p)), np.zeros((count, p, p))
    for run, chunk in centred_into(centred[:-1], values, origin):
        if weights is not None:
            chunk *= np.sqrt(weights[run], out=roots[: len(chunk)])[:, None]
        order, own_sizes = _dealt(groups[run], count)
        # The spare places of a group's last tile lie past the end, and are clipped to these zeros.
        centred[len(chunk)] = 0
        centred[: len(chunk) + 1].take(order, axis=0, out=dealt[: len(order)], mode="clip")
        tiles = dealt[: len(order)].reshape(-1, THIN_ROWS, p)
        owners = np.eye(count).repeat(-(-own_sizes // THIN_ROWS), axis=1)
        factors = roots[:THIN_ROWS] if weights is None else roots.take(order, mode="clip")
        sizes += own_sizes
        sums += owners @ (factors.reshape(-1, 1, THIN_ROWS) @ tiles)[:, 0]
        scatters += stacked_cross_products(tiles, owners)
    totals: list[NDArray[Any]] = [sizes] * 3
    if weights is not None:
        totals = [np.bincount(groups, w, count) for w in (weights != 0, weights, weights**2)]
    return [
        Moments.about(origin, (int(size), weight, squares), *parts)
        if size
        else Moments.of_nothing(p)
        for size, weight, squares, *parts in zip(*totals, sums, scatters, strict=True)
    ]


def _dealt(groups: NDArray[np.integer], count: int) -> tuple[Indices, Indices]:
    """The rows in order of group, each filled up to whole tiles with spare places; their sizes."""
    sizes = np.bincount(groups, minlength=count)
    spare = np.arange(count).repeat(-sizes % THIN_ROWS)
    keys = np.concatenate([groups, spare], dtype=np.uint8, casting="unsafe")
    return np.argsort(keys, kind="stable"), sizes
