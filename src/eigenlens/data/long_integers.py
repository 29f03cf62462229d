"""Integers with more digits than a float64 has, in tables that are not integers throughout."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Values
from eigenlens.errors import InputError
from eigenlens.words import quoted

LONG_INTEGER = 2**53
HARMLESS_RANGE = 1e-5
"""Over a range of this part of their size, rounding stays ten digits below the spread."""
_NULLABLE = {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}


def exact_values(frame: pd.DataFrame, types: list[Any]) -> Values | None:
    """The cells as extended floats, which hold any integer. None if float64 would do."""
    types = [getattr(dtype, "subtype", dtype) for dtype in types]
    wide = [n for n, dtype in enumerate(types) if dtype.kind in "iu" and dtype.itemsize == 8]
    if not wide or not len(frame):
        return None
    # Where rounding matters, all the cells are about as large as the first.
    first = frame.iloc[:1].take(wide, axis=1).to_numpy(float, na_value=np.inf)[0]
    long = [n for n, cell in zip(wide, first.tolist(), strict=True) if abs(cell) > LONG_INTEGER / 2]
    long = [n for n in long if _rounding_matters(frame.iloc[:, n].dropna().to_numpy())]
    if not long:
        return None
    if np.finfo(np.longdouble).nmant < 63:
        raise _refusal(frame.columns[long[0]], "beside other types")
    values = frame.to_numpy(float, na_value=np.nan).astype(np.longdouble)
    for n in long:
        column = frame.iloc[:, n]
        values[column.notna(), n] = column.dropna().to_numpy()
    return values


def exact_types(table: Any) -> Any:
    """The `types_mapper` for an Arrow table, whose integers would turn into floats at a null."""
    for kind, column in zip(table.schema.types, table.columns, strict=True):
        if (
            column.null_count
            and str(kind) in _NULLABLE
            and _rounding_matters(column.drop_null().to_numpy())
        ):
            return lambda kind: _NULLABLE.get(str(kind))
    return None


def float_rows(values: Values) -> Values:
    """Any sparse matrix as a CSR array of float64."""
    from scipy.sparse import csr_array

    rows = csr_array(values)
    if rows.dtype.kind in "iu" and rows.dtype.itemsize == 8:
        columns, counts = np.unique_counts(rows.indices[np.abs(rows.data) > LONG_INTEGER])
        # A single zero gives a column a range as large as its values.
        for column in columns[counts >= rows.shape[0]].tolist():
            if _rounding_matters(rows[:, [column]].toarray()):
                raise _refusal(f"x{column + 1}", "in a sparse matrix")
    return rows.astype(np.float64, copy=False)


def refuse_rounding(names: Sequence[Hashable], low: Values, high: Values, where: str) -> None:
    """Before extended floats with these bounds become float64."""
    if low.itemsize > 8:
        for column in np.flatnonzero(low < high).tolist():
            if _rounding_matters(np.array([low[column], high[column]])):
                raise _refusal(names[column], where)


def _rounding_matters(integers: Values) -> bool:
    if not len(integers):
        return False
    low, high = int(integers.min()), int(integers.max())
    size = max(-low, high)
    return size > LONG_INTEGER and 0 < high - low < HARMLESS_RANGE * size


def _refusal(name: Hashable, where: str) -> InputError:
    return InputError(
        f"Column {quoted(name)} holds integers beyond 2^53 whose last digits matter, and would be "
        f"lost {where}. Subtract a number near their mean first."
    )
