"""Centring and scaling rows, outright or inside a product so that sparse rows stay sparse."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from eigenlens.arrays import Floats, Indices, Values, dense, is_sparse, may_overflow
from eigenlens.data.chunks import centred_chunks, deviations
from eigenlens.data.moments import Moments, add_outer
from eigenlens.data.sparse_views import sparse_transpose
from eigenlens.data.tiles import product, there_and_back

# Centring after a product costs as many digits as the centre is deviations from zero.
FAR_FROM_ZERO = 1e3


@dataclass(frozen=True, eq=False)
class Scaling:
    """z = (x - center - remainder) / scale, for each variable."""

    center: Floats
    remainder: Floats
    """What the float `center` cannot hold of a mean that lies far from zero."""
    scale: Floats
    spread: Floats
    """The root mean square of x about the centre."""

    def select(self, variables: Indices | slice) -> Scaling:
        parts = (self.center, self.remainder, self.scale, self.spread)
        return Scaling(*(part[variables] for part in parts))

    @may_overflow
    def apply(self, values: Values, out: Floats | None = None) -> Floats:
        """Scaled rows, dense."""
        return self._finished(deviations(dense(values), self.center, out))

    def chunks(self, values: Values) -> Iterator[tuple[slice, Floats]]:
        """Cache-sized runs of scaled dense rows. Each overwrites the last."""
        for run, chunk in centred_chunks(values, self.center):
            yield run, self._finished(chunk)

    def restore(self, scaled: Floats) -> Floats:
        """Scaled rows in original units."""
        values = scaled * self.scale
        values += self.remainder
        values += self.center
        return values

    def to_mean(self, moments: Moments) -> Floats:
        """From the centre to the mean of the rows with these moments, exact far from zero too."""
        return (moments.origin - self.center) + (moments.offset - self.remainder)

    def matrix(self, moments: Moments, divisor: float) -> Floats:
        """Z' W Z / divisor for the rows with these moments: scaling is free once they are known."""
        apart = self.to_mean(moments)
        inverse = 1 / (self.scale * np.sqrt(divisor))
        matrix: Floats = moments.scatter * inverse
        matrix *= inverse[:, None]
        if apart.any():
            add_outer(matrix, moments.weight * apart * inverse, apart * inverse)
        return matrix

    @may_overflow
    def times(self, values: Values, vectors: Floats) -> Floats:
        """Z @ vectors."""
        vectors = vectors / self.scale[:, None]
        if is_sparse(values):
            return self._sparse_times(values, vectors)
        result = np.empty((len(values), vectors.shape[1]))
        for run, chunk in centred_chunks(values, self.center):
            product(chunk, vectors, result[run])
        result -= self.remainder @ vectors
        return result

    def cross_times(self, values: Values, weights: Floats | None, vectors: Floats) -> Floats:
        """Z' W Z @ vectors, reading dense rows only once."""
        if is_sparse(values):
            scores = self.times(values, vectors)
            if weights is not None:
                scores *= weights[:, None]
            return self.sparse_transposed_times(values, scores)
        vectors = vectors / self.scale[:, None]
        if values.dtype == np.float64 and not len(self._far) and min(values.strides) == 8:
            left, chunks = self.center, iter([(slice(None), values)])
        else:
            left, chunks = self.remainder, centred_chunks(values, self.center, least_rows=128)
        shift, total = left @ vectors, np.zeros(vectors.shape[1])

        def centred_and_weighted(outer: slice, run: slice, scores: Floats) -> Floats:
            scores -= shift
            if weights is not None:
                scores *= weights[outer][run, None]
            total[:] += scores.sum(axis=0)
            return scores

        result = np.zeros(vectors.shape[::-1])
        for run, chunk in chunks:
            result += there_and_back(chunk, vectors, partial(centred_and_weighted, run))
        result -= np.outer(total, left)
        result /= self.scale
        return result.T

    def sparse_transposed_times(self, values: Values, scores: Floats) -> Floats:
        """Z' @ scores."""
        result: Floats = sparse_transpose(values) @ scores
        result -= np.outer(self.center, np.ones(len(scores)) @ scores)
        if len(self._far):
            result[self._far] = self._far_deviations(values).T @ scores
        result /= self.scale[:, None]
        return result

    def sparse_squared_lengths(self, values: Values) -> Floats:
        """Each scaled row's sum of squares, from its stored cells alone."""
        far = self._far
        inverse = 1 / self.scale
        inverse[far] = 0
        zero = self.center * inverse
        cells = values.astype(np.float64)
        scaled = cells.data * inverse[cells.indices]
        cells.data = scaled * (scaled - 2 * zero[cells.indices])
        lengths: Floats = cells @ np.ones(len(zero)) + zero @ zero
        if len(far):
            lengths += np.square(self.select(far).apply(values[:, far])).sum(axis=1)
        return np.maximum(lengths, 0)

    @cached_property
    def _far(self) -> Indices:
        """Variables that must be centred first. Being far from zero, they are dense anyway."""
        return np.flatnonzero(abs(self.center) > FAR_FROM_ZERO * self.spread)

    def _finished(self, centred: Floats) -> Floats:
        if len(self._far):
            centred -= self.remainder
        if not (self.scale == 1).all():
            centred /= self.scale
        return centred

    def _far_deviations(self, values: Values) -> Floats:
        far = self._far
        return deviations(dense(values[:, far]), self.center[far]) - self.remainder[far]

    def _sparse_times(self, values: Values, vectors: Floats) -> Floats:
        far_vectors = vectors[self._far]
        vectors[self._far] = 0
        result: Floats = values @ vectors
        result -= self.center @ vectors
        if len(self._far):
            result += self._far_deviations(values) @ far_vectors
        return result
