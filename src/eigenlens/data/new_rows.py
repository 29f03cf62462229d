"""New rows, matched to the columns of a fit."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import is_sparse
from eigenlens.data.guesses import guess_kinds, guess_label
from eigenlens.data.layout import FrameLayout
from eigenlens.data.opening import array_names, examined, opened
from eigenlens.data.roles import Roles
from eigenlens.data.source import Source
from eigenlens.data.sources import array_source, table_source
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import counted, named


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns that a fit knows."""

    columns: tuple[Hashable, ...]
    """The variables and those set aside, in the input's order."""
    variables: tuple[Hashable, ...]
    set_aside: Mapping[Hashable, float]
    """The value of each constant column, and NaN for each empty one."""
    label: Hashable | None = None
    array_width: int | None = None
    """How many columns the input had, if it was an array."""


def open_new_rows(
    data: Any, schema: Schema, options: ReadOptions | None = None
) -> tuple[Source, tuple[str, ...]]:
    """The rows, with any set-aside columns that they have as `extras`, and notes on reading."""
    options = options or ReadOptions()
    content = opened(_as_rows(data), options)
    if not isinstance(content, Table):
        columns = _array_columns(content.shape[1], schema)
        return array_source(content, columns, _roles(columns, schema), options.scheduler), ()
    content = _renamed_to_match(content, schema)
    layout = examined(content, partial(_layout_of, schema))
    return table_source(content, layout, options.scheduler), content.notes


def _layout_of(schema: Schema, table: Table) -> FrameLayout:
    roles = _roles(table.frame.columns.tolist(), schema, table.has_header)
    for name in (*roles.variables, *roles.numbers):
        if name in table.faults:
            raise InputError(table.faults[name])
    if roles.label is None:
        fitted = {*roles.variables, *roles.numbers}
        kinds = guess_kinds(table, fitted)
        kinds = {name: kind for name, kind in kinds.items() if name not in fitted}
        roles = replace(roles, label=guess_label(table, kinds))
    return FrameLayout.of(table, roles)


def _as_rows(data: Any) -> Any:
    """One row may come by itself."""
    if is_sparse(data):
        return data
    if isinstance(data, pd.Series):
        return pd.DataFrame([data.to_dict()], index=None if data.name is None else [data.name])
    if isinstance(data, Mapping) and all(np.ndim(value) == 0 for value in data.values()):
        return pd.DataFrame([data])
    if isinstance(data, np.ndarray | list | tuple) and len(data) and np.ndim(data[0]) == 0:
        return data if getattr(getattr(data, "dtype", None), "names", None) else [data]
    return data


def _roles(columns: Sequence[Hashable], schema: Schema, has_header: bool = True) -> Roles:
    known = {str(name): name for name in columns}
    absent = [name for name in schema.variables if str(name) not in known]
    if absent and not has_header:
        raise InputError(
            f"The file has no header, and columns are matched by name. "
            f"Add one that names {named(schema.variables)}."
        )
    if absent:
        fitted = set(map(str, schema.columns))
        others = [name for name in columns if str(name) not in fitted]
        instead = f"; instead they have {named(others)}" if others else ""
        raise InputError(
            f"The new rows lack {named(absent)}{instead}. Columns are matched by name."
        )
    return Roles(
        variables=tuple(known[str(name)] for name in schema.variables),
        label=None if schema.label is None else known.get(str(schema.label)),
        numbers=tuple(known[str(name)] for name in schema.set_aside if str(name) in known),
    )


def _renamed_to_match(table: Table, schema: Schema) -> Table:
    """A frame that merely wraps an array is matched as that array."""
    frame = table.frame
    if schema.array_width and isinstance(frame.columns, pd.RangeIndex) and table.collection is None:
        names = list(_array_columns(frame.shape[1], schema))
        return replace(table, frame=frame.set_axis(names, axis=1))
    return table


def _array_columns(width: int, schema: Schema) -> tuple[Hashable, ...]:
    if width == schema.array_width:
        return array_names(width)
    for columns in (schema.columns, schema.variables):
        if width == len(columns):
            return columns
    raise InputError(
        f"The new rows have {counted(width, 'column')}, but the fit has "
        f"{counted(len(schema.variables), 'variable')}: {named(schema.variables)}."
    )
