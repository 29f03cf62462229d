"""Values that the user gives beside the table, one for each row, and rows named by label."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlens.arrays import Mask, native
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.words import counted

LONG_TEXT = 2000


def with_weights(source: Source, weights: Any) -> Source:
    source, pick = _picker(source, weights, "weights", float)
    return source.then(lambda block: replace(block, weights=pick(block)))


def with_extra(
    source: Source, name: Hashable, values: Any, option: str, kind: Any = None
) -> Source:
    """Add `values` to each block's supplementary columns, under `name`."""
    source, pick = _picker(source, values, option, kind)
    columns = _column_index(name)

    def add(block: Block) -> Block:
        if block.extras is None:
            return replace(block, extras=pd.DataFrame(pick(block), columns=columns, copy=False))
        extras = block.extras.copy(deep=False)
        extras[name] = pick(block)
        return replace(block, extras=extras)

    return source.then(add)


def has_label(labels: pd.Index, wanted: Sequence[Hashable]) -> Mask:
    """Which labels are wanted. The text '7', as typed in a terminal, finds the number 7."""
    texts = [str(label) for label in wanted]
    if labels.dtype.kind in "iuf":
        return np.asarray(labels.isin(pd.to_numeric(texts, errors="coerce")))
    if isinstance(labels.dtype, pd.StringDtype) and not labels.hasnans:
        return np.asarray(labels.isin(texts))
    labels = labels.to_flat_index()
    same = labels.astype(object).isin(wanted)
    return np.asarray(
        same | (labels.map(str) if labels.dtype == object else labels.astype(str)).isin(texts)
    )


def _picker(
    source: Source, values: Any, option: str, kind: Any
) -> tuple[Source, Callable[[Block], Any]]:
    """A Series is matched by label, and anything else by position."""
    source = source.numbered()
    array = _own_copy(values, option, kind)
    if isinstance(values, pd.Series) and values.index.is_unique:
        series = pd.Series(array, values.index, copy=False)
        return source, lambda block: _by_label(series, block)
    if array.shape != (source.n_rows,):
        raise InputError(
            f"{option} must give one value for each of the {counted(source.n_rows or 0, 'row')}, "
            f"but its shape is {array.shape}."
        )
    if isinstance(values, pd.Series):
        index = values.index
        if source.reduce(lambda block: int(not index[block.positions].equals(block.labels))):
            raise InputError(f"The labels of {option} repeat, so they cannot be matched to rows.")

    def by_position(block: Block) -> Any:
        positions = block.positions
        if isinstance(positions, pd.RangeIndex) and positions.step == 1:
            return array[positions.start : positions.stop]
        return array[np.asarray(positions)]

    return source, by_position


def _own_copy(values: Any, option: str, kind: Any) -> Any:
    """Text and categories keep their pandas type, since making an object of each cell is slow."""
    dtype = getattr(values, "dtype", None)
    if kind is None and isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
        return pd.array(values, copy=True)
    if kind is None and _is_long_text(values):
        return _categorical(values)
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(kind or object), np.nan)
        labelled = isinstance(values, pd.Series | pd.Index)
        array = np.array(values.astype(kind) if kind and labelled else values, kind)
        if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
            # NumPy would spell out a gap among text as "nan".
            array = np.array(values, object)
    except (ValueError, TypeError) as error:
        raise InputError(f"{option} must be a column's name or numbers: {error}.") from error
    return native(array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array)


def _is_long_text(values: Any) -> bool:
    plain = type(values) is np.ndarray and values.dtype.kind == "U" and values.ndim == 1
    return plain and len(values) >= LONG_TEXT and values.itemsize > 0


def _categorical(text: NDArray[np.str_]) -> pd.Categorical:
    """Arrow hashes the cells' bytes ten times as fast as pandas converts them."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(np.ascontiguousarray(text))]
    coded = pa.Array.from_buffers(pa.binary(text.itemsize), len(text), buffers).dictionary_encode()
    found = np.frombuffer(coded.dictionary.buffers()[1], text.dtype, len(coded.dictionary))
    levels, ranks = np.unique(found, return_inverse=True)
    codes = ranks.astype(np.min_scalar_type(-len(levels))).take(coded.indices.to_numpy())
    return pd.Categorical.from_codes(codes, pd.Index(levels.tolist()), validate=False)


@lru_cache(maxsize=8, typed=True)
def _column_index(name: Hashable) -> pd.Index:
    """Making and searching one takes a fifth of a small fit."""
    return pd.Index([name], object, tupleize_cols=False)


def _by_label(series: pd.Series, block: Block) -> Any:
    positions, found = block.positions, series
    if isinstance(positions, pd.RangeIndex):
        found = series.iloc[positions.start : positions.stop]
    if not found.index.equals(block.labels):
        found = series.reindex(block.labels)
    return found.to_numpy() if isinstance(found.dtype, np.dtype) else found.array
