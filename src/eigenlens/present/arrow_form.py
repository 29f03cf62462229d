"""Labelled columns as Arrow tables, and those as CSV in which text stays text."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from eigenlens.present.cells import label_text

# What a spreadsheet would run as a formula, unless it is just a signed number.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+\-]\d*\.?\d+$"


def arrow_table(table: pd.DataFrame) -> pa.Table:
    """The labels, a column for each of their levels, and then the columns."""
    labels = table.index
    # The name that is made up gives way to the user's.
    corner = "row_" if "row" in table.columns else "row"
    levels = [
        (corner if name is None else name, labels.get_level_values(level))
        for level, name in enumerate(labels.names)
    ]
    names: dict[str, pa.Array] = {}
    for name, values in (*levels, *table.items()):
        text = label_text(name)
        while text in names:
            text += "_"
        names[text] = _array(values)
    return pa.table(names)


def csv_bytes(table: pa.Table, header: bool) -> pa.Buffer:
    """Text that a spreadsheet would run gets an apostrophe in front."""
    names = _inert(pa.array(table.column_names)).to_pylist()
    sink = pa.BufferOutputStream()
    inert = pa.table([_inert(column) for column in table.columns], names)
    csv.write_csv(inert, sink, csv.WriteOptions(include_header=header, batch_size=16384))
    return sink.getvalue()


def _array(values: Any) -> pa.Array:
    column = pd.Series(values, copy=False)
    column = column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column
    if column.dtype.kind in "biufM" or isinstance(column.dtype, pd.StringDtype):
        return pa.array(column)
    return pa.array(column.astype(object).map(label_text, na_action="ignore"), pa.large_string())


def _inert(column: Any) -> Any:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    risky = pc.match_substring_regex(column, _FORMULA)
    if not pc.any(risky).as_py():
        return column
    risky = pc.and_not(risky, pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
