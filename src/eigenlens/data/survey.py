"""The first pass over the rows: their moments, and fingerprints to tell if they change later."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import EPSILON, Floats, Values, is_sparse
from eigenlens.data.block import Block
from eigenlens.data.moments import Moments, moments_of
from eigenlens.data.source import Source, add_each
from eigenlens.errors import InputError

PREVIEW_CELLS = 4000


@dataclass(frozen=True, eq=False)
class Fingerprint:
    rows: int
    origin: Floats
    offset: Floats
    tolerance: Floats

    @classmethod
    def of(cls, block: Block, moments: Moments | None = None) -> Fingerprint:
        moments = moments or moments_of(block.values, block.weights, full=False, single=True)
        if not np.isfinite(moments.offset).all() and not is_sparse(block.values):
            moments = moments_of(np.nan_to_num(block.values), full=False)
        rounding = 1e-5 if block.values.dtype == np.float32 else 1e-10
        with np.errstate(all="ignore"):
            deviation = np.sqrt(abs(moments.squares) / (moments.weight or 1.0))
            tolerance = rounding * (deviation + abs(moments.offset)) + EPSILON * abs(moments.origin)
        return cls(len(block), moments.origin, moments.offset, tolerance)

    def matches(self, other: Fingerprint) -> bool:
        with np.errstate(all="ignore"):
            moved = abs((self.origin - other.origin) + (self.offset - other.offset))
        return self.rows == other.rows and not (moved > self.tolerance).any()


@dataclass(frozen=True, eq=False)
class Survey:
    moments: Moments
    """Not finite if a cell or a weight is bad, missing or too large to square."""
    source: Source
    """The source surveyed, with its rows numbered."""
    fingerprints: list[Fingerprint]
    preview: Floats | None
    """A few dense rows from across the first block."""
    weightless: int = 0
    """The number of rows of weight 0."""
    last_row: Floats | None = None
    """If the rows are dense and in this process."""

    def protect(self, source: Source) -> Source:
        """A source derived from the surveyed one, which now fails if its rows have changed."""
        if source.private or source.sealed:
            return source
        fingerprints = self.fingerprints

        def check(block: Block) -> Block:
            if not fingerprints[block.number].matches(Fingerprint.of(block)):
                raise InputError(
                    "The data have changed since they were fitted. Large input is not copied: "
                    "leave it as it is, or fit it again."
                )
            return block

        done = len(self.source.steps)
        steps = (*source.steps[:done], check, *source.steps[done:])
        return replace(source, steps=steps, sealed=True)


def survey(
    source: Source,
    full: bool,
    single: bool = False,
    measure: Callable[[Block], Moments] | None = None,
) -> Survey:
    """`full` and `single` are as in `moments_of`, unless `measure` takes its place."""
    private, distributed = source.private, source.distributed

    def look(
        block: Block,
    ) -> tuple[Moments, list[int], list[Fingerprint], *tuple[list[Floats], ...]]:
        weights = block.weights
        if weights is not None and len(weights) and not weights.min() >= 0:
            weights = np.full(len(block), np.nan)
        if measure is None:
            moments = moments_of(block.values, weights, full=full, single=single)
        else:
            moments = measure(replace(block, weights=weights))
        fingerprints = [] if private else [Fingerprint.of(block, moments)]
        seen = len(block) and not distributed and not is_sparse(block.values)
        previews = [_preview(block.values)] if seen and not block.number else []
        ends = [block.values[-1].astype(np.float64)] if seen else []
        return moments, [len(block)], fingerprints, previews, ends

    moments, sizes, fingerprints, previews, ends = source.reduce(look, add_each)
    # Blocks that a step has shortened do not tell where their rows began.
    source = source.numbered(None if source.steps else sizes)
    preview, last_row = next(iter(previews), None), next(reversed(ends), None)
    return Survey(moments, source, fingerprints, preview, sum(sizes) - moments.count, last_row)


def _preview(values: Values) -> Floats:
    rows = max(PREVIEW_CELLS // values.shape[1], 5)
    return values[:: -(-len(values) // rows)].astype(np.float64)  # type: ignore[no-any-return]
