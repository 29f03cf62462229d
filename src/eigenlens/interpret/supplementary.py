"""Columns and rows that are shown on the components without having shaped them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, ratio
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.column_sums import ColumnSums, LevelSums
from eigenlens.interpret.labels import View
from eigenlens.interpret.observations import Projection
from eigenlens.interpret.overview import overview


@dataclass(frozen=True, eq=False, repr=False)
class Supplementary(View):
    """Supplementary variables, categories and rows."""

    @cached_property
    def variables(self) -> SupplementaryVariables:
        return SupplementaryVariables(self._analysis)

    @cached_property
    def categories(self) -> Categories:
        return Categories(self._analysis)

    @cached_property
    def observations(self) -> Projection:
        """The supplementary rows, as `project` gives them."""
        held_out = self._analysis.require_rows("Supplementary rows").held_out
        if held_out is None:
            raise InputError("There are no supplementary rows. Name some in supplementary_rows.")
        return Projection(self._analysis, held_out)


@dataclass(frozen=True, eq=False, repr=False)
class SupplementaryVariables(View):
    @property
    def correlations(self) -> pd.DataFrame:
        """Numeric columns x components, over the rows that have a value; 0 for a constant."""
        numbers = _sums(self._analysis).numbers
        rows = [
            ratio(sums.scatter[-1, :-1], np.sqrt(abs(sums.squares[-1] * sums.squares[:-1])))
            for sums in numbers.values()
        ]
        names = self._model.component_names()
        return pd.DataFrame(np.reshape(rows, (-1, len(names))), list(numbers), names)


@dataclass(frozen=True, eq=False, repr=False)
class Categories(View):
    """The levels of categorical columns. A row with no level takes no part in that column."""

    @property
    def counts(self) -> pd.Series:
        """The number of rows at each level."""
        tables = {name: sums.levels[["count"]].to_numpy() for name, sums in self._levels.items()}
        return self._by_level(tables, ["count"])["count"].astype(int)

    @property
    def scores(self) -> pd.DataFrame:
        """The mean scores of each level's rows, labelled by column and level."""
        return self._by_level({name: sums.means for name, sums in self._levels.items()})

    @property
    def v_tests(self) -> pd.DataFrame:
        """How many standard errors a level's mean lies from the mean of all rows."""
        frequency = self._model.basis.method.weights == "frequency"
        return self._by_level(
            {name: sums.v_tests(frequency) for name, sums in self._levels.items()}
        )

    @property
    def eta2(self) -> pd.DataFrame:
        """Columns x components: the share of a component's variance that lies between levels."""
        names = self._model.component_names()
        rows = [sums.eta2() for sums in self._levels.values()]
        return pd.DataFrame(np.reshape(rows, (-1, len(names))), list(self._levels), names)

    @property
    def _levels(self) -> dict[Hashable, LevelSums]:
        categories = _sums(self._analysis).categories
        return {name: sums for name, sums in categories.items() if len(sums.levels)}

    def _by_level(
        self, tables: dict[Hashable, Floats], columns: list[Hashable] | None = None
    ) -> pd.DataFrame:
        columns = columns or self._model.component_names()
        pairs = [(name, level) for name in tables for level in self._levels[name].levels.index]
        index = pd.MultiIndex.from_tuples(pairs, names=["column", "level"])
        return pd.DataFrame(
            np.vstack([np.zeros((0, len(columns))), *tables.values()]), index, columns
        )


def _sums(analysis: Analysis) -> ColumnSums:
    extras = analysis.require_rows("Supplementary results").dataset.roles.extras
    return overview(analysis).columns if extras else ColumnSums({}, {})
