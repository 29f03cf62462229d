"""Whatever the user passes as data, as either a table or a numeric array."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from eigenlens.arrays import Values, is_dask, is_sparse, is_swapped, masked_as_gaps, native
from eigenlens.data.cluster import on_first_rows
from eigenlens.data.confirming import spread_over
from eigenlens.data.guesses import guess_kinds
from eigenlens.data.long_integers import exact_types
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import named, quoted

FILE_ONLY_OPTIONS = ("sheet", "separator", "decimal", "encoding", "header", "scheduler")


def opened(data: Any, options: ReadOptions) -> Table | Values:
    if isinstance(data, str | os.PathLike):
        from eigenlens.data.files import read_array, read_table

        array = read_array(data, options)
        return read_table(data, options) if array is None else _array(array)
    for option in FILE_ONLY_OPTIONS:
        if getattr(options, option) is not None:
            raise InputError(f"{option} says how to read a file, but the data are not a path.")
    if is_dask(data) and hasattr(data, "npartitions") and hasattr(data, "index"):
        data = data.to_frame() if data.ndim == 1 else data
        if options.transpose:
            raise InputError("A Dask DataFrame cannot be transposed. Use its to_dask_array().")
        return Table(table_of(data._meta).frame, collection=data)
    frame = as_frame(data)
    if frame is None:
        return _array(data).T if options.transpose else _array(data)
    if options.transpose and frame.shape[1] > 1 and frame.dtypes.iloc[0].kind == "O":
        frame = frame.set_index(frame.columns[0])
    return table_of(frame.T if options.transpose else frame)


def path_of(data: Any) -> str | None:
    """None unless the data are given as a path."""
    return os.fspath(data) if isinstance(data, str | os.PathLike) else None


def examined[Finding](table: Table, function: Callable[[Table], Finding]) -> Finding:
    """What `function` finds in a table's first rows. For Dask, it runs where they are."""
    if table.collection is None:
        return function(table)
    doubtful = on_first_rows(table.collection, lambda frame, _: bool(guess_kinds(table_of(frame))))
    partitions = spread_over(table.collection.npartitions) if doubtful else []

    def with_parts(frame: pd.DataFrame, others: Sequence[pd.DataFrame]) -> Finding:
        return function(replace(table_of(frame), parts=[other.__getitem__ for other in others]))

    return on_first_rows(table.collection, with_parts, partitions)


@lru_cache(maxsize=2)
def array_names(count: int) -> tuple[Hashable, ...]:
    return tuple([f"x{number}" for number in range(1, count + 1)])


def table_of(frame: pd.DataFrame) -> Table:
    """A frame as a table, in which numbers held as text or as objects are numbers."""
    # Options and new rows name columns as text, so 1 and "1" are the same name.
    names = frame.columns.map(str) if frame.columns.dtype.name == "object" else frame.columns
    if not names.is_unique:
        repeated = names[names.duplicated()].unique()
        raise InputError(f"Several columns are called {named(repeated)}. Give each its own name.")
    if frame.shape[1] == 0:
        raise InputError("The table has no columns.")
    types = set(frame.dtypes.tolist())
    if any(dtype.kind == "c" for dtype in types):
        name = next(name for name, dtype in frame.dtypes.items() if dtype.kind == "c")
        raise InputError(f"Column {quoted(name)} holds complex numbers. PCA needs real ones.")
    if any(map(is_swapped, types)):
        frame = frame.apply(native)
    # pandas cannot hash extended floats, which no fit has a use for.
    if np.dtype(np.longdouble) in types - {np.dtype(float)}:
        frame = frame.astype({n: float for n, t in frame.dtypes.items() if t == np.longdouble})
    if not any(dtype.kind == "O" for dtype in types):
        return Table(frame)
    from eigenlens.data.files import numbers_from_text

    frame = frame.infer_objects()
    nested = [name for name, dtype in frame.dtypes.items() if dtype.type in (list, dict)]
    for name in frame.columns[[is_object_dtype(dtype) for dtype in frame.dtypes.tolist()]]:
        cells = frame[name].dropna()
        if cells.empty and len(frame):
            frame[name] = np.nan
        elif len(cells) and not isinstance(cells.iloc[0], Hashable):
            nested.append(name)
    table = numbers_from_text(frame.drop(columns=nested) if nested else frame)
    notes = [f"Left out {named(nested)}: each cell holds a list or a record."] if nested else []
    return replace(table, notes=(*notes, *table.notes))


def as_frame(data: Any) -> pd.DataFrame | None:
    """None unless the data have named columns."""
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data) if data.dtype.names else None
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "collect_schema") and not hasattr(data, "__arrow_c_stream__"):
        raise InputError("A polars LazyFrame has no rows yet. Pass its collect(), or its file.")
    if hasattr(data, "to_frame"):
        return as_frame(data.to_frame())
    if isinstance(data, list | tuple) and data and all(map(_has_names, data)):
        return pd.DataFrame([row._asdict() if hasattr(row, "_asdict") else row for row in data])
    if isinstance(data, Mapping) and not is_sparse(data):
        try:
            return pd.DataFrame(data)
        except ValueError as error:
            raise InputError(f"The mapping does not make a table: {error}.") from error
    if hasattr(data, "__arrow_c_stream__"):
        return _from_arrow(data)
    return None


def _has_names(row: Any) -> bool:
    return isinstance(row, Mapping | pd.Series) or hasattr(row, "_asdict")


def _from_arrow(data: Any) -> pd.DataFrame:
    import pyarrow as pa

    try:
        table = pa.table(data)
        # Lists and records are left out anyway, and not all of them can be converted.
        for place, field in enumerate(table.schema):
            if pa.types.is_nested(field.type):
                table = table.set_column(place, field.name, pa.repeat(pa.scalar([0]), len(table)))
        return table.to_pandas(
            split_blocks=True, date_as_object=False, types_mapper=exact_types(table)
        )
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"A column has a type that cannot be read: {error}.") from error


def _array(data: Any) -> Values:
    values = data if is_sparse(data) or is_dask(data) else _numeric_array(data)
    if values.ndim != 2:
        raise InputError(
            f"The data must have rows and columns, but their shape is {values.shape}."
            + (" For more axes, use tensor PCA." if values.ndim > 2 else "")
        )
    if values.dtype.kind not in "biuf":
        raise InputError(f"The array holds values of type {values.dtype}, not real numbers.")
    if 0 in values.shape[1:]:
        raise InputError("The array has no columns.")
    return values.compute_chunk_sizes() if np.isnan(values.shape[1]) else values


def _numeric_array(data: Any) -> Any:
    try:
        data = masked_as_gaps(data)
        values = data if isinstance(data, np.memmap) else np.asarray(data)
        if values.dtype.kind in "OUS" or (values.dtype.kind == "f" and values.itemsize > 8):
            return values.astype(np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The data, of type {type(data).__name__}, are not a table of numbers: {error}. "
            "Pass a path, a DataFrame or a 2-D array."
        ) from error
    return values
