"""Rows as points, and the centres nearest to them."""

from collections.abc import Iterator

import numpy as np

from eigenlens.arrays import Floats, Indices, Values, dense
from eigenlens.data.block import Block
from eigenlens.model.projection import completed, project
from eigenlens.model.record import Model
from eigenlens.options import ClusterSpace

RUN_CELLS = 2**21
CACHED_CELLS = 2**16
# Where a k-d tree beats multiplying the points by all the centres.
MOST_TREE_DIMENSIONS, LEAST_TREE_CENTRES = 5, 200


def dimensions(model: Model, on: ClusterSpace) -> int:
    return model.n_components if on == "scores" else len(model.variables)


def runs(model: Model, on: ClusterSpace, block: Block) -> Iterator[Block]:
    """Parts of the block whose points take little memory. There is at least one."""
    return block.runs(RUN_CELLS // dimensions(model, on))


def points_of(model: Model, on: ClusterSpace, block: Block) -> Floats:
    if on == "scores":
        return project(model, block).scores
    points = model.basis.scaling.apply(block.values)
    return (
        points if np.isfinite(points).all() else model.basis.scaling.apply(completed(model, block))
    )


def nearest(points: Floats, centres: Floats) -> Indices:
    """The place of each point's nearest centre."""
    if centres.shape[1] <= MOST_TREE_DIMENSIONS and len(centres) >= LEAST_TREE_CENTRES:
        from scipy.spatial import KDTree

        return KDTree(centres).query(points)[1]  # type: ignore[no-any-return]
    middle = np.median(centres, axis=0)
    centres = centres - middle
    halves, step = np.square(centres).sum(axis=1) / 2, max(64, CACHED_CELLS // len(centres))
    places = np.empty(len(points), np.intp)
    for start in range(0, len(points), step):
        closeness = (points[start : start + step] - middle) @ centres.T
        closeness -= halves
        places[start : start + step] = closeness.argmax(axis=1)
    return places


def group_sums(groups: Indices, count: int, weights: Floats, values: Values) -> Floats:
    """Groups x columns: the weighted sum of each group's rows."""
    from scipy.sparse import csc_array

    members = csc_array((weights, groups, np.arange(len(groups) + 1)), (count, len(groups)))
    return dense(members @ values)
