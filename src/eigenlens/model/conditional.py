"""The mean of a row's empty cells given its other cells, under a normal distribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.arrays import Floats, Indices, Mask, ratio

# The least variance in any direction, as a part of the variables' own. It balances the bias in an
# exact linear relation against the digits lost in inverting a singular matrix.
LEAST_VARIANCE = 1e-8
GROUP_CELLS = 2**16
MOST_SWEPT = 24
ALWAYS_BY_PRECISION = 200


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Rows with this mean and the covariance factors @ factors.T + diag(noise)."""

    mean: Floats
    factors: Floats
    noise: Floats

    @classmethod
    def of(cls, mean: Floats, covariance: Floats) -> Gaussian:
        deviations, values, vectors = _correlation_eigenpairs(covariance)
        factors = vectors * np.sqrt(np.maximum(values, 0)) * deviations[:, None]
        # Standardised, the rounding left in a constant would pass for an exact relation.
        factors[covariance.diagonal() <= 0] = 0
        return cls(mean, factors, np.zeros(len(mean)))

    @property
    def covariance(self) -> Floats:
        return self.factors @ self.factors.T + np.diag(self.noise)  # type: ignore[no-any-return]

    def rescaled(self, shift: Floats, stretch: Floats) -> Gaussian:
        """The distribution of shift + stretch * row."""
        factors = self.factors * stretch[:, None]
        return Gaussian(shift + stretch * self.mean, factors, self.noise * stretch**2)

    def select(self, variables: Indices) -> Gaussian:
        return Gaussian(self.mean[variables], self.factors[variables], self.noise[variables])

    def filled(self, rows: Floats) -> Floats:
        """The rows with each NaN replaced by its conditional mean."""
        gaps = np.isnan(rows)
        centred = np.where(gaps, 0, rows - self.mean)
        if self._by_precision:
            pulls = centred @ self._precision
            for group in gap_groups(gaps):
                centred[group.rows, group.columns] = group.conditional(self._precision, pulls)[0]
        elif self.factors.size:
            centred = self._latent_means(centred, gaps) @ self.factors.T
        return np.where(gaps, centred + self.mean, rows)

    def doubts(self, gaps: Mask) -> Floats:
        """For each row, the expected squared distance between its filled and its true cells."""
        doubts = gaps @ self.noise
        if self._by_precision:
            for group in gap_groups(gaps):
                blocks = self._precision.take(group.cells(len(self.mean))).transpose(2, 0, 1)
                doubts[group.rows] = np.linalg.trace(np.linalg.inv(blocks))
        elif self.factors.size:
            for group, information in self._informations(gaps):
                lost = self.factors[group.columns.T]
                doubts[group.rows] += np.linalg.trace(np.linalg.solve(information, lost.mT @ lost))
        return doubts  # type: ignore[no-any-return]

    @property
    def _by_precision(self) -> bool:
        p, rank = self.factors.shape
        return bool(rank and p <= max(ALWAYS_BY_PRECISION, 2 * rank))

    @cached_property
    def _precision(self) -> Floats:
        return precision_of(self.covariance)

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats, Floats]:
        """The noise's deviations, the factors in those units, and a complete row's information."""
        variances = np.square(self.factors).sum(axis=1) + self.noise
        roots = np.sqrt(np.maximum(self.noise, LEAST_VARIANCE * variances))
        roots[roots == 0] = 1
        factors = self.factors / roots[:, None]
        return roots, factors, factors.T @ factors + np.eye(factors.shape[1])

    def _latent_means(self, centred: Floats, gaps: Mask) -> Floats:
        roots, factors, _ = self._whitened
        latent: Floats = (centred / roots) @ factors
        for group, information in self._informations(gaps):
            latent[group.rows] = np.linalg.solve(information, latent[group.rows, :, None])[..., 0]
        return latent

    def _informations(self, gaps: Mask) -> Iterator[tuple[GapGroup, Floats]]:
        """The incomplete rows, with what their other cells tell about the factors."""
        _, factors, information = self._whitened
        for group in gap_groups(gaps, width=len(information)):
            lost = factors[group.columns.T]
            yield group, information - lost.mT @ lost


@dataclass(frozen=True, eq=False)
class GapGroup:
    """Rows with equally many gaps, whose small systems are solved together."""

    rows: Indices
    columns: Indices
    """Gaps x rows."""

    def cells(self, p: int) -> Indices:
        """Gaps x gaps x rows: the place of each pair of gaps in a flattened p x p matrix."""
        return (self.columns * p)[:, None] + self.columns

    def conditional(self, precision: Floats, pulls: Floats) -> tuple[Floats, Floats]:
        """The means (gaps x rows) and covariances (gaps x gaps x rows) of the empty cells.

        `pulls` is the centred rows, with 0 in their gaps, times `precision`.
        """
        size, count = self.columns.shape
        system = np.empty((size, size + 1, count))
        system[:, :size] = precision.take(self.cells(len(precision)))
        system[:, size] = -pulls[self.rows, self.columns]
        # The means are solved for: the inverse times the pulls fails on collinear variables.
        (_sweep if size <= min(MOST_SWEPT, count) else _solve)(system)
        return system[:, size], system[:, :size]


def gap_groups(gaps: Mask, width: int = 0) -> Iterator[GapGroup]:
    """The incomplete rows, in groups whose systems, at least `width` wide, fit in the cache."""
    counts = np.count_nonzero(gaps, axis=1)
    for size in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == size)
        columns = np.nonzero(gaps[rows])[1].reshape(-1, size)
        step = max(GROUP_CELLS // (max(size, width) * (width or size)), 1)
        for start in range(0, len(rows), step):
            run = slice(start, start + step)
            yield GapGroup(rows[run], np.ascontiguousarray(columns[run].T))


def with_ridge(factors: Floats, trusted: int) -> Floats:
    """Each standardised eigenvalue raised by the mean of those after the `trusted` ones.

    Few rows understate the small eigenvalues, whose inverses decide a regression. Directions
    outside the factors are left alone, so an exact relation stays exact.
    """
    deviations = np.linalg.norm(factors, axis=1, keepdims=True)
    axes, roots, _ = np.linalg.svd(ratio(factors, deviations), full_matrices=False)
    values = np.square(roots)
    return np.asarray(axes * np.sqrt(values + values[trusted:].mean()) * deviations)


def precision_of(covariance: Floats) -> Floats:
    """The inverse, after raising each direction's variance to `LEAST_VARIANCE`."""
    deviations, values, vectors = _correlation_eigenpairs(covariance)
    roots = vectors / np.sqrt(np.maximum(values, LEAST_VARIANCE)) / deviations[:, None]
    return roots @ roots.T  # type: ignore[no-any-return]


def _correlation_eigenpairs(covariance: Floats) -> tuple[Floats, Floats, Floats]:
    deviations = np.sqrt(np.maximum(covariance.diagonal(), 0))
    deviations[deviations == 0] = 1
    values, vectors = np.linalg.eigh(covariance / deviations / deviations[:, None])
    return deviations, values, vectors


def _sweep(system: Floats) -> None:
    """Turn each [A | b] into [inverse | solution] by Gauss-Jordan steps along the whole group.

    LAPACK's cost for each call is several times that of the arithmetic in so small a system.
    """
    update = np.empty_like(system)
    for step in range(len(system)):
        column = system[:, step].copy()
        system[:, step] = 0
        system[step, step] = 1
        system[step] /= column[step]
        column[step] = 0
        system -= np.multiply(column[:, None], system[step], out=update)


def _solve(system: Floats) -> None:
    """As `_sweep`, by LAPACK."""
    size = len(system)
    stacked = system.transpose(2, 0, 1)
    sides = stacked.copy()
    sides[..., :size] = np.eye(size)
    stacked[:] = np.linalg.solve(stacked[..., :size], sides)
