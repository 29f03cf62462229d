"""How the supplementary columns go with the scores, as sums that merge."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, ratio
from eigenlens.data.block import Block
from eigenlens.data.long_integers import exact_values
from eigenlens.data.moments import Moments, divisor, moments_of
from eigenlens.data.roles import Roles
from eigenlens.model.projection import Projected


@dataclass(frozen=True, eq=False)
class LevelSums:
    levels: pd.DataFrame
    """For each level: count, weight, weight_squares, then the weighted sum of each score."""
    overall: Moments
    """Of the scores of the rows that have a level."""

    @classmethod
    def of(cls, column: pd.Series, scores: Floats, weights: Floats) -> LevelSums:
        codes, levels = pd.factorize(column, sort=True)
        present = (codes >= 0) & (weights > 0)
        if not present.all():
            codes, scores, weights = codes[present], scores[present], weights[present]
        terms = {"count": None, "weight": weights, "weight_squares": weights**2}
        terms |= {str(j): weights * score for j, score in enumerate(scores.T)}
        sums = {name: np.bincount(codes, term, len(levels)) for name, term in terms.items()}
        table = pd.DataFrame(sums, index=[plain_level(level) for level in levels])
        return cls(table[table["count"] > 0], moments_of(scores, weights, full=False))

    def __add__(self, other: LevelSums) -> LevelSums:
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


@dataclass(frozen=True, eq=False)
class ColumnSums:
    numbers: dict[Hashable, Moments]
    """Of the scores and then the column, over the rows that have a value."""
    categories: dict[Hashable, LevelSums]

    def __add__(self, other: ColumnSums) -> ColumnSums:
        return ColumnSums(
            {name: sums + other.numbers[name] for name, sums in self.numbers.items()},
            {name: sums + other.categories[name] for name, sums in self.categories.items()},
        )


def column_sums(roles: Roles, block: Block, rows: Projected) -> ColumnSums:
    scores, weights = rows.scores, rows.weights

    def with_scores(name: Hashable) -> Moments:
        cells = block.extra(name)
        exact = exact_values(cells.to_frame(), [cells.dtype]) if cells.dtype.kind in "iu" else None
        column = cells.to_numpy(float, na_value=np.nan) if exact is None else exact[:, 0]
        present = np.isfinite(column)
        return moments_of(np.column_stack([scores, column])[present], weights[present])

    return ColumnSums(
        {name: with_scores(name) for name in roles.numbers},
        {name: LevelSums.of(block.extra(name), scores, weights) for name in roles.categories},
    )


def plain_level(level: Hashable) -> Hashable:
    """A gap makes a column of years floats, but the level is still 2008."""
    return int(level) if isinstance(level, float) and level.is_integer() else level
