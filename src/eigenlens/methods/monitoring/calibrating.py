"""Cross-validating q. A fit lies closer to its own rows than to any that come later."""

from functools import partial

import numpy as np

from eigenlens.arrays import Floats, Indices, is_sparse
from eigenlens.data.block import Block
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.refit import refit_without_each
from eigenlens.methods.monitoring.incomplete import Incomplete, gaps_in
from eigenlens.methods.monitoring.quantiles import ROOT
from eigenlens.methods.monitoring.residual import has_residual_space, residual_variance
from eigenlens.methods.reweighting import has_gaps, places_in, refit_operations, reweighted
from eigenlens.model.calibration import Calibration
from eigenlens.model.projection import project, require_centres
from eigenlens.model.record import Model

FOLDS = 10
ENOUGH_ROWS = 5000
"""Leaving out each row stops here, and no further fold is run once so many have been held out."""
LEAST_ROWS = 300
"""Enough where refits are slow. The limit allows for the number."""
MOST_OPERATIONS = 1e10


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
    if not has_residual_space(model):
        return Calibration(model.n_components, 0.0)
    n, p = analysis.training.moments.count, len(model.variables)
    operations = n * refit_operations(n, p, downdated=True)
    if n > ENOUGH_ROWS or operations > MOST_OPERATIONS or has_gaps(model):
        return _by_folds(analysis)
    block = analysis.training.source.gather()
    block = block.rows(block.row_weights() > 0)
    rows, weights = model.basis.scaling.apply(block.values), block.row_weights()
    q = np.empty(len(rows))
    for places, fits in refit_without_each(model.basis, rows, weights, model.n_components):
        scaled = fits.scaled(rows[places, None])
        left = scaled - (scaled @ fits.eigenvectors) @ fits.eigenvectors.mT
        q[places] = np.square(left).sum(axis=(1, 2))
    return _from_sums(model, _sums(model, q, weights))


def _by_folds(analysis: Analysis) -> Calibration:
    model = analysis.model
    training = analysis.require_rows("A limit for q")
    operations = refit_operations(training.moments.count, len(model.variables))
    sums = np.zeros(7)
    for fold in range(FOLDS):
        try:
            refit = reweighted(analysis, partial(_weights_without, model, fold))
        except InputError:
            # Too few rows are left for these components. The other folds still tell.
            continue
        sums += training.source.reduce(partial(_held_out_sums, model, refit, fold))
        costly = (fold + 1) * operations > 10 * MOST_OPERATIONS
        if sums[-1] >= (LEAST_ROWS if costly else ENOUGH_ROWS):
            break
    if not sums[0]:
        return Calibration(model.n_components, 0.0)
    # Fitted rows fall short of the true q by c / n, and held-out ones exceed it by c over the rows
    # of their fit. That gives c, and so the excess for a fit of all n rows.
    held_out, ratio = sums[4] / sums[0], FOLDS / (FOLDS - 1)
    return _from_sums(model, sums, (1 + (held_out - 1) * 2 / (1 + ratio)) / held_out)


def _folds(model: Model, block: Block) -> Indices:
    """A row's fold follows from its values, so that neither order nor blocks can change it."""
    basis = model.basis
    random = np.random.default_rng(basis.method.seed)
    direction = random.standard_normal(len(model.variables)) / np.sqrt(basis.total_variance)
    keys = basis.scaling.times(block.values, direction[:, None])[:, 0]
    if not is_sparse(block.values) and (gaps := np.isnan(keys)).any():
        keys[gaps] = np.nan_to_num(basis.scaling.apply(block.values[gaps])) @ direction
    return (np.floor(keys * 1000 * FOLDS + 0.5) % FOLDS).astype(np.intp)


def _weights_without(model: Model, fold: int, block: Block) -> Floats:
    weights: Floats = block.row_weights() * (_folds(model, block) != fold)
    return weights


def _held_out_sums(model: Model, refit: Model, fold: int, block: Block) -> Floats:
    held = block.rows(_folds(model, block) == fold).variables(places_in(model, refit))
    q = project(refit, held).q
    incomplete, empty = gaps_in(held)
    if len(incomplete) and has_residual_space(refit):
        q[incomplete] = Incomplete(refit, new_rows=True).as_if_complete(empty, q[incomplete])
    return _sums(model, q, held.row_weights())


def _sums(model: Model, q: Floats, weights: Floats) -> Floats:
    """Weighted powers 0 to 3 of the root less 1, and of q; squared weights; the rows."""
    relative = q / residual_variance(model)
    roots = relative ** (1 / ROOT) - 1
    powers = [weights @ roots**power for power in range(4)]
    return np.array([*powers, weights @ relative, weights @ weights, np.count_nonzero(weights)])


def _from_sums(model: Model, sums: Floats, factor: float = 1.0) -> Calibration:
    weight, (mean, second, third) = sums[0], sums[1:4] / sums[0]
    n = weight if model.basis.method.weights == "frequency" else weight**2 / sums[5]
    if n < 2.5:
        return Calibration(model.n_components, 0.0)
    variance = max(second - mean**2, 0) * n / (n - 1)
    moment = (third - 3 * mean * second + 2 * mean**3) * n**2 / ((n - 1) * (n - 2))
    unit = (factor * residual_variance(model)) ** (1 / ROOT)
    return Calibration(
        model.n_components,
        float(n),
        float((1 + mean) * unit),
        float(np.sqrt(variance) * unit),
        float(moment / variance**1.5) if variance > 1e-10 else 0.0,
    )
