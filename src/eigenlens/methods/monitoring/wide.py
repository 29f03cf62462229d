"""Each wide row's q in a fit without it, at the cost of one or two fits in all.

Leaving out a row turns the components all but within the span of the leading eigenvectors and of
what those leave of the row, so a matrix of that size stands in for the refit. The new scales then
stretch each of the row's residuals.
"""

from collections.abc import Iterator

import numpy as np

from eigenlens.arrays import Floats, is_sparse, ratio
from eigenlens.data.block import Block
from eigenlens.data.moments import divisor
from eigenlens.fitting.refit import ROUNDING, SCALE_POWERS, batches, left_out
from eigenlens.model.record import Model

SPARE_COMPONENTS = 8
RUN_CELLS = 2**16


def q_without_each(model: Model, block: Block) -> Floats:
    """For all the fitted rows, which must be complete."""
    basis, k, weights = model.basis, model.n_components, block.row_weights()
    method, gone, total = basis.method, left_out(basis, weights), weights.sum()
    frequency = method.weights == "frequency"
    before = divisor(total, weights @ weights, method.ddof, frequency)
    after = divisor(total - gone, weights @ weights - gone**2, method.ddof, frequency)
    # The mean moves away from the row that leaves.
    distancing = total / (total - gone) if method.center == "mean" else np.ones(len(gone))
    parts = gone * distancing / before

    vectors = model.spectrum.eigenvectors[:, : k + SPARE_COMPONENTS]
    values = np.tile(model.spectrum.eigenvalues[: vectors.shape[1]], (len(block), 1))
    scores, gram = basis.scaling.times(block.values, vectors), np.zeros((len(block), len(block)))
    for run, rows in _column_runs(model, block):
        rows -= scores @ vectors[run].T
        gram += rows @ rows.T
    along = ratio(np.square(gram) @ weights / before, gram.diagonal())
    places = np.column_stack([scores, np.sqrt(gram.diagonal())])
    outside = _outside(np.column_stack([values, along]), places, parts, k)
    if not (power := SCALE_POWERS.get(method.scale)):
        return np.square(outside).sum(axis=1) * distancing**2

    own, q = ratio(outside[:, -1:], places[:, -1:]), np.zeros(len(block))
    leading = outside[:, :-1] - own * scores
    for run, rows in _column_runs(model, block):
        residuals = own * rows + leading @ vectors[run].T
        variance_left = 1 - np.square(rows) * parts[:, None] / basis.diagonal[run]
        # A variable that only this row moves is set aside.
        variance_left[variance_left < ROUNDING * len(block)] = np.inf
        q += np.einsum("ij,ij->i", residuals, residuals / variance_left**power)
    return q * distancing**2 * (after / before) ** power  # type: ignore[no-any-return]


def _column_runs(model: Model, block: Block) -> Iterator[tuple[slice, Floats]]:
    values = block.values.tocsc() if is_sparse(block.values) else block.values
    width = max(RUN_CELLS // len(block), len(block))
    for start in range(0, len(model.variables), width):
        run = slice(start, start + width)
        yield run, model.basis.scaling.select(run).apply(values[:, run])


def _outside(variances: Floats, places: Floats, parts: Floats, k: int) -> Floats:
    """What the leading k axes of diag(variances) - part * place place' leave of each place."""
    size, outside = places.shape[1], np.empty_like(places)
    for run in batches(len(places), size**2):
        place = places[run, None]
        matrices = variances[run, None] * np.eye(size) - parts[run, None, None] * place.mT * place
        others = np.linalg.eigh(matrices)[1][..., :-k]
        outside[run] = (place @ others @ others.mT)[:, 0]
    return outside
