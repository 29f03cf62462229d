"""Deciding which columns hold numbers, with which decimal mark, and typing them."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Mask
from eigenlens.data.files.grammar import BOUND, NUMBER, PADDING, TEXT, Texts, matches, read_cells
from eigenlens.data.files.grid import Grid
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.words import joined, named, quoted

MARK_NAMES = {".": "point", ",": "comma"}
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|fecha|дата)(?![a-z])|^data$)|[a-z]Date|日期")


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


def numbers_from_text(frame: pd.DataFrame, decimal: str | None = None) -> Table:
    """Apply the number grammar of files to the text columns of a uniquely named DataFrame.

    Returns a table with the same rows and columns. A text or object column that holds only numbers
    and missing-value markers has become float64, and is named in `notes`. One that is mostly
    numbers stays as it was, with the message for its first stray cell in `faults`. Codes such as
    007, and all other columns, stay as they were.
    """
    names = frame.columns[[d.kind == "O" and d.name != "category" for d in frame.dtypes]]
    names = [name for name in names if may_hold_numbers(frame[name])]
    if not names:
        return Table(frame)
    grid = grid_of_frame(frame[names])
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
    grid = grid_of_frame(frame)
    marks, every = settle_marks(grid, decimal), np.ones(frame.shape[1], bool)
    for fault in find_faults(grid, list(frame.columns), marks, ",", every).values():
        raise InputError(fault)
    return values_of(grid, marks)


def may_hold_numbers(column: pd.Series) -> bool:
    """Judged on a thousand rows, so that a long column of labels costs little."""
    sample = column.dropna()
    sample = sample.iloc[:: len(sample) // 1000 + 1]
    kinds = read_cells(pa.array(map(str, sample), pa.string())).kinds
    return bool((kinds == NUMBER).sum() > (kinds == TEXT).sum() / 2)


def grid_of_frame(frame: pd.DataFrame) -> Grid:
    """Every row is kept, and is known by its label."""
    height, width = frame.shape
    text, stored = [], np.full((width, height), np.nan)
    for numbers, (_, column) in zip(stored, frame.items(), strict=True):
        if column.dtype == object:
            is_float = np.array([isinstance(cell, float) for cell in column], bool)
            numbers[is_float] = column[is_float]
        text.append(pa.chunked_array(column.astype("str").fillna("")).cast(pa.string()))
    stored[np.isinf(stored)] = np.nan
    flat = pa.concat_arrays([column.combine_chunks() for column in text])
    index = np.arange(len(flat)).reshape(width, height).T
    cells = read_cells(flat, stored.ravel())
    return Grid(cells, index, frame.index.to_numpy(), np.full(height, width), "row")


def settle_marks(grid: Grid, decimal: str | None) -> NDArray[np.str_]:
    """Each column's decimal mark: from its own cells if any settle it, or else from the others'."""
    if decimal:
        return np.full(grid.index.shape[1], decimal)
    by_point = ~np.isnan(grid.cells.with_point)[grid.index]
    by_comma = ~np.isnan(grid.cells.with_comma)[grid.index]
    numeric = mostly_numbers(grid)
    points = (by_point & ~by_comma).sum(axis=0) * numeric
    commas = (by_comma & ~by_point).sum(axis=0) * numeric
    marks = np.select([commas > points, points > 0], [",", "."], "")
    settled = set(marks.tolist()) - {""}
    return np.full(len(marks), settled.pop()) if len(settled) == 1 else marks


def mostly_numbers(grid: Grid) -> Mask:
    numbers = ((grid.kinds == NUMBER) | (grid.kinds == BOUND)).sum(axis=0)
    words = (grid.kinds == TEXT).sum(axis=0)
    return np.asarray(numbers >= words)


def values_of(grid: Grid, marks: NDArray[np.str_]) -> Floats:
    cells = grid.cells
    return np.where(marks == ",", cells.with_comma[grid.index], cells.with_point[grid.index])


def type_columns(
    grid: Grid, names: Sequence[Hashable], marks: NDArray[np.str_], separator: str | None
) -> Columns:
    """Type the columns of a grid that holds nothing but the rows of data."""
    values = values_of(grid, marks)
    numeric = mostly_numbers(grid)
    codes = _codes(grid, values, numeric)
    dates = numeric & _serial_dates(names, values)
    numeric = (numeric & ~codes & ~dates) | _spoilt_measurements(grid, ~numeric)
    faults = find_faults(grid, names, marks, separator, numeric)
    numeric &= np.array([name not in faults for name in names], bool)
    notes = _notes(grid, names, marks, values, numeric)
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
    days = (values > 20_000) & (values < 60_000)
    digits = (values > 19e6) & (values < 21e6) & (values % 100 <= 31) & (values % 10_000 <= 1231)
    dates = np.asarray((days | digits | np.isnan(values)).all(axis=0) & (days | digits).any(axis=0))
    for column in np.flatnonzero(dates).tolist():
        dates[column] = bool(_DATE_NAME.search(str(names[column])))
    return dates


def _codes(grid: Grid, values: Floats, numeric: Mask) -> Mask:
    """Columns of digits that would lose something as numbers, such as 007."""
    whole = numeric & ((values == np.floor(values)) | np.isnan(values)).all(axis=0)
    text = grid.text(slice(None), whole)
    padded = np.zeros_like(numeric)
    padded[whole] = matches(text, r"^0\d+$").reshape(len(grid), whole.sum()).any(axis=0)
    if padded.sum() > max(1, numeric.sum() / 2):
        padded[1:] = False  # An instrument that pads its readings pads them all.
    if whole[:1].any():
        padded[0] |= matches(grid.text(slice(None), 0), r"^\d{16,}$").all()
    return padded


def find_faults(
    grid: Grid,
    names: Sequence[Hashable],
    marks: NDArray[np.str_],
    separator: str | None,
    numeric: Mask,
) -> dict[Hashable, str]:
    """For each numeric column that cannot be read, a message about its first such cell."""
    values, units = values_of(grid, marks), grid.cells.units[grid.index]
    stray = (grid.kinds >= NUMBER) & np.isnan(values)
    # A currency sign on some cells only is harmless, but 14% beside 0.14 is not.
    usual = units.max(axis=0, initial=0)
    other_unit = (units != usual) & ((units > 0) | ((usual == ord("%")) & (np.abs(values) > 0)))
    problems = [
        (stray, _stray_message),
        (_ambiguous(grid, marks, separator), _ambiguous_message),
        (other_unit, _unit_message),
    ]
    faults: dict[Hashable, str] = {}
    for cells, message in problems:
        for column in np.flatnonzero(cells.any(axis=0) & numeric).tolist():
            row = int(cells[:, column].argmax())
            text = quoted(" ".join(grid.text(row, column)[0].as_py().split()))
            start = f"{grid.place(row).capitalize()}, column {quoted(names[column])}: {text}"
            rest = message(int(grid.kinds[row, column]), str(marks[column]))
            faults.setdefault(names[column], f"{start} {rest}")
    return faults


def _ambiguous(grid: Grid, marks: NDArray[np.str_], separator: str | None) -> Mask:
    """Cells such as 2,345 that no other cell explains."""
    point, comma = grid.cells.with_point[grid.index], grid.cells.with_comma[grid.index]
    if separator == ",":
        doubt_points: Any = False
    else:
        # Semicolons suggest a land of 1.234,5, and so does 987 beside 1.234.
        doubt_points = (separator == ";") | (np.abs(point) >= 100).any(axis=0, where=point == comma)
    point, comma = np.abs(point), np.abs(comma)
    return np.asarray((marks == "") & ((point > comma) | ((point < comma) & doubt_points)))


def _stray_message(kind: int, mark: str) -> str:
    if kind == NUMBER:
        return (
            f"is not a number with a decimal {MARK_NAMES[mark or '.']}, as this column is read. "
            "Use one decimal mark throughout, and check --decimal if you gave it."
        )
    return (
        f"is not a {'finite, exact' if kind == BOUND else 'plain'} number. Correct the cell, empty it "
        "if the value is missing, or leave the column out with --exclude."
    )


def _ambiguous_message(kind: int, mark: str) -> str:
    return (
        "may have a decimal mark or a thousands separator, and no other cell settles it. "
        "Give the decimal mark: --decimal , or --decimal ."
    )


def _unit_message(kind: int, mark: str) -> str:
    return (
        "lacks the currency or percent sign that other cells of the column have. "
        "Put the whole column in one unit, or leave it out with --exclude."
    )


def _notes(
    grid: Grid, names: Sequence[Hashable], marks: NDArray[np.str_], values: Floats, numeric: Mask
) -> list[str]:
    def those(columns: Any) -> str:
        return named(names[column] for column in np.flatnonzero(columns & numeric).tolist())

    notes = []
    commas = (marks == ",") & numeric
    if commas.any():
        where = "" if commas.sum() == numeric.sum() else f" in {those(commas)}"
        notes.append(f"Read commas as decimal marks{where}.")
    point, comma = grid.cells.with_point[grid.index], grid.cells.with_comma[grid.index]
    if unsettled := those((marks == "") & (np.abs(point) < np.abs(comma)).any(axis=0)):
        notes.append(f"Read the points in {unsettled} as decimal marks, not as thousands.")
    large = np.abs(values) >= 1000
    grouped = np.zeros_like(large)
    grouped[large] = matches(grid.text(*np.nonzero(large)), r"\d[^\deEdD+-]\d{3}(\D|$)")
    grouped &= (np.abs(values) > np.fmin(np.abs(point), np.abs(comma))) | _has_gap(grid, grouped)
    if thousands := those(grouped.any(axis=0)):
        notes.append(f"Read thousands separators in {thousands}.")
    negative = values < 0
    accounting = np.zeros_like(negative)
    accounting[negative] = matches(grid.text(*np.nonzero(negative)), r"\(|-$")
    if brackets := those(accounting.any(axis=0)):
        notes.append(f"Read amounts in brackets, or ending in a minus, as negative in {brackets}.")
    units = grid.cells.units[grid.index].max(axis=0, initial=0)
    percent = np.isin(units, [ord("%"), ord("‰")])
    if shares := those(percent):
        notes.append(f"Dropped the percent sign in {shares}: 12% is read as 12.")
    if money := those((units > 0) & ~percent):
        signs = sorted({chr(unit) for unit in units[numeric & ~percent] if unit})
        shown = joined(sign for sign in signs if not sign.isalpha())
        notes.append(f"Dropped the currency sign {shown + ' ' if shown else ''}in {money}.")
    return notes


def _has_gap(grid: Grid, cells: Mask) -> Mask:
    """Which of these cells have a separator that cannot be their decimal mark."""
    found = np.zeros_like(cells)
    found[cells] = matches(grid.text(*np.nonzero(cells)), r"\d[^\d.,eE]\d|[.,]\d+[.,]")
    return found


def labels(text: Texts) -> Any:
    """Text as a pandas array: trimmed, accents composed, and an empty cell missing."""
    text = pc.utf8_trim(text, PADDING)
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFC")
    return pd.array(pc.if_else(pc.equal(text, ""), None, text), dtype="str")


def frame_of(
    names: Sequence[Hashable], numeric: Mask, values: Floats, text: Sequence[Texts]
) -> pd.DataFrame:
    """Join the numeric columns, which stay one block, and the text columns, in the names' order."""
    index = pd.Index(names)
    frame = pd.DataFrame(values, columns=index[numeric], copy=False)
    if not text:
        return frame
    words = pd.DataFrame(dict(zip(index[~numeric], map(labels, text), strict=True)))
    return pd.concat([frame, words], axis=1)[index]


def frame_of_grid(
    grid: Grid, names: Sequence[Hashable], numeric: Mask, values: Floats
) -> pd.DataFrame:
    text = [grid.text(slice(None), column) for column in np.flatnonzero(~numeric)]
    return frame_of(names, numeric, values[:, numeric], text)
