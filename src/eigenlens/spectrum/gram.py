"""The route for wide data: the n x n Gram matrix has the same eigenvalues."""

from dataclasses import replace

import numpy as np

from eigenlens.data.block import Block
from eigenlens.spectrum.finish import Spectrum, finish
from eigenlens.spectrum.problem import RESOLUTION, TRUSTED, Problem, Request, Rows
from eigenlens.spectrum.symmetric import SCIPY_ABOVE, SUBSET_ABOVE, eigenpairs
from eigenlens.spectrum.wide_rows import WideRows
from eigenlens.threads import blas_limit

# Every eigenvector together is as large as the data, so past this only the leading ones are formed.
MOST_VECTOR_CELLS = 2**19
LEAST_VECTORS = 10


def solve(problem: Problem, rows: Rows, request: Request) -> Spectrum:
    scaling, divisor, threads = rows.scaling, rows.divisor, rows.source.threads
    problem = replace(problem, rows=None)

    def of_block(block: Block) -> Spectrum:
        roots = np.sqrt(block.row_weights() / divisor)
        return _solve(problem, WideRows(block.values, scaling, roots, threads), request)

    return rows.source.on_all_rows(of_block)


def _solve(problem: Problem, wide: WideRows, request: Request) -> Spectrum:
    size, most = len(problem.diagonal), problem.most
    subset = not request.whole and most > SUBSET_ABOVE and request.most < most
    gram = wide.gram()
    # NumPy's idle BLAS threads spin for a while, which would take the cores from the next product.
    with blas_limit(1 if len(gram) <= SCIPY_ABOVE else None):
        values, left = eigenpairs(gram, request.most + 1 if subset else None)
    count, route = request.most if subset else most, "gram"
    trusted = min(int(np.count_nonzero(values >= TRUSTED * values[0])), count)
    if trusted < count:
        if subset:
            return _solve(problem, wide, replace(request, whole=True))
        floor = problem.noise.sum() / len(values) * (most - trusted) + RESOLUTION * values[0]
        if not wide.within(left[:, trusted:], floor):
            _, singular_values, right = np.linalg.svd(wide.triangle())
            values, left, route = singular_values**2, right.T, "qr"
            trusted = min(int(np.count_nonzero(values > RESOLUTION * values[0])), most)
    formed = trusted
    if size * trusted > MOST_VECTOR_CELLS:
        formed = min(trusted, max(request.count(values[:trusted]), LEAST_VECTORS))
    vectors = wide.transposed_times(left[:, :formed] / np.sqrt(values[:formed]))
    if route == "qr":
        # Rounding leaves in each small component a trace of the large ones before it.
        vectors = np.linalg.qr(vectors)[0]
    following = float(values[count]) if subset else None
    return finish(values[:trusted], vectors, route, problem.noise, 0.0, following, wide.threads)
