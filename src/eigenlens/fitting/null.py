"""The eigenvalues that independent variables would give: the thresholds of parallel analysis."""

import numpy as np

from eigenlens.arrays import Floats

NORMAL_95 = 1.6449
TRACY_WIDOM_95 = 0.9793
MOST_DRAWS = 1000
LEAST_DRAWS = 4
LEAST_TRIAL_DRAWS = 8
# Roughly the cells that can be drawn and decomposed in 30 ms.
BUDGET_CELLS = 500_000
LARGEST_SIMULATED = 2000


def null_thresholds(variances: Floats, n: float, seed: int) -> Floats | None:
    """The 95th percentile of each eigenvalue, or None if that would take too long."""
    freedom, draws = _plan(variances, n)
    if draws is None:
        return None
    if draws == 0:
        return by_law(len(variances), freedom) * float(variances[0])
    return by_simulation(variances, freedom, draws, seed)


def null_bounds(variances: Floats, n: float, seed: int) -> tuple[Floats, Floats] | None:
    """Far below and far above the thresholds, from a few draws. None if those save little."""
    freedom, draws = _plan(variances, n)
    if draws is None or draws < 3 * LEAST_TRIAL_DRAWS:
        return None
    draws = max(draws // 20, LEAST_TRIAL_DRAWS)
    drawn = _drawn(variances, freedom, draws, seed)
    mean, deviation = drawn.mean(axis=0), drawn.std(axis=0, ddof=1)
    # A threshold lies about 2 deviations above the mean. The rest allows for misjudging both.
    return mean - 16 / draws * deviation, mean + (6 + 100 / draws) * deviation


def by_simulation(variances: Floats, freedom: int, draws: int, seed: int) -> Floats:
    drawn = _drawn(variances, freedom, draws, seed)
    if draws >= 100:
        return np.asarray(np.sort(drawn, axis=0)[round(0.95 * draws)])
    return np.asarray(drawn.mean(axis=0) + NORMAL_95 * drawn.std(axis=0, ddof=1))


def by_law(p: int, freedom: int) -> Floats:
    """For a correlation matrix: Tracy-Widom for the first, Marchenko-Pastur for the others.

    The constants that correct both laws for finite size were fitted to simulations.
    """
    side, length = min(p, freedom), max(p, freedom)
    shape = (side - 1) / length
    root = np.sqrt(shape)
    angles = np.linspace(0, np.pi, 4001)
    middles = (angles[1:] + angles[:-1]) / 2
    density = np.sin(middles) ** 2 / (1 + shape + 2 * root * np.cos(middles))
    above = np.concatenate([[0], np.cumsum(density)]) / density.sum()

    ranks = np.arange(1, side + 1)
    wander = np.sqrt(np.log1p(3 * ranks * (side + 1 - ranks) / side)) / np.pi
    tails = (ranks - 0.68 + 0.3 * ranks / side - NORMAL_95 * wander) / side
    thresholds: Floats = 1 + shape + 2 * root * np.cos(np.interp(tails, above, angles))
    edge_scale = (1 + root) * (1 + 1 / root) ** (1 / 3) / length ** (2 / 3)
    edge_place = TRACY_WIDOM_95 - (2.2 + 1.3 * root) / side ** (1 / 3)
    thresholds[0] = (1 + root) ** 2 + edge_scale * edge_place
    return thresholds * p / side


def _plan(variances: Floats, n: float) -> tuple[int, int | None]:
    """The degrees of freedom, and the draws: 0 where the laws serve, None where nothing does."""
    p, freedom = len(variances), max(round(n) - 1, 1)
    side = min(p, freedom)
    cells = min(p, 3 * side + 200) * side
    equal = np.ptp(variances) <= 1e-9 * variances[0]
    if equal and side >= 10 and 200 * cells > BUDGET_CELLS:
        return freedom, 0
    if side > LARGEST_SIMULATED:
        return freedom, None
    draws = BUDGET_CELLS * (1 if equal else 4) // cells
    return freedom, min(max(draws, LEAST_DRAWS), MOST_DRAWS)


def _drawn(variances: Floats, freedom: int, draws: int, seed: int) -> Floats:
    """Draw the null matrix itself, so that the cost does not depend on the number of rows."""
    random = np.random.default_rng(seed)
    total = variances.sum()
    shares = np.sort(variances / total)[::-1]
    side = min(len(shares), freedom)
    # In wide data the many minor variables act together as fewer of equal variance.
    major, minor = shares, shares[:0]
    if len(shares) > 3 * side + 200:
        major, minor = np.split(shares, [2 * side + 200])
    batch = max(1, 2**20 // (len(major) * side))
    eigenvalues = []
    for start in range(0, draws, batch):
        count = min(batch, draws - start)
        roots = _wishart_roots(random, count, len(major), freedom)
        roots *= np.sqrt(major / np.einsum("dij,dij->di", roots, roots))[..., None]
        matrices = roots.mT @ roots
        if minor.any():
            equivalent = max(round(1 / np.square(minor / minor.sum()).sum()), 1)
            roots = _wishart_roots(random, count, side, equivalent)
            roots *= np.sqrt(minor.sum() / np.square(roots).sum(axis=(1, 2), keepdims=True))
            matrices += roots @ roots.mT
        eigenvalues.append(np.linalg.eigvalsh(matrices)[:, ::-1])
    return np.asarray(total * np.concatenate(eigenvalues))


def _wishart_roots(random: np.random.Generator, count: int, size: int, freedom: int) -> Floats:
    """Bartlett's decomposition: lower-triangular L for which L L' is Wishart."""
    side = min(size, freedom)
    roots = np.tril(random.standard_normal((count, size, side)), -1)
    steps = np.arange(side)
    roots[:, steps, steps] = np.sqrt(random.chisquare(float(freedom) - steps, (count, side)))
    return roots
