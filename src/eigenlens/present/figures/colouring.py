"""Colouring the drawn rows by a category or a number."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.present.cells import label_text
from eigenlens.present.figures.style import (
    BLUE,
    FAINT,
    SEQUENTIAL,
    colour_bar,
    escaped,
    group_style,
)

MOST_GROUPS = 16


@dataclass(frozen=True, eq=False)
class Group:
    """Rows that are drawn alike."""

    name: str
    """Escaped. Empty where the legend need not name them."""
    rows: Indices
    marker: dict[str, Any]
    hover: str = ""
    """A further line for the hover template."""
    outlined: bool = False
    """Whether the rows belong together, so that they have a centre and an ellipse."""


@dataclass(frozen=True, eq=False)
class Colouring:
    title: str
    groups: Sequence[Group]


def plain(n_rows: int) -> Colouring:
    return Colouring("", [Group("", np.arange(n_rows), {"color": BLUE}, outlined=True)])


def by_category(name: Hashable, values: Any) -> Colouring:
    """`values` has a level for each drawn row. The rarest of very many levels share one grey."""
    codes, levels = pd.factorize(pd.Series(values), sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_GROUPS])
    title, groups = escaped(name, 40), []
    for number, code in enumerate(shown):
        level, rows = _level_text(levels[code]), np.flatnonzero(codes == code)
        hover = f"<br>{title}: {escaped(level)}"
        groups.append(Group(escaped(level, 40), rows, group_style(number), hover, outlined=True))
    rare = np.flatnonzero((codes >= 0) & ~np.isin(codes, shown))
    rest = {f"{len(levels) - len(shown):,} others": rare, "no value": np.flatnonzero(codes < 0)}
    return Colouring(title, [*groups, *_grey(rest)])


def by_number(name: Hashable, values: Floats) -> Colouring:
    """`values` has a number, or NaN, for each drawn row."""
    known = np.isfinite(values)
    marker = {"color": values[known], "colorscale": SEQUENTIAL, "showscale": True}
    marker["colorbar"] = colour_bar(label_text(name))
    hover = f"<br>{escaped(name, 40)}: %{{marker.color:.4~g}}"
    coloured = Group("", np.flatnonzero(known), marker, hover)
    return Colouring("", [coloured, *_grey({"no value": np.flatnonzero(~known)})])


def _grey(rows: dict[str, Indices]) -> list[Group]:
    return [Group(name, some, {"color": FAINT}) for name, some in rows.items() if len(some)]


def _level_text(level: Any) -> str:
    """A gap makes a column of years floats, but the level is still 2008."""
    return label_text(int(level) if isinstance(level, float) and level.is_integer() else level)
