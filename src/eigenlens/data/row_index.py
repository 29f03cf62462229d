"""What the index of a Series given beside the table refers to."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.data.source import Source
from eigenlens.data.table import Part, Table
from eigenlens.errors import DataWarning, InputError
from eigenlens.words import quoted


@dataclass(frozen=True, eq=False)
class TableIndex:
    """The index of a table whose rows take their labels from a column instead."""

    label: Hashable
    index: pd.Index | None
    """None for 0, 1, 2, ..."""

    def ordered(self, series: pd.Series, source: Source, option: str) -> pd.Series | pd.Index:
        """A Series with this index, such as the table's own column, as values in row order."""
        given, source = series.index, source.numbered()
        if given.name == self.label:
            return series
        index = self._full(source)
        if not given.equals(index):
            if not given.is_unique or not given.isin(index).all():
                return series
            labels = source.reduce(lambda block: int((given.get_indexer(block.labels) >= 0).sum()))
            if labels >= len(given) < len(index):
                raise InputError(
                    f"The index of {option} fits both the table's own index and its column "
                    f"{quoted(self.label)}. Name it after that column, or give every row a value."
                )
            series = series.reindex(index)
        return pd.Index(series, tupleize_cols=False)

    def ordered_pairs(self, matrix: Any, source: Source) -> Any:
        """A frame with this index on both sides, as an array in row order."""
        if not isinstance(matrix, pd.DataFrame) or matrix.index.name == self.label:
            return matrix
        index = self._full(source.numbered())
        return matrix.to_numpy() if all(map(index.equals, matrix.axes)) else matrix

    def _full(self, source: Source) -> pd.Index:
        return pd.RangeIndex(source.n_rows or 0) if self.index is None else self.index


def lost_its_labels(given: pd.Index, source: Source, labelled: bool) -> bool:
    """Whether there is a value for each row, but one side is merely numbered and the other not.

    That is left by `reset_index` or `to_numpy` on one side. Matching by label would then give
    rows the values of other rows.
    """
    if labelled and not given.equals(pd.RangeIndex(len(given))):
        return False
    source = source.numbered()
    if len(given) != source.n_rows or not given.is_unique:
        return False
    if not labelled:
        return not _numbers_rows(given)
    places = np.concatenate(source.reduce(lambda block: [given.get_indexer(block.labels)]))
    return bool((places < 0).any() or np.bincount(places, minlength=1).max() > 1)


def warn_if_shuffled(given: pd.Index, option: str) -> None:
    """An array made from a shuffled frame is in the Series' order, but need not be."""
    if not given.is_monotonic_increasing and given.is_unique and _numbers_rows(given):
        warnings.warn(
            f"The index of {option} is shuffled, and was matched to the array's rows 0, 1, 2, ... "
            "If the values are already in the rows' order, pass their to_numpy().",
            DataWarning,
            stacklevel=6,
        )


def _numbers_rows(given: pd.Index) -> bool:
    return given.nlevels == 1 and bool(given.isin(pd.RangeIndex(len(given))).all())


def with_levels_as_columns(table: Table, wanted: Iterable[Hashable]) -> Table:
    """The levels of the index that are `wanted` become columns too, as in the table's CSV file."""
    frame = table.frame
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels:
        texts = set(map(str, wanted))
        levels = [name for name in levels if str(name) in texts]
    if not levels or table.collection is not None:
        return table
    parts = [partial(_read_with_levels, part, levels) for part in table.parts]
    return replace(table, frame=_with_levels(frame, levels), parts=parts)


def _with_levels(frame: pd.DataFrame, levels: list[Hashable]) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name in levels:
        frame[name] = frame.index.get_level_values(frame.index.names.index(name))
    return frame


def _read_with_levels(
    part: Part, levels: list[Hashable], names: Sequence[Hashable]
) -> pd.DataFrame:
    return _with_levels(part([name for name in names if name not in levels]), levels)[list(names)]
