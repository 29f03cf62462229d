"""The route for a few components of a large matrix: block Lanczos with thick restarts."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from eigenlens.arrays import EPSILON, Floats
from eigenlens.data.progress import tracked
from eigenlens.spectrum.finish import Spectrum, finish
from eigenlens.spectrum.problem import TRUSTED, Problem, Request, Rows
from eigenlens.spectrum.symmetric import eigenpairs
from eigenlens.threads import blas_limit

RESIDUAL = 5e-7
# The eigenvalue after the last one wanted only has to settle a retention rule.
FOLLOWING_RESIDUAL = 1e-2
SEED = 0


def solve(problem: Problem, rows: Rows, request: Request, budget: float) -> Spectrum | None:
    """None if `budget` products with a vector do not suffice, or the spectrum is too steep."""
    total = problem.diagonal.sum()

    def multiply(vectors: Floats) -> Floats:
        # Dividing by the trace keeps squared norms within range, whatever the units.
        vectors = np.ascontiguousarray(vectors.T) / (total * rows.divisor)
        product = rows.source.reduce(
            lambda block: rows.scaling.cross_times(block.values, block.weights, vectors)
        )
        return np.ascontiguousarray(product.T)

    scaled = Request(
        False, request.most, lambda values: request.count(values * total), request.fixed
    )
    for width in (block_width(rows, request.most), request.most + 1):
        steps: Iterator[int] = (
            itertools.count() if math.isinf(budget) else iter(range(math.ceil(budget / width)))
        )
        steps = tracked(steps, None, rows.source.progress, "Iterating")
        # Idle BLAS threads spin for a while, which would take the cores from the next pass.
        with blas_limit(1 if rows.source.n_blocks > 1 else None):
            found = _iterate(multiply, len(problem.diagonal), scaled, width, steps)
        if found is None:
            return None
        values, vectors, following = found
        if values[-1] < TRUSTED * values[0] and math.isfinite(budget):
            return None
        # A block sees no more copies of a repeated eigenvalue than it has columns.
        if not (values[width - 1 :] > (1 - 1e-6) * values[: max(len(values) - width + 1, 0)]).any():
            break
    resolution = 100 * EPSILON
    return finish(values * total, vectors, "krylov", problem.noise, resolution, following * total)


def block_width(rows: Rows, count: int) -> int:
    """Wider blocks need fewer passes but more arithmetic."""
    if not rows.source.in_memory:
        return max(32, count + 14)
    return 8 if rows.sparse or count <= 4 else 16


def capacity(count: int, width: int) -> int:
    """How many vectors the basis holds before it restarts."""
    return max(3 * count + 8 * width, 256)


def _iterate(
    multiply: Callable[[Floats], Floats],
    size: int,
    request: Request,
    width: int,
    steps: Iterator[int],
) -> tuple[Floats, Floats, float] | None:
    """Vectors are rows here, so that the part of the basis in use is contiguous."""
    random = np.random.default_rng(SEED)
    kept_at_restart = request.most + 1 + 2 * width
    room = min(capacity(request.most, width), size - width)
    if room < kept_at_restart + width:
        return None
    basis, projected = np.empty((room, size)), np.zeros((room, room))
    block = _orthonormal(random.standard_normal((width, size)), basis[:0], random)
    used = 0
    for _ in steps:
        new = slice(used, used + width)
        basis[new], used = block, used + width
        image = multiply(block)
        projected[new, :used] = image @ basis[:used].T
        projected[:used, new] = projected[new, :used].T
        image -= projected[new, :used] @ basis[:used]
        block = _orthonormal(image, basis[:used], random)
        if used <= (request.most if request.fixed else 1):
            continue
        values, ritz = eigenpairs(projected[:used, :used])
        # The whole residual of each Ritz pair lies in the next block.
        residuals = np.linalg.norm((block @ image.T) @ ritz[new], axis=0)
        count = request.count(values[: request.most + 1])
        if count < used:
            allowed = np.full(count + 1, RESIDUAL)
            allowed[count] = (
                np.inf if request.fixed or count == request.most else FOLLOWING_RESIDUAL
            )
            floor = 50 * EPSILON * values[0]
            if (
                residuals[: count + 1] <= allowed * np.maximum(values[: count + 1], floor) + floor
            ).all():
                return values[:count], basis[:used].T @ ritz[:, :count], float(values[count])
        if used + width > room:
            basis[:kept_at_restart] = ritz[:, :kept_at_restart].T @ basis[:used]
            used = kept_at_restart
            projected[:used, :used] = np.diag(values[:used])
    return None


def _orthonormal(block: Floats, basis: Floats, random: np.random.Generator) -> Floats:
    """Orthonormal rows that span the block, outside the basis. Random ones replace any it lacks."""
    for _ in range(6):
        values, vectors = np.linalg.eigh(block @ block.T)
        if values[0] > 1e-10 * values[-1]:
            block = (vectors / np.sqrt(values)).T @ block
        else:
            block = np.linalg.qr((block + 1e-150 * random.standard_normal(block.shape)).T)[0].T
        overlap = block @ basis.T
        block -= overlap @ basis
        if values[0] > 1e-2 * values[-1] and abs(overlap).max(initial=0) < 1e-9:
            break
    return block
