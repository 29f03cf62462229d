"""Finishing the frames of formats that store their own names and types."""

from dataclasses import replace

import pandas as pd

from eigenlens.data.files.names import unique_names
from eigenlens.data.guesses import has_own_index
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.words import named


def whole_frame(table: Table) -> pd.DataFrame:
    if not table.parts:
        return table.frame
    frames = [part(list(table.frame.columns)) for part in table.parts]
    return pd.concat(frames, ignore_index=not has_own_index(table.frame))


def labelled_numbers(table: Table, purpose: str) -> pd.DataFrame:
    """All the rows as floats, labelled by the stored index or by a first column of text."""
    for fault in table.faults.values():
        raise InputError(fault)
    frame = whole_frame(table)
    if not has_own_index(frame) and frame.shape[1] and frame.dtypes.iloc[0].kind not in "iuf":
        frame = frame.set_index(frame.columns[0])
    if others := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "iuf"]:
        raise InputError(
            f"To {purpose}, every column but the labels must hold numbers. "
            f"Save the table without {named(others)}."
        )
    return frame


def transposed(table: Table) -> Table:
    """The former names become a first column, of labels."""
    frame = labelled_numbers(table, "transpose a table")
    given = list(map(str, frame.index)) if has_own_index(frame) else [""] * len(frame)
    names, notes = unique_names(given)
    label = unique_names([*names, "label"])[0][-1]
    turned = pd.DataFrame(frame.to_numpy().T, columns=names)
    turned.insert(0, label, frame.columns)
    return replace(table, frame=turned, parts=(), codes={}, notes=(*table.notes, *notes))
