"""Pairs that weigh less the farther apart they lie, which damps outliers.

Filled rows lie closer together than the true ones, and their pairs would outweigh all others. So
each row's `doubts`, the expected squared error of its filling, are added to its squared distances.
"""

from functools import reduce

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.source import add_each
from eigenlens.errors import InputError
from eigenlens.options import Options
from eigenlens.threads import in_threads

MOST_ROWS_FOR_ALL_PAIRS = 10_000
SAMPLED_PAIRS = 4_000_000
TILE_CELLS = 2**17
# Parts of two rows' squared lengths. Below the first, their squared distance must come from their
# difference, not from a product; below the second, they differ by rounding alone.
CLOSE = 1e-6
SAME = 1e-28


def by_distance(
    rows: Floats, doubts: Floats, weights: Floats, n: int, options: Options
) -> tuple[Floats, tuple[str, ...]]:
    """The matrix of `rows`, which are a sample of n or all of them, and notes on it."""
    power = 1 if options.pair_weights == "inverse-distance" else 2
    if n <= MOST_ROWS_FOR_ALL_PAIRS:
        return over_all_pairs(rows, doubts, weights, power, options.threads), ()
    matrix, pairs = over_sampled_pairs(rows, doubts, weights, power, options.seed, options.threads)
    among = f" among {len(rows):,} random rows, which also gave the medians" * (len(rows) < n)
    return matrix, (
        f"With more than {MOST_ROWS_FOR_ALL_PAIRS:,} rows, the pair weights were applied "
        f"to a sample of {pairs:,} pairs{among} (seed {options.seed}).",
    )


def over_all_pairs(
    rows: Floats, doubts: Floats, weights: Floats, power: int, threads: int | None
) -> Floats:
    """With d = distance ** -power. Equal rows have no direction, so their pair is left out."""
    rows, first, copy_of = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    doubts, weights = doubts[first], np.bincount(copy_of, weights).astype(np.float64)
    rows = rows - np.median(rows, axis=0)
    n, lengths = len(rows), np.einsum("ij,ij->i", rows, rows)
    step = max(TILE_CELLS // n, 32)

    def sums(start: int) -> tuple[Floats, Floats, Floats]:
        """Of some rows, each paired with all later ones."""
        run, later = slice(start, start + step), slice(start, n)
        sizes = lengths[run, None] + lengths[later]
        squares = (-2 * rows[run]) @ rows[later].T
        squares += sizes
        squares[np.tril_indices(len(squares))] = np.inf
        close = squares <= np.multiply(sizes, CLOSE, out=sizes)
        places = np.nonzero(close) if close.any() else np.zeros((2, 0), np.intp)
        squares[close] = np.inf
        if doubts.any():
            squares += doubts[run, None] + doubts[later]
        scatter, total = _of_pairs(
            rows, doubts, weights, places[0] + start, places[1] + start, power
        )
        pulls = np.reciprocal(np.sqrt(squares, out=squares) if power == 1 else squares, out=squares)
        pulls *= weights[later]
        pulls *= weights[run, None]
        degrees = np.zeros(n)
        degrees[later] = pulls.sum(axis=0)
        degrees[run] += pulls.sum(axis=1)
        cross = rows[run].T @ (pulls @ rows[later])
        return scatter - cross - cross.T, total + degrees.sum() / 2, degrees

    scatter, total, degrees = reduce(add_each, in_threads(sums, range(0, n, step), threads))
    return _normalised(scatter + (rows.T * degrees) @ rows, total)


def over_sampled_pairs(
    rows: Floats, doubts: Floats, weights: Floats, power: int, seed: int, threads: int | None
) -> tuple[Floats, int]:
    """As `over_all_pairs`, with equally many random partners for each row. Tells the pairs used."""
    n = len(rows)
    rounds = min(-(-SAMPLED_PAIRS // n), (n - 1) // 2)
    order = np.random.default_rng(seed).permutation(n)

    def sums(shift: int) -> tuple[Floats, Floats]:
        return _of_pairs(rows, doubts, weights, order, np.roll(order, shift), power)

    return _normalised(
        *reduce(add_each, in_threads(sums, range(1, rounds + 1), threads))
    ), rounds * n


def _of_pairs(
    rows: Floats, doubts: Floats, weights: Floats, first: Indices, second: Indices, power: int
) -> tuple[Floats, Floats]:
    p = rows.shape[1]
    scatter, total, step = np.zeros((p, p)), np.zeros(()), max(TILE_CELLS // p, p)
    for start in range(0, len(first), step):
        left, right = first[start : start + step], second[start : start + step]
        ends = rows.take(left, axis=0)
        steps = ends - rows.take(right, axis=0)
        squares = np.einsum("ij,ij->i", steps, steps)
        squares[squares <= SAME * np.einsum("ij,ij->i", ends, ends)] = np.inf
        squares += doubts[left] + doubts[right]
        pulls = weights[left] * weights[right] / (np.sqrt(squares) if power == 1 else squares)
        steps *= np.sqrt(pulls)[:, None]
        scatter += steps.T @ steps
        total += pulls.sum()
    return scatter, total


def _normalised(scatter: Floats, total: Floats) -> Floats:
    if not total > 0:
        raise InputError("The rows that were paired are all equal, so they have no distances.")
    return scatter / (2 * total)
