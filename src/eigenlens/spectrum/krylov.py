"""The route for a few components of a large matrix: block Lanczos with thick restarts."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import gt

import numpy as np

from eigenlens.arrays import EPSILON, Floats
from eigenlens.data.progress import tracked
from eigenlens.spectrum.finish import Spectrum, finish
from eigenlens.spectrum.problem import RESOLUTION, TRUSTED, Problem, Request, Rows
from eigenlens.spectrum.symmetric import eigenpairs
from eigenlens.threads import blas_limit

RESIDUAL = 5e-7
# The eigenvalue after the last one wanted only has to settle a retention rule.
FOLLOWING_RESIDUAL = 1e-2
DOMINANT = 1e-3
NARROW_BLOCK = 8
SEED = 0


def solve(problem: Problem, rows: Rows, request: Request, budget: float) -> Spectrum | None:
    """None if `budget` products with a vector do not suffice.

    Beside a dominant eigenvalue, far smaller ones drown in rounding. So the dominant pairs are
    found first, and the search goes on in the space that they leave.
    """
    values, vectors = np.zeros(0), np.zeros((0, len(problem.diagonal)))
    # What rounding alone gives the largest eigenvalue of wide data.
    rounding = float(np.median(problem.noise)) * max(1, len(problem.noise) / rows.count)
    while True:
        negligible = rounding + RESOLUTION * values[0] if len(values) else 0.0
        unit, rest = values[-1] if len(values) else problem.diagonal.sum(), _after(request, values)
        operator = _Operator(partial(_times_rows, rows), vectors, unit, rows.source.progress)
        # Idle BLAS threads spin for a while, which would take the cores from the next pass.
        with blas_limit(1 if rows.source.n_blocks > 1 else None):
            found = _search(operator, rest, negligible, block_width(rows, rest.most), budget)
        if found is None:
            return None
        values, vectors = np.append(values, found.values), np.vstack([vectors, found.vectors])
        if found.finished:
            return finish(values, vectors.T, "krylov", problem.noise, 0.0, found.following)


def solve_matrix(problem: Problem, matrix: Floats, request: Request) -> Spectrum | None:
    """None if a direct route would be quicker, or the matrix is too coarse for what is wanted."""
    size = len(matrix)
    total = float(matrix.trace())
    operator = _Operator(lambda vectors: vectors @ matrix, np.zeros((0, size)), total)
    found = _search(operator, request, 0.0, NARROW_BLOCK, budget=size / 4)
    if found is None or not found.finished or found.values[-1] < problem.rough_below:
        return None
    return finish(found.values, found.vectors.T, "krylov", problem.noise, 0.0, found.following)


@dataclass(frozen=True, eq=False)
class _Found:
    values: Floats
    vectors: Floats
    """In rows, as everywhere here, so that the part of a basis in use is contiguous."""
    following: float | None
    finished: bool = True


@dataclass(frozen=True, eq=False)
class _Operator:
    """The matrix outside the `locked` vectors."""

    product: Callable[[Floats], Floats]
    locked: Floats
    unit: float
    """Products are divided by this, which keeps their squares within range."""
    progress: bool | None = False

    def outside(self, vectors: Floats) -> Floats:
        return vectors - (vectors @ self.locked.T) @ self.locked if len(self.locked) else vectors

    def times(self, vectors: Floats) -> Floats:
        return self.outside(self.product(self.outside(vectors) / self.unit))


def _times_rows(rows: Rows, vectors: Floats) -> Floats:
    scaling, columns = rows.scaling, np.divide(vectors.T, rows.divisor, order="C")
    product = rows.source.reduce(
        lambda block: scaling.cross_times(block.values, block.weights, columns)
    )
    return np.ascontiguousarray(product.T)


def _after(request: Request, known: Floats) -> Request:
    """What is still wanted once the `known` eigenvalues are found."""

    def count(values: Floats) -> int:
        return max(request.count(np.append(known, values)) - len(known), 0)

    return Request(False, request.most - len(known), count, request.fixed)


def _search(
    operator: _Operator, request: Request, negligible: float, usual_width: int, budget: float
) -> _Found | None:
    for width in (usual_width, request.most + 1):
        steps = itertools.takewhile(partial(gt, budget), itertools.count(0, width))
        shown = tracked(steps, None, operator.progress, "Iterating")
        found = _iterate(operator, request, negligible, width, shown)
        # A block sees no more copies of a repeated eigenvalue than it has columns.
        if found is None or not _repeats(found.values, width):
            break
    return found


def _repeats(values: Floats, times: int) -> bool:
    later = values[times - 1 :]
    return bool((later > (1 - 1e-6) * values[: len(later)]).any())


def block_width(rows: Rows, count: int) -> int:
    """Wider blocks need fewer passes but more arithmetic."""
    if not rows.source.in_memory:
        return max(32, count + 14)
    return NARROW_BLOCK if rows.sparse or count <= 4 else 2 * NARROW_BLOCK


def capacity(count: int, width: int) -> int:
    """How many vectors the basis holds before it restarts."""
    return max(3 * count + 8 * width, 256)


def _iterate(
    operator: _Operator, request: Request, negligible: float, width: int, steps: Iterator[int]
) -> _Found | None:
    random, size = np.random.default_rng(SEED), operator.locked.shape[1]
    kept_at_restart = request.most + 1 + 2 * width
    room = min(capacity(request.most, width), size - len(operator.locked) - width)
    if room < kept_at_restart + width:
        return None
    basis, projected = np.empty((room, size)), np.zeros((room, room))
    block = _orthonormal(operator.outside(random.standard_normal((width, size))), basis[:0], random)
    used = 0
    for _ in steps:
        new = slice(used, used + width)
        basis[new], used = block, used + width
        image = operator.times(block)
        projected[new, :used] = image @ basis[:used].T
        projected[:used, new] = projected[new, :used].T
        image -= projected[new, :used] @ basis[:used]
        block = _orthonormal(image, basis[:used], random)
        if used <= max(request.most if request.fixed else 0, width):
            continue
        scaled, ritz = eigenpairs(projected[:used, :used])
        values = scaled * operator.unit
        if values[0] <= negligible:
            return _Found(values[:0], basis[:0], None)
        # The whole residual of each Ritz pair lies in the next block.
        residuals = np.linalg.norm((block @ image.T) @ ritz[new], axis=0) * operator.unit
        count, finished = _converged(values, residuals, request)
        if count or finished:
            vectors = operator.outside(ritz[:, :count].T @ basis[:used])
            return _Found(values[:count], vectors, float(values[count]), finished)
        if used + width > room:
            basis[:kept_at_restart] = ritz[:, :kept_at_restart].T @ basis[:used]
            used = kept_at_restart
            projected[:used, :used] = np.diag(scaled[:used])
    return None


def _converged(values: Floats, residuals: Floats, request: Request) -> tuple[int, bool]:
    """How many pairs are ready to hand over, and whether they are all that is wanted."""
    count = request.count(values[: request.most + 1])
    if count >= len(values):
        return 0, False
    undecided = not request.fixed and count < request.most
    if values[count - 1 + undecided] < TRUSTED * values[0]:
        dominant = int(np.count_nonzero(values >= DOMINANT * values[0]))
        exact = (residuals[:dominant] <= 50 * EPSILON * values[0]).all()
        return (dominant if exact else 0), False
    ready = (residuals[:count] <= RESIDUAL * values[:count]).all() and (
        not undecided or residuals[count] <= FOLLOWING_RESIDUAL * values[count]
    )
    return (count, True) if ready else (0, False)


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
