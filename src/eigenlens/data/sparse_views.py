"""Views of a CSR array. SciPy's own slicing and transposing would copy part of a larger one."""

from typing import Any

from eigenlens.arrays import Values


def sparse_rows(values: Values, rows: slice) -> Values:
    cells = slice(values.indptr[rows.start], values.indptr[rows.stop])
    starts = values.indptr[rows.start : rows.stop + 1] - values.indptr[rows.start]
    shape = (rows.stop - rows.start, values.shape[1])
    return _view(type(values), shape, values.data[cells], values.indices[cells], starts)


def sparse_transpose(values: Values) -> Values:
    from scipy.sparse import csc_array

    return _view(csc_array, values.shape[::-1], values.data, values.indices, values.indptr)


def _view(kind: Any, shape: tuple[int, int], data: Any, indices: Any, starts: Any) -> Values:
    view = kind(shape, dtype=data.dtype)
    view.data, view.indices, view.indptr = data, indices, starts
    return view
