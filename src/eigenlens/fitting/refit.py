"""Refitting centres, scales and leading components for a whole stack of resamples at once.

Everything is in the units of the model: rows are `basis.scaling.apply(values)`, complete. They may
have further columns after the variables, such as a response, which take no part.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import EPSILON, Floats, Indices, Mask, ratio
from eigenlens.data.moments import Moments, divisor, moments_of
from eigenlens.fitting.divisors import divisors
from eigenlens.fitting.nearby import nearby_eigenpairs
from eigenlens.model.record import Basis
from eigenlens.spectrum.symmetric import eigenpairs

BATCH_CELLS = 2**19
# A sum of squares this small beside those that it was worked out from is only their rounding.
ROUNDING = 64 * EPSILON
# A subtraction that leaves less than this part of a sum of squares has lost too many digits.
CANCELLED = 1e-6
# An eigenvalue under this part of the first loses too many digits in a cross-product.
FAINT = 1e-9
# The power of a variable's deviation that divides it.
SCALE_POWERS = {"standard": 1.0, "pareto": 0.5}


@dataclass(frozen=True, eq=False)
class Sums:
    """A stack of moments. The first axis of each array runs over the resamples."""

    weight: Floats
    weight_squares: Floats
    mean: Floats
    scatter: Floats
    """The sum of w (z - mean)(z - mean)'."""
    size: Floats
    """Each column's sum of squares before anything was subtracted: it sets the rounding."""

    @classmethod
    def of(cls, moments: Sequence[Moments]) -> Sums:
        """From the full moments of scaled rows."""
        weight, weight_squares, mean, scatter = (
            np.array([getattr(part, name) for part in moments], dtype=np.float64)
            for name in ("weight", "weight_squares", "mean", "scatter")
        )
        return cls(weight, weight_squares, mean, scatter, _diagonals(scatter))

    @classmethod
    def of_each(cls, rows: Floats, weights: Floats) -> Sums:
        """Each row by itself."""
        return cls(weights, weights**2, rows, np.zeros((1, 1, 1)), np.zeros((1, 1)))

    @classmethod
    def of_copies(cls, rows: Floats, weights: Floats, copies: Floats) -> Sums:
        """The rows, each repeated as often as `copies` (resamples x rows) says."""
        weight, mean, centred = _weighted_deviations(rows, weights, copies)
        scatter = centred.mT @ centred
        return cls(weight, copies @ weights**2, mean, scatter, _diagonals(scatter))

    def without(self, parts: Sums) -> Sums:
        """These sums, usually a stack of one, less each of `parts` in turn."""
        weight = self.weight - parts.weight
        step = parts.mean - self.mean
        pull = step * (parts.weight / weight)[:, None]
        scatter = pull[:, :, None] * (step * -self.weight[:, None])[:, None, :]
        scatter += self.scatter - parts.scatter
        squares = self.weight_squares - parts.weight_squares
        return Sums(weight, squares, self.mean - pull, scatter, self.size)

    @property
    def cancelled(self) -> Mask:
        """The resamples that a subtraction has left with too few digits. Sum their rows anew."""
        return np.asarray((_diagonals(self.scatter) < CANCELLED * self.size).any(axis=1))


@dataclass(frozen=True, eq=False)
class Refits:
    """A stack of fits. A row z of the model becomes (z - center) * factor in each."""

    center: Floats
    factor: Floats
    """The model's scale over the new one; 0 for a variable that has become constant."""
    eigenvalues: Floats
    """Resamples x components; 0 beyond a resample's rank."""
    eigenvectors: Floats
    """Resamples x variables x components; 0 beyond the rank. Their signs are arbitrary."""
    total_variance: Floats

    def scaled(self, rows: Floats) -> Floats:
        """Rows x variables, or a stack of them, in each fit's own units."""
        variables = rows[..., : self.center.shape[1]]
        return (variables - self.center[:, None]) * self.factor[:, None]

    def scores(self, rows: Floats) -> Floats:
        """Resamples x rows x components. For one row to each fit, pass `rows[:, None]`."""
        return self.scaled(rows) @ self.eigenvectors  # type: ignore[no-any-return]


def batches(resamples: int, cells: int) -> Iterator[slice]:
    """Runs of resamples that are small enough to stack, if each takes so many cells."""
    step = max(1, BATCH_CELLS // cells)
    return (slice(start, min(start + step, resamples)) for start in range(0, resamples, step))


def refit(basis: Basis, sums: Sums, count: int) -> Refits:
    """The leading `count` components of each resample. Costs variables³ for each."""
    p = len(basis.diagonal)
    center, factor, divided_by, total = _rescaled(
        basis, sums.weight, sums.weight_squares, sums.mean, _diagonals(sums.scatter), sums.size
    )
    inverse = factor / np.sqrt(divided_by)[:, None]
    matrix = sums.scatter[:, :p, :p] * inverse[:, None]
    matrix *= inverse[:, :, None]
    apart = (sums.mean[:, :p] - center) * inverse
    if apart.any():
        matrix += sums.weight[:, None, None] * apart[:, :, None] * apart[:, None]
    values, vectors = _leading(matrix, count)
    if (faint := _faint(values) & (basis.method.scale != "standard")).any():
        values[faint], vectors[faint] = _leading_graded(matrix[faint], count)
    return Refits(center, factor, values, vectors, total)


def refit_copies(basis: Basis, rows: Floats, weights: Floats, copies: Floats, count: int) -> Refits:
    """Refit with each row repeated as often as `copies` (resamples x rows) says.

    That is a bootstrap draw, or with zeros and ones a fold. Wide rows go through their Gram
    matrix. Take the resamples in `batches(resamples, rows.size)`.
    """
    n, p = len(rows), len(basis.diagonal)
    if p <= n:
        return refit(basis, Sums.of_copies(rows, weights, copies), count)
    variables = rows[:, :p]
    weight, mean, centred = _weighted_deviations(variables, weights, copies)
    squares = np.einsum("bij,bij->bj", centred, centred)
    center, factor, divided_by, total = _rescaled(
        basis, weight, copies @ weights**2, mean, squares, squares
    )
    if basis.method.center != "mean":
        centred = np.sqrt(copies * weights)[:, :, None] * variables
    centred *= (factor / np.sqrt(divided_by)[:, None])[:, None]
    values, left = _leading(centred @ centred.mT, count)
    vectors = centred.mT @ ratio(left, np.sqrt(values)[:, None])
    if (faint := _faint(values)).any():
        values[faint], vectors[faint] = _leading_of_roots(centred[faint].mT, count)
    return Refits(center, factor, values, vectors, total)


def refit_without_each(
    basis: Basis, rows: Floats, weights: Floats, count: int, which: Indices | None = None
) -> Iterator[tuple[Indices, Refits]]:
    """Leave out each of the `rows` in turn, or each of `which`: batches of places and their fits.

    The batches are in no order. For rows that are not all in memory, use
    `refit(basis, total.without(Sums.of_each(rows, left_out(basis, weights))), count)`.
    """
    n, p = rows.shape
    places, removed = np.arange(n) if which is None else which, left_out(basis, weights)
    if len(basis.diagonal) <= n:
        total, anew = Sums.of([moments_of(rows, weights)]), [places[:0]]
        for run in batches(len(places), p * p):
            part = places[run]
            sums = total.without(Sums.of_each(rows[part], removed[part]))
            if (cancelled := sums.cancelled).any():
                anew.append(part[cancelled])
                part = part[~cancelled]
                sums = total.without(Sums.of_each(rows[part], removed[part]))
            if len(part):
                yield part, refit(basis, sums, count)
        places = np.concatenate(anew)
    for run in batches(len(places), rows.size):
        part = places[run]
        copies = np.ones((len(part), n))
        copies[np.arange(len(part)), part] -= ratio(removed[part], weights[part])
        yield part, refit_copies(basis, rows, weights, copies, count)


def left_out(basis: Basis, weights: Floats) -> Floats:
    """The weight that leaves with one observation: a row that is a count loses only one."""
    return np.minimum(weights, 1.0) if basis.method.weights == "frequency" else weights


def _rescaled(
    basis: Basis,
    weight: Floats,
    weight_squares: Floats,
    mean: Floats,
    squares: Floats,
    size: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each resample's centre, factor, divisor and total variance."""
    method, scale, p = basis.method, basis.scaling.scale, len(basis.diagonal)
    mean, squares = mean[:, :p], squares[:, :p]
    divided_by = divisor(weight, weight_squares, method.ddof, method.weights == "frequency")
    # A resample of one row has no variance, whatever it is divided by.
    divided_by = np.where(divided_by > ROUNDING * weight, divided_by, np.inf)
    offsets = weight[:, None] * mean**2
    center = mean if method.center == "mean" else np.zeros_like(mean)
    about_center = squares if method.center == "mean" else squares + offsets
    # As in a fit, a constant is set aside, but about zero it has a size.
    varying = about_center if method.center == "none" else squares
    kept = varying > ROUNDING * (size[:, :p] + ROUNDING * offsets)
    spread = np.sqrt(np.where(kept, about_center, 0) / divided_by[:, None])
    if method.center == "none" and method.scale in ("none", "given"):
        kept = np.ones_like(kept)
    factor = ratio(kept * scale, divisors(method.scale, spread * scale, scale))
    return center, factor, divided_by, np.square(spread * factor).sum(axis=1)


def _leading(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    if len(matrices) == 1:
        values, vectors = (part[None] for part in eigenpairs(matrices[0], count))
    else:
        values, vectors = nearby_eigenpairs(matrices, count)
    real = values > ROUNDING * values[:, :1]
    return values * real, vectors * real[:, None]


def _faint(values: Floats) -> Mask:
    return np.asarray(values[:, -1] < FAINT * values[:, 0])


def _leading_graded(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """As `_leading`, through a root of the correlations, whose digits do not depend on units."""
    variances = abs(_diagonals(matrices))[:, :, None]
    deviations = np.sqrt(variances)
    values, vectors = eigenpairs(ratio(matrices, deviations * deviations.mT))
    roots = deviations * vectors * np.sqrt(np.maximum(values, 0))[:, None]
    values, vectors = _leading_of_roots(roots, count)
    real = values > ROUNDING * (variances * vectors**2).sum(axis=1)
    return values * real, vectors * real[:, None]


def _leading_of_roots(roots: Floats, count: int) -> tuple[Floats, Floats]:
    """As `_leading` of each R R', with twice the digits."""
    vectors, singular_values, _ = np.linalg.svd(roots, full_matrices=False)
    real = singular_values[:, :count] > ROUNDING * singular_values[:, :1]
    return singular_values[:, :count] ** 2 * real, vectors[..., :count] * real[:, None]


def _weighted_deviations(
    rows: Floats, weights: Floats, copies: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each resample's weight, its mean, and its centred rows times the roots of their weights."""
    each = copies * weights
    weight = each.sum(axis=1)
    mean = (each[:, None] @ rows)[:, 0] / weight[:, None]
    centred = rows - mean[:, None]
    centred *= np.sqrt(each)[:, :, None]
    return weight, mean, centred


def _diagonals(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=1, axis2=2)
