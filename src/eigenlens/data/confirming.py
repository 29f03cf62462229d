"""Checking, across a table that is read in parts, what its first rows suggest of its columns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.data.guesses import (
    MOST_LEVELS,
    MOST_YEARS,
    Kind,
    are_whole_and_differ,
    are_years,
    counts_rows,
    named_as_labels,
)
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.words import quoted

MOST_PARTS = 8

_REMEDIES = {
    Kind.TEXT: "Empty the cells in which a word stands for a missing number",
    Kind.YEARS: "Name it in columns to analyse it",
    Kind.IDENTIFIERS: "Name it in id if it labels the rows, or in columns to analyse it",
}


def spread_over(count: int) -> list[int]:
    """The numbers of a few parts, from the first to the last."""
    return sorted({round(place) for place in np.linspace(0, count - 1, MOST_PARTS)})


@dataclass(frozen=True, eq=False)
class Guesses:
    """The `Check` that columns which were left out as no measurements are indeed none."""

    kinds: Mapping[Hashable, Kind]
    counters: frozenset[Hashable]
    """The identifiers that are known only by counting up."""

    @classmethod
    def of(cls, table: Table, kinds: Mapping[Hashable, Kind]) -> Guesses:
        """Of those among `kinds` that later rows could refute."""
        kinds = {
            name: kind
            for name, kind in kinds.items()
            if kind in _REMEDIES and (kind is not Kind.TEXT or _is_worded(table.frame[name]))
        }
        return cls(kinds, frozenset(name for name in kinds if not named_as_labels(table, name)))

    def look(self, frame: pd.DataFrame, number: int, /) -> dict[Hashable, Any]:
        return {name: self._finding(frame[name]) for name in self.kinds} if len(frame) else {}

    def judge(self, findings: Sequence[dict[Hashable, Any]], /) -> None:
        for name, kind in self.kinds.items():
            if not self.holds(name, findings, adjacent=True):
                raise InputError(
                    f"Column {quoted(name)} begins as {kind.value}, but goes on with other "
                    f"numbers. {_REMEDIES[kind]}, or leave it out with exclude."
                )

    def holds(
        self, name: Hashable, findings: Sequence[dict[Hashable, Any]], adjacent: bool
    ) -> bool:
        """In these parts, which may or may not be `adjacent`."""
        found = [finding[name] for finding in findings if finding]
        if self.kinds[name] is Kind.YEARS:
            return are_years(set().union(*found))
        if self.kinds[name] is Kind.TEXT:
            from eigenlens.data.files import shows_measurements

            return not shows_measurements(set().union(*found))
        regular, lows, highs = zip(*found, strict=True)
        if name not in self.counters:
            # To know that all identifiers differ, one would have to hold them all.
            return all(regular) and len(set(lows)) == len(set(highs)) == len(found)
        steps = np.subtract(lows[1:], highs[:-1])
        return all(regular) and bool((steps == 1 if adjacent else steps > 0).all())

    def _finding(self, column: pd.Series) -> Any:
        if self.kinds[column.name] is not Kind.IDENTIFIERS:
            return column.dropna().unique()[: 10 * MOST_LEVELS].tolist()
        regular = (
            counts_rows(column) if column.name in self.counters else are_whole_and_differ(column)
        )
        return regular, column.min(), column.max()


def confirmed(
    table: Table, kinds: dict[Hashable, Kind]
) -> tuple[dict[Hashable, Kind], dict[Hashable, pd.Series]]:
    """The guesses that hold in a few parts, and cells of each column that show its levels.

    Sorted data begin with one level, and a speed that starts at 2000 looks like a year.
    """
    cells = {name: table.frame[name] for name in kinds}
    if not table.parts:
        return kinds, cells
    # Text that already has many levels, as labels do, has nothing left to show.
    names = [n for n in kinds if kinds[n] is not Kind.TEXT or cells[n].nunique() <= MOST_LEVELS]
    if not names:
        return kinds, cells
    pieces = [table.parts[number](names) for number in spread_over(len(table.parts))]
    cells |= pd.concat(pieces, ignore_index=True).items()
    guesses = Guesses.of(table, {n: kind for n, kind in kinds.items() if kind is not Kind.TEXT})
    findings = [guesses.look(piece, 0) for piece in pieces]
    refuted = {name for name in guesses.kinds if not guesses.holds(name, findings, adjacent=False)}
    for name, kind in guesses.kinds.items():
        if kind is Kind.YEARS and name not in refuted and _skips_years(pieces, name):
            years = set().union(*(part([name])[name].dropna().unique() for part in table.parts))
            refuted |= set() if are_years(years) else {name}
    return {name: kind for name, kind in kinds.items() if name not in refuted}, cells


def _skips_years(pieces: list[pd.DataFrame], name: Hashable) -> bool:
    """Whether the rows are sorted by year, and the parts between these may hold too many more."""
    spans = [(piece[name].min(), piece[name].max()) for piece in pieces if piece[name].count()]
    rising = sorted(spans)
    wide = rising[-1][1] - rising[0][0] >= MOST_YEARS
    return bool(wide and any(later[0] - earlier[1] > 1 for earlier, later in pairwise(rising)))


def _is_worded(column: pd.Series) -> bool:
    from eigenlens.data.files import is_worded

    return is_worded(column)
