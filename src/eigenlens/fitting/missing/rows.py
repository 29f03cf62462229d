"""Rows with gaps, standardised by their observed cells and ready for many passes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from eigenlens.arrays import Floats, Mask, dense, ratio
from eigenlens.data.block import Block
from eigenlens.data.memory import MemorySource
from eigenlens.data.moments import Moments, divisor
from eigenlens.data.scaling import Scaling
from eigenlens.data.source import Source, add_each
from eigenlens.model.conditional import GapGroup, gap_groups
from eigenlens.threads import in_threads

RUN_CELLS = 2**19
LEAST_RUN = 16
# Up to this many cells, the prepared rows are kept between passes.
MOST_KEPT_CELLS = 2**23


@dataclass(frozen=True, eq=False)
class Run:
    """Some standardised rows."""

    values: Floats
    """With 0 in the gaps."""
    gaps: Mask
    weights: Floats

    @cached_property
    def groups(self) -> list[GapGroup]:
        return list(gap_groups(self.gaps))

    @property
    def seen(self) -> Floats:
        return (~self.gaps).astype(np.float64)

    def scatter(self, values: Floats) -> Floats:
        """The weighted cross-products of values that belong to these rows."""
        if (self.weights != 1).any():
            values = values * np.sqrt(self.weights)[:, None]
        return values.T @ values  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class GappedRows:
    source: Source
    standard: Scaling
    """By the mean and deviation of each variable's observed cells. A constant has scale 1."""
    count: int
    weight: float
    weight_squares: float
    frequency: bool
    observed: Floats
    """The weight of each variable's observed cells."""
    observed_freedom: Floats
    """The divisor of each variable's unbiased variance."""
    least_run: int = LEAST_RUN
    """Runs are cut no shorter than about this many rows."""

    @classmethod
    def of(cls, source: Source, near: Floats, frequency: bool) -> GappedRows:
        """`near` lies within the range of each variable."""
        count, weight, weight_squares, observed, observed_squares, sums, squares = source.reduce(
            partial(_observed_sums, near), add_each
        )
        offset = ratio(sums, observed)
        center = near + offset
        with np.errstate(invalid="ignore"):
            freedom = np.nan_to_num(divisor(observed, observed_squares, 1, frequency))
        # Counts that are fractions can leave a variable less than one degree of freedom.
        freedom = np.where(freedom > 1e-12 * observed, freedom, observed)
        spread = np.sqrt(ratio(np.maximum(squares - sums * offset, 0), freedom))
        scale = np.where(spread > 0, spread, 1)
        standard = Scaling(center, (near - center) + offset, scale, spread)
        totals = count, float(weight), float(weight_squares)
        return cls(source, standard, *totals, frequency, observed, freedom)

    @property
    def size(self) -> int:
        return len(self.observed)

    @property
    def n(self) -> float:
        """How many equally weighted rows these amount to."""
        return self.weight if self.frequency else self.weight**2 / self.weight_squares

    @property
    def freedom(self) -> float:
        """The divisor of an unbiased variance."""
        return float(divisor(self.weight, self.weight_squares, 1, self.frequency))

    @property
    def gap_share(self) -> float:
        return max(1 - float(self.observed.mean()) / self.weight, 0.0)

    def total(self, function: Callable[[Run], tuple[Any, ...]]) -> Any:
        """One pass: the sums of what `function` gives for each run of rows."""
        if self._kept is not None:
            return reduce(add_each, in_threads(function, self._kept, self.source.threads))
        runs = self._runs_of
        return self.source.reduce(
            lambda block: reduce(add_each, map(function, runs(block))), add_each
        )

    def mapped(self, function: Callable[[Run], Floats]) -> Source:
        """The complete rows that `function` makes of these."""
        if self._kept is not None:
            values = np.concatenate([function(run) for run in self._kept])
            weights = np.concatenate([run.weights for run in self._kept])
            return self._held(values, weights)
        runs = self._runs_of

        def step(block: Block) -> Block:
            parts = [function(run) for run in runs(block)]
            return replace(block, values=np.concatenate(parts))

        return self.source.then(step)

    def mean_filled(self, keep: bool) -> Source:
        """The rows with each variable's mean in its gaps. `keep` is for more passes than one."""
        filled = self.source.then(partial(_filled, self.standard.center))
        if not keep or not self._may_keep:
            return filled
        block = filled.gather()
        return self._held(block.values, block.row_weights())

    def moments(self, mean: Floats, covariance: Floats) -> Moments:
        """In original units, from an unbiased standardised covariance or only its diagonal."""
        spread = self.standard.spread
        squares = np.outer(spread, spread) if covariance.ndim == 2 else spread**2
        return Moments(
            self.count,
            self.weight,
            self.weight_squares,
            self.standard.center,
            self.standard.remainder + mean * spread,
            covariance * squares * self.freedom,
        )

    def _held(self, values: Floats, weights: Floats) -> Source:
        threads = self.source.threads
        return MemorySource(values=values, weights=weights, private=True, threads=threads)

    @property
    def _runs_of(self) -> Callable[[Block], Iterator[Run]]:
        return partial(_runs, self.standard, self.least_run)

    @property
    def _may_keep(self) -> bool:
        return not self.source.distributed and self.count * self.size <= MOST_KEPT_CELLS

    @cached_property
    def _kept(self) -> list[Run] | None:
        if not self._may_keep:
            return None
        return self.source.reduce(lambda block: list(self._runs_of(block)))


def _filled(center: Floats, block: Block) -> Block:
    values = dense(block.values)
    return replace(block, values=np.where(np.isnan(values), center, values))


def _slices(block: Block, least: int) -> Iterator[slice]:
    """At least one, even of an empty block."""
    n, p = block.values.shape
    count = max(-(-n // max(RUN_CELLS // p, least)), 1)
    return (slice(n * part // count, n * (part + 1) // count) for part in range(count))


def _runs(standard: Scaling, least: int, block: Block) -> Iterator[Run]:
    weights = block.row_weights()
    for rows in _slices(block, least):
        values = np.ascontiguousarray(standard.apply(block.values[rows]))
        gaps = np.isnan(values)
        np.putmask(values, gaps, 0)
        yield Run(values, gaps, weights[rows])


def _observed_sums(near: Floats, block: Block) -> tuple[Any, ...]:
    def sums(run: Run) -> tuple[Any, ...]:
        weights, values = run.weights, run.values
        counts = np.stack([weights, weights**2]) @ run.seen
        totals = len(weights), weights.sum(), weights @ weights
        return *totals, *counts, weights @ values, weights @ np.square(values)

    ones = np.ones(len(near))
    return reduce(add_each, map(sums, _runs(Scaling(near, 0 * ones, ones, ones), LEAST_RUN, block)))
