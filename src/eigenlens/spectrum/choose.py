"""Choosing the cheapest route that is exact for the shape of the data."""

from math import inf

from eigenlens.data.capacity import require_memory
from eigenlens.data.source import Source
from eigenlens.spectrum import covariance, gram, krylov
from eigenlens.spectrum.finish import Spectrum
from eigenlens.spectrum.problem import Problem, Request, Rows
from eigenlens.spectrum.symmetric import SUBSET_ABOVE

ALWAYS_WHOLE = 500
WHOLE_UNLESS_COUNTED = 2000
# The largest matrix that is formed and decomposed when iteration fails, or a rule needs the tail.
LARGEST_DIRECT = 12_000
# Where each pass means reading a file, one pass for the matrix beats many for Krylov up to here.
LARGEST_IN_ONE_PASS = 3000
# Wide rows on disk or on a cluster are brought together for the Gram matrix up to this size.
MOST_GATHERED_BYTES = 2**31


def wants_whole(side: int, n_components: int | None) -> bool:
    """Whether every eigenvalue is computed, where `side` is min(n, p)."""
    return side <= (WHOLE_UNLESS_COUNTED if n_components is None else ALWAYS_WHOLE)


def starts_with_matrix(source: Source, p: int, n_components: int | None, sparse: bool) -> bool:
    """Whether the first pass should form the p x p matrix, rather than only its diagonal."""
    n = source.n_rows
    if not source.in_memory:
        return p <= LARGEST_IN_ONE_PASS and (n is None or n > p)
    assert n is not None
    if n <= p:
        return False
    return wants_whole(p, n_components) or not _iteration_pays(p, n_components or 1, sparse)


def allows_whole(problem: Problem) -> bool:
    """Whether any direct route is within reach."""
    rows, p = problem.rows, len(problem.diagonal)
    if problem.matrix is not None or rows is None or p <= LARGEST_DIRECT:
        return True
    return rows.count <= LARGEST_DIRECT and (
        rows.source.in_memory or 8 * rows.count * p <= MOST_GATHERED_BYTES
    )


def solve(problem: Problem, request: Request) -> Spectrum:
    spectrum = _by_cheapest_route(problem, request)
    # An uncentred column of zeros gets only rounding, which a rotation would stretch to length 1.
    spectrum.eigenvectors[problem.diagonal == 0] = 0
    return spectrum


def _by_cheapest_route(problem: Problem, request: Request) -> Spectrum:
    rows, p = problem.rows, len(problem.diagonal)
    if problem.matrix is not None:
        few = not request.whole and p > SUBSET_ABOVE and _iteration_pays(p, request.most, False)
        spectrum = krylov.solve_matrix(problem, problem.matrix, request) if few else None
        return spectrum or covariance.solve(problem, request)
    assert rows is not None
    side, direct = min(rows.count, p), allows_whole(problem)
    if not direct or (not request.whole and _iteration_pays(side, request.most, rows.sparse)):
        job = f"Finding {request.most:,} components of {p:,} variables"
        require_memory(
            8 * p * krylov.capacity(request.most, krylov.block_width(rows, request.most)), job
        )
        spectrum = krylov.solve(problem, rows, request, _budget(rows, p) if direct else inf)
        if spectrum is not None:
            return spectrum
    require_memory(8 * 5 * side**2, f"Decomposing a {side:,} x {side:,} matrix")
    if rows.count > p:
        return covariance.solve(problem, request)
    if not rows.source.in_memory and not rows.source.distributed:
        require_memory(8 * 2 * rows.count * p, "Holding rows this wide")
    return gram.solve(problem, rows, request)


def _iteration_pays(side: int, count: int, sparse: bool) -> bool:
    return side > max(ALWAYS_WHOLE, (10 if sparse else 36) * (count + 10))


def _budget(rows: Rows, p: int) -> float:
    """How many products with a vector cost as much as a direct route."""
    side = min(rows.count, p)
    if rows.sparse:
        return 4 * side
    return (rows.count * p * side + 12 * side**3) / (6 * rows.count * p)
