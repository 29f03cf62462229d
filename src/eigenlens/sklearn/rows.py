"""Linear maps of the rows, at the speed of a bare matrix product."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Values, dense, is_sparse
from eigenlens.data.block import Block
from eigenlens.data.census import refuse_infinities
from eigenlens.data.memory import MemorySource
from eigenlens.data.scaling import FAR_FROM_ZERO
from eigenlens.data.tiles import CACHED_CELLS, TILE_HEIGHT, is_small, product
from eigenlens.model import projection
from eigenlens.sklearn.solution import Solution
from eigenlens.threads import allowed_threads

# How many deviations from zero a column may lie, for each type to be centred after the product.
NEAR_ZERO = {np.dtype(np.float64): FAR_FROM_ZERO, np.dtype(np.float32): 30.0}


def result_type(values: Values) -> Any:
    return np.float32 if values.dtype == np.float32 else np.float64


def blocks_of(values: Values) -> MemorySource:
    rows = values.tocsr() if is_sparse(values) else values
    return MemorySource(values=rows, threads=allowed_threads(), progress=False)


def times(solution: Solution, values: Values, vectors: Floats) -> NDArray[Any]:
    """The scaled rows, with their gaps filled, times `vectors`."""
    scaling, kind = solution.scaling, result_type(values)
    # The last bits of a product depend on the memory order, which pickling may change.
    vectors = np.ascontiguousarray(vectors)
    result = np.empty((values.shape[0], vectors.shape[1]), kind)
    near = NEAR_ZERO.get(values.dtype, -1.0) * scaling.spread
    direct = not is_sparse(values) and (abs(scaling.center) <= near).all()
    if direct:
        slopes = vectors if (scaling.scale == 1).all() else vectors / scaling.scale[:, None]
        shift = ((scaling.center + scaling.remainder) @ slopes).astype(kind)
        slopes = slopes.astype(kind, copy=False)

    def fill(block: Block) -> None:
        assert block.positions is not None
        part = result[block.positions.start : block.positions.stop]
        with np.errstate(invalid="ignore", over="ignore"):
            if direct:
                _product(block.values, slopes, shift, part)
            else:
                part[:] = scaling.times(block.values, vectors)
            # A gap or an infinity spoils every result of its row, so one column tells.
            spoilt = np.flatnonzero(~np.isfinite(part[:, 0]))
        if len(spoilt):
            part[spoilt] = scaling.times(completed(solution, block.rows(spoilt)), vectors)

    if result.size:
        list(blocks_of(values).with_block_rows(8 * vectors.shape[1]).map(fill))
    return result


def completed(solution: Solution, block: Block) -> Floats:
    """The rows as a dense array in which each gap holds its expected value."""
    refuse_bad_cells(solution, block)
    values = dense(block.values)
    filled = np.where(np.isnan(values), solution.scaling.center, values)
    if solution.analysis is not None:
        # A row with no value at all stays at the mean.
        rows = np.flatnonzero(~np.isnan(values[:, solution.varying]).all(axis=1))
        known = replace(block, values=values).rows(rows).variables(solution.varying)
        filled[np.ix_(rows, solution.varying)] = projection.completed(
            solution.analysis.model, known
        )
    return filled


def refuse_bad_cells(solution: Solution, block: Block) -> None:
    analysis, p = solution.analysis, block.values.shape[1]
    names = range(p) if analysis is None else analysis.model.basis.schema.columns
    refuse_infinities(block, names)


def _product(values: NDArray[Any], slopes: NDArray[Any], shift: NDArray[Any], out: Any) -> None:
    """out = values @ slopes - shift, shifting each run of results while it is in the cache."""
    (n, p), k = values.shape, len(shift)
    if n <= 1024 or not is_small(p, k):
        np.matmul(values, slopes, out=out)
        out -= shift
        return
    step = TILE_HEIGHT * max(CACHED_CELLS // (TILE_HEIGHT * p), 8)
    shifts = np.tile(shift, (min(step, n), 1))
    for start in range(0, n, step):
        results = out[start : start + step]
        product(values[start : start + step], slopes, results)
        results -= shifts[: len(results)]
