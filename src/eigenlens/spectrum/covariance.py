"""The route for tall data: the eigenpairs of the p x p matrix."""

from dataclasses import replace

import numpy as np

from eigenlens.arrays import EPSILON, Floats
from eigenlens.data.block import Block
from eigenlens.data.moments import moments_of
from eigenlens.data.source import Source
from eigenlens.spectrum import qr
from eigenlens.spectrum.finish import Spectrum, finish
from eigenlens.spectrum.problem import RESOLUTION, TRUSTED, Problem, Request, Rows, TooRoughError
from eigenlens.spectrum.symmetric import SUBSET_ABOVE, eigenpairs
from eigenlens.threads import thread_count


def solve(problem: Problem, request: Request) -> Spectrum:
    rows, size = problem.rows, len(problem.diagonal)
    matrix = problem.matrix
    if matrix is None:
        assert rows is not None
        matrix = matrix_of(rows)
    subset = not request.whole and size > SUBSET_ABOVE
    values, vectors = eigenpairs(matrix, request.most + 1 if subset else None)
    trusted = int(np.count_nonzero(values >= max(TRUSTED * values[0], problem.rough_below)))

    def first(count: int, following: float | None, resolution: float = 0.0) -> Spectrum:
        pairs = values[:count], vectors[:, :count]
        return finish(*pairs, "covariance", problem.noise, resolution, following)

    if trusted == size:
        return first(problem.most, None)
    if not request.whole and trusted >= request.most and request.most < min(size, problem.most):
        return first(request.most, float(values[request.most]))
    if problem.rough_below:
        raise TooRoughError
    if subset:
        return solve(replace(problem, matrix=matrix), replace(request, whole=True))
    deviations = np.sqrt(matrix.diagonal())
    if 0 < deviations.min() < 0.5 * deviations.max():
        spectrum = _if_only_graded(matrix, deviations, problem)
        if spectrum is not None:
            return spectrum
    if rows is None:
        return first(problem.most, None, resolution=4 * size * EPSILON)
    if _only_rounding(vectors[:, trusted:], problem.noise, RESOLUTION * values[0], rows):
        return first(min(trusted, problem.most), None)
    return qr.solve(problem, rows)


def matrix_of(rows: Rows) -> Floats:
    source = blocked_for_matrix(rows.source, len(rows.scaling.scale))
    moments = source.reduce(lambda block: moments_of(block.values, block.weights))
    return rows.scaling.matrix(moments, rows.divisor)


def blocked_for_matrix(source: Source, p: int) -> Source:
    """Each block yields a p x p matrix to hold and merge, so large p wants few blocks."""
    share = (
        (source.n_rows or 0) // thread_count(source.threads) if p > 256 and source.in_memory else 0
    )
    return source.with_block_rows(max(2 * p, min(share, 64 * p)) if share else 8 * p)


def _if_only_graded(matrix: Floats, deviations: Floats, problem: Problem) -> Spectrum | None:
    """Where mere units spread the eigenvalues, a root of the correlations spares the QR."""
    values, vectors = eigenpairs(matrix / deviations / deviations[:, None])
    rank = int(np.count_nonzero(values >= TRUSTED * values[0]))
    if rank < len(values):
        rest = vectors[:, rank:] / deviations[:, None]
        rows, floor = problem.rows, RESOLUTION * values[0]
        if rows is None or not _only_rounding(rest, problem.noise, floor, rows):
            return None
    # With the largest variables first, Householder steps keep the digits of the small ones.
    order = np.argsort(-deviations)
    root = (vectors[:, :rank] * np.sqrt(values[:rank]) * deviations[:, None])[order]
    if deviations.min() > 1e-6 * deviations.max():
        left, singular_values, _ = np.linalg.svd(root, full_matrices=False)
    else:
        from scipy.linalg.lapack import dgejsv

        # Jacobi's method, pivoting rows and columns, is exact however graded the matrix is.
        singular_values, left, _, work, *_ = dgejsv(root, joba=2, jobv=3, jobp=1)
        singular_values = singular_values * (work[0] / work[1])
    most = min(rank, problem.most)
    pairs = singular_values[:most] ** 2, left[np.argsort(order), :most]
    return finish(*pairs, "covariance", problem.noise, 0.0)


def _only_rounding(vectors: Floats, noise: Floats, floor: float, rows: Rows) -> bool:
    """Whether the rows have no extent along these directions: a cheap pass that spares the QR."""

    def squares(block: Block) -> Floats:
        return block.row_weights() @ np.square(rows.scaling.times(block.values, vectors))  # type: ignore[no-any-return]

    variances = rows.source.reduce(squares) / rows.divisor
    return bool(variances.sum() <= (noise @ np.square(vectors)).sum() + floor)
