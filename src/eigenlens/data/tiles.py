"""Thin matrix products, cut into tiles.

BLAS first copies its operands into a layout of its own, which takes most of the time when the
result is thin. OpenBLAS on AVX-512 skips that copy for small products, so there a stack of small
products is up to 2.5 times as fast as one large one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats
from eigenlens.threads import blas_architectures

SMALL_PRODUCT = 1_000_000
"""The most multiplications in a product that OpenBLAS does without copying."""
PANEL_COLUMNS = 32
PANEL_ROWS = 128
MOST_PANELS = 5
CACHED_CELLS = 2**17


def tiles_pay() -> bool:
    return not blas_architectures().isdisjoint({"SkylakeX", "Cooperlake", "SapphireRapids"})


def cross_product(rows: NDArray[Any]) -> NDArray[Any]:
    """rows.T @ rows"""
    n, p = rows.shape
    thin = 4 <= p <= MOST_PANELS * PANEL_COLUMNS and n > PANEL_ROWS and n % PANEL_ROWS == 0
    if not (thin and rows.flags.c_contiguous and tiles_pay()):
        return np.asarray(rows.T @ rows)
    stack = rows.reshape(-1, PANEL_ROWS, p)
    result = np.empty((p, p), rows.dtype)
    # A panel as wide as the rows would be seen as symmetric, and go to the copying routine.
    width = PANEL_COLUMNS if p > PANEL_COLUMNS else 16 if p > 16 else p - 1
    for start in range(0, p, width):
        panel = slice(start, start + width)
        product = (stack[:, :, start:].mT @ stack[:, :, panel]).sum(axis=0)
        result[start:, panel], result[panel, start:] = product, product.T
    return result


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
