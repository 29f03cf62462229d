"""Turning the columns of a frame or an array into a block, by their roles."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, dense, native
from eigenlens.data.block import Block
from eigenlens.data.guesses import has_own_index
from eigenlens.data.long_integers import exact_values
from eigenlens.data.memory import ColumnStack
from eigenlens.data.roles import Roles
from eigenlens.data.table import Check, Table, columns_of, places_of

MOST_STACKED_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class FrameLayout:
    roles: Roles
    own_index: bool = False
    codes: Mapping[Hashable, pd.Series] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()

    @classmethod
    def of(cls, table: Table, roles: Roles) -> FrameLayout:
        guesses = [roles.guesses] if roles.guesses and roles.guesses.kinds else []
        return cls(roles, has_own_index(table.frame), table.codes, (*table.checks, *guesses))

    @cached_property
    def columns(self) -> list[Hashable]:
        """Those that a block and the checks need."""
        roles = self.roles
        single = [name for name in (roles.label, roles.weights) if name is not None]
        guessed = roles.guesses.kinds if roles.guesses else ()
        return list(dict.fromkeys([*roles.variables, *roles.extras, *single, *guessed]))

    def look(self, frame: pd.DataFrame, number: int) -> list[Any]:
        """With `judge`, all the `checks` as one."""
        return [check.look(frame, number) for check in self.checks]

    def judge(self, findings: Sequence[list[Any]]) -> None:
        for check, own in zip(self.checks, zip(*findings, strict=True), strict=True):
            check.judge(own)

    def block(
        self, frame: pd.DataFrame, number: int = 0, start: int | None = 0, stacked: bool = False
    ) -> Block:
        """With `stacked`, the values may be a `ColumnStack`, for a source to slice."""
        roles = self.roles
        labels = frame.index if self.own_index else None
        if roles.label is not None:
            labels = pd.Index(_whole_if_possible(frame[roles.label]))
        weights = None
        if roles.weights is not None:
            weights = self._numbers(frame[roles.weights]).to_numpy(float, True, np.nan)
        return Block(
            _values(self.numeric(frame), stacked),
            None if start is None else pd.RangeIndex(start, start + len(frame)),
            labels,
            weights,
            columns_of(frame, roles.extras).reset_index(drop=True) if roles.extras else None,
            number,
        )

    def numeric(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The analysed columns, as numbers."""
        variables = list(self.roles.variables)
        frame = columns_of(frame, variables)
        types = frame.dtypes.tolist()
        if any(dtype.kind not in "iuf" for dtype in set(types)):
            frame = frame.copy(deep=False)
            for name, dtype in zip(variables, types, strict=True):
                if dtype.kind not in "iuf":
                    frame[name] = self._numbers(frame[name])
        return frame

    def precision(self, frame: pd.DataFrame) -> Floats:
        """The relative rounding of each variable. Text and dates become float64."""
        stored = frame.dtypes.tolist()
        types = [stored[place] for place in places_of(frame, self.roles.variables)]
        return precision_of([dtype if dtype.kind in "iuf" else np.dtype(float) for dtype in types])

    def _numbers(self, column: pd.Series) -> pd.Series:
        """A column that the user wants as numbers, whatever it seemed to be."""
        if column.name in self.codes:
            return self.codes[column.name].loc[column.index].astype(float)
        column = _flags_or_dates(column)
        if column.dtype.kind == "M":
            column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
        if column.dtype.kind == "m":
            return column / pd.Timedelta(days=1)
        if column.dtype.kind in "iufb" or pd.api.types.infer_dtype(column) == "boolean":
            return column.astype("Float64")
        from eigenlens.data.files import strict_numbers

        return pd.Series(strict_numbers(column.to_frame())[:, 0], column.index)


def _flags_or_dates(column: pd.Series) -> pd.Series:
    """A file spells these out. Only ISO dates are read, since 01/02/2024 is ambiguous."""
    if column.dtype.kind != "O":
        return column
    text = column.astype("str").str.lower()
    cells = text.dropna()
    if cells.isin(["true", "false"]).all():
        return (text == "true").astype(float).where(text.notna())
    if cells.str.match(r"\d{4}-\d\d-\d\d").all():
        dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
        return dates if dates.count() == len(cells) else column
    return column


def precision_of(types: Sequence[Any]) -> Floats:
    """The relative rounding of each column's type. Integers are exact."""
    by_type = {
        dtype: float(np.finfo(f"f{min(dtype.itemsize, 8)}").eps) if dtype.kind == "f" else 0.0
        for dtype in map(_plain_type, set(types))
    }
    if len(by_type) == 1:
        return np.full(len(types), max(by_type.values()))
    return np.array([by_type[_plain_type(dtype)] for dtype in types])


def _plain_type(dtype: Any) -> Any:
    return getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))


def _values(frame: pd.DataFrame, stacked: bool) -> Any:
    each = frame.dtypes.tolist()
    types = set(each)
    plain = all(isinstance(dtype, np.dtype) and dtype.itemsize <= 8 for dtype in types)
    if (len(types) > 1 or not plain) and (exact := exact_values(frame, each)) is not None:
        return exact
    if not plain:
        return frame.to_numpy(np.float64, na_value=np.nan)
    if stacked and frame.shape[1] <= MOST_STACKED_COLUMNS:
        columns = [column.to_numpy() for _, column in frame.items()]
        if len(types) > 1 or columns[0].base is None or columns[0].base is not columns[-1].base:
            return ColumnStack(columns, np.result_type(*types))
    return frame.to_numpy()


def _whole_if_possible(column: pd.Series) -> pd.Series:
    """Workbooks and SPSS files store every number as a float, but row 7 is not row 7.0."""
    if column.dtype.kind != "f":
        return column
    if column.dtype != np.float32:
        # pandas can index neither by half floats, nor take the remainder of Arrow's.
        column = column.astype(float)
    if not column.hasnans and (column % 1 == 0).all():
        return column.astype(np.int64) if abs(column).max() < 2**63 else column
    return column


@dataclass(frozen=True, eq=False)
class ArrayLayout:
    """The step that gives the columns of an array their roles."""

    roles: Roles
    columns: Sequence[Hashable]

    def __call__(self, block: Block) -> Block:
        roles = self.roles

        def taken(names: Sequence[Hashable]) -> Any:
            return native(dense(block.values[:, [self._places[name] for name in names]]))

        result = block.variables(np.array([self._places[name] for name in roles.variables]))
        if roles.label is not None:
            labels = _whole_if_possible(pd.Series(taken([roles.label])[:, 0], name=roles.label))
            result = replace(result, own_labels=pd.Index(labels))
        if roles.weights is not None:
            result = replace(result, weights=taken([roles.weights])[:, 0].astype(float))
        if roles.extras:
            result = replace(result, extras=pd.DataFrame(taken(roles.extras), columns=roles.extras))
        return result

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: place for place, name in enumerate(self.columns)}
