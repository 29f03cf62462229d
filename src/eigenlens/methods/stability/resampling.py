"""The components of bootstrap samples, by the cheapest exact route that the fit allows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.source import add_each
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.missing.resuming import expected_rows
from eigenlens.fitting.refit import BATCH_CELLS, Sums, refit, refit_copies
from eigenlens.methods.reweighting import (
    counted_rows,
    has_factors,
    refit_operations,
    refit_with_gaps,
    reweighted,
    warm_starts,
)
from eigenlens.methods.stability.comparing import components_of
from eigenlens.model.record import Model

GROUPED_ABOVE = 20_000
GROUPS = 400
MOST_GROUPED_VARIABLES = 150
MOST_OPERATIONS = 3e12
# What treating gaps costs, in products of the rows.
ITERATIONS = 30
# Up to this many cells, the outer product of each row is kept.
MOST_PRODUCTS = 2**22

type Pairs = tuple[Floats, Floats]
"""The eigenvalues and eigenvectors of a stack of draws."""


@dataclass(frozen=True, eq=False)
class Resampler:
    units: int
    """The rows, or groups of rows, that are drawn."""
    counts: Floats | None
    """With frequency weights, how many observations each unit stands for."""
    cells: int
    """The working memory of one draw."""
    fit: Callable[[Floats], Pairs]
    """From draws x the copies of each unit to the components of each draw."""

    def copies(self, random: np.random.Generator, draws: int) -> Floats:
        if self.counts is not None:
            total = self.counts.sum()
            return random.multinomial(round(total), self.counts / total, draws) / self.counts
        picks = random.integers(self.units, size=(draws, self.units))
        picks += self.units * np.arange(draws)[:, None]
        return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)


def resampler(analysis: Analysis, count: int, draws: int, seed: int) -> Resampler:
    training, model = analysis.require_rows("A bootstrap"), analysis.model
    n, p = training.moments.count, len(model.variables)
    if model.basis.method.pairs is not None:
        raise InputError(
            "A bootstrap repeats rows, and pair weights give a row and its copy no meaning. "
            "Use sensitivity, or fit without classes and pair_weights."
        )
    if n > GROUPED_ABOVE and p <= MOST_GROUPED_VARIABLES and not model.has_gaps:
        groups = training.source.reduce(partial(_group_sums, model, seed), add_each)
        return Resampler(
            GROUPS, None, 4 * p * p + GROUPS, partial(_of_groups, model, count, groups)
        )
    operations = refit_operations(n, p) + model.has_gaps * ITERATIONS * n * p * min(n, p)
    if draws * operations > MOST_OPERATIONS:
        raise InputError(
            f"{draws:,} draws of {n:,} rows by {p:,} variables would take many minutes. Ask for "
            "fewer draws, or bootstrap a fit of fewer rows or variables."
        )
    require_memory(8 * 4 * n * p, "Holding the rows for a bootstrap", "Fit a sample of the rows.")
    block = counted_rows(analysis)
    rows, weights = model.basis.scaling.apply(block.values), block.row_weights()
    make = partial(
        Resampler, len(rows), weights if model.basis.method.weights == "frequency" else None
    )
    if warm_starts(model):
        return make(BATCH_CELLS, partial(_of_gapped_rows, model, count, rows, weights))
    if has_factors(model):
        return make(BATCH_CELLS, partial(_of_stand_ins, model, count, rows, weights))
    if model.has_gaps:
        return make(BATCH_CELLS, partial(_of_whole_fits, analysis, count, block))
    if p > n or n * p * p > MOST_PRODUCTS:
        return make(rows.size, partial(_of_rows, model, count, rows, weights))
    centred = rows - _mean(model)
    sums = centred * weights[:, None]
    each = (weights, weights**2, sums, sums[:, :, None] * centred[:, None])
    anew = partial(_of_rows, model, count, rows, weights)
    return make(4 * (p * p + n), partial(_of_groups, model, count, each, anew=anew))


def _of_rows(model: Model, count: int, rows: Floats, weights: Floats, copies: Floats) -> Pairs:
    fits = refit_copies(model.basis, rows, weights, copies, count)
    return fits.eigenvalues, fits.eigenvectors


def _of_gapped_rows(
    model: Model, count: int, rows: Floats, weights: Floats, copies: Floats
) -> Pairs:
    """One draw at a time."""
    fits = refit_with_gaps(model, rows, weights * copies[0], count, rough=True)
    return fits.eigenvalues, fits.eigenvectors


def _of_stand_ins(model: Model, count: int, rows: Floats, weights: Floats, copies: Floats) -> Pairs:
    """One draw at a time."""
    counts = model.basis.method.weights != "relative"
    complete = expected_rows(rows, weights * copies[0], model.gaussian, counts)
    return _of_rows(model, count, complete, weights, copies)


def _of_whole_fits(analysis: Analysis, count: int, rows: Block, copies: Floats) -> Pairs:
    """One draw at a time."""
    positions = pd.Index(rows.positions)

    def weigh(block: Block) -> Floats:
        # A row that is not found has no weight, so its factor does not matter.
        return np.asarray(block.row_weights() * copies[0, positions.get_indexer(block.positions)])

    return components_of(analysis.model, reweighted(analysis, weigh), count)


def _of_groups(
    model: Model,
    count: int,
    groups: tuple[Floats, ...],
    copies: Floats,
    anew: Callable[[Floats], Pairs] | None = None,
) -> Pairs:
    """The sums of all draws in one product. `anew` redoes the draws in which that lost digits."""
    weight, squares, totals, products = (np.tensordot(copies, part, 1) for part in groups)
    mean = totals / weight[:, None]
    scatter = products - totals[:, :, None] * mean[:, None]
    size = np.diagonal(products, axis1=1, axis2=2)
    sums = Sums(weight, squares, mean + _mean(model), scatter, size)
    fits = refit(model.basis, sums, count)
    values, vectors = fits.eigenvalues, fits.eigenvectors
    if anew is not None and (lost := sums.cancelled).any():
        values[lost], vectors[lost] = anew(copies[lost])
    return values, vectors


def _group_sums(model: Model, seed: int, block: Block) -> tuple[Floats, Floats, Floats, Floats]:
    """Rows dealt at random into groups: each one's weight, squared weights, sum and products."""
    p, origin = len(model.variables), _mean(model)
    totals, sums, products = np.zeros((2, GROUPS)), np.zeros((GROUPS, p)), np.zeros((GROUPS, p, p))
    random = np.random.default_rng([seed, block.number])
    deal = _dealt_counts if model.basis.method.weights == "frequency" else _dealt_rows
    for number, (places, weights) in enumerate(deal(random, block.row_weights())):
        rows = model.basis.scaling.apply(block.values[places]) - origin
        totals[:, number], sums[number] = (weights.sum(), weights @ weights), weights @ rows
        rows *= np.sqrt(weights)[:, None]
        products[number] = rows.T @ rows
    return totals[0], totals[1], sums, products


def _dealt_rows(random: np.random.Generator, weights: Floats) -> Iterator[tuple[Indices, Floats]]:
    group = random.integers(GROUPS, size=len(weights), dtype=np.int16)
    ends = np.bincount(group, minlength=GROUPS).cumsum()
    for places in np.split(np.argsort(group, kind="stable"), ends[:-1]):
        yield places, weights[places]


def _dealt_counts(random: np.random.Generator, counts: Floats) -> Iterator[tuple[Indices, Floats]]:
    """The observations behind one row are independent, so they are dealt out one by one."""
    left = np.ceil(counts).astype(np.int64)
    each = counts / np.maximum(left, 1)
    for groups_left in range(GROUPS, 0, -1):
        dealt = random.binomial(left, 1 / groups_left)
        left -= dealt
        places = np.flatnonzero(dealt)
        yield places, dealt[places] * each[places]


def _mean(model: Model) -> Floats:
    return model.basis.scaling.apply(model.basis.statistics.mean[None])[0]  # type: ignore[no-any-return]
