"""Names for the kinds of array that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]

type Values = Any
"""Rows as the user stores them: a NumPy array of any numeric type, or a SciPy CSR array."""

EPSILON = float(np.finfo(np.float64).eps)

may_overflow = np.errstate(over="ignore", invalid="ignore")
"""Decorates arithmetic on new rows, where a sensor's fault code may be the largest float."""


def is_sparse(values: Values) -> bool:
    """Tell a SciPy sparse matrix, without the cost of importing SciPy."""
    return type(values).__module__.startswith("scipy.sparse")


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__") and hasattr(data, "to_delayed")


def dense(values: Values) -> NDArray[Any]:
    """A few rows or columns as a NumPy array."""
    return np.asarray(values.toarray() if is_sparse(values) else values)


def masked_as_gaps(data: Any) -> Any:
    """A masked array, or a list of them, with NaN in the masked cells. All else stays as it is."""
    if isinstance(data, list | tuple) and any(map(np.ma.isMaskedArray, data)):
        data = np.ma.stack(data)
    if not np.ma.is_masked(data):
        return data
    return np.ma.filled(data.astype(np.result_type(data.dtype, np.float32)), np.nan)


def native(values: Any) -> Any:
    """An array or Series in this machine's byte order, which pandas needs and FITS files lack."""
    return values.astype(values.dtype.newbyteorder("=")) if is_swapped(values.dtype) else values


def is_swapped(dtype: Any) -> bool:
    """pandas' own types have no byte order, though some claim a foreign one."""
    return isinstance(dtype, np.dtype) and not dtype.isnative


def ratio(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """Divide, with 0 wherever the denominator is 0: a part of nothing is nothing."""
    result = np.zeros(np.broadcast_shapes(np.shape(numerator), np.shape(denominator)))
    return np.divide(numerator, denominator, out=result, where=np.not_equal(denominator, 0))
