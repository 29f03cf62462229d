"""What is said of a result, in a form that the terminal, HTML, workbook and JSON all render.

Everything costly is a function, so that a renderer pays only for what it shows.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Literal

import pandas as pd

from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.model.projection import Projected
from eigenlens.model.record import Model
from eigenlens.writing import PathLike

type Style = Literal["number", "fixed", "percent", "small percent", "count", "p"]
"""Four significant digits; three decimals; a fraction as a percentage, to one decimal or else
to two digits; whole; a p-value."""

type RowColumns = Callable[[Block, Projected], Mapping[Hashable, Any]]
"""Named columns, each with a value per row of the block. It must pickle."""

type Choices = Mapping[str, Mapping[str, Mapping[str, Any]]]
"""For each menu's caption, its entries, each with keywords for `draw`. The first is the default."""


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
    heading: str = ""
    """Stands over the text in a report."""
    code: bool = False
    """Whether it is to be typed as it stands."""
    summary_only: bool = False
    """Whether a report leaves it out, because it says the same more fully."""


@dataclass(frozen=True)
class RowTable:
    """A table with a line for each row of `source`, which exports write as they read the rows."""

    model: Model
    source: Source
    columns: RowColumns
    length: int | None = None
    """Its number of rows, where that can be known beforehand."""


@dataclass(frozen=True)
class Exhibit:
    """A table."""

    name: str
    """Its key in JSON, and the name of its sheet or file."""
    title: str
    guide: str
    """A line on how to read it."""
    build: Callable[[], pd.DataFrame | RowTable]
    """Only exports take a `RowTable`."""
    style: Style = "number"
    styles: Mapping[Hashable, Style] = field(default_factory=dict)
    """For the columns that differ from `style`."""
    depth: Depth = Depth.REPORT
    per_row: bool = False
    """Whether it is about single observations. The JSON of a command leaves such tables out."""
    priority: Callable[[pd.DataFrame], Any] | None = None
    """A number for each row: the highest are shown if not all can be. Else the first are."""
    dim_below: float | None = None
    """Smaller absolute values are played down."""
    corner: str = ""
    """Heads the row labels in a summary, where `title` is too long for that."""
    headings: Mapping[Hashable, str] = field(default_factory=dict)
    """What a summary or report calls a column, where its name is one for programs."""

    def shortened(self, rows: int, columns: int) -> tuple[pd.DataFrame, str]:
        """At most so much of the table, and a remark on what is left out."""
        table = self.build()
        assert isinstance(table, pd.DataFrame)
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


def row_exhibit(
    name: str, title: str, guide: str, build: Callable[[], RowTable], style: Style = "number"
) -> Exhibit:
    return Exhibit(name, title, guide, build, style, depth=Depth.EXPORT, per_row=True)


@dataclass(frozen=True)
class Chart:
    """A figure. Only the report and `--figures` draw it."""

    name: str
    title: str
    guide: str
    draw: Callable[..., dict[str, Any]]
    """Gives a plain figure, as `figures.style.figure` does. An `InputError` leaves it out."""
    depth: Depth = Depth.REPORT
    choices: Callable[[], Choices] = dict
    """Menus for the reader of a report, which holds a figure for every combination."""


type Item = Prose | Exhibit | Chart


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Item]
    findings: Callable[[], Iterable[str]] = tuple
    """The section's conclusions in a sentence or two, for the top of a report."""
    method: Callable[[], Iterable[str]] = tuple
    """Sentences for the report's method paragraph, in the past tense."""

    def up_to(self, depth: Depth) -> list[Item]:
        return [item for item in self.items if item.depth <= depth]


@dataclass(frozen=True)
class Document:
    """All that a report or an export holds."""

    title: str
    sections: Sequence[Section]
    fields: Callable[[], dict[str, Any]] = dict
    """What JSON gives beside the tables."""
    inputs: Sequence[PathLike | None] = ()
    """The files that the results come from, which nothing may be written over."""

    def findings(self) -> list[str]:
        return list(dict.fromkeys(text for section in self.sections for text in section.findings()))


def exhibits(sections: Iterable[Section]) -> Iterator[Exhibit]:
    return _uniquely_named(i for s in sections for i in s.items if isinstance(i, Exhibit))


def charts(sections: Iterable[Section]) -> Iterator[Chart]:
    return _uniquely_named(i for s in sections for i in s.items if isinstance(i, Chart))


def _uniquely_named[Named: (Exhibit, Chart)](items: Iterable[Named]) -> Iterator[Named]:
    """Two results of one kind bring the same names, and neither may hide the other."""
    seen: Counter[str] = Counter()
    for item in items:
        seen[item.name] += 1
        yield item if seen[item.name] == 1 else replace(item, name=f"{item.name}_{seen[item.name]}")
