"""A run of rows, with all that belongs to them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, Mask, Values, is_sparse


@dataclass(frozen=True, eq=False)
class Block:
    values: Values
    """Rows x analysed variables, in original units. Never written to."""
    positions: pd.Index | None
    """Each row's place in the input, from 0. None while earlier blocks are uncounted."""
    own_labels: pd.Index | None = None
    weights: Floats | None = None
    extras: pd.DataFrame | None = None
    """The supplementary columns."""
    number: int = 0
    """The block's place in its source."""

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def labels(self) -> pd.Index | None:
        return self.positions if self.own_labels is None else self.own_labels

    def rows(self, which: Mask | Indices | slice) -> Block:
        if isinstance(which, np.ndarray) and which.dtype == bool and which.all():
            return self
        return Block(
            self.values[which],
            None if self.positions is None else self.positions[which],
            None if self.own_labels is None else self.own_labels[which],
            None if self.weights is None else self.weights[which],
            None if self.extras is None else self.extras.iloc[which],
            self.number,
        )

    def runs(self, length: int) -> Iterator[Block]:
        """Consecutive parts of at most `length` rows. There is at least one."""
        step = max(length, 1)
        return (self.rows(slice(start, start + step)) for start in range(0, len(self) or 1, step))

    def variables(self, which: Indices) -> Block:
        if is_sparse(self.values) or not self.values.flags.c_contiguous:
            return replace(self, values=self.values[:, which])
        return replace(self, values=self.values.take(which, axis=1))

    def label(self, position: int | np.intp) -> Any:
        return position if self.labels is None else self.labels[position]

    def extra(self, name: Hashable) -> pd.Series:
        assert self.extras is not None
        return self.extras[name]

    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights


def concatenate(blocks: Sequence[Block]) -> Block:
    blocks = [block for block in blocks if len(block)] or blocks[:1]
    first = blocks[0]
    if len(blocks) == 1:
        return first
    if is_sparse(first.values):
        from scipy.sparse import vstack

        values = vstack([block.values for block in blocks], format="csr")
    else:
        values = np.concatenate([block.values for block in blocks])
    return Block(
        values,
        _chained([block.positions for block in blocks]),
        _chained([block.own_labels for block in blocks]),
        None if first.weights is None else np.concatenate([b.row_weights() for b in blocks]),
        None if first.extras is None else pd.concat([block.extras for block in blocks]),
    )


def _chained(indexes: Sequence[pd.Index | None]) -> pd.Index | None:
    return None if indexes[0] is None else indexes[0].append(list(indexes[1:]))
