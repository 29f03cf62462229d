"""Turning the estimate of an ordinary fit into that of a fit with pair weights."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlens.arrays import Floats, dense, ratio
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.dataset import Dataset
from eigenlens.data.memory import MemorySource
from eigenlens.data.moments import Moments, moments_of
from eigenlens.data.scaling import Scaling
from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.fitting.estimate import Estimate
from eigenlens.fitting.pairs.classes import ClassMoments
from eigenlens.fitting.pairs.distances import MOST_ROWS_FOR_ALL_PAIRS, by_distance
from eigenlens.fitting.pairs.filling import MOST_CLASSES, filled_by_class, left_out
from eigenlens.fitting.pairs.given import over_given_pairs
from eigenlens.fitting.pairs.robust import robust_basis
from eigenlens.fitting.screening import with_weight
from eigenlens.model.conditional import Gaussian
from eigenlens.model.record import Basis, Model, ScoreMoments
from eigenlens.options import Options
from eigenlens.spectrum.problem import Problem, Rows
from eigenlens.words import counted, quoted

MOST_SAMPLED_CELLS = 2**23
MOST_SAMPLED_ROWS = 400_000
# Beyond this many variables, fewer rows are paired in the space that they span.
WIDE = 500


@dataclass(frozen=True, eq=False)
class Weighted:
    estimate: Estimate
    rows: Gaussian
    """The ordinary mean and covariance of the scaled rows, with their gaps filled."""
    notes: tuple[str, ...]

    def finished(self, model: Model) -> Model:
        """With the moments of its scores, which the eigenvalues do not tell."""
        vectors, factors = model.spectrum.eigenvectors, self.rows.factors
        along = factors.T @ vectors
        spreads = np.outer(np.linalg.norm(factors, axis=1), np.linalg.norm(along, axis=0))
        correlations = np.clip(ratio(factors @ along, spreads), -1, 1)
        moments = ScoreMoments(self.rows.mean @ vectors, along.T @ along, correlations)
        return replace(model, score_moments=moments, notes=(*model.notes, *self.notes))


def weigh_pairs(found: Estimate, dataset: Dataset, options: Options) -> Weighted:
    basis, screened, moments = found.basis, found.screened, found.screened.moments
    method, p = basis.method, len(basis.diagonal)
    if screened.missing in ("nipals", "pairwise"):
        raise InputError(
            f"Pair weights need whole rows, which missing {screened.missing!r} does not give. "
            "Make it 'em', 'mean' or 'drop'."
        )
    frequency = method.weights == "frequency"
    divisor = moments.divisor(method.ddof, frequency)
    fitted, sample = screened.shown.then(with_weight), None
    notes: tuple[str, ...] = ()
    if method.robust:
        sample = _sample(fitted, moments.count, p, options.seed)
        basis, notes = robust_basis(basis, sample.values, sample.row_weights(), options)
    elif basis.filling is None and screened.gaps is not None:
        assert found.problem.matrix is not None
        basis = replace(basis, filling=Gaussian.of(np.zeros(p), found.problem.matrix))
    rows = _ScaledRows.of(found, basis, fitted)

    gaussian, unbiased = rows.gaussian(divisor), moments.divisor(1, frequency)
    hidden: Floats | float = 0.0
    if not screened.complete and not method.robust:
        # As in EM, add back the variance that filling the gaps has left out.
        scale = basis.scaling.scale / screened.unit
        ordinary = moments.scatter / scale / scale[:, None]
        hidden = left_out(ordinary, gaussian.covariance * divisor) / unbiased

    if sample is not None:
        values = rows.turned(_filled(basis, sample).values)
        gaps, filling = np.isnan(sample.values), basis.filling
        doubts = np.zeros(len(values)) if filling is None else filling.doubts(gaps)
        matrix, drawn = by_distance(values, doubts, sample.row_weights(), moments.count, options)
        notes = drawn + notes
    elif method.pairs == "classes":
        column, scale = dataset.roles.classes, rows.scaling.scale
        parts = rows.by_class(column)
        if not screened.complete and options.within < 1 < len(parts.by_class) <= MOST_CLASSES:
            scaled = fitted.then(partial(_filled, replace(basis, filling=None)))
            parts, hidden = filled_by_class(scaled, column, parts, frequency, options)
        matrix = parts.pair_matrix(options.within, frequency, column) / scale / scale[:, None]
        if unclassed := parts.unclassed:
            note = f"{counted(unclassed, 'row')} with no {quoted(column)} took part in no pair."
            screened = replace(screened, losses=(*screened.losses, note))
    else:
        n_input = screened.survey.source.n_rows or 0
        matrix = over_given_pairs(options.pair_weights, n_input, rows.gathered(), frequency)
    # Pairs give the unbiased divisor, and one divisor is used throughout.
    matrix += hidden
    matrix *= unbiased / divisor

    noise = found.problem.noise * np.square(found.basis.scaling.scale / basis.scaling.scale)
    problem = rows.problem(matrix, noise, p if not screened.complete else min(moments.count - 1, p))
    filling = basis.filling or (None if method.robust else gaussian)
    basis = replace(basis, diagonal=problem.diagonal, filling=filling)
    if isinstance(moments, ClassMoments):
        screened = replace(screened, moments=moments.overall)
    return Weighted(Estimate(basis, problem, screened), gaussian, notes)


@dataclass(frozen=True, eq=False)
class _ScaledRows:
    """The fitted rows with their gaps filled: those of `source`, after `scaling`."""

    source: Source
    scaling: Scaling
    moments: Moments | None = None
    """Of `source`, if the fit has them already."""
    axes: Floats | None = None
    """For wide data, variables x rows: `source` then holds coordinates along these."""

    @classmethod
    def of(cls, found: Estimate, basis: Basis, fitted: Source) -> _ScaledRows:
        screened, p = found.screened, len(basis.diagonal)
        if screened.gaps is None:
            unit, scaling = screened.unit, basis.scaling
            parts = scaling.center, scaling.remainder, scaling.scale, scaling.spread
            rows = cls(screened.fitted, Scaling(*(part / unit for part in parts)), screened.moments)
        else:
            rows = cls(fitted.then(partial(_filled, basis)), _unscaled(p))
        if p <= max(WIDE, screened.moments.count):
            require_memory(8 * 8 * p * p, f"Weighting pairs of {p:,} variables", "Use fewer.")
            return rows
        block = rows.gathered()
        axes, triangle = np.linalg.qr(block.values.T)
        source = MemorySource.of(replace(block, values=triangle.T))
        return cls(source, _unscaled(len(triangle)), axes=axes)

    def turned(self, scaled: Floats) -> Floats:
        return scaled if self.axes is None else scaled @ self.axes

    def gathered(self) -> Block:
        cells = (self.source.n_rows or 0) * len(self.scaling.scale)
        require_memory(8 * 4 * cells, "Holding the rows to pair them", "Use fewer rows or columns.")
        block = with_weight(self.source.gather())
        return replace(block, values=self.scaling.apply(block.values))

    def by_class(self, column: Hashable) -> ClassMoments:
        if isinstance(self.moments, ClassMoments):
            return self.moments
        return self.source.reduce(partial(ClassMoments.of, column))

    def gaussian(self, divisor: float) -> Gaussian:
        moments, scaling = self.moments, self.scaling
        if moments is None or moments.scatter.ndim == 1:
            moments = self.source.reduce(lambda block: moments_of(block.values, block.weights))
        mean = scaling.to_mean(moments)
        found = Gaussian.of(mean, moments.scatter / divisor).rescaled(0 * mean, 1 / scaling.scale)
        if self.axes is None:
            return found
        return Gaussian(self.axes @ found.mean, self.axes @ found.factors, np.zeros(len(self.axes)))

    def problem(self, matrix: Floats, noise: Floats, most: int) -> Problem:
        if not matrix.trace() > 0:
            raise InputError("Only pairs of equal rows have a weight, so there is no variance.")
        if self.axes is None:
            return Problem(matrix, None, np.maximum(matrix.diagonal(), 0), noise, most)
        # Rows whose cross-products are the matrix, for the route that needs no p x p array.
        roots = (self.axes @ Gaussian.of(np.zeros(len(matrix)), matrix).factors).T
        diagonal = np.square(roots).sum(axis=0)
        source = MemorySource(values=roots, private=True)
        rows = Rows(source, _unscaled(len(diagonal)), 1.0, len(roots), sparse=False)
        return Problem(None, rows, diagonal, noise + 1e-13 * diagonal.sum(), most)


def _sample(source: Source, n: int, p: int, seed: int) -> Block:
    size = max(min(MOST_SAMPLED_CELLS // p, MOST_SAMPLED_ROWS), MOST_ROWS_FOR_ALL_PAIRS)
    require_memory(8 * 5 * min(n, size) * p, "Holding the rows to pair them", "Use fewer columns.")
    block = source.sample(size, seed)
    return replace(block, values=dense(block.values).astype(np.float64))


def _filled(basis: Basis, block: Block) -> Block:
    scaled = basis.scaling.apply(block.values)
    return replace(block, values=scaled if basis.filling is None else basis.filling.filled(scaled))


def _unscaled(p: int) -> Scaling:
    return Scaling(np.zeros(p), np.zeros(p), np.ones(p), np.ones(p))
