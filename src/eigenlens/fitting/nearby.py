"""Leading eigenpairs of many matrices that barely differ, as when each lacks one row of many."""

import numpy as np

from eigenlens.arrays import EPSILON, Floats
from eigenlens.spectrum.symmetric import eigenpairs

# Correcting pays from this many matrices, with this many rows in all.
LEAST_MATRICES, LEAST_ROWS = 4, 800
# A matrix is near if it differs from the mean by this part of the least gap between eigenvalues.
NEAR = 0.2
# Across a smaller gap, as a part of the first eigenvalue, eigenvectors would lose orthogonality.
LEAST_GAP = 1e-4
MOST_STEPS = 40


def nearby_eigenpairs(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """As `eigenpairs` of a stack, and as exact, but by correcting those of the mean matrix."""
    stack, size, _ = matrices.shape
    if stack < max(LEAST_MATRICES, LEAST_ROWS / size) or size < 3 * count + 3:
        return eigenpairs(matrices, count)
    mean = matrices.mean(axis=0)
    known, axes = eigenpairs(mean)
    gap = -np.diff(known[: count + 1]).max()
    if not gap > LEAST_GAP * known[0]:
        return eigenpairs(matrices, count)
    # By Weyl's inequality, the leading eigenvalues of a near matrix keep their order.
    changes = matrices - mean
    changes /= known[0]
    near = np.einsum("bij,bij->b", changes, changes) < (NEAR * gap / known[0]) ** 2
    values, vectors = np.empty((stack, count)), np.empty((stack, size, count))
    values[~near], vectors[~near] = eigenpairs(matrices[~near], count)
    changes = changes if near.all() else changes[near]
    shifts, vectors[near] = _corrected(known / known[0], axes, changes, count)
    values[near] = known[:count] + known[0] * shifts
    return values, vectors


def _corrected(known: Floats, axes: Floats, changes: Floats, count: int) -> tuple[Floats, Floats]:
    """The shifts of the eigenvalues, and the eigenvectors. Each step gains a factor of about NEAR.

    In the known axes, eigenvector j is 1 at j, and (E x)[i] / (its eigenvalue - known[i]) at i.
    """
    own = np.eye(count, len(known))
    apart = np.where(own, np.inf, known[:count, None] - known)
    rows = np.tile(own, (len(changes), 1, 1))
    for _ in range(MOST_STEPS):
        before, pulls = rows, _times(_times(rows, axes.T) @ changes, axes)
        shifts = pulls.diagonal(axis1=1, axis2=2)
        rows = own + pulls / (apart + shifts[..., None])
        if abs(rows - before).max(initial=0) <= EPSILON:
            break
    rows /= np.sqrt(np.vecdot(rows, rows))[..., None]
    return shifts, _times(rows, axes.T).mT


def _times(stack: Floats, square: Floats) -> Floats:
    """As one product, which is quicker than one for each matrix."""
    return (stack.reshape(-1, len(square)) @ square).reshape(stack.shape)  # type: ignore[no-any-return]
