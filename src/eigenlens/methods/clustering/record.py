"""What clusters are without their rows, and the tree that tells which rows they hold."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.methods.chance import places
from eigenlens.methods.clustering.space import nearest, points_of, runs
from eigenlens.model.record import Model
from eigenlens.options import ClusterSpace, Linkage


@dataclass(frozen=True, eq=False)
class ClusterRecord:
    method: Linkage
    on: ClusterSpace
    chosen: bool
    """Whether the largest jump in height chose the number of clusters."""
    centres: Floats
    """Clusters x scores, or x scaled variables."""
    sizes: Indices
    """The number of rows in each cluster."""
    shares: Floats
    """Each cluster's part of the total weight."""
    means: Floats
    """Clusters x variables, in original units."""
    between_share: float
    """The part of the points' variance that lies between the clusters."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Membership:
    """Finds the cluster, from 0, of each fitted row."""

    model: Model
    on: ClusterSpace
    anchors: Floats
    anchor_clusters: Indices
    """A row that is not known takes the cluster of the nearest anchor."""
    known: Indices
    """The places in the input, in order, of the rows whose clusters are remembered."""
    known_clusters: Indices

    @classmethod
    def by_centres(cls, model: Model, record: ClusterRecord) -> Membership:
        """For rows that were not clustered: the cluster with the nearest centre."""
        nothing = np.zeros(0, np.intp)
        return cls(model, record.on, record.centres, np.arange(len(record.sizes)), nothing, nothing)

    def __call__(self, block: Block) -> Indices:
        parts = runs(self.model, self.on, block)
        return np.concatenate([self.of(run, points_of(self.model, self.on, run)) for run in parts])

    def numbers(self, block: Block) -> Indices:
        """The clusters as users see them, from 1."""
        return self(block) + 1

    def of(self, block: Block, points: Floats) -> Indices:
        if not len(self.known):
            return self.anchor_clusters[nearest(points, self.anchors)]
        at = np.minimum(np.searchsorted(self.known, places(block)), len(self.known) - 1)
        clusters, unknown = self.known_clusters[at], self.known[at] != places(block)
        clusters[unknown] = self.anchor_clusters[nearest(points[unknown], self.anchors)]
        return clusters


@dataclass(frozen=True, eq=False)
class Tree:
    """The agglomeration of the fitted rows. Its leaves are rows, or small groups of them."""

    merges: Floats
    """As in SciPy, but the last column counts rows."""
    leaf_sizes: Indices
    leaf_clusters: Indices
    leaf_labels: list[Hashable] | None
    """None where the leaves are groups."""
    membership: Membership
    typical: list[list[Hashable]]
    """For each cluster, the labels of the rows nearest to its centre."""
