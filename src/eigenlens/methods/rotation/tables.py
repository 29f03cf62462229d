"""A rotation in labelled tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.interpret.labels import View
from eigenlens.interpret.observations import Projection
from eigenlens.interpret.variables import in_deviations
from eigenlens.methods.rotation.record import RotationRecord, rotated_terms, variances


@dataclass(frozen=True, eq=False, repr=False)
class RotationTables(View):
    record: RotationRecord

    @cached_property
    def names(self) -> pd.Index:
        return pd.Index(list(self.record.names))

    def loadings(self) -> pd.DataFrame:
        return self._variable_table(self._pattern, self.names.copy())

    def structure(self) -> pd.DataFrame:
        return self._variable_table(self._pattern @ self.record.phi, self.names.copy())

    def standardized(self, table: pd.DataFrame) -> pd.DataFrame:
        """Loadings or structure in deviations of each variable, as in a standardised fit."""
        return in_deviations(self._model, table)

    def for_reading(self, table: pd.DataFrame) -> pd.DataFrame:
        """Standardised, with the variables under their main component, the strongest first."""
        sizes = abs(self.standardized(self.loadings()).to_numpy())
        order = np.lexsort((-sizes.max(axis=1).round(9), sizes.argmax(axis=1)))
        return self.standardized(table).iloc[order]

    def phi(self) -> pd.DataFrame:
        return pd.DataFrame(self.record.phi, self.names.copy(), self.names.copy())

    def matrix(self) -> pd.DataFrame:
        before = self._model.component_names()
        return pd.DataFrame(self.record.matrix, before, self.names.copy(), copy=True)

    def variance(self) -> pd.DataFrame:
        variance = variances(self._model, self.record.matrix)
        share = variance / self._model.basis.total_variance
        columns = {"variance": variance, "share": share}
        columns["cumulative_share"] = np.minimum(share.cumsum(), 1)
        return pd.DataFrame(columns, self.names.copy())

    def before_and_after(self) -> pd.DataFrame:
        """The j-th largest component before the rotation beside the j-th largest after it."""
        eigenvalues, after = self._model.eigenvalues, self.variance()
        columns = {
            "variance_before": eigenvalues,
            "share_before": eigenvalues / self._model.basis.total_variance,
            "variance_after": after["variance"].to_numpy(),
            "share_after": after["share"].to_numpy(),
        }
        pairs = zip(self._model.component_names(), self.names, strict=True)
        return pd.DataFrame(columns, [f"{old} | {new}" for old, new in pairs])

    def scores(self, rows: Projection) -> pd.DataFrame:
        terms = rotated_terms(self._model, self.record)
        return rows._projected.table(lambda part: terms.of(part.scores), self.names.copy())

    @cached_property
    def _pattern(self) -> Floats:
        return self._model.loadings @ self.record.matrix  # type: ignore[no-any-return]
