"""Numbers that a frame holds as text."""

import re
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from eigenlens.arrays import Floats
from eigenlens.data.files.columns import type_columns
from eigenlens.data.files.grammar import NUMBER, TEXT, read_cells
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.readings import settle_marks, strict_values
from eigenlens.data.guesses import MOST_LEVELS
from eigenlens.data.table import Table
from eigenlens.words import named

_DIGIT = re.compile(r"\d")


def numbers_from_text(frame: pd.DataFrame, decimal: str | None = None) -> Table:
    """Apply the number grammar of files to the text columns of a uniquely named DataFrame.

    Returns a table with the same rows and columns. A text or object column that holds only numbers
    and missing-value markers has become float64, and is named in `notes`. One that is mostly
    numbers stays as it was, with the message for its first stray cell in `faults`. Codes such as
    007, and all other columns, stay as they were.
    """
    names = frame.columns[[d.kind == "O" and d.name != "category" for d in frame.dtypes]]
    names = [name for name in names if _may_hold_numbers(frame[name])]
    if not names:
        return Table(frame)
    grid = _grid_of_frame(frame[names])
    columns = type_columns(grid, names, settle_marks(grid, decimal), separator=",")
    converted = np.flatnonzero(columns.numeric & ~np.isnan(columns.values).all(axis=0))
    frame = frame.copy(deep=False)
    for column in converted:
        frame[names[column]] = columns.values[:, column]
    notes = [f"Read the text in {named(names[column] for column in converted)} as numbers."]
    notes = notes + columns.notes if len(converted) else []
    return Table(frame, notes=tuple(notes), faults=columns.faults)


def strict_numbers(frame: pd.DataFrame, decimal: str | None = None) -> Floats:
    """Rows x columns of text that must be numbers, 007 included. Raises at the first stray cell."""
    grid = _grid_of_frame(frame)
    return strict_values(grid, list(frame.columns), settle_marks(grid, decimal), separator=",")


def is_worded(column: pd.Series) -> bool:
    """Whether a column of text holds a few words, such as ON and OFF, and no numbers."""
    words = column.dropna().unique()
    return len(words) <= MOST_LEVELS and not _numbers_and_words(words.tolist())[0]


def shows_measurements(cells: Collection[Any]) -> bool:
    """Whether these distinct cells are those of a column of numbers, rather than of categories."""
    if len(cells) < 5:
        return False
    numbers, words = _numbers_and_words(islice(cells, 1000))
    return numbers > 2 * words + 2


def _numbers_and_words(cells: Iterable[Any]) -> tuple[int, int]:
    """How many of each. Where there is no digit, the words are not counted."""
    texts = list(map(str, cells))
    if not _DIGIT.search("".join(texts)):
        return 0, 0
    kinds = read_cells(pa.array(texts, pa.string())).kinds
    return int((kinds == NUMBER).sum()), int((kinds == TEXT).sum())


def _may_hold_numbers(column: pd.Series) -> bool:
    """Judged on a thousand rows, so that a long column of labels costs little."""
    sample = column.dropna() if column.hasnans else column
    numbers, words = _numbers_and_words(sample.array[:: len(sample) // 1000 + 1].tolist())
    return numbers > words / 2


def _grid_of_frame(frame: pd.DataFrame) -> Grid:
    stored = np.full(frame.shape[::-1], np.nan)
    for numbers, (_, column) in zip(stored, frame.items(), strict=True):
        if column.dtype == object:
            is_float = np.array([isinstance(cell, float) for cell in column], bool)
            numbers[is_float] = column[is_float]
    stored[np.isinf(stored)] = np.nan
    text = [column.astype("str").fillna("") for _, column in frame.items()]
    return Grid.of_columns(text, frame.index.to_numpy(), stored.ravel())
