"""Rows as points, and the centres nearest to them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Floats, Indices, Values, dense, is_sparse, may_overflow
from eigenlens.data.block import Block
from eigenlens.data.census import refuse_infinities
from eigenlens.model.projection import completed, project
from eigenlens.model.record import Model
from eigenlens.options import ClusterSpace

RUN_CELLS = 2**21
CACHED_CELLS = 2**16
FEW_GROUPS = 16
# A fault code would overflow. Drawn in to this many scales, it is nearest to the same centre.
FARTHEST = 1e153


def dimensions(model: Model, on: ClusterSpace) -> int:
    return model.n_components if on == "scores" else len(model.variables)


def runs(model: Model, on: ClusterSpace, block: Block) -> Iterator[Block]:
    """Parts of the block whose points take little memory. There is at least one."""
    return block.runs(RUN_CELLS // dimensions(model, on))


@may_overflow
def points_of(model: Model, on: ClusterSpace, block: Block) -> Floats:
    scaling, values = model.basis.scaling, block.values
    points = scaling.times(values, model.eigenvectors) if on == "scores" else scaling.apply(values)
    plain = points.min(initial=0) > -FARTHEST and points.max(initial=0) < FARTHEST
    if plain and (on == "data" or model.overlaps is None):
        return points
    refuse_infinities(block, model.variables)
    if not is_sparse(values):
        reach = FARTHEST * scaling.scale
        block = replace(block, values=values.clip(scaling.center - reach, scaling.center + reach))
    return (
        project(model, block).scores if on == "scores" else scaling.apply(completed(model, block))
    )


def nearest(points: Floats, centres: Floats) -> Indices:
    """The place of each point's nearest centre."""
    middle = np.median(centres, axis=0)
    centres = centres - middle
    # With a 1 after each point, one product gives x . c - c . c / 2: largest at the nearest.
    terms = np.vstack([centres.T, -np.square(centres).sum(axis=1) / 2])
    step = max(64, CACHED_CELLS // max(terms.shape))
    extended, places = np.ones((step, len(terms))), np.empty(len(points), np.intp)
    for start in range(0, len(points), step):
        part = points[start : start + step]
        np.subtract(part, middle, out=extended[: len(part), :-1])
        (extended[: len(part)] @ terms).argmax(axis=1, out=places[start : start + step])
    return places


def group_sums(groups: Indices, count: int, weights: Floats, values: Values) -> Floats:
    """Groups x columns: the weighted sum of each group's rows."""
    from scipy.sparse import csc_array

    members = csc_array((weights, groups, np.arange(len(groups) + 1)), (count, len(groups)))
    # SciPy would first copy a frame's columns into rows.
    few = count <= FEW_GROUPS and isinstance(values, np.ndarray) and count < values.shape[1]
    return dense((members.toarray() if few else members) @ values)
