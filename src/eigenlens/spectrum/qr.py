"""The route for ill-conditioned data: a QR that merges block by block, then the SVD of its R."""

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.block import Block
from eigenlens.data.chunks import CHUNK_BYTES
from eigenlens.spectrum.finish import Spectrum, finish
from eigenlens.spectrum.problem import RESOLUTION, Problem, Rows


def solve(problem: Problem, rows: Rows) -> Spectrum:
    size = len(problem.diagonal)
    run_rows = max(CHUNK_BYTES // (16 * size), 8 * size)

    def triangle_of(block: Block) -> Floats:
        upper = np.zeros((0, size))
        for start in range(0, len(block), run_rows):
            run = slice(start, start + run_rows)
            scaled = rows.scaling.apply(block.values[run])
            if block.weights is not None:
                scaled *= np.sqrt(block.weights[run, None])
            upper = triangle(upper, scaled)
        return upper

    upper = rows.source.with_block_rows(8 * size).reduce(triangle_of, triangle)
    _, singular_values, right = np.linalg.svd(upper / np.sqrt(rows.divisor), full_matrices=False)
    most = problem.most
    return finish(singular_values[:most] ** 2, right[:most].T, "qr", problem.noise, RESOLUTION)


def triangle(*parts: Floats) -> Floats:
    """The R of these rows, one part above the other."""
    stacked = np.concatenate(parts)
    return np.asarray(np.linalg.qr(stacked, mode="r")) if len(stacked) else stacked
