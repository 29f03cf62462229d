"""Bootstrap intervals for the retained eigenvalues and loadings."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import EPSILON, Floats
from eigenlens.data.capacity import require_memory
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.refit import batches
from eigenlens.methods.stability.comparing import SPARE_COMPONENTS, matched
from eigenlens.methods.stability.resampling import resampler
from eigenlens.model.record import Model
from eigenlens.options import check_fraction, check_whole
from eigenlens.threads import in_threads

LEAST_DRAWS = 10
LEAST_ROWS = 4
# A draw of fewer cells with gaps is mostly Python, at which threads only hinder each other.
LEAST_THREADED_CELLS = 50_000
# A draw that loses a component has an eigenvalue of 0, whose mirror image would be infinite.
LONGEST_ARM = float(np.log(20))


@dataclass(frozen=True, eq=False)
class Intervals:
    model: Model
    draws: int
    confidence: float
    eigenvalues: Floats
    """Low and high x components."""
    loadings: Floats
    """Low and high x variables x components."""
    swaps: Floats
    """Components x a draw's components: the part of the draws in which that is the nearest."""
    angles: Floats
    """For each component, the degrees within which it stays in `confidence` of the draws."""


def bootstrap(analysis: Analysis, draws: int, confidence: float, seed: int) -> Intervals:
    check_whole("draws", draws, least=LEAST_DRAWS)
    check_fraction("confidence", confidence)
    check_whole("seed", seed, least=0)
    training, model = analysis.require_rows("A bootstrap"), analysis.model
    if (model.basis.n_observations or 0) < LEAST_ROWS:
        raise InputError(f"A bootstrap needs at least {LEAST_ROWS} rows to draw from.")
    (p, k), n = model.eigenvectors.shape, model.basis.n_effective or 1.0
    count = min(k + SPARE_COMPONENTS, p, training.moments.count)
    require_memory(8 * 3 * draws * p * k, "The bootstrap", "Ask for fewer draws or components.")
    sampler = resampler(analysis, count, draws, seed)
    eigenvalues, cosines, loadings = (
        np.empty((draws, k)),
        np.empty((draws, k)),
        np.empty((draws, p, k)),
    )
    nearest = np.empty((draws, k), np.intp)

    def draw(run: slice) -> None:
        random = np.random.default_rng([seed, run.start])
        values, vectors = sampler.fit(sampler.copies(random, run.stop - run.start))
        places, aligned, cosines[run] = matched(model.eigenvectors, vectors)
        eigenvalues[run] = values[:, :k]
        loadings[run] = aligned * np.sqrt(np.take_along_axis(values, places, axis=1))[:, None]
        nearest[run] = abs(model.eigenvectors.T @ vectors).argmax(axis=2)

    small = model.has_gaps and training.moments.count * p < LEAST_THREADED_CELLS
    threads = 1 if small else training.source.threads
    list(in_threads(draw, list(batches(draws, sampler.cells)), threads))
    level = _widened(confidence, n if sampler.counts is not None else min(n, sampler.units))
    return Intervals(
        model,
        int(draws),
        float(confidence),
        _eigenvalue_bounds(model, eigenvalues, level),
        _loading_bounds(model, loadings, level),
        (nearest[:, :, None] == np.arange(count)).mean(axis=0),
        np.degrees(np.arccos(np.minimum(np.quantile(cosines, 1 - confidence, axis=0), 1))),
    )


def _widened(confidence: float, n: float) -> float:
    """Draws from few rows spread too little, as z falls short of t (Hesterberg's expansion)."""
    from scipy.special import ndtr, stdtrit

    n = max(n, 2)
    return float(2 * ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 + confidence) / 2)) - 1)


def _bounds(estimate: Floats, drawn: Floats, level: float, longest: float = np.inf) -> Floats:
    """The longer arm of the percentile interval, on both sides of the estimate.

    The draws are biased away from the estimate as that is from the truth, so the percentile
    interval alone leans the wrong way. An arm is mirrored only up to the `longest`.
    """
    tails = np.quantile(drawn, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
    arm = np.minimum(abs(tails - estimate).max(axis=0), longest)
    return np.stack([np.minimum(estimate - arm, tails[0]), np.maximum(estimate + arm, tails[1])])


def _eigenvalue_bounds(model: Model, drawn: Floats, level: float) -> Floats:
    """On the scale of logarithms, where the spread hardly depends on the value."""
    values = model.eigenvalues
    ratios = np.log(np.maximum(drawn / values, EPSILON))
    low, high = values * np.exp(_bounds(np.zeros(len(values)), ratios, level, LONGEST_ARM))
    if model.basis.method.scale == "standard":
        # The eigenvalues sum to p, so the j-th is at most p / j.
        high = np.clip(len(model.variables) / np.arange(1, len(values) + 1), values, high)
    return np.stack([low, high])


def _loading_bounds(model: Model, drawn: Floats, level: float) -> Floats:
    """Standardised loadings are correlations, and are taken on Fisher's scale."""
    loadings = model.loadings
    if model.basis.method.scale != "standard":
        return _bounds(loadings, drawn, level)
    estimate, drawn = (np.arctanh(np.clip(r, EPSILON - 1, 1 - EPSILON)) for r in (loadings, drawn))
    low, high = np.tanh(_bounds(estimate, drawn, level))
    return np.stack([np.minimum(low, loadings), np.maximum(high, loadings)])
