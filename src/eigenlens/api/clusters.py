"""Rows grouped by agglomeration."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd

from eigenlens.api.result import Result
from eigenlens.data.new_rows import open_new_rows
from eigenlens.fitting.analysis import Analysis
from eigenlens.methods.clustering.record import ClusterRecord, Membership, Tree
from eigenlens.methods.clustering.tables import ClusterTables
from eigenlens.options import ReadOptions
from eigenlens.present.document import RowColumns, Section
from eigenlens.present.sections.clusters import cluster_columns, clusters_section
from eigenlens.writing import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Result):
    """Clusters of the fitted rows, numbered from 1, the largest first."""

    _analysis: Analysis
    _record: ClusterRecord
    _tree: Tree | None = None

    @property
    def method(self) -> str:
        """The linkage: ward, single, complete, average or centroid."""
        return self._record.method

    @property
    def n_clusters(self) -> int:
        """As given, or else as many as there are before the largest jump in merge height."""
        return len(self._record.sizes)

    @property
    def notes(self) -> list[str]:
        """What was decided for the user, such as pre-clustering very many rows."""
        return list(self._record.notes)

    @property
    def labels(self) -> pd.Series:
        """The cluster of each fitted row."""
        return self._labels.copy()

    @property
    def schedule(self) -> pd.DataFrame:
        """The merges in order: branches `left` and `right` join at `height` and hold `size` rows.

        As in SciPy, branches 0 to n - 1 are the rows by position, or the groups of a
        pre-clustering, and merge i forms branch n + i, which is its index here.
        """
        return self._tables.schedule()

    @property
    def profiles(self) -> pd.DataFrame:
        """Clusters x `n_rows`, each variable's mean, `set_apart_by` and `typical_rows`."""
        return self._tables.profiles()

    @property
    def sizes(self) -> pd.Series:
        """The number of rows in each cluster."""
        return self._tables.sizes()

    @property
    def means(self) -> pd.DataFrame:
        """Clusters x variables, in original units."""
        return self._tables.means()

    @property
    def contrasts(self) -> pd.DataFrame:
        """Clusters x variables: (the cluster's mean - the overall mean) / the deviation."""
        return self._tables.contrasts()

    def assign(self, new: Any, **reading: Any) -> pd.Series:
        """The cluster with the nearest centre, for new rows given as for `Fit.project`."""
        schema, options = self._analysis.model.basis.schema, ReadOptions.from_keywords(reading)
        source, _ = open_new_rows(new, schema, options, self._analysis.options.threads)
        return self._tables.assign(source)

    @cached_property
    def _tables(self) -> ClusterTables:
        return ClusterTables(self._analysis, self._record, self._tree)

    @cached_property
    def _labels(self) -> pd.Series:
        return self._tables.labels()

    def _inputs(self) -> list[PathLike | None]:
        return [self._analysis.path]

    def _sections(self) -> list[Section]:
        return [clusters_section(self._analysis, self._tables)]

    def _row_columns(self) -> list[RowColumns]:
        """With its tree, this is for the fitted rows; without, for new ones."""
        if self._tree is None:
            membership = Membership.by_centres(self._analysis.model, self._record)
        else:
            membership = self._tree.membership
        return [partial(cluster_columns, membership)]
