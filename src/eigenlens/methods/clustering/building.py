"""Clustering the fitted rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, is_sparse, ratio
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.methods.chance import places
from eigenlens.methods.clustering import linkage
from eigenlens.methods.clustering.grouping import Groups, gather_groups
from eigenlens.methods.clustering.record import ClusterRecord, Membership, Tree
from eigenlens.methods.clustering.space import dimensions, group_sums, points_of, runs
from eigenlens.model.projection import completed
from eigenlens.model.record import Model
from eigenlens.options import ClusterSpace, Linkage, check_choice, check_whole
from eigenlens.words import counted

TYPICAL_ROWS = 3


def cluster(
    analysis: Analysis, count: int | None, method: Linkage, on: ClusterSpace
) -> tuple[ClusterRecord, Tree]:
    check_choice("The clustering method", method, Linkage)
    check_choice("on", on, ClusterSpace)
    if count is not None:
        check_whole("n_clusters", count, hint="The method is the second argument.")
    model, training = analysis.model, analysis.require_rows("Clusters")
    source, n, weighting = training.source, training.moments.count, model.basis.method.weights
    most = linkage.most_points(method, dimensions(model, on), weighting is not None)
    labels, notes = None, []
    if n <= most:
        leaves, labels = _each_row(model, on, source, n)
    else:
        leaves = gather_groups(model, on, source)
        notes.append(
            f"There are over {most:,} rows, so they were first gathered into "
            f"{counted(len(leaves.counts), 'small group')} of near neighbours, which were then "
            "merged. Rows on the border of two clusters may fall on either side."
        )
    _require_leaves(count, len(leaves.counts), grouped=labels is None)
    weights = leaves.weights
    if weighting == "relative":
        weights = weights / weights.max()
        weights *= leaves.counts.sum() / weights.sum()
    merges = linkage.agglomerate(leaves.centres, weights, method)
    merges[:, 3] = linkage.branch_totals(merges, leaves.counts)[len(weights) :]
    chosen, count = count is None, int(count or linkage.count_at_largest_jump(merges[:, 2]))
    observations = weights if weighting == "frequency" else leaves.counts
    clusters = _largest_first(linkage.cut(merges, count), observations)

    totals = np.bincount(clusters, leaves.weights)
    centres = group_sums(clusters, count, leaves.weights, leaves.centres) / totals[:, None]
    anchors = (leaves.seeds, clusters) if labels is None else (centres, np.arange(count))
    membership = Membership(model, on, *anchors, leaves.known, clusters[leaves.known_groups])
    profile = source.reduce(partial(_profile, membership, centres))
    between = totals @ np.square(centres - totals @ centres / totals.sum()).sum(axis=1)
    record = ClusterRecord(
        method,
        on,
        chosen,
        centres,
        sizes=np.bincount(clusters, leaves.counts).astype(np.intp),
        shares=totals / totals.sum(),
        means=profile.sums / totals[:, None],
        between_share=float(ratio(between, between + profile.within)),
        notes=tuple(notes),
    )
    typical = [profile.labels[profile.clusters == number].tolist() for number in range(count)]
    return record, Tree(merges, leaves.counts, clusters, labels, membership, typical)


def _each_row(
    model: Model, on: ClusterSpace, source: Source, n: int
) -> tuple[Groups, list[Hashable]]:
    """The rows of positive weight as groups of one, and their labels."""

    def as_points(block: Block) -> Block:
        block = block.rows(block.row_weights() > 0)
        return replace(block, values=points_of(model, on, block), extras=None)

    require_memory(24.0 * n * dimensions(model, on), "Clustering", "Cluster on the scores.")
    rows = source.then(as_points).gather()
    assert rows.labels is not None
    points, each = rows.values, np.arange(len(rows))
    groups = Groups(points, points, rows.row_weights(), np.ones_like(each), places(rows), each)
    return groups, rows.labels.tolist()


def _require_leaves(count: int | None, leaves: int, grouped: bool) -> None:
    if leaves < (count or 2):
        what = "groups of rows" if grouped else "rows"
        raise InputError(
            f"n_clusters is {count or 2:,}, but there are only {leaves:,} {what} to cluster. "
            "Ask for fewer."
        )


def _largest_first(branches: Indices, counts: Floats | Indices) -> Indices:
    """Number the branches from 0 by their size; equal ones go by their first leaf."""
    _, firsts, inverse = np.unique(branches, return_index=True, return_inverse=True)
    return np.lexsort((firsts, -np.bincount(inverse, counts))).argsort()[inverse]


@dataclass(frozen=True, eq=False)
class _Profile:
    """What one pass tells of the clusters."""

    sums: Floats
    """Clusters x variables, weighted."""
    within: float
    """The weighted sum of the squared distances from the centres."""
    clusters: Indices
    distances: Floats
    labels: pd.Index
    """Of the rows nearest to their centres, the nearest first."""

    def __add__(self, other: _Profile) -> _Profile:
        return _Profile(
            self.sums + other.sums,
            self.within + other.within,
            np.append(self.clusters, other.clusters),
            np.append(self.distances, other.distances),
            self.labels.append(other.labels) if len(other.labels) else self.labels,
        ).shortened()

    def shortened(self) -> _Profile:
        # Rounding must not decide between rows that are equally near.
        distances, count = self.distances.astype(np.float32), len(self.sums)
        # Deal the rows into as many hands as are kept. Each hand's nearest bounds those to sort.
        least = np.full(TYPICAL_ROWS * count, np.inf, np.float32)
        np.minimum.at(
            least, np.arange(len(distances)) % TYPICAL_ROWS * count + self.clusters, distances
        )
        near = np.flatnonzero(distances <= least.reshape(-1, count).max(axis=0)[self.clusters])
        order = near[np.lexsort((distances[near], self.clusters[near]))]
        ordered = self.clusters[order]
        kept = order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < TYPICAL_ROWS]
        nearest = self.clusters[kept], self.distances[kept], self.labels[kept]
        return _Profile(self.sums, self.within, *nearest)


def _profile(membership: Membership, centres: Floats, block: Block) -> _Profile:
    model, on = membership.model, membership.on

    def of_run(run: Block) -> _Profile:
        points, weights, values = points_of(model, on, run), run.row_weights(), run.values
        clusters = membership.of(run, points)
        if model.basis.method.missing is not None and not is_sparse(values):
            values = completed(model, run)
        apart = points - centres[clusters]
        distances = np.einsum("ij,ij->i", apart, apart)
        sums = group_sums(clusters, len(centres), weights, values)
        return _Profile(sums, weights @ distances, clusters, distances, run.labels).shortened()

    return reduce(add, map(of_run, runs(model, on, block.rows(block.row_weights() > 0))))
