import numpy as np


def with_gaps(table, share, seed=0):
    """A copy with cells removed at random. Each row keeps at least one."""
    random = np.random.default_rng([seed, 1])
    gaps = random.random(table.shape) < share
    gaps[np.arange(len(table)), random.integers(table.shape[1], size=len(table))] &= ~gaps.all(1)
    return np.where(gaps, np.nan, table)


def eigenvalues(fit):
    return fit.variance["eigenvalue"].to_numpy()


def degrees_between(left, right):
    return np.degrees(np.arccos(min(abs(left @ right), 1)))
