"""Agglomerating points, and cutting the tree.

Merges are as in SciPy: row i holds the two branches, the height and the number of points of branch
n + i, where the n points are the branches from 0.
"""

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.capacity import require_memory
from eigenlens.options import Linkage

MOST_WITHOUT_MATRIX = 20_000
MOST_WITH_MATRIX = 10_000
MOST_WEIGHTED = 4_000
# Rows² x dimensions: some seconds of work.
MOST_WORK = 2e10
# From so many dimensions, BLAS finds distances quicker than a loop, if there is room for them all.
MANY_DIMENSIONS, SMALL_MATRIX = 24, 5_000
ROWS_AT_ONCE = 64


def most_points(method: Linkage, dimensions: int, weighted: bool) -> int:
    """How many points are agglomerated as they are."""
    most = MOST_WITH_MATRIX if method in ("complete", "average") else MOST_WITHOUT_MATRIX
    if weighted and _feels_weights(method):
        most = MOST_WEIGHTED
    return min(most, int((MOST_WORK / dimensions) ** 0.5))


def agglomerate(points: Floats, weights: Floats, method: Linkage) -> Floats:
    """A point of weight w counts as w points in one place. Distances are Euclidean."""
    import fastcluster

    if _feels_weights(method) and (weights != 1).any():
        from eigenlens.methods.clustering.weighted import weighted_merges

        return weighted_merges(points, weights, method)
    n, dimensions = points.shape
    if method in ("complete", "average") or (dimensions >= MANY_DIMENSIONS and n <= SMALL_MATRIX):
        # fastcluster copies its half of the distance matrix, even if told that it need not.
        require_memory(8.0 * n**2, f"{method.title()} linkage", "Use Ward's method on the scores.")
        return fastcluster.linkage(_distances(points), method)  # type: ignore[no-any-return]
    if method == "ward" and _suits_a_tree(n, dimensions):
        from eigenlens.methods.clustering.ward import ward_in_rounds

        if (merges := ward_in_rounds(points)) is not None:
            return merges
    return fastcluster.linkage_vector(points, method)  # type: ignore[no-any-return]


def count_at_largest_jump(heights: Floats) -> int:
    """The clusters that there are just before the height rises most; the fewest, of a tie."""
    rises = np.diff(heights)[::-1]
    return 2 + int(np.argmax(rises >= rises.max() - 1e-12 * heights.max())) if len(rises) else 2


def cut(merges: Floats, count: int) -> Indices:
    """Each point's branch before the last `count` - 1 merges, whatever their heights."""
    n = len(merges) + 1
    parents = np.arange(2 * n - 1)
    parents[merges[: n - count, :2].astype(np.intp)] = np.arange(n, 2 * n - count)[:, None]
    while (parents != (further := parents[parents])).any():
        parents = further
    return parents[:n]


def branch_totals(merges: Floats, values: Indices) -> Indices:
    """The sum of the points' values in every branch."""
    totals = values.tolist()
    for left, right in merges[:, :2].astype(np.intp).tolist():
        totals.append(totals[left] + totals[right])
    return np.array(totals)


def _distances(points: Floats) -> Floats:
    """Of each point to the later ones, as SciPy's `pdist`."""
    from scipy.spatial.distance import cdist, pdist

    if points.shape[1] < MANY_DIMENSIONS:
        return np.asarray(pdist(points))
    centred, parts = points - points.mean(axis=0), []
    lengths = np.vecdot(centred, centred)
    for start in range(0, len(points), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        both = lengths[rows, None] + lengths[start:]
        squares = both - 2 * (centred[rows] @ centred[start:].T)
        later = np.arange(len(squares))[:, None] < np.arange(squares.shape[1])
        # The difference has lost digits where two points are far nearer to each other than to 0.
        close = np.flatnonzero((later & (squares < 1e-3 * both)).any(axis=0))
        squares[:, close] = cdist(points[rows], points[start + close], "sqeuclidean")
        parts.append(np.sqrt(squares[later]))
    return np.concatenate(parts)


def _suits_a_tree(n: int, dimensions: int) -> bool:
    """A k-d tree was measured to pay from about this many points."""
    return dimensions <= 8 and n >= max(2500, 250 * 1.8**dimensions)


def _feels_weights(method: Linkage) -> bool:
    return method not in ("single", "complete")
