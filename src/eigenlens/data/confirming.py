"""Checking, across a table that is read in parts, what its first rows suggest."""

from collections.abc import Hashable
from itertools import pairwise

import numpy as np
import pandas as pd

from eigenlens.data.guesses import MOST_LEVELS, Kind, counts_rows, holds_years, named_as_labels
from eigenlens.data.table import Table

MOST_PARTS = 8


def spread_over(count: int) -> list[int]:
    """The numbers of a few parts, from the first to the last."""
    return sorted({round(place) for place in np.linspace(0, count - 1, MOST_PARTS)})


def confirmed(
    table: Table, kinds: dict[Hashable, Kind]
) -> tuple[dict[Hashable, Kind], pd.DataFrame]:
    """The guesses that hold, and rows of those columns from which to tell their levels.

    Sorted data begin with one level, and a speed that starts at 2000 looks like a year.
    """
    # Text that already has many levels, as labels do, has nothing left to show.
    if not table.parts or all(
        kind is Kind.TEXT and table.frame[name].nunique() > MOST_LEVELS
        for name, kind in kinds.items()
    ):
        return kinds, table.frame
    pieces = [table.parts[number](list(kinds)) for number in spread_over(len(table.parts))]
    pieces = [piece for piece in pieces if len(piece)]
    frame = pd.concat(pieces, ignore_index=True)

    def holds(name: Hashable, kind: Kind) -> bool:
        if kind is Kind.YEARS:
            return holds_years(frame[name])
        if kind is not Kind.IDENTIFIERS:
            return True
        if named_as_labels(table, name):
            return bool(frame[name].is_unique)
        rising = all(a[name].iloc[-1] < b[name].iloc[0] for a, b in pairwise(pieces))
        return rising and all(counts_rows(piece[name]) for piece in pieces)

    return {name: kind for name, kind in kinds.items() if holds(name, kind)}, frame
