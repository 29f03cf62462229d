"""Orthonormal components on every axis, by higher-order orthogonal iteration."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.methods.tensor.algebra import along, along_each, compressed, patterns, principal_axes
from eigenlens.methods.tensor.alternating import Cells, Terms, alternate
from eigenlens.spectrum.finish import signs


def fit_tucker(cells: Cells, ranks: Sequence[int]) -> Terms:
    """The least-squares Tucker model, with each axis's components ordered and signed.

    The slices of the core along axis 0 are orthonormal, so the scores carry the size.
    """
    start = compressed(cells.values, ranks[1:])[1]
    terms = alternate(partial(_sweep, ranks[0]), cells, start)
    assert terms.core is not None
    core, factors = terms.core, []
    for axis, factor in enumerate(terms.factors, start=1):
        turn = principal_axes(core, axis, ranks[axis])
        turn *= signs(factor @ turn)
        core = along(core, axis, turn)
        factors.append(factor @ turn)
    left, sizes, slices = np.linalg.svd(core.reshape(ranks[0], -1), full_matrices=False)
    flips = signs(patterns(factors, slices.reshape(core.shape)).T)
    core = (slices * flips[:, np.newaxis]).reshape(core.shape)
    return replace(terms, scores=terms.scores @ left * (sizes * flips), factors=factors, core=core)


def _sweep(count: int, values: Floats, total: float, factors: list[Floats]) -> Terms:
    factors = [_nearest_orthonormal(factor) for factor in factors]
    scores = principal_axes(along_each(values, factors), 0, count)
    reduced = along(values, 0, scores)
    for axis, old in enumerate(factors, start=1):
        new = principal_axes(along_each(reduced, factors, but=axis), axis, old.shape[1])
        # Any basis of the subspace fits alike, but momentum needs the one nearest to the last.
        factors[axis - 1] = new @ _nearest_orthonormal(new.T @ old)
    core = along_each(reduced, factors)
    return Terms(scores, factors, core, total - float(np.vdot(core, core)))


def _nearest_orthonormal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(left @ right)
