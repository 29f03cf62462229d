"""Applying a model to new rows in one pass, which can feed a file of scores as it goes."""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, is_sparse, may_overflow
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.methods.monitoring.limits import Limits
from eigenlens.methods.monitoring.tally import Tally, tally
from eigenlens.methods.monitoring.verdicts import judge
from eigenlens.model.projection import Projected, project
from eigenlens.model.record import Model

DRAWN_COMPONENTS = 5

type Columns = Callable[[Block, Projected], Mapping[Hashable, Any]]


@dataclass(frozen=True, eq=False)
class Outcome:
    """What some rows came to, in a size that does not grow with them."""

    rows: int
    empty_rows: int
    ranges: dict[Hashable, Floats]
    """For each column of scores or predictions: its sum, lowest and highest value."""
    counts: dict[Hashable, pd.Series]
    """For each column of clusters: the rows in each."""
    tally: Tally | None
    """Its points also have their leading scores, in columns 0, 1, ..."""

    @may_overflow
    def __add__(self, other: Outcome) -> Outcome:
        ranges = {
            name: np.array([a[0] + b[0], min(a[1], b[1]), max(a[2], b[2])])
            for (name, a), b in zip(self.ranges.items(), other.ranges.values(), strict=True)
        }
        counts = {name: a.add(other.counts[name], fill_value=0) for name, a in self.counts.items()}
        both = self.tally + other.tally if self.tally and other.tally else None
        empty = self.empty_rows + other.empty_rows
        return Outcome(self.rows + other.rows, empty, ranges, counts, both)


@dataclass(frozen=True, eq=False)
class Application:
    model: Model
    limits: Limits | None
    """None for a model that cannot be monitored."""
    results: Sequence[Columns]

    def run(self, source: Source, write: Callable[[Columns], None] | None) -> Outcome:
        """`write`, if given, passes over the rows, and adds these columns to their scores."""
        if write is not None and not source.distributed:
            listener = _Listener(self)
            write(listener)
            assert listener.outcome is not None
            return listener.outcome
        if write is not None:
            write(lambda block, rows: self.apply(block, rows)[0])
        return source.reduce(lambda block: self.apply(block, project(self.model, block))[1])

    def apply(self, block: Block, rows: Projected) -> tuple[dict[Hashable, Any], Outcome]:
        """The columns that follow the scores: those of the results, then the verdicts."""
        columns: dict[Hashable, Any] = {}
        for result in self.results:
            columns |= {_unused(n, columns): cells for n, cells in result(block, rows).items()}
        scores = dict(zip(self.model.component_names(), rows.scores.T, strict=True))
        ranges, counts = _summarised(scores | columns)
        found = None
        if self.limits is not None:
            verdicts = judge(self.limits, block, rows)
            found = tally(self.limits, block, verdicts)
            drawn = rows.scores[found.points.index, :DRAWN_COMPONENTS]
            points = found.points.join(pd.DataFrame(drawn, found.points.index))
            found = replace(found, points=points)
            columns |= {_unused(n, columns): cells for n, cells in verdicts.columns().items()}
        return columns, Outcome(len(block), _empty_rows(block), ranges, counts, found)


class _Listener:
    """Adds up the outcomes of the blocks that a writer's threads ask about, to spare a pass."""

    def __init__(self, application: Application) -> None:
        self.outcome: Outcome | None = None
        self._application, self._lock, self._next = application, threading.Lock(), 0
        self._waiting: dict[int, Outcome] = {}

    def __call__(self, block: Block, rows: Projected) -> dict[Hashable, Any]:
        columns, outcome = self._application.apply(block, rows)
        # Threads finish in any order, but tallies number their rows by being added in order.
        with self._lock:
            self._waiting[block.number] = outcome
            while ready := self._waiting.pop(self._next, None):
                self.outcome = ready if self.outcome is None else self.outcome + ready
                self._next += 1
        return columns


def _empty_rows(block: Block) -> int:
    if is_sparse(block.values):
        return 0
    return int(np.isnan(block.values[np.isnan(block.values[:, 0])]).all(axis=1).sum())


def _unused(name: Hashable, taken: Mapping[Hashable, Any]) -> Hashable:
    """Two results of one kind bring the same names, and neither may hide the other."""
    names = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in names if candidate not in taken)


@may_overflow
def _summarised(
    columns: Mapping[Hashable, Any],
) -> tuple[dict[Hashable, Floats], dict[Hashable, pd.Series]]:
    ranges, counts = {}, {}
    for name, cells in columns.items():
        if cells.dtype.kind == "f":
            extremes = cells.min(initial=np.inf), cells.max(initial=-np.inf)
            ranges[name] = np.array([cells.sum(), *extremes])
        else:
            counts[name] = pd.Series(cells).value_counts()
    return ranges, counts
