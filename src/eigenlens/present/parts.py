"""The tables of an export in parts, so that none with a line for each row is ever held whole."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.model.projection import Projected, project
from eigenlens.model.record import Model
from eigenlens.present.document import Exhibit, RowColumns, RowTable


def table_parts(exhibits: Iterable[Exhibit]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table's name with a run of its rows. Tables of the same rows take turns, in one pass."""
    passes: dict[tuple[Model, Source], dict[str, RowColumns]] = defaultdict(dict)
    for exhibit in exhibits:
        if isinstance(table := exhibit.build(), RowTable):
            passes[table.model, table.source][exhibit.name] = table.columns
        else:
            yield exhibit.name, table
    for (model, source), tables in passes.items():
        for parts in row_parts(model, source, list(tables.values())):
            yield from zip(tables, parts, strict=True)


def row_parts(
    model: Model, source: Source, tables: Sequence[RowColumns]
) -> Iterator[list[pd.DataFrame]]:
    """For each block, its part of each table. An empty one counts only if all are empty."""
    any_rows = False
    for labels, parts in source.labelled(partial(_parts, model, tables)):
        if len(labels):
            any_rows = True
            yield [part.set_axis(labels) for part in parts]
    if not any_rows:
        yield [part.set_axis(labels) for part in parts]


def component_columns(
    names: Sequence[Hashable], pick: Callable[[Projected], Floats], block: Block, rows: Projected
) -> dict[Hashable, Any]:
    """`RowColumns`, once the first two are given. `pick` gives rows x `names`."""
    return dict(zip(names, pick(rows).T.copy(), strict=True))


def _parts(model: Model, tables: Sequence[RowColumns], block: Block) -> list[pd.DataFrame]:
    rows = project(model, block)
    return [pd.DataFrame(dict(columns(block, rows)), copy=False) for columns in tables]
