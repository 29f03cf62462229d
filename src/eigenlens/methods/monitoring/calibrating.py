"""Cross-validating q. A fit lies closer to its own rows than to any that come later."""

from collections.abc import Callable
from functools import partial

import numpy as np

from eigenlens.arrays import Floats, Indices, is_sparse
from eigenlens.data.block import Block
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.refit import refit_without_each
from eigenlens.fitting.screening import with_weight
from eigenlens.methods.monitoring.spread import Spread, q_as_if_complete
from eigenlens.methods.monitoring.wide import q_without_each
from eigenlens.methods.reweighting import (
    counted_rows,
    places_in,
    refit_operations,
    reweighted,
)
from eigenlens.model.calibration import Calibration
from eigenlens.model.projection import require_centres
from eigenlens.model.record import Model

FOLDS = 10
ENOUGH_ROWS = 5000
"""No further fold is run once so many rows have been held out."""
LEAST_ROWS = 300
"""Enough where the folds pass `SLOW_FOLDS` operations. The limit allows for the number."""
SLOW_FOLDS = 1e10
FEW_ROWS = 100
"""Up to here a fold is too large a loss, so each row is left out in turn."""
QUICK_OPERATIONS = 1e8
MOST_WIDE_ROWS = 2000
MOST_WIDE_CELLS = 2e8


def require_control(analysis: Analysis) -> None:
    """Refuse the fits for which t2 and q have no known distribution."""
    require_centres(analysis.model)
    method = analysis.model.basis.method
    if method.center == "none":
        raise InputError(
            "Control limits describe variation about a centre, but this fit is not centred. "
            "Fit with center=True, or give the known means."
        )
    if method.pairs is not None:
        raise InputError(
            "With pair weights the eigenvalues are not the variances of the scores, so control "
            "limits do not hold. Fit without classes and pair_weights."
        )


def calibration_of(analysis: Analysis) -> Calibration | None:
    """What the limits for new rows need: from the rows, or else as it was saved.

    None for a fit that cannot be monitored, and for a matrix, which has no rows to hold out.
    """
    model = analysis.model
    try:
        require_control(analysis)
    except InputError:
        return None
    if analysis.training is None:
        return analysis.calibration
    if not model.residual_variance:
        return Calibration(model.n_components, 0.0)
    n, p = _rows(analysis), len(model.variables)
    if model.has_gaps or n > ENOUGH_ROWS:
        return _by_folds(analysis)
    if p <= n <= FEW_ROWS or n * refit_operations(n, p, downdated=True) <= QUICK_OPERATIONS:
        return _by_rows(model, _refitted_q, counted_rows(analysis))
    if n < p and n <= MOST_WIDE_ROWS and n * p <= MOST_WIDE_CELLS:
        return analysis.training.source.on_all_rows(partial(_by_rows, model, q_without_each))
    return _by_folds(analysis)


def _rows(analysis: Analysis) -> int:
    """Frequency weights count in full, so that they take the route of repeated rows."""
    count = analysis.require_rows("A limit for q").moments.count
    return max(count, analysis.model.basis.n_observations or 0)


def _by_rows(model: Model, q_of: Callable[[Model, Block], Floats], block: Block) -> Calibration:
    block = with_weight(block)
    return Spread.of(model, q_of(model, block), block.row_weights()).calibration(model)


def _refitted_q(model: Model, block: Block) -> Floats:
    rows, weights = model.basis.scaling.apply(block.values), block.row_weights()
    q = np.empty(len(rows))
    for places, fits in refit_without_each(model.basis, rows, weights, model.n_components):
        scaled = fits.scaled(rows[places, None])
        left = scaled - (scaled @ fits.eigenvectors) @ fits.eigenvectors.mT
        q[places] = np.square(left).sum(axis=(1, 2))
    return q


def _by_folds(analysis: Analysis) -> Calibration:
    model = analysis.model
    training = analysis.require_rows("A limit for q")
    operations = refit_operations(_rows(analysis), len(model.variables))
    spread = Spread.of(model, np.zeros(0), np.zeros(0))
    for fold in range(FOLDS):
        try:
            refit = reweighted(analysis, partial(_weights_without, model, fold))
        except InputError:
            refit = None
        if refit is None or refit.n_components < model.n_components:
            # Too few rows are left for these components. The other folds still tell.
            continue
        spread += training.source.reduce(partial(_held_out, model, refit, fold))
        if spread.rows >= (LEAST_ROWS if (fold + 1) * operations > SLOW_FOLDS else ENOUGH_ROWS):
            break
    if not spread.total:
        return Calibration(model.n_components, 0.0)
    # Fitted rows fall short of the true q by c / n, and held-out ones exceed it by c over the rows
    # of their fit. That gives c, and so the excess for a fit of all n rows.
    held_out, ratio = spread.total / spread.weight, FOLDS / (FOLDS - 1)
    return spread.calibration(model, (1 + (held_out - 1) * 2 / (1 + ratio)) / held_out)


def _folds(model: Model, block: Block) -> Indices:
    """A row's fold follows from its values, so that no order or blocks can change it."""
    basis = model.basis
    random = np.random.default_rng(basis.method.seed)
    direction = model.eigenvectors @ random.standard_normal(model.n_components)
    direction /= np.sqrt(model.eigenvalues.sum())
    keys = basis.scaling.times(block.values, direction[:, None])[:, 0]
    if not is_sparse(block.values) and (gaps := np.isnan(keys)).any():
        keys[gaps] = np.nan_to_num(basis.scaling.apply(block.values[gaps])) @ direction
    return (np.floor(keys * 1000 * FOLDS + 0.5) % FOLDS).astype(np.intp)


def _weights_without(model: Model, fold: int, block: Block) -> Floats:
    weights: Floats = block.row_weights() * (_folds(model, block) != fold)
    return weights


def _held_out(model: Model, refit: Model, fold: int, block: Block) -> Spread:
    held = block.rows(_folds(model, block) == fold).variables(places_in(model, refit))
    return Spread.of(model, q_as_if_complete(refit, held, new_rows=True), held.row_weights())
