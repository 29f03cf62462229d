"""Products of tensors and matrices. Axis 0 holds the observations; `factors` are for the rest."""

import math
from collections.abc import Sequence

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.spectrum.symmetric import eigenpairs

_SHORT = 24
"""Up to this length, an axis's own eigenproblem costs less than the way round it."""


def along(tensor: Floats, axis: int, matrix: Floats) -> Floats:
    """Replace `axis` by its products with the columns of `matrix`, without copying the tensor."""
    before, size, after = tensor.shape[:axis], tensor.shape[axis], tensor.shape[axis + 1 :]
    if math.prod(after) == 1:
        product = tensor.reshape(-1, size) @ matrix
    else:
        product = matrix.T @ tensor.reshape(math.prod(before), size, -1)
    return product.reshape(*before, matrix.shape[1], *after)  # type: ignore[no-any-return]


def along_each(tensor: Floats, factors: Sequence[Floats], but: int | None = None) -> Floats:
    """`along` for axes 1, 2, ..., leaving out the axis `but`."""
    for axis in range(len(factors), 0, -1):
        if axis != but:
            tensor = along(tensor, axis, factors[axis - 1])
    return tensor


def patterns(factors: Sequence[Floats], core: Floats | None = None) -> Floats:
    """Components x cells: what a score of 1 on each component adds to an observation."""
    if core is not None:
        return along_each(core, [factor.T for factor in factors]).reshape(len(core), -1)
    result = np.ascontiguousarray(factors[0].T)
    for factor in factors[1:]:
        result = (result[:, :, np.newaxis] * factor.T[:, np.newaxis]).reshape(len(result), -1)
    return result


def principal_axes(tensor: Floats, axis: int, count: int) -> Floats:
    """The `count` orthonormal directions on `axis` that hold most of the sum of squares."""
    size = tensor.shape[axis]
    rows = tensor.swapaxes(axis, -1).reshape(-1, size)
    if size <= max(len(rows), count, _SHORT):
        return eigenpairs(rows.T @ rows, count)[1]
    spanned = np.zeros((size, count))
    spanned[:, : len(rows)] = rows.T @ eigenpairs(rows @ rows.T, min(count, len(rows)))[1]
    # QR scales these, and completes them with other directions where too few exist.
    return np.linalg.qr(spanned).Q


def compressed(tensor: Floats, ranks: Sequence[int]) -> tuple[Floats, list[Floats]]:
    """Reduce axes 1, 2, ... to `ranks`, each seeing what the last left: the rest, and the bases."""
    bases: list[Floats] = []
    for axis in range(len(ranks), 0, -1):
        bases.insert(0, principal_axes(tensor, axis, ranks[axis - 1]))
        tensor = along(tensor, axis, bases[0])
    return tensor, bases
