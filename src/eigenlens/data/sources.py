"""The source that suits a table or an array, given the roles of its columns."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Values, is_dask, is_sparse
from eigenlens.data.cluster import array_partitions, file_partitions, frame_partitions
from eigenlens.data.layout import ArrayLayout, FrameLayout
from eigenlens.data.long_integers import float_rows
from eigenlens.data.memory import COPY_BELOW_BYTES, MappedRows, MemorySource, stored_bytes
from eigenlens.data.roles import Roles
from eigenlens.data.source import Source
from eigenlens.data.streamed import StreamedSource
from eigenlens.data.table import Table
from eigenlens.errors import InputError


def table_source(table: Table, layout: FrameLayout, scheduler: str | None) -> Source:
    if table.collection is not None:
        return frame_partitions(table.collection, layout)
    if table.parts and scheduler is not None:
        return file_partitions(table.parts, layout, scheduler)
    if table.parts:
        return StreamedSource(parts=table.parts, layout=layout)
    _refuse_scheduler(scheduler)
    large = len(table.frame) * len(layout.roles.variables) * 8 >= 2 * COPY_BELOW_BYTES
    source = MemorySource.of(layout.block(table.frame, stacked=large))
    return _copied_if_small(source) if table.path is None else replace(source, private=True)


def array_source(
    values: Values, columns: Sequence[Hashable], roles: Roles, scheduler: str | None
) -> Source:
    _refuse_scheduler(scheduler)
    source = array_partitions(values) if is_dask(values) else _copied_if_small(borrowed(values))
    return source if roles.variables == columns else source.then(ArrayLayout(roles, columns))


def borrowed(values: Values) -> MemorySource:
    """For a fit that keeps no rows, and so needs no copy. Small rows are treated as if copied."""
    stored = _csr(values) if is_sparse(values) else MappedRows.of(values) or np.asarray(values)
    return MemorySource(values=stored, private=stored_bytes(stored) < COPY_BELOW_BYTES)


def _refuse_scheduler(scheduler: str | None) -> None:
    if scheduler is not None:
        raise InputError(
            "A cluster reads Parquet and large text files, but this file is read whole. "
            "Leave out scheduler."
        )


def _copied_if_small(source: MemorySource) -> MemorySource:
    values = source.values
    if stored_bytes(values) >= COPY_BELOW_BYTES:
        return source
    return replace(
        source,
        values=values.copy() if is_sparse(values) else np.array(values[:]),
        extras=None if source.extras is None else source.extras.copy(),
        private=True,
    )


def _csr(values: Values) -> Values:
    rows = float_rows(values)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows
