"""The components of bootstrap samples, by the cheapest exact route that the fit allows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.source import add_each
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.refit import BATCH_CELLS, Sums, refit, refit_copies
from eigenlens.methods.reweighting import (
    has_gaps,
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
# What a fit with gaps costs beside one of complete rows.
ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class Resampler:
    units: int
    """The rows, or groups of rows, that are drawn."""
    counts: Floats | None
    """With frequency weights, how many observations each unit stands for."""
    cells: int
    """The working memory of one draw."""
    fit: Callable[[Floats], tuple[Floats, Floats]]
    """From draws x the copies of each unit to the eigenvalues and eigenvectors of each draw."""

    def copies(self, random: np.random.Generator, draws: int) -> Floats:
        if self.counts is not None:
            total = self.counts.sum()
            return random.multinomial(round(total), self.counts / total, draws) / self.counts
        picks = random.integers(self.units, size=(draws, self.units))
        picks += self.units * np.arange(draws)[:, None]
        return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)


def resampler(analysis: Analysis, count: int, draws: int, seed: int) -> Resampler:
    training, model = analysis.require_rows("A bootstrap"), analysis.model
    basis, n, p = model.basis, training.moments.count, len(model.variables)
    if basis.method.pairs is not None:
        raise InputError(
            "A bootstrap repeats rows, and pair weights give a row and its copy no meaning. "
            "Use sensitivity, or fit without classes and pair_weights."
        )
    frequency = basis.method.weights == "frequency"
    if n > GROUPED_ABOVE and p <= MOST_GROUPED_VARIABLES and not has_gaps(model):
        sums = training.source.reduce(partial(_group_sums, model, seed), add_each)
        return Resampler(GROUPS, None, 4 * p * p + GROUPS, partial(_of_groups, model, count, sums))
    operations = refit_operations(n, p) * (ITERATIONS if has_gaps(model) else 1)
    if draws * operations > MOST_OPERATIONS:
        raise InputError(
            f"{draws:,} draws of {n:,} rows by {p:,} variables would take many minutes. Ask for "
            "fewer draws, or bootstrap a fit of fewer rows or variables."
        )
    require_memory(8 * 4 * n * p, "Holding the rows for a bootstrap", "Fit a sample of the rows.")
    block = training.source.gather()
    block = block.rows(block.row_weights() > 0)
    weights = block.row_weights()
    counts = weights if frequency else None
    if has_gaps(model) and not warm_starts(model):
        return Resampler(
            len(block), counts, BATCH_CELLS, partial(_of_whole_fits, analysis, count, block)
        )
    rows = basis.scaling.apply(block.values)

    def of_rows(copies: Floats) -> tuple[Floats, Floats]:
        fits = refit_copies(basis, rows, weights, copies, count)
        return fits.eigenvalues, fits.eigenvectors

    def of_gapped_rows(copies: Floats) -> tuple[Floats, Floats]:
        fits = refit_with_gaps(model, rows, weights * copies[0], count)
        return fits.eigenvalues, fits.eigenvectors

    if has_gaps(model):
        return Resampler(len(block), counts, BATCH_CELLS, of_gapped_rows)
    return Resampler(len(block), counts, rows.size, of_rows)


def _of_whole_fits(
    analysis: Analysis, count: int, rows: Block, copies: Floats
) -> tuple[Floats, Floats]:
    positions = rows.positions
    assert positions is not None

    def weigh(each: Floats, block: Block) -> Floats:
        # A row that was not found has no weight, so its factor does not matter.
        return block.row_weights() * each[positions.get_indexer(block.positions)]  # type: ignore[no-any-return]

    refits = (reweighted(analysis, partial(weigh, each)) for each in copies)
    values, vectors = zip(*(components_of(analysis.model, r, count) for r in refits), strict=True)
    return np.concatenate(values), np.concatenate(vectors)


def _group_sums(model: Model, seed: int, block: Block) -> tuple[Floats, Floats, Floats, Floats]:
    """Rows dealt at random into groups: each one's weight, squared weights, sum and products."""
    p, origin = len(model.variables), _mean(model)
    random = np.random.default_rng([seed, block.number])
    weights = block.row_weights()
    if model.basis.method.weights == "frequency":
        # The observations behind one row are independent, so they are dealt out one by one.
        whole = np.ceil(weights).astype(np.int64)
        each = weights / np.maximum(whole, 1)
    else:
        group = random.integers(GROUPS, size=len(block))
        members = np.split(np.argsort(group), np.bincount(group, minlength=GROUPS).cumsum()[:-1])
    totals, sums, products = np.zeros((2, GROUPS)), np.zeros((GROUPS, p)), np.zeros((GROUPS, p, p))
    for number in range(GROUPS):
        if model.basis.method.weights == "frequency":
            dealt = random.binomial(whole, 1 / (GROUPS - number))
            whole -= dealt
            places = np.flatnonzero(dealt)
            part = dealt[places] * each[places]
        else:
            places = members[number]
            part = weights[places]
        rows = model.basis.scaling.apply(block.values[places]) - origin
        totals[:, number], sums[number] = (part.sum(), part @ part), part @ rows
        rows *= np.sqrt(part)[:, None]
        products[number] = rows.T @ rows
    return totals[0], totals[1], sums, products


def _of_groups(
    model: Model, count: int, groups: tuple[Floats, ...], copies: Floats
) -> tuple[Floats, Floats]:
    weight, squares, sums, products = (np.tensordot(copies, part, 1) for part in groups)
    mean = sums / weight[:, None]
    scatter = products - sums[:, :, None] * mean[:, None]
    size = np.diagonal(products, axis1=1, axis2=2)
    fits = refit(model.basis, Sums(weight, squares, mean + _mean(model), scatter, size), count)
    return fits.eigenvalues, fits.eigenvectors


def _mean(model: Model) -> Floats:
    return model.basis.scaling.apply(model.basis.statistics.mean[None])[0]  # type: ignore[no-any-return]
