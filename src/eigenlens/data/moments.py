"""Weighted means and cross-products that merge exactly, whatever the order and size of blocks."""

from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Indices, Mask, Values, dense, is_sparse
from eigenlens.data.chunks import CHUNK_BYTES, centred_chunks, chunks_for_products
from eigenlens.data.sparse_views import sparse_transpose
from eigenlens.data.tiles import cross_product

ORIGIN_SAMPLE = 64
# How far the origin may lie from the mean, in squared deviations, before digits are at stake.
FARTHEST_ORIGIN = 16.0


@dataclass(frozen=True, eq=False)
class Moments:
    """The sums that a PCA needs of some rows.

    The mean is held in two parts, since one float near 1e9 is too coarse to merge blocks exactly.
    """

    count: int
    """Rows of positive weight."""
    weight: float
    weight_squares: float
    origin: Floats
    offset: Floats
    """The mean less `origin`."""
    scatter: Floats
    """The sum of w (x - mean)(x - mean)', or only its diagonal."""

    @classmethod
    def of_nothing(cls, p: int, full: bool = True) -> Moments:
        return cls(0, 0.0, 0.0, np.zeros(p), np.zeros(p), np.zeros((p, p) if full else p))

    @classmethod
    def about(
        cls, origin: NDArray[Any], totals: tuple[int, float, float], sums: Floats, scatter: Floats
    ) -> Moments:
        """From the totals of the weights, and of x - origin and its products. Keeps `scatter`."""
        offset = sums / totals[1]
        add_outer(scatter, -sums, offset)
        return cls(*totals, origin.astype(float), offset, scatter)

    def far_from_origin(self, squared_deviations: float = FARTHEST_ORIGIN) -> Mask:
        return self.weight * self.offset**2 > squared_deviations * self.squares

    @property
    def mean(self) -> Floats:
        return self.origin + self.offset

    @property
    def squares(self) -> Floats:
        """Each variable's sum of squared deviations."""
        return self.scatter.diagonal() if self.scatter.ndim == 2 else self.scatter

    def effective_count(self, frequency: bool = False) -> float:
        """How many equally weighted rows hold as much information."""
        return self.weight if frequency else self.weight**2 / self.weight_squares

    def divisor(self, ddof: int = 1, frequency: bool = False) -> float:
        return float(divisor(self.weight, self.weight_squares, ddof, frequency))

    def covariance(self, ddof: int = 1, frequency: bool = False) -> Floats:
        return self.scatter / self.divisor(ddof, frequency)

    def select(self, variables: Indices) -> Moments:
        cells = np.ix_(variables, variables) if self.scatter.ndim == 2 else variables
        return replace(
            self,
            origin=self.origin[variables],
            offset=self.offset[variables],
            scatter=self.scatter[cells],
        )

    def __add__(self, other: Moments) -> Moments:
        return self._combined(other, 1) if self.count else other

    def __sub__(self, other: Moments) -> Moments:
        """The moments of these rows without some of them."""
        return self._combined(other, -1)

    def _combined(self, other: Moments, sign: int) -> Moments:
        if not other.count:
            return self
        weight = self.weight + sign * other.weight
        part = sign * other.weight / weight
        with np.errstate(all="ignore"):
            step = (other.origin - self.origin) + (other.offset - self.offset)
            scatter = self.scatter + other.scatter if sign > 0 else self.scatter - other.scatter
            add_outer(scatter, step * (self.weight * part), step)
            # The heavier side's origin lies nearer to the new mean.
            near, move = (self, part) if part <= 0.5 else (other, part - 1)
            offset = near.offset + move * step
        squares = self.weight_squares + sign * other.weight_squares
        count = self.count + sign * other.count
        return Moments(count, weight, squares, near.origin, offset, scatter)


def divisor(weight: Any, weight_squares: Any, ddof: int, frequency: bool) -> Any:
    """What a sum of squares is divided by: n - ddof when all weights are 1. Takes arrays too."""
    return weight - ddof * (1.0 if frequency else weight_squares / weight)


def add_outer(total: Floats, left: Floats, right: Floats) -> None:
    """Add the outer product in place, or only its diagonal if `total` is a vector."""
    if total.ndim == 1:
        total += left * right
        return
    step = CHUNK_BYTES // (32 * len(right)) + 1
    for start in range(0, len(left), step):
        total[start : start + step] += left[start : start + step, None] * right


def moments_of(
    values: Values, weights: Floats | None = None, *, full: bool = True, single: bool = False
) -> Moments:
    """The moments of one block of rows. A gap, an infinity or an overflow shows as not finite.

    Without `full`, only each variable's own square is summed. With `single`, float32 rows are
    multiplied in float32 and only the sums are kept in float64.
    """
    totals = _weight_totals(values.shape[0], weights)
    if not totals[0]:
        return Moments.of_nothing(values.shape[1], full)
    kind = np.float32 if single and values.dtype == np.float32 else np.float64
    summed = _sparse_sums if is_sparse(values) else _dense_sums
    with np.errstate(all="ignore"):
        origin = near_mean(values, weights).astype(kind)
        moments = Moments.about(origin, totals, *summed(values, weights, origin, full))
        if moments.far_from_origin().any():
            origin = np.where(moments.far_from_origin(1), moments.mean, origin).astype(kind)
            moments = Moments.about(origin, totals, *summed(values, weights, origin, full))
    return moments


def _weight_totals(n: int, weights: Floats | None) -> tuple[int, float, float]:
    """The rows that count, the sum of their weights, and that of the squares."""
    if weights is None:
        return n, float(n), float(n)
    with np.errstate(all="ignore"):
        return int(np.count_nonzero(weights != 0)), float(weights.sum()), float(weights @ weights)


def near_mean(values: Values, weights: Floats | None) -> Floats:
    """The mean of a few rows. One of no weight has no say, however wild it is."""
    n, p = values.shape
    size = ORIGIN_SAMPLE if is_sparse(values) else min(ORIGIN_SAMPLE, max(16, 2**17 // p))
    rows: slice | Indices = slice(None, None, -(-n // size))
    if weights is not None and not weights[rows].any() and weights.any():
        rows = np.flatnonzero(weights)[:size]
    sample = values[rows]
    shares = np.ones(sample.shape[0]) if weights is None else weights[rows]
    if is_sparse(values):
        # A column that is mostly zeros lies within a deviation of zero, and must stay sparse.
        filled = np.bincount(sample.indices, minlength=p) > sample.shape[0] / 2
        origin = np.zeros(p)
        if filled.any():
            origin[filled] = near_mean(dense(sample[:, filled]), shares)
        return origin
    # Going through one of the rows gives a constant column exactly its value.
    first = sample[shares.argmax()].astype(np.float64)
    return first + shares @ (sample - first) / (shares.sum() or 1.0)  # type: ignore[no-any-return]


def _dense_sums(
    values: NDArray[Any], weights: Floats | None, origin: NDArray[Any], full: bool
) -> tuple[Floats, Floats]:
    p = values.shape[1]
    sums, ones = np.zeros(p), np.ones(0, origin.dtype)

    def summed(run: slice, chunk: NDArray[Any]) -> NDArray[Any]:
        nonlocal ones
        if weights is None:
            roots = ones = ones if len(ones) == len(chunk) else np.ones(len(chunk), origin.dtype)
        else:
            roots = np.sqrt(weights[run]).astype(origin.dtype, copy=False)
            chunk *= roots[:, None]
        sums[:] += roots @ chunk
        return chunk

    if full:
        chunks = starmap(summed, chunks_for_products(values, origin, weights is not None))
        return sums, cross_product(chunks, p, origin.dtype)
    chunks = starmap(summed, centred_chunks(values, origin))
    return sums, sum((np.einsum("ij,ij->j", chunk, chunk) for chunk in chunks), np.zeros(p))


def _sparse_sums(
    values: Values, weights: Floats | None, origin: NDArray[Any], full: bool
) -> tuple[Floats, Floats]:
    from scipy.sparse import csr_array

    n, p = values.shape
    shifted = values.astype(np.float64, copy=False)
    if origin.any():
        shifted = shifted - csr_array(np.ones((n, 1))) @ csr_array(origin[None, :])
    row_weights, transposed = np.ones(n) if weights is None else weights, sparse_transpose(shifted)
    sums = transposed @ row_weights
    if not full:
        transposed.data = np.square(transposed.data)
        return sums, transposed @ row_weights
    weighted = shifted if weights is None else shifted.multiply(weights[:, None]).tocsr()
    if shifted.nnz > 0.05 * n * p:
        # At this density BLAS on short dense runs beats the sparse product.
        rows = max(CHUNK_BYTES // (8 * p), 256)
        runs = [slice(start, start + rows) for start in range(0, n, rows)]
        return sums, sum(dense(shifted[run]).T @ dense(weighted[run]) for run in runs)  # type: ignore[return-value]
    return sums, dense(transposed @ weighted)
