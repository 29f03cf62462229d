"""Matrix products, cut into tiles.

BLAS first copies its operands into a layout of its own. OpenBLAS on AVX-512 skips that copy for
small products, so there a stack of small products beats one large one: by a third if the rows
start on cache lines, and by up to 2.5 times if the result is thin.
"""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from eigenlens.arrays import Floats
from eigenlens.threads import blas_architectures

SMALL_PRODUCT = 1_000_000
"""The most multiplications in a product that OpenBLAS does without copying."""
LINE_BYTES = 64
CACHED_CELLS = 2**17
# Multiples of the 6 x 32 cells that OpenBLAS keeps in registers.
TILE_HEIGHT, TILE_WIDTH = 24, 32
# Cross-products of up to THIN columns are stacked by rows, and up to BROAD ones by columns.
THIN, THIN_ROWS = 160, 128
BROAD, BROAD_ROWS = 2048, 512
NARROW = 12
"""Rows this short are quicker to weigh and multiply when they are held by column."""


def tiles_pay() -> bool:
    return not blas_architectures().isdisjoint({"SkylakeX", "Cooperlake", "SapphireRapids"})


def aligned(rows: int, columns: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """An empty array that starts on a cache line, as does each row unless they are thin."""
    line = LINE_BYTES // np.dtype(dtype).itemsize
    # Rows an odd number of lines apart do not compete for the same places in the cache.
    stride = columns if columns <= THIN else (-(-columns // line) | 1) * line
    cells = np.empty(rows * stride + line, dtype)
    start = -cells.__array_interface__["data"][0] % LINE_BYTES // cells.itemsize
    return cells[start : start + rows * stride].reshape(rows, stride)[:, :columns]


def is_broad(columns: int, dtype: DTypeLike) -> bool:
    """Whether `cross_product` is best given `aligned` runs of BROAD_ROWS rows."""
    return THIN < columns <= BROAD and dtype == np.float64 and tiles_pay()


def is_small(inner: int, columns: int) -> bool:
    """Whether `product` uses tiles for a right side of this shape."""
    multiplications = TILE_HEIGHT * inner * min(columns, TILE_WIDTH)
    return columns > 1 and multiplications <= SMALL_PRODUCT and tiles_pay()


def cross_product(runs: Iterable[NDArray[Any]], columns: int, dtype: DTypeLike) -> Floats:
    """The sum of rows.T @ rows over one run or more. Each may be overwritten by the next."""
    if is_broad(columns, dtype):
        return _broad_cross_product(runs, columns)
    parts = map(_thin_cross_product, runs)
    return reduce(operator.iadd, parts, next(parts).astype(np.float64, copy=False))


def stacked_cross_products(tiles: NDArray[Any], owners: NDArray[Any]) -> NDArray[Any]:
    """For each row of `owners`, the sum of tile.T @ tile over the tiles that it marks with 1."""
    p = tiles.shape[2]
    result = np.empty((len(owners), p, p), tiles.dtype)
    # A panel as wide as the rows would be seen as symmetric, and go to the copying routine.
    width = p if not tiles_pay() else TILE_WIDTH if p > TILE_WIDTH else 16 if p > 16 else p - 1 or 1
    for start in range(0, p, width):
        panel = slice(start, start + width)
        each = tiles[:, :, start:].mT @ tiles[:, :, panel]
        summed = (owners @ each.reshape(len(tiles), -1)).reshape(len(owners), p - start, -1)
        result[:, start:, panel], result[:, panel, start:] = summed, summed.mT
    return result


def product(left: NDArray[Any], right: NDArray[Any], out: NDArray[Any]) -> None:
    """out = left @ right, for a `right` that is small enough to stay in the cache."""
    (rows, inner), columns = left.shape, right.shape[1]
    done = rows - rows % TILE_HEIGHT if rows > 8 * TILE_HEIGHT and is_small(inner, columns) else 0
    if done:
        width = min(columns, TILE_WIDTH)
        covered = columns - columns % width
        strips = left[:done].reshape(-1, TILE_HEIGHT, inner)
        results = out[:done].reshape(-1, TILE_HEIGHT, columns, copy=False)
        np.matmul(
            strips[:, None],
            _panels(right[:, :covered], width),
            out=_panels(results[..., :covered], width),
        )
        np.matmul(strips, right[:, covered:], out=results[..., covered:])
    np.matmul(left[done:], right, out=out[done:])


def there_and_back(
    rows: Floats, vectors: Floats, adjust: Callable[[slice, Floats], Floats]
) -> Floats:
    """S.T @ rows, where S is rows @ vectors after `adjust(run, S[run])` of each run of rows."""
    (n, p), count = rows.shape, vectors.shape[1]
    height = 32 if rows.strides[0] > rows.strides[1] else 128
    across = -(-p * height * count // SMALL_PRODUCT)
    width = p // across
    done, covered = (n - n % height if width >= 64 and tiles_pay() else 0), across * width
    result: Floats = adjust(slice(done, n), rows[done:] @ vectors).T @ rows[done:]

    tiled_vectors = vectors[:covered].reshape(across, width, count)
    tiled_result = np.zeros((across, count, width))
    step = height * max(1, CACHED_CELLS // (height * p))
    for start in range(0, done, step):
        run = slice(start, min(start + step, done))
        tiles = rows[run, :covered].reshape(-1, height, across, width).swapaxes(1, 2)
        scores = (tiles @ tiled_vectors).sum(axis=1).reshape(-1, count)
        if covered < p:
            scores += rows[run, covered:] @ vectors[covered:]
        scores = adjust(run, scores)
        for part in scores.reshape(-1, 1, height, count).mT @ tiles:
            tiled_result += part
        if covered < p:
            result[:, covered:] += scores.T @ rows[run, covered:]
    result[:, :covered] += tiled_result.swapaxes(0, 1).reshape(count, covered)
    return result


def _panels(matrix: NDArray[Any], width: int) -> NDArray[Any]:
    """A view of the columns in groups of `width`, as a stack."""
    *rows, columns = matrix.shape
    return matrix.reshape(*rows, columns // width, width).swapaxes(-2, -3)


def _broad_cross_product(runs: Iterable[Floats], columns: int) -> Floats:
    """Each panel of columns stays in the cache while the strips from its diagonal down pass by."""
    corner, starts = columns % TILE_HEIGHT, range(0, columns, TILE_WIDTH)
    # One allocation, since fresh memory comes far quicker in large pieces.
    sums, free = [], np.zeros((columns + 2 * TILE_WIDTH) ** 2 // 2)
    for start in starts:
        count = -(-(columns - max(start, corner)) // TILE_HEIGHT)
        used, free = np.split(free, [count * TILE_HEIGHT * min(TILE_WIDTH, columns - start)])
        sums.append(used.reshape(count, TILE_HEIGHT, -1))
    total, tiles = np.zeros((columns, columns)), aligned(columns, TILE_WIDTH).ravel()
    for rows in runs:
        total[:corner, :corner] += rows[:, :corner].T @ rows[:, :corner]
        strips = _panels(rows[:, corner:], TILE_HEIGHT).mT
        for start, summed in zip(starts, sums, strict=True):
            panel, out = rows[:, start : start + TILE_WIDTH], tiles[: summed.size]
            summed += np.matmul(strips[-len(summed) :], panel, out=out.reshape(summed.shape))
    for start, summed in zip(starts, sums, strict=True):
        below, across = summed.reshape(-1, summed.shape[2]), slice(start, start + TILE_WIDTH)
        total[-len(below) :, across], total[across, -len(below) :] = below, below.T
    return total


def _thin_cross_product(rows: NDArray[Any]) -> NDArray[Any]:
    n, p = rows.shape
    if 1 < p <= NARROW and n > 2 * THIN_ROWS and rows.strides[0] == rows.itemsize:
        # Without one of the columns, the product escapes the symmetric routine, which is slower.
        result = np.empty((p, p), rows.dtype)
        result[1:] = rows[:, 1:].T @ rows
        result[0, 0], result[0, 1:] = rows[:, 0] @ rows[:, 0], result[1:, 0]
        return result
    if not (4 <= p <= THIN and n > 2 * THIN_ROWS and rows.flags.c_contiguous and tiles_pay()):
        return np.asarray(rows.T @ rows)
    done = n - n % THIN_ROWS
    tiles = rows[:done].reshape(-1, THIN_ROWS, p)
    result = stacked_cross_products(tiles, np.ones((1, len(tiles)), rows.dtype))[0]
    return np.asarray(result + rows[done:].T @ rows[done:] if done < n else result)
