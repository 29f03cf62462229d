"""Ward's method for many points in few dimensions, in rounds of many merges.

A merge never brings a branch nearer to a third one than both its parts were. So all pairs of mutual
nearest neighbours can merge at once, and the tree is the one that single merges would give.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from eigenlens.arrays import Floats, Indices, ratio

NEIGHBOURS = 6
# With fewer branches, comparing all is quicker than a k-d tree, and slow rounds cost little.
FEW = 600
LEAST_PROGRESS = 0.02
CACHED_CELLS = 2**16


def ward_in_rounds(points: Floats) -> Floats | None:
    """The merges, or None where ties or chains leave few neighbours mutual."""
    n = len(points)
    centres, sizes, branches = points.copy(), np.ones(n), np.arange(n)
    nearest, stale = np.zeros(n, np.intp), np.arange(n)
    # No merge may sort before one of its parts, whatever the rounding.
    floors, rounds, formed = np.zeros(n), [], n
    while (count := len(sizes)) > 1:
        nearest[stale] = _nearest(centres, sizes, stale)
        a = np.flatnonzero((nearest[nearest] == np.arange(count)) & (nearest > np.arange(count)))
        if not len(a) or (count > FEW and len(a) < LEAST_PROGRESS * count):
            return None
        b = nearest[a]
        step, joint = centres[b] - centres[a], sizes[a] + sizes[b]
        heights = np.sqrt(2 * sizes[a] * sizes[b] / joint * np.square(step).sum(axis=1))
        floors[a] = np.max([heights, floors[a], floors[b]], axis=0)
        rounds.append(np.column_stack([branches[a], branches[b], floors[a], joint]))
        centres[a] += step * (sizes[b] / joint)[:, None]
        sizes[a], branches[a] = joint, formed + np.arange(len(a))
        formed += len(a)
        kept = np.ones(count, bool)
        kept[b] = False
        stale = np.flatnonzero(np.isin(nearest, [a, b])[kept])
        nearest = (kept.cumsum() - 1)[nearest[kept]]
        centres, sizes, branches, floors = centres[kept], sizes[kept], branches[kept], floors[kept]
    return _by_height(np.concatenate(rounds))


def _nearest(centres: Floats, sizes: Floats, which: Indices) -> Indices:
    """For each of `which`, the branch whose merge with it adds the least variance."""
    inverse, each = 1 / sizes, np.arange(len(which))
    found, lowest = which.copy(), np.full(len(which), np.inf)
    by_size, reach = np.argsort(sizes, kind="stable"), np.full(len(which), len(sizes))
    if len(sizes) > FEW:
        tree = KDTree(centres, balanced_tree=False)
        distances, others = tree.query(centres[which], 2 if sizes.max() == 1 else NEIGHBOURS)
        costs = distances**2 / (inverse[which, None] + inverse[others])
        costs[others == which[:, None]] = np.inf
        found, lowest = others[each, costs.argmin(axis=1)], costs.min(axis=1)
        # A branch farther off can still be cheaper, but only if it is one of the smallest.
        least_inverse = ratio(distances[:, -1] ** 2, lowest) - inverse[which]
        reach = np.searchsorted(-inverse[by_size], -least_inverse) * (lowest > 0)
    doubtful = np.argsort(-reach, kind="stable")[: np.count_nonzero(reach)]
    small, small_inverse = centres[by_size], inverse[by_size]
    while len(doubtful):
        count = reach[doubtful[0]]
        run, doubtful = np.split(doubtful, [max(1, CACHED_CELLS // count)])
        costs = cdist(centres[which[run]], small[:count], "sqeuclidean")
        costs /= inverse[which[run], None] + small_inverse[:count]
        costs[which[run, None] == by_size[:count]] = np.inf
        best = costs.argmin(axis=1)
        cheaper = costs[np.arange(len(run)), best] < lowest[run]
        found[run[cheaper]] = by_size[best[cheaper]]
    return found


def _by_height(merges: Floats) -> Floats:
    n, order = len(merges) + 1, np.argsort(merges[:, 2], kind="stable")
    numbers = np.concatenate([np.arange(n), n + order.argsort()])
    merges[:, :2] = np.sort(numbers[merges[:, :2].astype(np.intp)], axis=1)
    return merges[order]
