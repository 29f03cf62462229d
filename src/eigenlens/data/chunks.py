"""Centring dense rows in runs that stay in the cache, at the speed of reading them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats
from eigenlens.data.tiles import BROAD_ROWS, NARROW, THIN, THIN_ROWS, aligned, is_broad

CHUNK_BYTES = 2**20
LEAST_PRODUCT_ROWS = 1024
NARROW_UNWEIGHTED = 7
EXACT_INTEGERS = 2.0**52
# NumPy copies rows shorter than its buffer before it subtracts, which takes twice as long.
BUFFER_CELLS = 512


def deviations(values: NDArray[Any], origin: NDArray[Any], out: Any = None) -> Floats:
    """`values - origin`, exact also for integers that a float cannot hold."""
    if values.dtype.kind in "iu" and values.itemsize == 8 and abs(origin).max() > EXACT_INTEGERS:
        out = np.subtract((values >> 32) * 2.0**32, origin, out=out)
        out += values & 0xFFFFFFFF
        return out  # type: ignore[no-any-return]
    if out is None:
        out = np.empty(values.shape) if values.itemsize > 8 else None
        return np.subtract(values, origin, out=out)  # type: ignore[no-any-return]
    with np.errstate():
        np.setbufsize(BUFFER_CELLS)
        if _by_column(values) or _by_column(out):
            np.subtract(values.T, origin[:, None], out=out.T)
        else:
            np.subtract(values, origin, out=out)
    return out  # type: ignore[no-any-return]


def centred_chunks(
    values: NDArray[Any], origin: NDArray[Any], least_rows: int = 16
) -> Iterator[tuple[slice, Floats]]:
    """Cache-sized runs of `values - origin`. Each overwrites the last, in one reused buffer."""
    n, p = values.shape
    rows = max(CHUNK_BYTES // (p * origin.itemsize) // THIN_ROWS * THIN_ROWS, least_rows)
    if 4 * n <= rows:
        return iter([(slice(0, n), deviations(values, origin))])
    rows = min(rows, n)
    if _by_column(values):
        return centred_into(aligned(p, rows, origin.dtype).T, values, origin)
    return centred_into(aligned(rows, p, origin.dtype), values, origin)


def chunks_for_products(
    values: NDArray[Any], origin: NDArray[Any], weighted: bool
) -> Iterator[tuple[slice, Floats]]:
    """As `centred_chunks`, in the shape whose cross-products are quickest."""
    n, p = values.shape
    if n >= LEAST_PRODUCT_ROWS and p <= (NARROW if weighted else NARROW_UNWEIGHTED):
        rows = min(CHUNK_BYTES // (2 * p * origin.itemsize), n)
        return centred_into(aligned(p, rows, origin.dtype).T, values, origin)
    if is_broad(p, origin.dtype):
        return centred_into(aligned(BROAD_ROWS, p), values, origin)
    return centred_chunks(values, origin, max(LEAST_PRODUCT_ROWS, p))


def _by_column(values: NDArray[Any]) -> bool:
    return abs(values.strides[0]) < abs(values.strides[1])  # type: ignore[no-any-return]


def centred_into(
    buffer: NDArray[Any], values: NDArray[Any], origin: NDArray[Any]
) -> Iterator[tuple[slice, Floats]]:
    """As `centred_chunks`, in runs of the length and memory order of `buffer`."""
    n, p = values.shape
    # NumPy loops over the last axis, which is slow when short, so many rows are taken as one.
    foldable = p <= THIN and values.flags.c_contiguous and buffer.flags.c_contiguous
    folded = np.tile(origin, THIN_ROWS) if foldable else None
    for start in range(0, n, len(buffer)):
        run = slice(start, min(start + len(buffer), n))
        rows, chunk = values[run], buffer[: run.stop - start]
        done = 0 if folded is None else len(rows) - len(rows) % THIN_ROWS
        if folded is not None and done:
            shape = (-1, len(folded))
            deviations(rows[:done].reshape(shape), folded, chunk[:done].reshape(shape))
        if done < len(rows):
            deviations(rows[done:], origin, chunk[done:])
        yield run, chunk
