"""What is said of a result, in a form that the terminal, HTML, workbook and JSON all render.

Everything costly is a function, so that a renderer pays only for what it shows.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, TypeAlias

import pandas as pd

Style: TypeAlias = Literal["number", "fixed", "percent", "count", "p"]
"""Four significant digits; three decimals; a fraction as a percentage; whole; a p-value."""


class Depth(IntEnum):
    """The briefest output that shows an item. Each fuller one shows it too."""

    SUMMARY = 0
    REPORT = 1
    EXPORT = 2


@dataclass(frozen=True)
class Prose:
    """Paragraphs of plain text, or the items of a list."""

    write: Callable[[], Iterable[str]]
    bullets: bool = False
    depth: Depth = Depth.SUMMARY


@dataclass(frozen=True)
class Exhibit:
    """A table."""

    name: str
    """Its key in JSON, and the name of its sheet or file."""
    title: str
    guide: str
    """A line on how to read it."""
    build: Callable[[], pd.DataFrame]
    style: Style = "number"
    styles: Mapping[Hashable, Style] = field(default_factory=dict)
    """For the columns that differ from `style`."""
    depth: Depth = Depth.REPORT
    per_row: bool = False
    """Whether it has a row for each observation. JSON leaves such tables out."""
    priority: Callable[[pd.DataFrame], Any] | None = None
    """A number for each row: the highest are shown if not all can be. Else the first are."""
    dim_below: float | None = None
    """Smaller absolute values are played down."""

    def shortened(self, rows: int, columns: int) -> tuple[pd.DataFrame, str]:
        """At most so much of the table, and a remark on what is left out."""
        table = self.build()
        n, p = table.shape
        remarks = []
        if n > rows:
            places: Any = slice(rows)
            if self.priority is not None:
                places = sorted(pd.Series(list(self.priority(table))).nlargest(rows).index)
            table = table.iloc[places]
            remarks.append(
                f"the {'first' if self.priority is None else 'main'} {rows} of {n:,} rows"
            )
        if p > columns:
            table = table.iloc[:, :columns]
            remarks.append(f"the first {columns} of {p:,} columns")
        return table, f"Showing {' and '.join(remarks)}." if remarks else ""


@dataclass(frozen=True)
class Chart:
    """A figure. Only the report and `--figures` draw it."""

    name: str
    title: str
    guide: str
    draw: Callable[[], Any]
    depth: Depth = Depth.REPORT


Item: TypeAlias = Prose | Exhibit | Chart


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Item]
    findings: Callable[[], Iterable[str]] = tuple
    """The section's conclusions in a sentence or two, for the top of a report."""

    def up_to(self, depth: Depth) -> list[Item]:
        return [item for item in self.items if item.depth <= depth]


def exhibits(sections: Iterable[Section]) -> Iterator[Exhibit]:
    return (item for section in sections for item in section.items if isinstance(item, Exhibit))
