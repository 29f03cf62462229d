"""A whole new fit of the training rows under other weights, for any source and any options."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import AtMost
from eigenlens.fitting.missing.resuming import expected_moments
from eigenlens.fitting.refit import Refits, Sums, refit
from eigenlens.fitting.run import analyse, with_count
from eigenlens.fitting.screening import with_weight
from eigenlens.model.record import Model


def reweighted(analysis: Analysis, weigh: Callable[[Block], Floats]) -> Model:
    """The model for the weights that `weigh` gives each block of `training.source`.

    It has as many components, if its rank allows. A variable that becomes constant is set aside:
    see `places_in`.
    """
    training, model = analysis.require_rows("A refit"), analysis.model
    dataset, basis = training.dataset, model.basis
    dataset = replace(
        dataset,
        source=training.source.then(lambda block: replace(block, weights=weigh(block))),
        roles=replace(dataset.roles, variables=model.variables),
        precision=dataset.precision[places_of(model.variables, dataset.roles.variables)],
        held_out=None,
    )
    options = with_count(analysis.options, AtMost(model.n_components))
    if basis.method.scale == "given":
        options = replace(options, scale=basis.scaling.scale)
    if basis.method.center == "known":
        options = replace(options, center=basis.scaling.center)
    if basis.method.weights is None and basis.method.pairs is None:
        # So that a row that is drawn twice counts as two rows.
        options = replace(options, weights="copies", weight_kind="frequency")
    return analyse(dataset, options).model


def counted_rows(analysis: Analysis) -> Block:
    """The training rows that have any weight, gathered in memory."""
    return with_weight(analysis.require_rows("A refit").source.gather())


def refit_operations(n: int, p: int, downdated: bool = False) -> float:
    """Roughly the arithmetic of one refit. Downdating spares tall rows their products."""
    side = min(n, p)
    return 10.0 * side**3 + (0 if downdated and p <= n else n * p * side)


def warm_starts(model: Model) -> bool:
    """Whether EM estimated every covariance, so that a resample's EM can start from them."""
    return model.basis.method.missing == "em" and model.basis.filling is None


def has_factors(model: Model) -> bool:
    """Whether EM estimated a few factors and noise instead."""
    filling = model.basis.filling
    return model.basis.method.missing == "em" and filling is not None and bool(filling.noise.any())


def refit_with_gaps(
    model: Model, rows: Floats, weights: Floats, count: int, rough: bool = False
) -> Refits:
    """A stack of one, from scaled rows with gaps. Without weights of the fit's own, these count."""
    counts = model.basis.method.weights != "relative"
    moments = expected_moments(rows, weights, model.gaussian, counts, rough)
    if counts:
        moments = replace(moments, weight_squares=moments.weight)
    return refit(model.basis, Sums.of([moments]), count)


def places_in(model: Model, other: Model) -> Indices:
    """Where the variables of `other` stand among those of `model`."""
    return places_of(other.variables, model.variables)


def places_of(some: tuple[object, ...], among: tuple[object, ...]) -> Indices:
    if some == among:
        return np.arange(len(among))
    place = {name: j for j, name in enumerate(among)}
    return np.array([place[name] for name in some], dtype=np.intp)
