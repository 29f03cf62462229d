"""The few rows that stand out, found in one pass without keeping the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.model.projection import project, t2
from eigenlens.model.record import Model


@dataclass(frozen=True, eq=False)
class Extremes:
    weightiest: pd.DataFrame
    """The rows with the largest `contribution` to the retained components, and their t2 and q."""
    worst_shown: pd.DataFrame
    """The rows with the largest q, with the same columns."""
    mean_q: float
    count: int
    """How many rows were looked at."""


def find_extremes(model: Model, source: Source, most: int = 5) -> Extremes:
    def leading(values: Floats) -> Indices:
        """The places of the `most` rows highest in the first column, or in the last."""
        if len(values) <= 2 * most:
            return np.arange(len(values))
        return np.union1d(*(np.argpartition(-values[:, j], most)[:most] for j in (0, -1)))

    def look(block: Block) -> tuple[pd.DataFrame, Floats]:
        rows = project(model, block)
        inertia = rows.weights * np.einsum("ij,ij->i", rows.scores, rows.scores)
        values = np.column_stack([inertia, t2(model, rows.scores), rows.q])
        places = leading(values)
        assert block.labels is not None
        table = pd.DataFrame(values[places], block.labels[places], ["contribution", "t2", "q"])
        return table, np.array([inertia.sum(), rows.q.sum(), len(block)])

    def merge(
        left: tuple[pd.DataFrame, Floats], right: tuple[pd.DataFrame, Floats]
    ) -> tuple[pd.DataFrame, Floats]:
        table = pd.concat([left[0], right[0]])
        return table.iloc[leading(table.to_numpy())], left[1] + right[1]

    table, (inertia, q, count) = source.reduce(look, merge)
    table["contribution"] /= inertia
    return Extremes(
        table.nlargest(most, "contribution"), table.nlargest(most, "q"), q / count, int(count)
    )
