"""The tables that are timed, and their true eigenvalues."""

import numpy as np

FACTORS = 50
OFFSET = 10.0


def factor_data(n, p, dtype=np.float64, seed=0):
    """50 factors of decaying strength, plus unit noise and an offset."""
    random = np.random.default_rng(seed)
    loadings = random.standard_normal((FACTORS, p)) * 0.93 ** np.arange(FACTORS)[:, None]
    loadings = loadings[:p].astype(np.float32)
    rows = np.empty((n, p), dtype)
    step = max(1, 2**20 // p)
    for start in range(0, n, step):
        size = min(step, n - start)
        signal = random.standard_normal((size, len(loadings)), np.float32) @ loadings
        rows[start : start + size] = signal + random.standard_normal((size, p), np.float32)
    rows += OFFSET
    return rows


def true_eigenvalues(rows, standardised=False, count=None):
    """From the explicitly centred rows in float64, by LAPACK or, for a few of many, by ARPACK."""
    centred = np.subtract(rows, rows.mean(axis=0, dtype=np.float64), dtype=np.float64)
    if standardised:
        centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred) / (len(rows) - 1))
    if count is not None and min(rows.shape) > 3000:
        from scipy.sparse.linalg import svds

        squares = svds(centred, count, return_singular_vectors=False, rng=0) ** 2
    else:
        tall = rows.shape[0] > rows.shape[1]
        squares = np.linalg.eigvalsh(centred.T @ centred if tall else centred @ centred.T)
    return np.sort(squares)[::-1] / (len(rows) - 1)


def eigenvalue_error(found, truth):
    count = min(len(found), len(truth))
    return float(abs(np.asarray(found)[:count] / truth[:count] - 1).max())
