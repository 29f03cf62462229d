"""Clusters in labelled tables, and in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, ratio
from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.interpret.labels import View
from eigenlens.methods.clustering.record import ClusterRecord, Membership, Tree

MOST_TRAITS = 4
LEAST_CONTRAST = 0.25
"""A cluster's mean must lie so many deviations from the overall mean to set it apart."""


@dataclass(frozen=True, eq=False, repr=False)
class ClusterTables(View):
    record: ClusterRecord
    tree: Tree | None

    @property
    def numbers(self) -> pd.Index:
        return pd.RangeIndex(1, len(self.record.sizes) + 1, name="cluster")

    @property
    def overall(self) -> Floats:
        """Each variable's mean over all clusters."""
        return self.record.shares @ self.record.means  # type: ignore[no-any-return]

    def require_tree(self, what: str) -> Tree:
        self._analysis.require_rows(what)
        if self.tree is None:
            raise InputError(f"{what} is not saved with clusters. Call cluster on the fit again.")
        return self.tree

    def labels(self) -> pd.Series:
        membership = self.require_tree("Cluster labels").membership
        return _numbers(membership, self._analysis.require_rows("Cluster labels").source)

    def assign(self, source: Source) -> pd.Series:
        return _numbers(Membership.by_centres(self._model, self.record), source)

    def schedule(self) -> pd.DataFrame:
        merges = self.require_tree("The schedule").merges
        formed = pd.RangeIndex(len(merges) + 1, 2 * len(merges) + 1, name="branch")
        table = pd.DataFrame(merges, formed, ["left", "right", "height", "size"], copy=True)
        return table.astype({"left": int, "right": int, "size": int})

    def sizes(self) -> pd.Series:
        return pd.Series(self.record.sizes, self.numbers, name="n_rows", copy=True)

    def means(self) -> pd.DataFrame:
        return pd.DataFrame(self.record.means, self.numbers, self._variable_index.copy(), copy=True)

    def contrasts(self) -> pd.DataFrame:
        return pd.DataFrame(self._contrasts(), self.numbers, self._variable_index.copy())

    def traits(self) -> list[Indices]:
        """For each cluster, the variables that most set it apart, the strongest first."""
        sizes = abs(self._contrasts())
        order = np.argsort(-sizes.round(9), axis=1, kind="stable")[:, :MOST_TRAITS]
        return [
            places[row[places] >= max(LEAST_CONTRAST, row.max() / 2)]
            for places, row in zip(order, sizes, strict=True)
        ]

    def profiles(self) -> pd.DataFrame:
        above, names = self._contrasts() > 0, self._model.variables
        traits = [
            ", ".join(f"{'high' if high[j] else 'low'} {names[j]}" for j in places)
            for high, places in zip(above, self.traits(), strict=True)
        ]
        parts = [self.sizes(), self.means(), pd.Series(traits, self.numbers, name="set_apart_by")]
        if self.tree is not None:
            typical = [list(labels) for labels in self.tree.typical]
            parts.append(pd.Series(typical, self.numbers, name="typical_rows"))
        return pd.concat(parts, axis=1)

    def _contrasts(self) -> Floats:
        return ratio(self.record.means - self.overall, self._model.basis.statistics.deviation)


def _numbers(membership: Membership, source: Source) -> pd.Series:
    return source.evaluate(membership.numbers).series(np.asarray, "cluster").astype(int)
