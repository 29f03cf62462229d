"""EM for many variables or few rows: a few factors plus noise, with no p x p matrix.

The loadings are treated as uncertain (variational Bayes). Taken as known, a weak factor can
single out one row and fill its gaps with wild values.

The result is a complete stand-in for the table, which any route can decompose. It holds the
fitted factors and the observed residuals, both enlarged to make up for what the gaps hide.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.data.moments import moments_of
from eigenlens.data.scaling import Scaling
from eigenlens.data.source import Source
from eigenlens.fitting.missing.acceleration import fixed_point
from eigenlens.fitting.missing.rows import GappedRows, Run
from eigenlens.fitting.null import by_law, by_simulation
from eigenlens.model.conditional import LEAST_VARIANCE, Gaussian
from eigenlens.spectrum import choose
from eigenlens.spectrum.problem import Problem, Request, Rows

MOST_FACTORS = 40
CELLS_PER_PARAMETER = 2.5
# The iteration stops when no loading moves by this part of its sampling error.
TOLERANCE = 0.05
LEAST_MOVE = 5e-6
LEAST_FOR_THE_LAW = 10
DRAWS = 200
# Below this noise variance, what the factors leave is only the error of the iteration.
EXACT = 1e-6


@dataclass(frozen=True, eq=False)
class Factors:
    """A standardised row is loadings @ (1, t) plus noise, where t is standard normal."""

    loadings: Floats
    """Variables x (1 + rank): first the mean."""
    noise: float
    n: float
    """How many values a variable's loadings rest on."""

    @property
    def rank(self) -> int:
        return len(self.loadings.T) - 1

    @property
    def gaussian(self) -> Gaussian:
        noise = np.full(len(self.loadings), self.noise)
        return Gaussian(self.loadings[:, 0], self.loadings[:, 1:], noise)

    @cached_property
    def ridge(self) -> Floats:
        """The noise over the prior covariance of a variable's loadings, which they all estimate."""
        factors = self.loadings[:, 1:]
        sizes, axes = np.linalg.eigh(factors.T @ factors / len(factors))
        sizes = np.maximum(sizes, 1e-6 * self.noise / self.n)
        # The prior variance is the loadings' mean square plus their uncertainty, solved for.
        priors = (sizes + np.sqrt(sizes**2 + 4 * sizes * self.noise / self.n)) / 2
        return (axes * (self.noise / priors)) @ axes.T  # type: ignore[no-any-return]

    @cached_property
    def uncertainty(self) -> Floats:
        """The posterior covariance of a typical variable's loadings."""
        return self.noise * np.linalg.inv(self.n * np.eye(self.rank) + self.ridge)

    def latent(self, run: Run) -> tuple[Floats, Floats]:
        """Each row's mean of (1, t), and its covariance of t."""
        seen, factors, n = run.seen, self.loadings[:, 1:], len(run.values)
        information = (seen @ _outer_products(factors)).reshape(n, self.rank, self.rank)
        information += seen.sum(axis=1)[:, None, None] * self.uncertainty
        inverse = np.linalg.inv(information + self.noise * np.eye(self.rank))
        pulls = (run.values - seen * self.loadings[:, 0]) @ factors
        means = np.column_stack([np.ones(n), (inverse @ pulls[..., None])[..., 0]])
        return means, self.noise * inverse

    def split(self, run: Run) -> tuple[Floats, Floats]:
        """The fitted cells, and the residuals with 0 in the gaps."""
        fitted = self.latent(run)[0] @ self.loadings.T
        return fitted, (run.values - fitted) * ~run.gaps


def fit_factors(rows: GappedRows, seed: int) -> tuple[Factors, bool]:
    """Add factors while the residuals have more structure than noise. Tells if EM converged."""
    n, p = rows.n, rows.size
    affordable = int((1 - rows.gap_share) * n * p / (CELLS_PER_PARAMETER * (n + p)))
    most = min(max(affordable, 1), MOST_FACTORS, round(n) - 2, p - 1)
    factors, converged = _unpacked(np.append(np.zeros(p), 1), rows), True
    while factors.rank < most and factors.noise > EXACT:
        more = _further_loadings(rows, factors, most - factors.rank, seed)
        if not more.shape[1]:
            break
        factors, converged = settled(rows, np.hstack([factors.loadings, more]), factors.noise)
    return factors, converged


def settled(rows: GappedRows, loadings: Floats, noise: float) -> tuple[Factors, bool]:
    """The factors at which EM arrives from this start, and whether it converged."""
    start = np.append(loadings, np.sqrt(noise))
    point, converged = fixed_point(partial(_step, rows), start, partial(_tolerance, rows))
    return _unpacked(point, rows), converged


def stand_in(rows: GappedRows, factors: Factors) -> Source:
    """Complete rows in original units, with the means and variances that EM expects."""

    def sums(run: Run) -> tuple[Any, ...]:
        means, covariances = factors.latent(run)
        fitted = means @ factors.loadings.T
        residuals = (run.values - fitted) * ~run.gaps
        squares = (run.weights @ np.square(part) for part in (residuals, _evened(run, residuals)))
        # Rows with few values have shrunken factors, so their gaps hide more than noise.
        doubts = (run.gaps.T * run.weights) @ covariances.reshape(len(means), factors.rank**2)
        shrunk = np.vecdot(doubts, _outer_products(factors.loadings[:, 1:]))
        return moments_of(fitted + residuals, run.weights, full=False), shrunk, *squares

    filled, shrunk, squares, evened_squares = rows.total(sums)
    hidden = ratio(squares, rows.observed_freedom) * rows.freedom - squares
    gain = np.sqrt(ratio(squares + hidden, evened_squares))
    fitted_gain = np.sqrt(1 + ratio(shrunk, np.maximum(filled.squares - squares, 0)))

    def enlarged(run: Run) -> Floats:
        fitted, residuals = factors.split(run)
        return fitted * fitted_gain + _evened(run, residuals) * gain

    (found,) = rows.total(lambda run: (moments_of(enlarged(run), run.weights, full=False),))
    stretch = np.sqrt(ratio(np.maximum(filled.squares + hidden + shrunk, 0), found.squares))
    standard = rows.standard
    varying = standard.spread > 0
    return rows.mapped(
        lambda run: standard.restore(
            ((enlarged(run) - found.mean) * stretch + filled.mean) * varying
        )
    )


def _evened(run: Run, residuals: Floats) -> Floats:
    """Rows with few gaps would otherwise be the longest, and in wide data pass for components."""
    shares = 1 - run.gaps.mean(axis=1, keepdims=True)
    return residuals / np.sqrt(np.maximum(shares, 0.1))


def _further_loadings(rows: GappedRows, factors: Factors, most: int, seed: int) -> Floats:
    """Those of the residuals' leading components that pass parallel analysis."""
    p, zeros = rows.size, np.zeros(rows.size)
    source = rows.mapped(lambda run: _evened(run, factors.split(run)[1]))
    moments = source.reduce(lambda block: moments_of(block.values, block.weights, full=False))
    spread = np.sqrt(np.maximum(moments.squares, 0) / rows.freedom)
    if not spread.any():
        return np.zeros((p, 0))
    scaling = Scaling(moments.mean, zeros, np.where(spread > 0, spread, 1), spread)
    residuals = Rows(source, scaling, rows.freedom, rows.count, sparse=False)
    problem = Problem(None, residuals, np.ones(p), zeros + 1e-12, min(rows.count - 1, p))
    spectrum = choose.solve(problem, Request.leading(most))
    # The factors have used up dimensions, and the residuals' variance lies in the others.
    left, freedom = p - factors.rank, round(rows.n) - 1 - factors.rank
    if min(left, freedom) >= LEAST_FOR_THE_LAW:
        thresholds = by_law(left, freedom) * (p / left)
    else:
        thresholds = by_simulation(np.full(left, p / left), freedom, DRAWS, seed)
    count = min(most, len(thresholds), spectrum.eigenvectors.shape[1])
    count = int(np.cumprod(spectrum.eigenvalues[:count] > thresholds[:count]).sum())
    loadings = spectrum.eigenvectors[:, :count] * np.sqrt(spectrum.eigenvalues[:count])
    return loadings * spread[:, None]  # type: ignore[no-any-return]


def _tolerance(rows: GappedRows, point: Floats) -> float:
    factors = _unpacked(point, rows)
    return max(TOLERANCE * float(np.sqrt(factors.noise / factors.n)), LEAST_MOVE)


def _step(rows: GappedRows, point: Floats) -> Floats:
    factors = _unpacked(point, rows)
    side = factors.rank + 1
    by_variable, overall, products, squares = rows.total(partial(_expected_sums, factors))
    by_variable = by_variable.reshape(-1, side, side)
    prior = np.pad(factors.ridge, (1, 0)) * rows.weight / rows.n
    doubt = np.vdot(by_variable.sum(axis=0)[1:, 1:], factors.uncertainty)
    by_variable += prior
    loadings = np.linalg.solve(by_variable, products[..., None])[..., 0]
    explained = np.vdot(loadings, products + loadings @ prior) - doubt
    noise = max((squares - explained) / rows.observed.sum(), LEAST_VARIANCE)
    # Making t standard normal again spares the many steps in which plain EM only rescales it.
    loadings = loadings @ np.linalg.cholesky(overall.reshape(side, side) / rows.weight)
    # Any rotation of the factors fits as well, so take the one that moves them least.
    left, _, right = np.linalg.svd(loadings[:, 1:].T @ factors.loadings[:, 1:])
    loadings[:, 1:] = loadings[:, 1:] @ (left @ right)
    return np.append(loadings, np.sqrt(noise))


def _expected_sums(factors: Factors, run: Run) -> tuple[Floats, Floats, Floats, float]:
    means, covariances = factors.latent(run)
    seconds = means[:, :, None] * means[:, None]
    seconds[:, 1:, 1:] += covariances
    seconds = seconds.reshape(len(means), (factors.rank + 1) ** 2) * run.weights[:, None]
    products = run.values.T @ (means * run.weights[:, None])
    squares = run.weights @ np.einsum("ij,ij->i", run.values, run.values)
    return run.seen.T @ seconds, seconds.sum(axis=0), products, squares


def _unpacked(point: Floats, rows: GappedRows) -> Factors:
    noise = max(float(point[-1]) ** 2, LEAST_VARIANCE)
    return Factors(point[:-1].reshape(rows.size, -1), noise, rows.n * (1 - rows.gap_share))


def _outer_products(rows: Floats) -> Floats:
    return np.einsum("ij,ik->ijk", rows, rows).reshape(len(rows), -1)  # type: ignore[no-any-return]
