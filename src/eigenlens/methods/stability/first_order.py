"""The effect of leaving out a row, to first order in its weight: a screen for large tables.

Leaving out z, which has the part e of the weight, changes the matrix C by e (C - z z'), and the
new scales change it by A C + C A, where A is diagonal.
"""

import numpy as np

from eigenlens.arrays import EPSILON, Floats
from eigenlens.data.block import Block
from eigenlens.fitting.refit import SCALE_POWERS, batches, left_out
from eigenlens.methods.stability.comparing import largest_singular_values
from eigenlens.model.projection import completed
from eigenlens.model.record import Model


def estimated_effects(model: Model, total_weight: float, block: Block) -> Floats:
    """Rows x the change of each retained eigenvalue, and the angle in degrees."""
    basis, k = model.basis, model.n_components
    parts = left_out(basis, block.row_weights())
    parts = parts / np.maximum(total_weight - parts, EPSILON * total_weight)
    effects = np.empty((len(block), k + 1))
    for run in batches(len(block), len(model.variables) * k):
        values = completed(model, block.rows(run)) if model.has_gaps else block.values[run]
        changes, turn = _for_unit_weight(model, basis.scaling.apply(values))
        effects[run, :k] = changes * parts[run, None]
        effects[run, k] = np.degrees(np.arctan(turn * parts[run]))
    return effects


def _for_unit_weight(model: Model, rows: Floats) -> tuple[Floats, Floats]:
    basis, k, kept = model.basis, model.n_components, model.eigenvalues
    vectors = model.spectrum.eigenvectors
    p, formed = vectors.shape
    values = model.spectrum.eigenvalues[:formed]
    scores = rows @ vectors
    changes = kept - np.square(scores[:, :k])
    # Rows x retained components x variables: the change of the matrix times each eigenvector, in
    # its two parts. `stretched` still lacks the sum of the two eigenvalues that it couples.
    power = SCALE_POWERS.get(basis.method.scale, 0.0)
    stretch = power / 2 * (np.square(rows) / np.maximum(basis.diagonal, 1e-300) - 1)
    stretched = stretch[:, None] * model.eigenvectors.T
    coupled = (stretched.reshape(-1, p) @ vectors).reshape(-1, k, formed) if power else None
    turns = -scores[:, :k, None] * scores[:, None, k:]
    if coupled is not None:
        changes += 2 * kept * np.diagonal(coupled, axis1=1, axis2=2)
        turns += (kept[:, None] + values[k:]) * coupled[:, :, k:]
    turns /= np.maximum(kept[:, None] - values[k:], EPSILON * kept[0])
    if formed < p:
        # The directions that have no eigenvector count as having their mean eigenvalue.
        level = max(model.residual_variance - values[k:].sum(), 0) / (p - formed)
        outside = -scores[:, :k, None] * (rows - scores @ vectors.T)[:, None]
        if coupled is not None:
            outside += (kept[:, None] + level) * (stretched - coupled @ vectors.T)
        outside /= np.maximum(kept[:, None] - level, EPSILON * kept[0])
        turns = np.concatenate([turns, outside], axis=2)
    return changes, largest_singular_values(turns.mT)
