"""Rows held in memory or mapped into it: arrays, frames and sparse matrices."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Values, is_sparse
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.data.sparse_views import sparse_rows
from eigenlens.data.stamp import Stamp
from eigenlens.threads import thread_count

BLOCK_BYTES = 16 * 2**20
COPY_BELOW_BYTES = 16 * 2**20


@dataclass(frozen=True)
class ColumnStack:
    """Separate columns, sliced like an array so that a large frame is never copied whole."""

    columns: list[NDArray[Any]]
    dtype: np.dtype[Any]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.columns[0]), len(self.columns)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        return np.stack([column[rows] for column in self.columns], dtype=self.dtype).T


@dataclass(frozen=True)
class MappedRows:
    """A memory map that is opened anew for each block, whose pages then leave memory with it."""

    path: Path
    offset: int
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    order: Literal["C", "F"]
    stamp: Stamp

    @classmethod
    def of(cls, values: Values) -> Self | None:
        """None unless `values` is the whole of a read-only map of a file."""
        if not isinstance(values, np.memmap) or values.mode != "r" or not values.filename:
            return None
        whole = values if not isinstance(values.base, np.memmap) else values.base
        start = (array.__array_interface__["data"] for array in (values, whole))
        same = values.nbytes == whole.nbytes and values.flags.forc and next(start) == next(start)
        if not same or not Path(values.filename).is_file():
            return None
        path, order = Path(values.filename), "C" if values.flags.c_contiguous else "F"
        return cls(path, values.offset, values.shape, values.dtype, order, Stamp.of(path))  # type: ignore[arg-type]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        self.stamp.verify(self.path, self.path)
        return np.asarray(
            np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)[rows]
        )


def stored_bytes(values: Values) -> int:
    cells = values.nnz if is_sparse(values) else values.shape[0] * values.shape[1]
    return int(cells * values.dtype.itemsize)


@dataclass(frozen=True, kw_only=True, eq=False)
class MemorySource(Source):
    values: Values
    positions: pd.Index | None = None
    labels: pd.Index | None = None
    weights: Floats | None = None
    extras: pd.DataFrame | None = None
    least_block_rows: int = 1

    @classmethod
    def of(cls, block: Block) -> Self:
        return cls(
            values=block.values,
            positions=block.positions,
            labels=block.own_labels,
            weights=block.weights,
            extras=block.extras,
        )

    @property
    def in_memory(self) -> bool:
        return not isinstance(self.values, MappedRows)

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])

    @cached_property
    def n_blocks(self) -> int:
        count = stored_bytes(self.values) // BLOCK_BYTES
        if is_sparse(self.values):
            # A sparse cell is far more work than a dense one, so threads pay much sooner.
            count = max(
                count // 4,
                min(16 * stored_bytes(self.values) // BLOCK_BYTES, 2 * thread_count(None)),
            )
        elif count == 1:
            count = 2
        elif count > 2 and not isinstance(self.values, ColumnStack | MappedRows):
            # Blocks that are views cost no memory, so they grow once each core has a few.
            count = min(count, max(count // 4, 4 * thread_count(None)))
        count = min(count, self.n_rows // self.least_block_rows)
        # An even count shares out better among threads.
        return 1 if count < 2 else count // 2 * 2

    def with_block_rows(self, rows: int) -> Self:
        return self if self.sealed or self.n_blocks == 1 else replace(self, least_block_rows=rows)

    def gather(self) -> Block:
        return Source.gather(self.with_block_rows(self.n_rows))

    def _load(self, number: int) -> Block:
        start, stop = (self.n_rows * edge // self.n_blocks for edge in (number, number + 1))
        rows = slice(start, stop)
        return Block(
            sparse_rows(self.values, rows) if is_sparse(self.values) else self.values[rows],
            pd.RangeIndex(start, stop) if self.positions is None else self.positions[rows],
            None if self.labels is None else _sliced(self.labels, rows),
            None if self.weights is None else self.weights[rows],
            None if self.extras is None else self.extras.iloc[rows],
            number,
        )


def _sliced(labels: pd.Index, rows: slice) -> pd.Index:
    """Once text labels have been searched, pandas makes a Python object of each in every slice."""
    if isinstance(labels.dtype, pd.StringDtype):
        return pd.Index(labels.array[rows], name=labels.name, copy=False)
    return labels[rows]
