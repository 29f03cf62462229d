"""Eigenpairs of a symmetric matrix that is held in memory."""

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.threads import limit_new_libraries

# SciPy copies less than NumPy, which is worth its import only for a large matrix.
SCIPY_ABOVE = 800
# Up to this size, finding every pair takes little longer than finding a few.
SUBSET_ABOVE = 1200


def eigenpairs(matrix: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """Eigenvalues from the largest down, and eigenvectors in columns. Takes a stack of matrices."""
    size = matrix.shape[-1]
    if matrix.ndim > 2 or size <= SCIPY_ABOVE:
        values, vectors = np.linalg.eigh(matrix)
    else:
        from scipy.linalg import eigh

        limit_new_libraries()
        choice: dict[str, object] = {"driver": "evd"}
        if count is not None and size > max(SUBSET_ABOVE, 4 * count):
            choice = {"subset_by_index": (size - count, size - 1)}
        values, vectors = eigh(matrix.T, check_finite=False, **choice)
    return values[..., ::-1][..., :count].copy(), vectors[..., ::-1][..., :count].copy()
