"""New rows, matched to the columns of a fit."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from eigenlens.arrays import is_sparse
from eigenlens.data.block import Block
from eigenlens.data.guesses import guess_kinds, guess_label
from eigenlens.data.layout import FrameLayout
from eigenlens.data.opening import array_names, examined, opened
from eigenlens.data.roles import Roles
from eigenlens.data.source import Source
from eigenlens.data.sources import array_source, table_source
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import counted, named, quoted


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
    """How many columns the input had, if it was an array or a file with no header."""


def open_new_rows(
    data: Any, schema: Schema, options: ReadOptions, threads: int | None
) -> tuple[Source, tuple[str, ...]]:
    """The rows, with any set-aside columns that they have as `extras`, and notes on reading."""
    content = opened(_as_rows(data), options)
    if not isinstance(content, Table):
        columns = _array_columns(content.shape[1], schema)
        roles = _roles({str(name): name for name in columns}, schema)
        source = array_source(content, columns, roles, options.scheduler)
        return replace(source, threads=threads), ()
    known, notes = _matched(content, schema)
    layout = examined(content, partial(_layout_of, _roles(known, schema)))
    source = replace(table_source(content, layout, options.scheduler), threads=threads)
    if any(known.get(str(name), name) != name for name in schema.set_aside):
        source = source.then(partial(_renamed, {own: name for name, own in known.items()}))
    return source, (*content.notes, *notes)


def _layout_of(roles: Roles, table: Table) -> FrameLayout:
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
        return data.reshape(1, -1) if data.ndim == 1 else data
    if isinstance(data, pd.Series):
        return pd.DataFrame([data.to_dict()], index=None if data.name is None else [data.name])
    if isinstance(data, Mapping) and not any(map(is_list_like, data.values())):
        return pd.DataFrame([data])
    if isinstance(data, np.ndarray | list | tuple) and len(data) and not is_list_like(data[0]):
        return data if getattr(getattr(data, "dtype", None), "names", None) else [data]
    return data


def _roles(known: Mapping[str, Hashable], schema: Schema) -> Roles:
    """`known` has the new rows' columns, under the names by which they are matched."""
    if absent := [name for name in schema.variables if str(name) not in known]:
        fitted = set(map(str, schema.columns))
        others = {name.strip().casefold(): name for name in known if name not in fitted}
        instead = f"; instead they have {named(others.values())}" if others else ""
        alike = (
            f", letter for letter: rename {quoted(other)} to {quoted(name)}"
            for name in absent
            if (other := others.get(str(name).strip().casefold()))
        )
        raise InputError(
            f"The new rows lack {named(absent)}{instead}. "
            f"Columns are matched by name{next(alike, '')}."
        )
    return Roles(
        variables=tuple(known[str(name)] for name in schema.variables),
        label=None if schema.label is None else known.get(str(schema.label)),
        numbers=tuple(known[str(name)] for name in schema.set_aside if str(name) in known),
    )


def _matched(table: Table, schema: Schema) -> tuple[dict[str, Hashable], list[str]]:
    """The table's columns by the fit's names, and notes. Where neither has names, places count."""
    columns = table.frame.columns.tolist()
    if table.has_header and not (schema.array_width and _merely_count(columns)):
        return _by_name(columns, schema), []
    places = all(re.fullmatch(r"x\d+", str(name)) for name in schema.columns)
    if not (places or _merely_count(schema.columns)):
        raise InputError(
            f"The file has no header, and columns are matched by name. "
            f"Add one that names {named(schema.variables)}."
        )
    kinds = {name: kind for name, kind in guess_kinds(table).items() if name not in table.faults}
    if len(columns) not in (schema.array_width, len(schema.columns), len(schema.variables)):
        columns = [name for name in columns if name not in kinds]
    known = dict(zip(map(str, _array_columns(len(columns), schema)), columns, strict=True))
    used = {known.get(str(name)) for name in schema.columns}
    unused = [name for name in table.frame.columns.tolist() if name not in used]
    leaving = f", leaving out {named(unused)}" if unused else ""
    notes = [f"Matched the columns in order{leaving}."]
    if odd := [name for name in kinds if name in used]:
        notes.append(
            f"Column {quoted(odd[0])} is taken for a variable, but seems to hold "
            f"{kinds[odd[0]].value}. Check that the columns stand as they did in the fit."
        )
    return known, notes


def _by_name(columns: list[Hashable], schema: Schema) -> dict[str, Hashable]:
    known = {str(name): name for name in columns}
    fitted = set(map(str, schema.columns))
    if absent := fitted - known.keys():
        spare = {_in_any_format(text): text for text in known if text not in fitted}
        for text in sorted(absent):
            if (other := spare.pop(_in_any_format(text), None)) is not None:
                known[text] = known.pop(other)
    return known


def _in_any_format(name: str) -> str:
    """Formats spell 400.0, a date, and the levels ('mass', 'min') each in their own way."""
    if re.fullmatch(r"\(.+, .+\)", name):
        name = " ".join(level.strip("'") for level in name[1:-1].split(", "))
    return re.sub(r"(?<![^ ])(-?\d+)\.0$", r"\1", name).removesuffix(" 00:00:00")


def _merely_count(names: Sequence[Hashable]) -> bool:
    """As pandas names the columns of an array."""
    return all(str(name) == str(place) for place, name in enumerate(names))


def _renamed(names: Mapping[Hashable, str], block: Block) -> Block:
    assert block.extras is not None
    return replace(block, extras=block.extras.rename(columns=names))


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
