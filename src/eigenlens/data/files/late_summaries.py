"""Watching, in the first pass over a long text file, for summary rows that its ends do not show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NoReturn

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.data.files.ranges import TextPart
from eigenlens.data.files.totals import TELLING_COLUMNS, Tally, ends_of_groups, heads_of_groups
from eigenlens.data.table import columns_of
from eigenlens.errors import InputError


def summary_error(place: str, name: str) -> InputError:
    return InputError(
        f"{place[0].upper()}{place[1:]} holds the {name} of other rows. In a file of this size, "
        "such rows cannot all be found and skipped: save it without them."
    )


@dataclass(frozen=True, eq=False)
class _Digest:
    """What is kept of a part: its sums, and the few rows that might sum up other parts."""

    names: list[str]
    sums: Floats
    """The total and the count of each column."""
    rows: Indices
    values: Floats
    before: Floats
    """For each of the rows, the `sums` of the part's rows above it."""


@dataclass(frozen=True, eq=False)
class LateSummaries:
    """Subtotals form a chain, of which one link is enough to find.

    That link is the sum of all the rows above it, or of all below. If it is not in the outermost
    part, it sums so many rows that it is the largest in its own.
    """

    parts: Sequence[TextPart]
    sample: pd.DataFrame
    """Ordinary rows of the numeric columns."""

    def look(self, frame: pd.DataFrame, number: int) -> _Digest:
        read = set(frame.columns.tolist())
        names = [name for name in self._names if name in read][-TELLING_COLUMNS:]
        values = np.empty((len(frame), len(names)), order="F")
        for place, name in enumerate(names):
            values[:, place] = frame[name].to_numpy(float)
        gaps = np.isnan(values)
        filled = np.where(gaps, 0, values) if gaps.any() else values
        rows = np.abs(filled).argmax(axis=0) if values.size else np.zeros(0, np.intp)
        if values.size and number in (0, len(self.parts) - 1):
            search = heads_of_groups if number else ends_of_groups
            for row in search(values, np.zeros(len(values), bool))[:1]:
                self._refuse(number, row, "subtotals")
            rows = np.r_[rows, np.arange(len(values))[[0, 1 % len(values), -2 % len(values), -1]]]
        rows = np.unique(rows)
        edges = pairwise([0, *rows.tolist(), len(values)])
        with np.errstate(all="ignore"):
            runs = [(filled[a:b].sum(axis=0), b - a - gaps[a:b].sum(axis=0)) for a, b in edges]
            sums = np.cumsum(runs, axis=0)
        return _Digest(names, sums[-1], rows, values[rows], sums[:-1])

    def judge(self, findings: Sequence[_Digest]) -> None:
        names = findings[0].names
        suspects = [(n, row) for n, part in enumerate(findings) for row in part.rows.tolist()]
        if not suspects:
            return
        tally = Tally.of(columns_of(self.sample, names).to_numpy(float, na_value=np.nan))
        values = np.concatenate([part.values for part in findings])
        with np.errstate(all="ignore"):
            ends = np.cumsum([part.sums for part in findings], axis=0)
            pairs = zip(findings, ends, strict=True)
            above = np.concatenate([end - part.sums + part.before for part, end in pairs])
            own = np.stack([np.nan_to_num(values), ~np.isnan(values)], axis=1)
            below = ends[-1] - above - own
            # The last row may be the grand total.
            for sums in (above, below, below - own[-1]):
                near = (np.abs(sums[:, 0] - values) < 0.01 * np.abs(values)).any(axis=1)
                near &= sums[:, 1].max(axis=1) > 4
                for k in np.flatnonzero(near).tolist():
                    if tally.with_sums(*sums[k]).explains(values[k], hinted=False) == "totals":
                        self._refuse(*suspects[k], "totals")
        if tally.with_sums(*above[-1]).explains(values[-1], hinted=False) == "means":
            self._refuse(*suspects[-1], "means")

    @cached_property
    def _names(self) -> list[str]:
        return list(self.sample.columns)

    def _refuse(self, number: int, row: int, name: str) -> NoReturn:
        raise summary_error(self.parts[number].grid().places([row]), name)
