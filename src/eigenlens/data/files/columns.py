"""Deciding which columns hold numbers, and making a frame of them."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Mask
from eigenlens.data.files.grammar import NUMBER, TEXT, Texts, bare_cells, is_ascii, matches
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.readings import find_faults, reading_notes, values_of
from eigenlens.data.long_integers import LONG_INTEGER
from eigenlens.words import named

LEADING_ZERO = r"^0\d+$"
_STRINGS = pd.StringDtype("pyarrow", np.nan)
_MOST_INSERTED = 4
"""Up to so many columns, inserting them is quicker than joining two frames."""
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(date|datum|fecha|дата)(?![a-z])|^da(ta|y)$)|[a-z]Date|日期"
)


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns of a grid, typed."""

    values: Floats
    """Rows x columns, NaN where a cell is not a number."""
    numeric: Mask
    marks: NDArray[np.str_]
    """Each column's decimal mark, or nothing where no cell settles it."""
    faults: dict[Hashable, str]
    notes: list[str]


def dressed_columns(grid: Grid, marks: NDArray[np.str_]) -> Mask:
    """Those with numbers that are more than a sign, digits, the decimal mark and an exponent."""
    rows = grid.rows(slice(None, None, grid.index.size // 20_000 + 1))
    dressed = np.zeros(len(marks), bool)
    for mark, columns in ((".", marks != ","), (",", marks == ",")):
        bare = matches(rows.text(slice(None), columns), rf"^[-+\deE{mark}]*$")
        odd = (rows.kinds[:, columns] == NUMBER) & ~bare.reshape(len(rows), columns.sum())
        dressed[columns] = odd.any(axis=0)
    return dressed


def code_floors(values: Floats, numeric: Mask) -> Floats:
    """For columns of so many digits, such as postcodes, the value below which one starts with 0."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    floors = 10 ** np.floor(np.log10(np.fmax(low, 1)))
    alike = (
        numeric & (floors > 999) & (high < 10 * floors) & ~(values > np.floor(values)).any(axis=0)
    )
    return np.where(alike & (alike.sum() <= max(1, numeric.sum() / 2)), floors, -np.inf)


def type_columns(
    grid: Grid, names: Sequence[Hashable], marks: NDArray[np.str_], separator: str | None
) -> Columns:
    """Type the columns of a grid that holds nothing but the rows of data."""
    values = values_of(grid, marks)
    numeric = grid.mostly_numbers
    codes = _codes(grid, values, numeric)
    dates = numeric & _serial_dates(names, values)
    numeric = (numeric & ~codes & ~dates) | _spoilt_measurements(grid, ~numeric)
    faults = find_faults(grid, names, marks, separator, numeric)
    numeric &= np.array([name not in faults for name in names], bool)
    notes = reading_notes(grid, names, marks, values, numeric)
    for kept, reason in (
        (codes, "leading zeros or very many digits mark a code"),
        (dates, "the name and the numbers are those of dates"),
    ):
        if those := named(names[column] for column in np.flatnonzero(kept).tolist()):
            notes.append(f"Kept {those} as text: {reason}.")
    return Columns(values, numeric, marks, faults, notes)


def _spoilt_measurements(grid: Grid, text: Mask) -> Mask:
    """Columns that are mostly 'n.d.', or are all like '2.5 mm', yet are not categories."""
    spoilt = np.zeros_like(text)
    for column in np.flatnonzero(text):
        kinds = grid.kinds[:, column]
        numbers, words = (grid.text(kinds == kind, column).unique() for kind in (NUMBER, TEXT))
        spoilt[column] = len(numbers) > 2 * len(words) + 2
        varied = len(words) > min(12, len(grid) / 2)
        if varied and matches(words, r"^-?\d[\d.,]* ?[\pL°/²³]{1,6}$").all():
            units = pc.replace_substring_regex(words, r"^[-\d., ]+", "").unique()
            # In the first column, whole numbers such as '1 h' are labels.
            spoilt[column] = len(units) == 1 and matches(words, "[., ]" if column else "[.,]").any()
    return spoilt


def _serial_dates(names: Sequence[Hashable], values: Floats) -> Mask:
    """Dates that lost their format: a spreadsheet's count of days, or 20240131."""
    dates = np.zeros(len(names), bool)
    for column in np.flatnonzero(np.fmin.reduce(values, initial=np.nan) > 20_000).tolist():
        if _DATE_NAME.search(str(names[column])):
            own = values[~np.isnan(values[:, column]), column]
            digits = (own > 19e6) & (own < 21e6) & (own % 100 <= 31) & (own % 10_000 <= 1231)
            dates[column] = ((own < 60_000) | digits).all()
    return dates


def _codes(grid: Grid, values: Floats, numeric: Mask) -> Mask:
    """Columns of digits that would lose something as numbers, such as 007."""
    whole = numeric & ((values == np.floor(values)) | np.isnan(values)).all(axis=0)
    text = grid.text(slice(None), whole)
    padded = np.zeros_like(numeric)
    padded[whole] = matches(text, LEADING_ZERO).reshape(len(grid), whole.sum()).any(axis=0)
    if padded.sum() > max(1, numeric.sum() / 2):
        padded[1:] = False  # An instrument that pads its readings pads them all.
    if whole[:1].any():
        padded[0] |= matches(grid.text(slice(None), 0), r"^\d{16,}$").all()
    return padded


def labels(text: Texts) -> Any:
    """Text as a pandas array: trimmed, accents composed, and an empty cell missing."""
    text = bare_cells(text)
    if not is_ascii(text):
        text = pc.utf8_normalize(text, "NFC")
    return pd.arrays.ArrowStringArray(pc.if_else(pc.equal(text, ""), None, text), dtype=_STRINGS)


def frame_of(
    names: Sequence[Hashable], numeric: Mask, values: Floats, text: Sequence[Texts]
) -> pd.DataFrame:
    """Join the numeric columns, which stay one block, and the text columns, in the names' order."""
    # As objects, names are looked up several times faster than as pandas' own strings.
    index = pd.Index(list(compress(names, numeric)), object)
    frame = pd.DataFrame(values, columns=index, copy=False)
    places = np.flatnonzero(~numeric).tolist()
    if len(places) > _MOST_INSERTED:
        words = pd.DataFrame({names[n]: labels(each) for n, each in zip(places, text, strict=True)})
        return pd.concat([frame, words], axis=1)[list(names)]
    for place, each in zip(places, text, strict=True):
        frame.insert(place, names[place], labels(each))
    return frame


def frame_of_grid(
    grid: Grid, names: Sequence[Hashable], numeric: Mask, values: Floats
) -> pd.DataFrame:
    text = [grid.text(slice(None), column) for column in np.flatnonzero(~numeric)]
    frame = frame_of(names, numeric, values[:, numeric], text)
    for column in np.flatnonzero(numeric & beyond_floats(values)).tolist():
        restore_digits(frame, names[column], grid.text(slice(None), column))
    return frame


def beyond_floats(values: Floats) -> Mask:
    """Columns that, if they are integers, have lost their last digits."""
    return np.asarray((np.abs(values) >= LONG_INTEGER).any(axis=0))


def restore_digits(frame: pd.DataFrame, name: Hashable, text: Texts) -> None:
    """Make a column of floats the integers that its text spells, if it does."""
    digits = pc.if_else(frame[name].isna().to_numpy(), None, pc.utf8_ltrim(bare_cells(text), "+"))
    for kind, dtype in ((pa.int64(), pd.Int64Dtype()), (pa.uint64(), pd.UInt64Dtype())):
        with suppress(pa.ArrowInvalid):
            frame[name] = digits.cast(kind).to_pandas(types_mapper={kind: dtype}.get).array
            return
