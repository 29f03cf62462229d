"""Turning the columns of a frame or an array into a block, by their roles."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, dense
from eigenlens.data.block import Block
from eigenlens.data.guesses import GAP_MARKER, has_own_index
from eigenlens.data.memory import ColumnStack
from eigenlens.data.roles import Roles
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.words import quoted

MOST_STACKED_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class FrameLayout:
    roles: Roles
    own_index: bool = False
    codes: Mapping[Hashable, pd.Series] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, roles: Roles) -> "FrameLayout":
        return cls(roles, has_own_index(table.frame), table.codes)

    @cached_property
    def columns(self) -> list[Hashable]:
        """Those that a block needs."""
        roles = self.roles
        single = [name for name in (roles.label, roles.weights) if name is not None]
        return list(dict.fromkeys([*roles.variables, *roles.extras, *single]))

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
        if roles.with_gap_marker:
            frame = frame.replace({name: {GAP_MARKER: np.nan} for name in roles.with_gap_marker})
        return Block(
            _values(self.numeric(frame), stacked),
            None if start is None else pd.RangeIndex(start, start + len(frame)),
            labels,
            weights,
            frame[roles.extras].reset_index(drop=True) if roles.extras else None,
            number,
        )

    def numeric(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The analysed columns, as numbers."""
        variables = list(self.roles.variables)
        if frame.columns.tolist() != variables:
            frame = frame[variables]
        types = frame.dtypes.tolist()
        if any(dtype.kind not in "iuf" for dtype in set(types)):
            frame = frame.copy(deep=False)
            for name, dtype in zip(variables, types, strict=True):
                if dtype.kind not in "iuf":
                    frame[name] = self._numbers(frame[name])
        return frame

    def _numbers(self, column: pd.Series) -> pd.Series:
        """A column that the user wants as numbers, whatever it seemed to be."""
        if column.name in self.codes:
            return self.codes[column.name].loc[column.index].astype(float)
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0, tz=column.dt.tz)
        if column.dtype.kind == "m":
            return column / pd.Timedelta(days=1)
        if column.dtype.kind in "iufb":
            return column.astype("Float64")
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        strays = column[numbers.isna() & column.notna()]
        if len(strays) or numbers.dtype.kind == "c":
            raise InputError(
                f"Column {quoted(column.name)} is needed as numbers, but it holds "
                f"{quoted((strays if len(strays) else column).iloc[0])}. Mend it or leave it out."
            )
        return numbers.astype(float)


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
    types = set(frame.dtypes.tolist())
    if not all(isinstance(dtype, np.dtype) and dtype.itemsize <= 8 for dtype in types):
        return frame.to_numpy(np.float64, na_value=np.nan)
    if stacked and frame.shape[1] <= MOST_STACKED_COLUMNS:
        columns = [column.to_numpy() for _, column in frame.items()]
        if len(types) > 1 or columns[0].base is None or columns[0].base is not columns[-1].base:
            return ColumnStack(columns, np.result_type(*types))
    return frame.to_numpy()


def _whole_if_possible(column: pd.Series) -> pd.Series:
    """Workbooks and SPSS files store every number as a float, but row 7 is not row 7.0."""
    if column.dtype.kind == "f" and not column.hasnans and (column % 1 == 0).all():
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
            return dense(block.values[:, [self._places[name] for name in names]])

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
