"""Colouring the drawn rows by a category or a number."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, dense, ratio
from eigenlens.data.block import Block
from eigenlens.data.dataset import Dataset
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.column_sums import plain_level
from eigenlens.present.cells import label_text
from eigenlens.present.figures.cloud import Cloud, in_cloud
from eigenlens.present.figures.style import (
    BLUE,
    FAINT,
    SEQUENTIAL,
    colour_bar,
    escaped,
    group_style,
)
from eigenlens.words import counted, named, quoted, suggestion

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


_GROUPINGS: WeakKeyDictionary[Cloud, dict[Hashable, Colouring]] = WeakKeyDictionary()


def plain(n_rows: int) -> Colouring:
    return Colouring("", [Group("", np.arange(n_rows), {"color": BLUE}, outlined=True)])


def by_name(analysis: Analysis, color: Hashable, cloud: Cloud, points: Floats) -> Colouring:
    """By a supplementary column, a variable, or the "cos2" of the plane that `points` lie in."""
    training, variables = analysis.require_rows("A figure of the rows"), analysis.model.variables
    roles = training.dataset.roles
    known = {str(name): name for name in ("cos2", *variables, *roles.extras)}
    if str(color) not in known:
        raise InputError(
            f"color names {quoted(color)}, which is no variable or supplementary column. "
            + suggestion(color, [*roles.extras, *known])
        )
    name = known[str(color)]
    if name in roles.categories:
        # A report asks for the same groups on every plane.
        groupings = _GROUPINGS.setdefault(cloud, {})
        if name not in groupings:
            groupings[name] = by_category(name, cloud.columns[name])
        return groupings[name]
    if name in roles.numbers:
        return _by_column(name, cloud.columns[name])
    if name in variables:
        values = in_cloud(cloud, training.source, partial(_column, variables.index(name)))
    else:
        values = ratio(np.square(points).sum(axis=1), cloud.squared_distances)
    return by_number(name, values)


def by_values(values: Any, cloud: Cloud, dataset: Dataset | None = None) -> Colouring:
    """A Series is matched by label or by the table's own index, and anything else by order.

    The order is that of the fitted rows, or of the input with the rows that were set aside.
    """
    n_input = cloud.n_rows
    if dataset is not None:
        values = dataset.per_row(values, "color", or_in_order=True)
        n_input = dataset.source.numbered().n_rows or 0
    labelled = isinstance(values, pd.Series) and values.index.is_unique
    if labelled and cloud.labels.isin(values.index).all():
        column = values.loc[cloud.labels]
    elif labelled and not isinstance(values.index, pd.RangeIndex):
        absent = cloud.labels[~cloud.labels.isin(values.index)]
        raise InputError(f"color is matched by label, and has no value for {named(absent, 3)}.")
    elif np.ndim(values) == 1 and len(values) == cloud.n_rows:
        column = pd.Series(values).iloc[cloud.places]
    elif np.ndim(values) == 1 and len(values) == n_input:
        column = pd.Series(values).iloc[cloud.positions]
    else:
        shape = np.shape(values)
        given = f"values of shape {shape}" if shape else f"a {type(values).__name__}"
        hint = " Pass its labels." if hasattr(type(values), "labels") else ""
        raise InputError(
            "color takes a value for each of the "
            f"{counted(cloud.n_rows, 'observation')}, not {given}.{hint}"
        )
    return _by_column("color" if column.name is None else column.name, column)


def _by_column(name: Hashable, column: pd.Series) -> Colouring:
    """A few whole numbers that repeat, such as clusters or coded classes, are categories."""
    if column.dtype.kind in "fiu":
        values = column.to_numpy(float, na_value=np.nan)
        known = values[np.isfinite(values)]
        most = min(MOST_GROUPS, max(len(known) // 2, 4))
        if not 0 < len(np.unique(known)) <= most or (known % 1).any():
            return by_number(name, values)
    return by_category(name, column)


def by_category(name: Hashable, values: Any) -> Colouring:
    """`values` has a level for each drawn row. The rarest of very many levels share one grey."""
    codes, levels = pd.factorize(pd.Series(values), sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_GROUPS])
    title, groups = escaped(name, 40), []
    for number, code in enumerate(shown):
        level, rows = label_text(plain_level(levels[code])), np.flatnonzero(codes == code)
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


def _column(variable: int, block: Block) -> Floats:
    return dense(block.values[:, [variable]])[:, 0].astype(float)


def _grey(rows: dict[str, Indices]) -> list[Group]:
    return [Group(name, some, {"color": FAINT}) for name, some in rows.items() if len(some)]
