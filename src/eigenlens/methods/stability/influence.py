"""What leaving out each row does to the retained components."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from eigenlens.arrays import EPSILON, Floats, Indices
from eigenlens.data.block import Block, concatenate
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import AtMost
from eigenlens.fitting.refit import Sums, left_out, refit, refit_without_each
from eigenlens.fitting.run import keeping
from eigenlens.methods.reweighting import (
    counted_rows,
    refit_operations,
    refit_with_gaps,
    reweighted,
    warm_starts,
)
from eigenlens.methods.stability.comparing import components_of, matched, subspace_angles
from eigenlens.methods.stability.first_order import estimated_effects
from eigenlens.model.record import Model
from eigenlens.threads import in_threads

MOST_EXACT_ROWS = 50_000
MOST_WHOLE_REFITS = 500
EXACT_OPERATIONS = 5e10
SCREEN_OPERATIONS = 1e12
LEADING_ROWS = 100
LEADING_WHOLE_REFITS = 5
ROWS_PER_TASK = 1000
FURTHER_COMPONENTS = 20


@dataclass(frozen=True, eq=False)
class Influence:
    model: Model
    total_weight: float
    positions: pd.Index
    """Of the rows that were refitted: all of them, unless `screened`."""
    labels: pd.Index
    effects: Floats
    """Those rows x the change of each retained eigenvalue, and the angle in degrees."""
    turns: Floats
    """For those rows, the largest angle by which a component or the subspace turns."""
    screened: bool

    @property
    def columns(self) -> list[Hashable]:
        """Those of `effects`."""
        names = self.model.component_names()
        return [*(f"{n} (component)" if n in ("angle", "exact") else n for n in names), "angle"]

    @property
    def types(self) -> dict[Hashable, type]:
        """Those of the table. If rows were screened, it says which were refitted."""
        return dict.fromkeys(self.columns, float) | ({"exact": bool} if self.screened else {})

    def of_block(self, block: Block) -> Floats:
        """The table's part for a block of the fitted rows, as numbers."""
        places = self.positions.get_indexer(block.positions)
        exact = places >= 0
        effects = np.zeros((len(block), self.effects.shape[1]))
        if self.screened:
            effects = estimated_effects(self.model, self.total_weight, block)
        effects[exact] = self.effects[places[exact]]
        return np.column_stack([effects, exact])[:, : len(self.types)]


def influence(analysis: Analysis) -> Influence:
    training, model = analysis.require_rows("Influence"), analysis.model
    n, weight = training.moments.count, training.moments.weight
    if (model.basis.n_observations or 0) < 3:
        raise InputError("Influence needs at least 3 rows, so that a fit is left without one.")
    by_moments = not model.has_gaps and model.basis.method.pairs is None
    operations = n * refit_operations(n, len(model.variables), downdated=by_moments)
    exact = n <= (MOST_EXACT_ROWS if by_moments else MOST_WHOLE_REFITS)
    exact = exact and operations <= EXACT_OPERATIONS
    if exact:
        rows = counted_rows(analysis)
    else:
        model = _for_screening(analysis)
        cheap = by_moments and analysis.matrix is not None and len(model.variables) <= 500
        rows = _leading_rows(analysis, model, LEADING_ROWS if cheap else LEADING_WHOLE_REFITS)
    if exact and by_moments:
        effects = _of_all_rows(model, rows, training.source.threads)
    elif exact and warm_starts(model) and model.basis.method.pairs is None:
        effects = _of_all_gapped_rows(model, rows)
    else:
        each = _downdated if by_moments and analysis.matrix is not None else _refitted
        effects = np.concatenate(
            [each(analysis, rows.rows(np.array([i]))) for i in range(len(rows))]
        )
    effects, turns = effects[:, :-1], effects[:, -1]
    return Influence(model, weight, rows.positions, rows.labels, effects, turns, not exact)


def influence_table(analysis: Analysis, found: Influence) -> pd.DataFrame:
    rows = analysis.require_rows("Influence").source.evaluate(found.of_block)
    return rows.table(lambda part: part, list(found.types)).astype(found.types)


def _sizes(model: Model, effects: Floats) -> Floats:
    """For ranking rows: the turn in radians or the relative move of an eigenvalue, if greater."""
    moves = abs(effects[:, :-1] / model.eigenvalues).max(axis=1)
    return np.asarray(np.maximum(np.radians(effects[:, -1]), moves))


def _effects(model: Model, values: Floats, vectors: Floats) -> Floats:
    angles = subspace_angles(model.eigenvectors, vectors)
    cosines = matched(model.eigenvectors, vectors)[2].min(axis=1)
    turns = np.maximum(np.degrees(np.arccos(np.minimum(cosines, 1))), angles)
    return np.column_stack([values - model.eigenvalues, angles, turns])


def _of_all_rows(model: Model, block: Block, threads: int | None) -> Floats:
    rows, weights = model.basis.scaling.apply(block.values), block.row_weights()
    effects = np.empty((len(rows), model.n_components + 2))

    def fill(which: Indices) -> None:
        for part, fits in refit_without_each(model.basis, rows, weights, model.n_components, which):
            effects[part] = _effects(model, fits.eigenvalues, fits.eigenvectors)

    tasks = np.array_split(np.arange(len(rows)), min(-(-len(rows) // ROWS_PER_TASK), 16))
    list(in_threads(fill, tasks, threads))
    return effects


def _of_all_gapped_rows(model: Model, block: Block) -> Floats:
    rows, weights = model.basis.scaling.apply(block.values), block.row_weights()
    effects = []
    for place, gone in enumerate(left_out(model.basis, weights)):
        left = weights - gone * (np.arange(len(rows)) == place)
        fits = refit_with_gaps(model, rows, left, model.n_components)
        effects.append(_effects(model, fits.eigenvalues, fits.eigenvectors))
    return np.concatenate(effects)


def _downdated(analysis: Analysis, row: Block) -> Floats:
    """Exact from the matrix alone, without another pass."""
    model, matrix = analysis.model, analysis.matrix
    assert matrix is not None
    basis, moments = model.basis, analysis.require_rows("Influence").moments
    mean = basis.scaling.apply(basis.statistics.mean[None]) * (basis.method.center != "mean")
    about_center = matrix * moments.divisor(basis.method.ddof, basis.method.weights == "frequency")
    scatter = (about_center - moments.weight * mean.T * mean)[None]
    weights = np.array([[moments.weight], [moments.weight_squares]])
    total = Sums(weights[0], weights[1], mean, scatter, about_center.diagonal()[None])
    gone = Sums.of_each(basis.scaling.apply(row.values), left_out(basis, row.row_weights()))
    if (sums := total.without(gone)).cancelled.any():
        return _refitted(analysis, row)
    fits = refit(basis, sums, model.n_components)
    return _effects(model, fits.eigenvalues, fits.eigenvectors)


def _refitted(analysis: Analysis, row: Block) -> Floats:
    model, position = analysis.model, row.positions[0]  # type: ignore[index]

    def weigh(block: Block) -> Floats:
        weights = block.row_weights()
        return np.where(
            block.positions == position, weights - left_out(model.basis, weights), weights
        )

    return _effects(model, *components_of(model, reweighted(analysis, weigh), model.n_components))


def _for_screening(analysis: Analysis) -> Model:
    """The model with the components after the retained ones, towards which those mostly turn."""
    training, model = analysis.require_rows("Influence"), analysis.model
    if model.basis.method.pairs is not None:
        raise InputError(
            f"With pair weights, influence refits for each row, up to {MOST_WHOLE_REFITS} rows. "
            "Name the rows in doubt to sensitivity instead."
        )
    (p, formed), k = model.spectrum.eigenvectors.shape, model.n_components
    affordable = int(SCREEN_OPERATIONS / (training.moments.count * p * k))
    if affordable < formed:
        raise InputError(
            f"Screening {training.moments.count:,} rows of {p:,} variables for "
            "influence would take many minutes. Keep fewer components, or use sensitivity."
        )
    count = min(k + FURTHER_COMPONENTS, affordable, model.rank or affordable)
    if count <= formed or model.overlaps is not None:
        return model
    more = keeping(analysis, AtMost(count)).model.spectrum
    return replace(model, spectrum=replace(more, eigenvectors=more.eigenvectors[:, :count]))


def _leading_rows(analysis: Analysis, model: Model, count: int) -> Block:
    """The rows that the first-order formula says turn the components or move an eigenvalue most."""
    training = analysis.require_rows("Influence")
    estimate = partial(estimated_effects, model, training.moments.weight)
    seen = np.maximum(1 - model.basis.statistics.gaps / (model.basis.n_observations or 1), EPSILON)

    def highest(block: Block, sizes: Floats) -> tuple[Block, Floats]:
        kept = np.unique(np.argsort(-sizes, axis=0, kind="stable")[:count])
        return replace(block.rows(kept), extras=None), sizes[kept]

    def look(block: Block) -> tuple[Block, Floats]:
        sizes = _sizes(model, estimate(block))[:, None]
        if model.has_gaps:
            # The formula misses that a variable with few values rests on the rows that hold them.
            scarcity = np.where(np.isnan(block.values), 1, 1 / seen).max(axis=1, keepdims=True)
            sizes = np.hstack([sizes, sizes * scarcity])
        return highest(block, sizes)

    return training.source.reduce(
        look, lambda a, b: highest(concatenate([a[0], b[0]]), np.concatenate([a[1], b[1]]))
    )[0]
