"""Agglomerating weighted points, which fastcluster cannot."""

import numpy as np
from scipy.spatial.distance import cdist

from eigenlens.arrays import Floats
from eigenlens.options import Linkage


def weighted_merges(points: Floats, weights: Floats, method: Linkage) -> Floats:
    """By Lance and Williams's updates of a distance matrix."""
    n, weights = len(points), weights.astype(float)
    distances = cdist(points, points, "euclidean" if method == "average" else "sqeuclidean")
    if method == "ward":
        distances *= 2 / np.add.outer(1 / weights, 1 / weights)
    np.fill_diagonal(distances, np.inf)
    nearest, lowest = distances.argmin(axis=1), distances.min(axis=1)
    branches, counts, merges = np.arange(n), np.ones(n), np.empty((n - 1, 4))
    for step in range(n - 1):
        a = int(lowest.argmin())
        b, gap = int(nearest[a]), lowest[a]
        counts[a] += counts[b]
        merges[step] = (*sorted(branches[[a, b]]), gap, counts[a])
        merged = _updated(method, distances[a], distances[b], gap, weights, weights[a], weights[b])
        branches[a], weights[a] = n + step, weights[a] + weights[b]
        distances[a], distances[:, a], distances[:, b] = merged, merged, np.inf
        nearest[b], lowest[b] = -1, np.inf
        closer = merged <= lowest
        stale = np.append(np.flatnonzero(((nearest == a) | (nearest == b)) & ~closer), a)
        nearest[closer], lowest[closer] = a, merged[closer]
        nearest[stale] = distances[stale].argmin(axis=1)
        lowest[stale] = distances[stale, nearest[stale]]
    if method != "average":
        merges[:, 2] = np.sqrt(np.maximum(merges[:, 2], 0))
    return merges


def _updated(
    method: Linkage, to_a: Floats, to_b: Floats, gap: float, others: Floats, a: float, b: float
) -> Floats:
    """Distances to the union of two branches of weights `a` and `b`, which lie `gap` apart."""
    if method == "ward":
        return ((a + others) * to_a + (b + others) * to_b - others * gap) / (a + b + others)
    mean = (a * to_a + b * to_b) / (a + b)
    return mean if method == "average" else mean - a * b * gap / (a + b) ** 2
