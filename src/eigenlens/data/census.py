"""A careful look at every cell, for when the fast pass has met something that is not a number."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.arrays import Floats, Indices, is_sparse
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.words import quoted


@dataclass(frozen=True, eq=False)
class Census:
    """Counts over the rows of positive weight."""

    rows: int
    empty_rows: int
    incomplete_rows: int
    """Rows with some values, but not all."""
    observed: Indices
    """The cells with a value, in each column."""
    low: Floats
    high: Floats
    """NaN for an empty column, as is `low`. Both are extended floats where the rows are."""
    empty_labels: list[Hashable]
    """The labels of the first few empty rows."""
    first_gap: tuple[Hashable, Hashable] | None
    """Its row and column, leaving aside empty rows."""

    @property
    def gaps(self) -> Indices:
        """In each column, leaving aside empty rows."""
        return self.rows - self.empty_rows - self.observed

    def __add__(self, other: Census) -> Census:
        return Census(
            self.rows + other.rows,
            self.empty_rows + other.empty_rows,
            self.incomplete_rows + other.incomplete_rows,
            self.observed + other.observed,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            (self.empty_labels + other.empty_labels)[:10],
            self.first_gap or other.first_gap,
        )


def take_census(source: Source, names: Sequence[Hashable]) -> Census:
    """Count the gaps. An infinite cell or a bad weight is an error that says where it is."""
    return source.reduce(partial(_census_of, names))


def refuse_infinities(block: Block, names: Sequence[Hashable]) -> None:
    values = block.values
    if is_sparse(values):
        cells = values.tocoo()
        bad = ~np.isfinite(cells.data)
        rows, columns = cells.row[bad], cells.col[bad]
    else:
        rows, columns = np.divmod(np.flatnonzero(np.isinf(values)), values.shape[1])
    if len(rows):
        place = f"Column {quoted(names[columns[0]])}, row {quoted(block.label(rows[0]))},"
        if np.isnan(values[rows[0], columns[0]]):
            raise InputError(f"{place} is NaN. Sparse input cannot have gaps: make it dense.")
        raise InputError(f"{place} is infinite. Give it a finite value, or make it a gap.")


def _census_of(names: Sequence[Hashable], block: Block) -> Census:
    refuse_infinities(block, names)
    counted = block
    if block.weights is not None:
        _refuse_bad_weights(block, block.weights)
        counted = block.rows(block.weights > 0)
    values, (n, p) = counted.values, counted.values.shape
    if is_sparse(values) and n:
        low, high = values.min(axis=0).toarray(), values.max(axis=0).toarray()
        return Census(n, 0, 0, np.full(p, n), low, high, [], None)
    if not n:
        return Census(0, 0, 0, np.zeros(p, np.intp), *np.full((2, p), np.nan), [], None)  # type: ignore[call-arg]
    gaps = np.isnan(values)
    by_row = gaps.sum(axis=1)
    empty = np.flatnonzero(by_row == p)
    incomplete = np.flatnonzero((by_row > 0) & (by_row < p))
    first_gap = None
    if len(incomplete):
        first_gap = counted.label(incomplete[0]), names[gaps[incomplete[0]].argmax()]
    exact = np.promote_types(values.dtype, float)
    return Census(
        n,
        len(empty),
        len(incomplete),
        n - gaps.sum(axis=0),
        np.fmin.reduce(values).astype(exact),
        np.fmax.reduce(values).astype(exact),
        [counted.label(row) for row in empty[:10]],
        first_gap,
    )


def _refuse_bad_weights(block: Block, weights: Floats) -> None:
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        weight = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise InputError(
            f"The weight of row {quoted(block.label(row))} is {weight}. "
            "Each row needs a finite weight from 0 up."
        )
