"""Pre-clustering: gathering very many rows into small groups, which can then be agglomerated."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.source import Source, add_each
from eigenlens.methods.chance import places, uniform
from eigenlens.methods.clustering.space import dimensions, group_sums, nearest, points_of, runs
from eigenlens.model.record import Model
from eigenlens.options import ClusterSpace

GROUPS = 1000
SAMPLE_SIZE = 20_000
SAMPLE_CELLS = 2 * 10**6
FARTHEST = 200
"""So many outlying rows join the sample, which would miss a small distant cluster."""

type _Tally = tuple[Floats, Floats, Indices, list[Indices]]
"""Each group's sum, weight and count; and any rows remembered, as places over groups."""


@dataclass(frozen=True, eq=False)
class Groups:
    """The leaves of a tree: small groups of rows, or single rows."""

    seeds: Floats
    """A row belongs to the group of the nearest of these."""
    centres: Floats
    weights: Floats
    counts: Indices
    known: Indices
    """The places in the input, in order, of the rows whose groups are remembered."""
    known_groups: Indices


def gather_groups(model: Model, on: ClusterSpace, source: Source) -> Groups:
    width, seed = dimensions(model, on), model.basis.method.seed
    size = int(np.clip(SAMPLE_CELLS // width, 2 * GROUPS, SAMPLE_SIZE))
    require_memory(32.0 * size * width, "Clustering on the data", "Cluster on the scores.")
    merge = partial(_merged, size)

    def candidates(block: Block) -> Floats:
        return reduce(merge, (_candidates(model, on, size, run) for run in runs(model, on, block)))

    sample = source.reduce(candidates, merge)
    seeds = _spread_seeds(sample[np.argsort(sample[:, 0]), 2:], np.random.default_rng(seed))

    # Finding the nearest seed is most of the work, so it is done once where the rows are at hand.
    remember = source.in_memory

    def tally(block: Block) -> _Tally:
        return reduce(
            add_each, (_tally(model, on, seeds, remember, run) for run in runs(model, on, block))
        )

    totals, weights, counts, known = source.reduce(tally, add_each)
    used = weights > 0
    rows, groups = np.hstack([np.zeros((2, 0), np.intp), *known])
    centres = totals[used] / weights[used, None]
    return Groups(
        seeds[used], centres, weights[used], counts[used], rows, (used.cumsum() - 1)[groups]
    )


def _candidates(model: Model, on: ClusterSpace, size: int, block: Block) -> Floats:
    """Rows x (a random key, minus the squared length, then the point)."""
    block = block.rows(block.row_weights() > 0)
    points, keys = points_of(model, on, block), uniform(places(block), model.basis.method.seed)
    return _merged(size, np.column_stack([keys, -np.einsum("ij,ij->i", points, points), points]))


def _merged(size: int, *parts: Floats) -> Floats:
    rows = np.concatenate(parts)
    if len(rows) <= size:
        return rows
    lowest = (np.argpartition(rows[:, j], most)[:most] for j, most in enumerate((size, FARTHEST)))
    return rows[np.union1d(*lowest)]


def _spread_seeds(points: Floats, random: np.random.Generator) -> Floats:
    """As in k-means++, each seed is drawn by its squared distance from the earlier ones."""
    centred = points - np.median(points, axis=0)
    lengths = np.square(centred).sum(axis=1)
    chosen, distances = [0], np.full(len(points), np.inf)
    for draw in random.random(GROUPS - 1):
        both = lengths + lengths[chosen[-1]]
        to_last = both - 2 * (centred @ centred[chosen[-1]])
        np.minimum(distances, np.where(to_last > 1e-12 * both, to_last, 0), out=distances)
        running = distances.cumsum()
        if not running[-1]:
            break
        chosen.append(int(np.searchsorted(running, draw * running[-1], side="right")))
    return points[chosen]


def _tally(model: Model, on: ClusterSpace, seeds: Floats, remember: bool, block: Block) -> _Tally:
    block = block.rows(block.row_weights() > 0)
    points, weights, count = points_of(model, on, block), block.row_weights(), len(seeds)
    groups = nearest(points, seeds)
    return (
        group_sums(groups, count, weights, points),
        np.bincount(groups, weights, count).astype(float),
        np.bincount(groups, minlength=count),
        [np.stack([places(block), groups])] if remember else [],
    )
