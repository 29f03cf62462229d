"""Choosing between the two readings of each number, and saying what was done or what is wrong."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Mask
from eigenlens.data.files.grammar import BOUND, NUMBER, Codes, matches
from eigenlens.data.files.grid import Grid
from eigenlens.errors import InputError
from eigenlens.words import joined, named, quoted

_MARK_NAMES = {".": "point", ",": "comma"}


def settle_marks(grid: Grid, decimal: str | None) -> NDArray[np.str_]:
    """Each column's decimal mark: from its own cells if any settle it, or else from the others'."""
    if decimal:
        return np.full(grid.index.shape[1], decimal)
    by_point = ~np.isnan(grid.cells.with_point)[grid.index]
    by_comma = ~np.isnan(grid.cells.with_comma)[grid.index]
    numeric = grid.mostly_numbers
    points = (by_point & ~by_comma).sum(axis=0) * numeric
    commas = (by_comma & ~by_point).sum(axis=0) * numeric
    marks = np.select([commas > points, points > 0], [",", "."], "")
    settled = set(marks.tolist()) - {""}
    return np.full(len(marks), settled.pop()) if len(settled) == 1 else marks


def values_of(grid: Grid, marks: NDArray[np.str_]) -> Floats:
    cells = grid.cells
    values, commas = cells.with_point[grid.index], marks == ","
    values[:, commas] = cells.with_comma[grid.index[:, commas]]
    return values


def units_of(grid: Grid) -> Codes:
    """Each column's currency or percent sign, as in `Cells.units`."""
    return np.asarray(grid.cells.units[grid.index].max(axis=0, initial=0))


def likely_values(grid: Grid, decimal: str | None) -> Floats:
    """Good enough to find the table by: a cell that cannot be read is a gap."""
    return values_of(grid, settle_marks(grid, decimal))


def strict_values(
    grid: Grid,
    names: Sequence[Hashable],
    marks: NDArray[np.str_],
    separator: str | None,
    known_units: Codes | None = None,
) -> Floats:
    """Of columns that must all be numbers. Raises at the first cell that cannot be read."""
    if not all(marks):
        marks = np.where(marks == "", settle_marks(grid, None), marks)
    numeric = np.ones(len(names), bool)
    for fault in find_faults(grid, names, marks, separator, numeric, known_units).values():
        raise InputError(fault)
    return values_of(grid, marks)


def find_faults(
    grid: Grid,
    names: Sequence[Hashable],
    marks: NDArray[np.str_],
    separator: str | None,
    numeric: Mask,
    known_units: Codes | None = None,
) -> dict[Hashable, str]:
    """For each numeric column that cannot be read, a message about its first such cell.

    `known_units` are those that the columns have in other rows of the file.
    """
    values, units = values_of(grid, marks), grid.cells.units[grid.index]
    stray = (grid.kinds >= NUMBER) & np.isnan(values)
    # A currency sign on some cells only is harmless, but 14% beside 0.14 is not.
    usual = units_of(grid)
    if known_units is not None:
        usual = np.where((known_units > 0) | (usual == ord("%")), known_units, usual)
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
    if all(marks):
        return np.zeros(grid.index.shape, bool)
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
            f"is not a number with a decimal {_MARK_NAMES[mark or '.']}, as this column is read. "
            "Use one decimal mark throughout, and check --decimal if you gave it."
        )
    return (
        f"is not a {'finite, exact' if kind == BOUND else 'plain'} number. Correct the cell, or "
        "empty it if the value is missing. For a new fit, you can also name the column in "
        "--exclude, or in --id if it labels the rows."
    )


def _ambiguous_message(kind: int, mark: str) -> str:
    return (
        "may have a decimal mark or a thousands separator, and no other cell settles it. "
        "Give the decimal mark: --decimal , or --decimal ."
    )


def _unit_message(kind: int, mark: str) -> str:
    return (
        "differs from other cells of the column in its currency or percent sign. "
        "Put the whole column in one unit, or leave it out with --exclude."
    )


def reading_notes(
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
    units = units_of(grid)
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
