"""The normal distribution that probabilistic PCA makes of a fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.arrays import Floats, Values, dense
from eigenlens.data.block import Block
from eigenlens.data.chunks import CHUNK_BYTES
from eigenlens.errors import InputError
from eigenlens.sklearn.rows import blocks_of, refuse_bad_cells
from eigenlens.sklearn.solution import Solution

LOG_TWO_PI = float(np.log(2 * np.pi))


@dataclass(frozen=True, eq=False)
class Density:
    """Scaled rows have the eigenvalues along the components, and the noise in other directions."""

    solution: Solution

    def covariance(self) -> Floats:
        return self._matrix(self._variances, self._noise, self.solution.scaling.scale)

    def precision(self) -> Floats:
        if self._singular:
            raise InputError(
                "The covariance is singular, since the data have no variance in some direction, "
                "so it has no inverse. Retain fewer components than the rank."
            )
        inverse = 1 / self.solution.scaling.scale
        return self._matrix(1 / self._variances, self._noise_precision, inverse)

    def log_likelihoods(self, values: Values) -> Floats:
        """Of each row's observed cells; minus infinity where the distribution has no density."""
        if self._singular:
            return np.full(values.shape[0], -np.inf)
        rows = max(CHUNK_BYTES // (8 * values.shape[1]), 64)

        def of_block(block: Block) -> list[Floats]:
            return [self._of_rows(run) for run in block.runs(rows)]

        return np.concatenate(blocks_of(values).reduce(of_block))

    @property
    def _noise(self) -> float:
        return self.solution.noise_variance

    @property
    def _noise_precision(self) -> float:
        return 1 / self._noise if self._noise else 0.0

    @cached_property
    def _variances(self) -> Floats:
        return np.maximum(self.solution.eigenvalues, self._noise)

    @property
    def _singular(self) -> bool:
        p, k = self.solution.eigenvectors.shape
        return not self._variances.all() or (k < p and not self._noise)

    def _matrix(self, along: Floats, elsewhere: float, units: Floats) -> Floats:
        vectors = self.solution.eigenvectors * units[:, None]
        matrix = (vectors * (along - elsewhere)) @ vectors.T
        matrix[np.diag_indices_from(matrix)] += elsewhere * units**2
        return matrix  # type: ignore[no-any-return]

    def _of_rows(self, block: Block) -> Floats:
        scaling, vectors = self.solution.scaling, self.solution.eigenvectors
        (p, k), scaled = vectors.shape, scaling.apply(block.values)
        result = np.zeros(len(block))
        if not np.isfinite(scaled).all():
            refuse_bad_cells(self.solution, block)
            result += self._integrate_gaps(scaled, np.isnan(dense(block.values)))
        scores = scaled @ vectors
        scaled -= scores @ vectors.T
        distances = np.square(scores) @ (1 / self._variances)
        distances += np.einsum("ij,ij->i", scaled, scaled) * self._noise_precision
        log_volume = np.log(self._variances).sum() + (p - k) * np.log(self._noise or 1.0)
        result -= (distances + log_volume + p * LOG_TWO_PI) / 2 + np.log(scaling.scale).sum()
        return result

    def _integrate_gaps(self, scaled: Floats, missing: np.ndarray) -> Floats:
        """Put each gap at its mode, and give the log of the width of the density around that."""
        vectors, elsewhere = self.solution.eigenvectors, self._noise_precision
        weighted = vectors * (1 / self._variances - elsewhere)
        log_scale = np.log(self.solution.scaling.scale)
        widths = np.zeros(len(scaled))
        scaled[missing] = 0
        for row in np.flatnonzero(missing.any(axis=1)):
            absent = np.flatnonzero(missing[row])
            precision = weighted[absent] @ vectors[absent].T + elsewhere * np.eye(len(absent))
            pull = weighted[absent] @ (scaled[row] @ vectors)
            scaled[row, absent] = -np.linalg.solve(precision, pull)
            log_determinant = np.linalg.slogdet(precision)[1]
            widths[row] = (len(absent) * LOG_TWO_PI - log_determinant) / 2 + log_scale[absent].sum()
        return widths
