"""Eigenpairs of a symmetric matrix that is held in memory."""

import numpy as np

from eigenlens.arrays import Floats

# Below this size, finding every pair takes less time than importing SciPy to find a few.
SUBSET_ABOVE = 1200


def eigenpairs(matrix: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """Eigenvalues from the largest down, and eigenvectors in columns. Takes a stack of matrices."""
    size = matrix.shape[-1]
    if count is not None and matrix.ndim == 2 and size > max(SUBSET_ABOVE, 4 * count):
        from scipy.linalg import eigh

        values, vectors = eigh(matrix, subset_by_index=(size - count, size - 1), check_finite=False)
    else:
        values, vectors = np.linalg.eigh(matrix)
    return values[..., ::-1][..., :count].copy(), vectors[..., ::-1][..., :count].copy()
