"""The eigenvalues outside the retained components, as far as a limit for q needs them."""

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.run import full_matrix
from eigenlens.model.record import Model
from eigenlens.spectrum.problem import Rows

LARGEST_FORMED = 2000
PROBES = 24


def residual_powers(analysis: Analysis) -> Floats:
    """The sums of their first, second and third powers, after dividing them by their sum."""
    model, problem = analysis.model, analysis.problem
    total = model.residual_variance
    rows = None if problem is None else problem.rows
    if model.rank is not None:
        rest = model.spectrum.eigenvalues[model.n_components :] / total
        return np.array([1, rest @ rest, (rest**3).sum()])
    if rows is not None and analysis.matrix is None and len(model.variables) > LARGEST_FORMED:
        return _probed(model, rows, total)
    matrix = full_matrix(analysis)
    if matrix is None:
        even = 1 / (len(model.variables) - model.n_components)
        return np.array([1, even, even**2])
    left = (matrix - model.loadings @ model.loadings.T) / total
    return np.array([1, np.vdot(left, left), np.vdot(left @ left, left)])


def _probed(model: Model, rows: Rows, total: float) -> Floats:
    """Traces by Hutch++: exact along the largest residual directions, and random elsewhere."""
    loadings = model.loadings

    def times(vectors: Floats) -> Floats:
        product = rows.source.reduce(
            lambda block: rows.scaling.cross_times(block.values, block.weights, vectors)
        )
        return (product / rows.divisor - loadings @ (loadings.T @ vectors)) / total  # type: ignore[no-any-return]

    random = np.random.default_rng(model.basis.method.seed)
    start, probes = random.standard_normal((2, len(loadings), PROBES))
    largest = np.linalg.qr(times(start))[0]
    probes -= largest @ (largest.T @ probes)
    image = times(np.hstack([largest, probes / np.sqrt(PROBES)]))
    return np.array([1, np.vdot(image, image), np.vdot(image, times(image))])
