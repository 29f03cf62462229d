"""A table as it was read, before its columns have roles."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

type Part = Callable[[Sequence[Hashable]], pd.DataFrame]
"""Reads the given columns of one run of rows, typed as in the table's `frame`.

Parts are independent and can be pickled, so threads and cluster workers read them in any order.
"""


class Check(Protocol):
    """Tests, in the first pass over a table in parts, what was assumed from a few of its rows."""

    def look(self, frame: pd.DataFrame, number: int, /) -> Any:
        """The little that must be remembered of one part."""

    def judge(self, findings: Sequence[Any], /) -> None:
        """Given that of every part, in order, raise `InputError` if the assumption was wrong."""


@dataclass(frozen=True, eq=False)
class Table:
    """Uniquely named, typed columns. Numbers are integer or float, with NaN for a gap."""

    frame: pd.DataFrame
    """All the rows or, where there are `parts`, the first few thousand."""
    parts: Sequence[Part] = ()
    """All the rows in order, for a table that is too large to hold."""
    checks: tuple[Check, ...] = ()
    collection: Any = None
    """A Dask DataFrame that holds the rows. `frame` is then empty."""
    path: Path | None = None
    notes: tuple[str, ...] = ()
    """What was skipped or interpreted in reading."""
    unnamed: frozenset[Hashable] = frozenset()
    """Columns whose cell in an existing header is blank."""
    has_header: bool = True
    """Without a header, the columns are x1, x2, ..."""
    faults: Mapping[Hashable, str] = field(default_factory=dict)
    """Numeric columns spoilt by a few other cells, held as text, and what to say if one is used."""
    codes: Mapping[Hashable, pd.Series] = field(default_factory=dict)
    """The numbers behind categories of SPSS or Stata value labels, for analysing them after all."""


def columns_of(frame: pd.DataFrame, names: Sequence[Hashable]) -> pd.DataFrame:
    """As `frame[names]`, which spends far longer on looking them up."""
    places = places_of(frame, names)
    if places == list(range(len(places))):
        return frame if len(places) == frame.shape[1] else frame.iloc[:, : len(places)]
    return frame.take(places, axis=1)


def places_of(frame: pd.DataFrame, names: Sequence[Hashable]) -> list[int]:
    columns = frame.columns
    place = {name: number for number, name in enumerate(columns.tolist())}
    # A column may be called NaN, which no dictionary finds.
    return [place[name] if name in place else columns.get_loc(name) for name in names]
