"""Rows that hold uneven shares of the variance, by their weights or their gaps.

The effective n gives the size of a chance correlation. But the heaviest rows enter every
correlation alike, so the first chance eigenvalue is that of still fewer equal rows.
"""

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.moments import Moments
from eigenlens.data.source import Source

BINS = 160
# Shares within a bin differ by under 30%, and count as equal.
BINS_PER_LOG = 4
NEWTON_STEPS = 6
# With this many effective rows for each variable, chance is too faint to be worth another pass.
AMPLE_ROWS = 200


def weighted_parallel_n(source: Source, moments: Moments) -> float | None:
    """For complete rows with relative weights. None where their effective n serves."""
    n, p, weight = moments.effective_count(False), len(moments.mean), moments.weight
    if n > AMPLE_ROWS * p:
        return None
    sums = source.reduce(lambda block: share_sums(block.row_weights() / weight))
    return n_for_first_eigenvalue(n, sums, p)


def share_sums(shares: Floats, copies: Floats | float = 1.0) -> Floats:
    """The sums of the shares and of their squares, in bins by size. Those of blocks add up."""
    bins = (-BINS_PER_LOG * np.log(np.clip(shares, 1e-300, 1))).astype(np.intp)
    bins, totals = np.minimum(bins, BINS - 1), copies * shares
    return np.stack([np.bincount(bins, totals, BINS), np.bincount(bins, totals * shares, BINS)])


def n_for_first_eigenvalue(n: float, sums: Floats, p: int) -> float:
    """The effective `n`, lowered for rows with these `share_sums`, whose shares total 1.

    With shares a, chance eigenvalues end at the least value of p / u + Σ a / (1 - a u) (El Karoui,
    2007). For n equal rows that is (1 + sqrt(p / n))². It errs high for the heaviest rows, which
    draw the centres and scales to themselves.
    """
    totals, squares = sums[:, sums[1] > 0]
    shares = squares / totals
    # At the least value, Σ a² / (v - a)² = p for v = 1 / u. Its inverse root is nearly linear in v.
    v = (shares + np.sqrt(squares / p)).max()
    for _ in range(NEWTON_STEPS):
        terms = squares / (v - shares) ** 2
        total = terms.sum()
        v += (np.sqrt(total / p) - 1) * total / (terms / (v - shares)).sum()
    excess = p * v + (squares / (v - shares)).sum()
    equal_rows = p * ((np.sqrt(1 + excess) + 1) / excess) ** 2
    return float(1 + (n - 1) * equal_rows * squares.sum())
