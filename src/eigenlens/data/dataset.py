"""The user's data, opened and given roles: where every fit starts."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, is_sparse
from eigenlens.data.layout import FrameLayout, precision_of
from eigenlens.data.memory import MemorySource
from eigenlens.data.opening import array_names, examined, opened, path_of
from eigenlens.data.per_row import has_label, with_extra, with_weights
from eigenlens.data.roles import Roles, assign_roles
from eigenlens.data.row_index import (
    TableIndex,
    lost_its_labels,
    warn_if_shuffled,
    with_levels_as_columns,
)
from eigenlens.data.source import Source
from eigenlens.data.sources import array_source, table_source
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import Options, as_names, is_name
from eigenlens.words import named, quoted


@dataclass(frozen=True, eq=False)
class Dataset:
    source: Source
    """The rows to fit."""
    roles: Roles
    precision: Floats
    """The relative rounding of each variable as stored."""
    sparse: bool = False
    array_width: int | None = None
    """How many columns the input had, if it was an array or a file with no header."""
    held_out: Source | None = None
    """The supplementary rows."""
    path: str | None = None
    notes: tuple[str, ...] = ()
    codes: Mapping[Hashable, pd.Series] = field(default_factory=dict)
    """The numbers behind the columns that have value labels."""
    labelled: bool = False
    """Whether the rows have labels of their own, and not just their places."""
    table_index: TableIndex | None = None
    other_columns: Collection[Hashable] = ()
    """A table's columns that do not label its rows."""

    def per_row(self, values: Any, option: str, or_in_order: bool = False) -> Any:
        """`values` as given, unless they are a Series whose index is not of the rows' labels.

        If only their order links them to the rows, they are refused unless `or_in_order`.
        """
        if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
            values = values.iloc[:, 0]
        if not isinstance(values, pd.Series):
            return values
        given = values.index
        if given.name is not None and given.name in self.other_columns:
            raise InputError(
                f"The index of {option} is column {quoted(given.name)}, which does not label the "
                f"rows. Fit with id={given.name!r}, or give values in the rows' order."
            )
        if self.table_index is not None:
            values = self.table_index.ordered(values, self.source, option)
        if isinstance(values, pd.Series) and lost_its_labels(given, self.source, self.labelled):
            if or_in_order:
                return pd.Index(values, tupleize_cols=False)
            raise InputError(
                f"{option} is matched by label, but its index is not that of the rows, so some "
                "values would be missing or repeated. If they are in the rows' order, pass its "
                "to_numpy(); if the labels are meant, its reindex(frame.index)."
            )
        if self.array_width and self.path is None and not self.labelled:
            warn_if_shuffled(given, option)
        return values

    def per_pair(self, matrix: Any) -> Any:
        """As `per_row`, for a frame with a row and a column for each row."""
        index = self.table_index
        return matrix if index is None else index.ordered_pairs(matrix, self.source)


def open_dataset(data: Any, options: Options) -> Dataset:
    content = opened(data, options)
    path = path_of(data)
    if isinstance(content, Table):
        content = with_levels_as_columns(content, _named_columns(options))
        layout = examined(content, partial(_layout_of, options))
        roles = layout.roles
        dataset = Dataset(
            table_source(content, layout, options.scheduler),
            roles,
            layout.precision(content.frame),
            array_width=None if content.has_header else content.frame.shape[1],
            path=path,
            notes=(*content.notes, *roles.notes),
            codes=content.codes,
            labelled=layout.own_index or roles.label is not None,
            table_index=_index_beside_labels(content, layout),
            other_columns=_other_columns(content.frame, roles),
        )
    else:
        columns = array_names(content.shape[1])
        roles = assign_roles(columns, options, None)
        dataset = Dataset(
            array_source(content, columns, roles, options.scheduler),
            roles,
            precision_of([content.dtype]).repeat(len(roles.variables)),
            sparse=is_sparse(getattr(content, "_meta", content)),
            array_width=len(columns),
            path=path,
            labelled=roles.label is not None,
        )
    dataset = _with_given_values(dataset, options)
    labels = as_names(options.supplementary_rows)
    return holding_out(dataset, labels, "supplementary_rows") if labels else dataset


def holding_out(dataset: Dataset, labels: list[Hashable], option: str) -> Dataset:
    """The dataset with the rows of these labels moved from its source to `held_out`."""
    source = dataset.source.numbered()
    held = source.then(lambda block: block.rows(has_label(block.labels, labels))).gather()
    found = pd.Index([]) if held.labels is None else held.labels
    absent = [label for label in labels if not has_label(found, [label]).any()]
    if absent and all(isinstance(label, bool | np.bool_) for label in absent):
        raise InputError(f"{option} takes the rows' labels, not a mask. Pass frame.index[mask].")
    if absent:
        raise InputError(
            f"{option} names {named(absent)}, but no row has such a label. "
            "Rows are named by label, never by position."
        )
    fitted = source.then(lambda block: block.rows(~has_label(block.labels, labels)))
    return replace(dataset, source=fitted, held_out=MemorySource.of(held))


def _named_columns(options: Options) -> Iterator[Hashable]:
    for names in (options.columns, options.supplementary, options.categories):
        # Looking into a generator would use it up.
        yield from () if isinstance(names, Iterator) else as_names(names)
    yield from (
        name for name in (options.id, options.weights, options.classes) if isinstance(name, str)
    )


def _index_beside_labels(table: Table, layout: FrameLayout) -> TableIndex | None:
    in_parts = bool(table.parts) or table.collection is not None
    if layout.roles.label is None or (layout.own_index and in_parts):
        return None
    return TableIndex(layout.roles.label, table.frame.index if layout.own_index else None)


def _other_columns(frame: pd.DataFrame, roles: Roles) -> list[Hashable]:
    labels = {roles.label, *frame.index.names}
    return [name for name in frame.columns.tolist() if name not in labels]


def _layout_of(options: Options, table: Table) -> FrameLayout:
    return FrameLayout.of(table, assign_roles(table.frame.columns.tolist(), options, table))


def _with_given_values(dataset: Dataset, options: Options) -> Dataset:
    source, roles = dataset.source, dataset.roles
    if options.threads is not None or options.progress is not None:
        source = replace(source, threads=options.threads, progress=options.progress)
    if options.weights is not None and not is_name(options.weights):
        source = with_weights(source, dataset.per_row(options.weights, "weights"))
    if options.classes is not None and not is_name(options.classes, of_text=True):
        classes = dataset.per_row(options.classes, "classes")
        name = getattr(classes, "name", None) or "class"
        if name in roles.numbers:  # Classes cut from a column keep its name, and would replace it.
            name = f"{name} class"
        source = with_extra(source, name, classes, "classes")
        roles = replace(
            roles, classes=name, categories=(*dict.fromkeys([*roles.categories, name]),)
        )
    if source is dataset.source:
        return dataset
    notes = (*dataset.notes, *_also_analysed(options, roles))
    return replace(dataset, source=source, roles=roles, notes=notes)


def _also_analysed(options: Options, roles: Roles) -> Iterator[str]:
    """weights="w" takes the column out of the analysis, which weights=frame["w"] does not."""
    for option in ("weights", "classes"):
        name = getattr(getattr(options, option), "name", None)
        if name is not None and options.columns is None and name in roles.variables:
            yield (
                f"Column {quoted(name)} is analysed too, though the {option} bear its name. "
                f"If it is no variable, give {option}={name!r} or name it in exclude."
            )
