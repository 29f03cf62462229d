"""Pairs from different classes weigh 1, and the others `within`: all from each class's moments."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.groups import moments_by_group
from eigenlens.data.moments import Moments
from eigenlens.errors import InputError
from eigenlens.words import counted, quoted

FEW_CODES = 16


@dataclass(frozen=True, eq=False)
class ClassMoments(Moments):
    """The moments of all rows, and of each class, so that one pass gives both."""

    by_class: dict[Hashable, Moments]
    """Rows with no class are in none."""

    @classmethod
    def of(cls, column: Hashable, block: Block) -> ClassMoments:
        groups, levels = _numbered(block.extra(column))
        p = block.values.shape[1]
        job = f"Pushing apart {counted(len(levels), 'class', 'classes')} of {p:,} variables"
        require_memory(8 * 4 * (len(levels) + 2) * p * p, job, "Use fewer classes or columns.")
        overall, parts = moments_by_group(block.values, block.weights, groups, len(levels) + 1)
        by_class = {
            level: part for level, part in zip(levels, parts[1:], strict=True) if part.count
        }
        return cls(**vars(overall), by_class=by_class)

    def __add__(self, other: Moments) -> ClassMoments:
        assert isinstance(other, ClassMoments)
        by_class = dict(self.by_class)
        for level, part in other.by_class.items():
            by_class[level] = by_class[level] + part if level in by_class else part
        return ClassMoments(**vars(self.overall + other.overall), by_class=by_class)

    def select(self, variables: Indices) -> ClassMoments:
        by_class = {level: part.select(variables) for level, part in self.by_class.items()}
        return ClassMoments(**vars(self.overall.select(variables)), by_class=by_class)

    @property
    def overall(self) -> Moments:
        return Moments(*(getattr(self, field.name) for field in fields(Moments)))

    @property
    def unclassed(self) -> int:
        return self.count - sum(part.count for part in self.by_class.values())

    def pair_matrix(self, within: float, frequency: bool, column: Hashable) -> Floats:
        parts = list(self.by_class.values())
        if len(parts) < 2:
            raise InputError(
                f"The rows fall into {counted(len(parts), 'class', 'classes')} by "
                f"{quoted(column)}, so there are none to push apart."
            )
        weights = np.array([part.weight for part in parts])
        total, first = weights.sum(), parts[0]
        means = np.array([(part.origin - first.origin) + part.offset for part in parts])
        means -= weights @ means / total
        # A row's pairs weigh this much together, in each class.
        degrees = total - (1 - within) * weights
        sums: Floats = total * (means.T * weights) @ means
        sums += sum(degree * part.scatter for degree, part in zip(degrees, parts, strict=True))
        with_itself = total if frequency else sum(part.weight_squares for part in parts)
        return sums / float(weights @ degrees - within * with_itself)


def _numbered(classes: pd.Series) -> tuple[NDArray[np.integer], Sequence[Hashable]]:
    """Each row's class, numbered from 1 with 0 for none, and what the numbers stand for."""
    if isinstance(classes.array, pd.Categorical) and len(classes.array.categories) <= FEW_CODES:
        return classes.array.codes + 1, classes.array.categories.tolist()
    if isinstance(classes.dtype, np.dtype) and classes.dtype.kind == "i" and len(classes):
        codes = classes.to_numpy()
        low, high = int(codes.min()), int(codes.max())
        # A few whole numbers need no hashing.
        if low >= 0 and high < FEW_CODES:
            return codes.astype(np.uint8) + 1, range(high + 1)
    codes, levels = pd.factorize(classes)
    return codes + 1, levels
