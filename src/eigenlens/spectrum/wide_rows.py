"""The products that the Gram route needs of rows with very many columns."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from eigenlens.arrays import Floats, Values, dense, is_sparse
from eigenlens.data.chunks import CHUNK_BYTES
from eigenlens.data.scaling import Scaling
from eigenlens.data.tiles import (
    BROAD_ROWS,
    TILE_HEIGHT,
    aligned,
    cross_product,
    is_broad,
    is_small,
    product,
)
from eigenlens.spectrum import qr
from eigenlens.threads import in_threads, thread_count

# In multiplications: what reading and scaling a cell costs, and what is worth starting a thread.
CELL_WORK = 30
LEAST_THREAD_WORK = 40_000_000
CHECKED_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class WideRows:
    """Scaled and weighted rows, worked through in blocks of columns."""

    values: Values
    scaling: Scaling
    roots: Floats
    threads: int | None

    def gram(self) -> Floats:
        gram = self._sparse_gram() if is_sparse(self.values) else self._dense_gram()
        gram *= self.roots
        gram *= self.roots[:, None]
        return gram

    def transposed_times(self, left: Floats) -> Floats:
        left = left * self.roots[:, None]
        if is_sparse(self.values):
            return self.scaling.sparse_transposed_times(self.values, left)
        result, right = np.empty((self.values.shape[1], left.shape[1])), aligned(*left.shape)
        right[:] = left

        def fill(share: slice) -> None:
            for run, scaled in self._chunks(share, aligned(len(left), self._chunk_width)):
                product(scaled.T, right, result[run])

        list(in_threads(fill, self._shares(left.shape[1]), self.threads))
        return result

    def within(self, left: Floats, floor: float) -> bool:
        """Whether the variance along these directions together is no more than `floor`."""
        step = max(CHECKED_CELLS // self.values.shape[1], 1)
        for start in range(0, left.shape[1], step):
            floor -= np.square(self.transposed_times(left[:, start : start + step])).sum()
            if floor < 0:
                return False
        return True

    def triangle(self) -> Floats:
        """The R of the transposed rows, so that R' R is the Gram matrix."""
        wide = replace(self, values=self.values.tocsc()) if is_sparse(self.values) else self
        n, p = self.values.shape
        width = max(CHUNK_BYTES // (8 * n), 8 * n)

        def triangle_of(start: int) -> Floats:
            return qr.triangle(wide._scaled(slice(start, start + width)).T * self.roots)

        return reduce(qr.triangle, in_threads(triangle_of, range(0, p, width), self.threads))

    @property
    def _chunk_width(self) -> int:
        """Columns that fit in the cache, or enough for a product too large to be tiled."""
        n, p = self.values.shape
        cached = CHUNK_BYTES // (16 * n) // TILE_HEIGHT * TILE_HEIGHT
        least = 10 * TILE_HEIGHT if is_small(n, n) else n
        return min(max(cached, least), p)

    def _shares(self, multiplications: int) -> list[slice]:
        """The columns for each thread, where each cell takes so many multiplications."""
        n, p = self.values.shape
        work = n * p * (multiplications + CELL_WORK)
        count = max(min(thread_count(self.threads), work // LEAST_THREAD_WORK, p // n), 1)
        return [slice(p * part // count, p * (part + 1) // count) for part in range(count)]

    def _scaled(self, run: slice, out: Floats | None = None) -> Floats:
        return self.scaling.select(run).apply(self.values[:, run], out)

    def _chunks(self, share: slice, buffer: Floats) -> Iterator[tuple[slice, Floats]]:
        """Runs of scaled columns. Each overwrites the last."""
        for start in range(share.start, share.stop, buffer.shape[1]):
            run = slice(start, min(start + buffer.shape[1], share.stop))
            yield run, self._scaled(run, buffer[:, : run.stop - start])

    def _dense_gram(self) -> Floats:
        n = self.values.shape[0]

        def gram_of(share: slice) -> Floats:
            broad = is_broad(n, np.float64)
            buffer = aligned(BROAD_ROWS, n).T if broad else aligned(n, self._chunk_width)
            runs = (scaled.T for _, scaled in self._chunks(share, buffer))
            return cross_product(runs, n, np.float64)

        return reduce(operator.iadd, in_threads(gram_of, self._shares(n // 2), self.threads))

    def _sparse_gram(self) -> Floats:
        """Columns near zero are centred after the product, and the others, being dense, before."""
        scaling = self.scaling
        filled = np.flatnonzero(abs(scaling.center) > scaling.spread)
        inverse = 1 / scaling.scale
        inverse[filled] = 0
        cells, zero = self.values.multiply(inverse).tocsr(), scaling.center * inverse
        shift = cells @ zero - zero @ zero / 2
        gram: Floats = dense(cells @ cells.T) - shift - shift[:, None]
        if len(filled):
            rest = WideRows(self.values[:, filled], scaling.select(filled), self.roots, 1)
            gram += rest._dense_gram()
        return gram
