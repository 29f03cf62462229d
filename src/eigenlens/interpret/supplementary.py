"""Columns and rows that are shown on the components without having shaped them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, ratio
from eigenlens.data.block import Block
from eigenlens.data.moments import Moments, divisor, moments_of
from eigenlens.data.roles import Roles
from eigenlens.data.source import add_each
from eigenlens.errors import InputError
from eigenlens.interpret.labels import View
from eigenlens.interpret.observations import Projection
from eigenlens.model.projection import project
from eigenlens.model.record import Model


@dataclass(frozen=True, eq=False, repr=False)
class Supplementary(View):
    """Supplementary variables, categories and rows."""

    @cached_property
    def variables(self) -> "SupplementaryVariables":
        return SupplementaryVariables(self._analysis, self)

    @cached_property
    def categories(self) -> "Categories":
        return Categories(self._analysis, self)

    @cached_property
    def observations(self) -> Projection:
        """The supplementary rows, as `project` gives them."""
        held_out = self._analysis.require_rows("Supplementary rows").held_out
        if held_out is None:
            raise InputError("There are no supplementary rows. Name some in supplementary_rows.")
        return Projection(self._analysis, held_out)

    @cached_property
    def _sums(self) -> tuple[dict[Hashable, Moments], dict[Hashable, "LevelSums"]]:
        """Of every supplementary column, from one pass."""
        training = self._analysis.require_rows("Supplementary results")
        roles = training.dataset.roles
        if not roles.extras:
            return {}, {}
        sums = training.source.reduce(partial(_sums_of, self._model, roles), add_each)
        numbers, categories = sums[: len(roles.numbers)], sums[len(roles.numbers) :]
        return (
            dict(zip(roles.numbers, numbers, strict=True)),
            dict(zip(roles.categories, categories, strict=True)),
        )


@dataclass(frozen=True, eq=False, repr=False)
class SupplementaryVariables(View):
    _parent: Supplementary

    @property
    def correlations(self) -> pd.DataFrame:
        """Numeric columns x components, over the rows that have a value; 0 for a constant."""
        numbers = self._parent._sums[0]
        rows = [
            ratio(sums.scatter[-1, :-1], np.sqrt(abs(sums.squares[-1] * sums.squares[:-1])))
            for sums in numbers.values()
        ]
        names = self._model.component_names()
        return pd.DataFrame(np.reshape(rows, (-1, len(names))), list(numbers), names)


@dataclass(frozen=True, eq=False, repr=False)
class Categories(View):
    """The levels of categorical columns. A row with no level takes no part in that column."""

    _parent: Supplementary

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
    def _levels(self) -> dict[Hashable, "LevelSums"]:
        return {name: sums for name, sums in self._parent._sums[1].items() if len(sums.levels)}

    def _by_level(
        self, tables: dict[Hashable, Floats], columns: list[Hashable] | None = None
    ) -> pd.DataFrame:
        columns = columns or self._model.component_names()
        pairs = [(name, level) for name in tables for level in self._levels[name].levels.index]
        index = pd.MultiIndex.from_tuples(pairs, names=["column", "level"])
        return pd.DataFrame(
            np.vstack([np.zeros((0, len(columns))), *tables.values()]), index, columns
        )


@dataclass(frozen=True, eq=False)
class LevelSums:
    levels: pd.DataFrame
    """For each level: count, weight, weight_squares, then the weighted sum of each score."""
    overall: Moments
    """Of the scores of the rows that have a level."""

    @classmethod
    def of(cls, column: pd.Series, scores: Floats, weights: Floats) -> "LevelSums":
        codes, levels = pd.factorize(column, sort=True)
        present = (codes >= 0) & (weights > 0)
        if not present.all():
            codes, scores, weights = codes[present], scores[present], weights[present]
        terms = {"count": None, "weight": weights, "weight_squares": weights**2}
        terms |= {str(j): weights * score for j, score in enumerate(scores.T)}
        sums = {name: np.bincount(codes, term, len(levels)) for name, term in terms.items()}
        table = pd.DataFrame(sums, index=[_plain(level) for level in levels])
        return cls(table[table["count"] > 0], moments_of(scores, weights, full=False))

    def __add__(self, other: "LevelSums") -> "LevelSums":
        return LevelSums(self.levels.add(other.levels, fill_value=0), self.overall + other.overall)

    @property
    def means(self) -> Floats:
        sums: Floats = self.levels.to_numpy(float)
        return sums[:, 3:] / sums[:, [1]]

    def v_tests(self, frequency: bool) -> Floats:
        overall, weight = self.overall, self.levels["weight"].to_numpy()
        squares = weight if frequency else self.levels["weight_squares"].to_numpy()
        # The sum of the squared coefficients of the rows in (level mean - overall mean).
        contrast = squares * (1 / weight - 1 / overall.weight) ** 2
        contrast += (squares.sum() - squares) / overall.weight**2
        freedom = divisor(overall.weight, overall.weight_squares, 1, frequency)
        errors = np.sqrt(abs(np.outer(contrast, ratio(overall.squares, freedom))))
        return ratio(self.means - overall.mean, errors * (len(weight) > 1))

    def eta2(self) -> Floats:
        between = self.levels["weight"].to_numpy() @ np.square(self.means - self.overall.mean)
        return np.minimum(ratio(between, self.overall.squares), 1)


def _sums_of(model: Model, roles: Roles, block: Block) -> tuple[Moments | LevelSums, ...]:
    scores, weights = project(model, block).scores, block.row_weights()

    def with_scores(name: Hashable) -> Moments:
        column = block.extra(name).to_numpy(float, na_value=np.nan)
        present = np.isfinite(column)
        return moments_of(np.column_stack([scores, column])[present], weights[present])

    levels = (LevelSums.of(block.extra(name), scores, weights) for name in roles.categories)
    return (*map(with_scores, roles.numbers), *levels)


def _plain(level: Hashable) -> Hashable:
    """A gap makes a column of years floats, but the level is still 2008."""
    return int(level) if isinstance(level, float) and level.is_integer() else level
