"""The few rows that stand out, found block by block without keeping the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.model.projection import Projected, t2
from eigenlens.model.record import Model

MOST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Extremes:
    leaders: pd.DataFrame
    """The rows highest in `contribution` (not yet divided by the total) or in `q`, and `t2`."""
    inertias: Floats
    """For each retained component, the weighted sum of its squared scores."""
    total_q: float
    """Weighted."""
    weight: float
    count: int
    """How many rows were looked at."""
    fitted: int
    """Those of them that have any weight."""

    @classmethod
    def of(cls, model: Model, block: Block, rows: Projected) -> Extremes:
        squares = np.square(rows.scores)
        inertia = rows.weights * (squares @ np.ones(model.n_components))
        q = np.where(rows.weights > 0, rows.q, 0)
        places = _leading(inertia, q)
        values = np.column_stack([inertia[places], t2(model, rows.scores[places]), q[places]])
        assert block.labels is not None
        leaders = pd.DataFrame(values, block.labels[places], ["contribution", "t2", "q"])
        totals = (
            rows.weights @ q,
            rows.weights.sum(),
            len(block),
            int(np.count_nonzero(rows.weights)),
        )
        return cls(leaders, rows.weights @ squares, *totals)

    def __add__(self, other: Extremes) -> Extremes:
        both = pd.concat([self.leaders, other.leaders])
        return Extremes(
            both.iloc[_leading(*both.to_numpy().T[[0, -1]])],
            self.inertias + other.inertias,
            self.total_q + other.total_q,
            self.weight + other.weight,
            self.count + other.count,
            self.fitted + other.fitted,
        )

    @property
    def weightiest(self) -> pd.DataFrame:
        """The rows with the largest `contribution` to the retained components, with t2 and q."""
        return self.leaders.nlargest(MOST_ROWS, "contribution") / [self.inertias.sum(), 1, 1]


def _leading(*columns: Floats) -> Indices:
    """The places of the rows that are highest in any of the columns."""
    if len(columns[0]) <= 2 * MOST_ROWS:
        return np.arange(len(columns[0]))
    return np.unique([np.argpartition(-column, MOST_ROWS)[:MOST_ROWS] for column in columns])
