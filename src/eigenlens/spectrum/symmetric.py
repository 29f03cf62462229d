"""Eigenpairs of a symmetric matrix that is held in memory."""

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.threads import limit_new_libraries

# SciPy can find just the leading pairs, and copies less. Up to here that is not worth its import.
SUBSET_ABOVE = 500


def eigenpairs(matrix: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """Eigenvalues from the largest down, and eigenvectors in columns. Takes a stack of matrices."""
    size = matrix.shape[-1]
    if matrix.ndim > 2 or size <= SUBSET_ABOVE:
        values, vectors = np.linalg.eigh(matrix)
    else:
        from scipy.linalg import eigh

        limit_new_libraries()
        few = count is not None and size > 8 * count
        choice = {"subset_by_index": (size - (count or 0), size - 1)} if few else {"driver": "evd"}
        values, vectors = eigh(matrix.T, lower=False, check_finite=False, **choice)
    return values[..., ::-1][..., :count].copy(), vectors[..., ::-1][..., :count].copy()
