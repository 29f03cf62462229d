"""The source that suits a table or an array, given the roles of its columns."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Values, is_sparse
from eigenlens.data.layout import ArrayLayout, FrameLayout
from eigenlens.data.memory import COPY_BELOW_BYTES, MemorySource, stored_bytes
from eigenlens.data.roles import Roles
from eigenlens.data.source import Source
from eigenlens.data.streamed import StreamedSource
from eigenlens.data.table import Table


def table_source(table: Table, roles: Roles) -> Source:
    frame = table.frame
    layout = FrameLayout.of(frame, roles, table.codes)
    if table.parts:
        return StreamedSource(parts=table.parts, layout=layout)
    large = len(frame) * len(roles.variables) * 8 >= 2 * COPY_BELOW_BYTES
    block = layout.block(frame, stacked=large)
    if table.path is not None:
        return replace(MemorySource.of(block), private=True)
    return _copied_if_small(MemorySource.of(block))


def array_source(values: Values, columns: Sequence[Hashable], roles: Roles) -> Source:
    source = _copied_if_small(MemorySource(values=_csr(values) if is_sparse(values) else values))
    return source if roles.variables == columns else source.then(ArrayLayout(roles, columns))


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
    from scipy.sparse import csr_array

    rows = csr_array(values, dtype=np.float64)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows
