"""Reading a sheet of an xlsx, xls or ods workbook."""

import datetime
import re
import zipfile
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from eigenlens.data.files import limits
from eigenlens.data.files.grammar import NUMBER
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.merged import Merge, unmerge
from eigenlens.data.files.opening import Opened, reading
from eigenlens.errors import InputError
from eigenlens.words import counted, named, quoted, suggestion


def grid_of_workbook(file: Opened, sheet: str | int | None) -> tuple[Grid, list[str]]:
    """The cells of the sheet asked for, or else of the first with numbers, and the notes."""
    with reading(file.name, "a workbook"):
        book = _open(file)
        if sheet is not None:
            return _grid(book, _sheet_name(sheet, book.sheet_names)), []
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        shown = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        name, grid = _first_table(book, shown or [each.name for each in sheets])
    others = [each.name for each in sheets if each.name != name]
    note = f"Read the sheet {quoted(name)}. For {named(others, last='or')}, give --sheet."
    return grid, [note] if others else []


def _open(file: Opened) -> CalamineWorkbook:
    if file.format == "zip":
        _check_size(file)
    try:
        try:
            with file.path.open("rb") as stream:
                return CalamineWorkbook.from_filelike(stream)
        except CalamineError:
            # By content, calamine reads a misnamed file; only by name does it give its reasons.
            return CalamineWorkbook.from_path(file.path)
    except PasswordError:
        raise InputError(
            f"{quoted(file.name.name)} is protected by a password. Save a copy without one."
        ) from None


def _first_table(book: CalamineWorkbook, names: list[str]) -> tuple[str, Grid]:
    """Passing over covers and notes: the first sheet with three rows of several numbers."""
    grids = {}
    for name in names:
        grids[name] = grid = _grid(book, name)
        if ((grid.kinds == NUMBER).sum(axis=1) > 1).sum() > 2:
            return name, grid
    return max(grids.items(), key=lambda item: ((item[1].kinds == NUMBER).sum(), len(item[1])))


def _sheet_name(sheet: str | int, names: list[str]) -> str:
    if str(sheet) in names and not (isinstance(sheet, int) and 1 <= sheet <= len(names)):
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(
        f"There is no sheet {sheet!r} among the {counted(len(names), 'sheet')}, which are "
        f"numbered from 1. {suggestion(sheet, names)}"
    )


def _check_size(file: Opened) -> None:
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.LARGEST_WORKBOOK:
            raise InputError(
                f"{quoted(file.name.name)} unpacks to more than the limit of "
                f"{limits.LARGEST_WORKBOOK // limits.MEGABYTE:,} MB. Save the sheet as CSV."
            )
        if not any(re.match(r"xl/|content\.xml", name) for name in archive.namelist()):
            raise InputError(
                f"{quoted(file.name.name)} is a zip archive but not a workbook. "
                "Unpack it, and give the file that holds the table."
            )


def _grid(book: CalamineWorkbook, name: str) -> Grid:
    try:
        sheet, merged = _sheet(book, name)
    except CalamineError as error:
        if "limit" not in str(error):
            raise
        raise InputError(
            f"The sheet {quoted(name)} spans more than the limit of {limits.MOST_CELLS:,} cells. "
            "Clear any cells far from the table."
        ) from error
    every_row: list[list[Any]] = sheet.to_python(preserve_errors=True)
    top, left = sheet.start or (0, 0)
    unmerge(every_row, [Merge(a - top, b - left, c - top, d - left) for (a, b), (c, d) in merged])
    numbered = enumerate(every_row, top + 1)
    rows = {number: row for number, row in numbered if row.count("") < len(row)}
    cells = list(chain.from_iterable(rows.values()))
    stored = np.array(
        [cell if type(cell) in (float, int) else np.nan for cell in cells], np.float64
    )
    words = pa.array([None if type(cell) in (float, int) else _text(cell) for cell in cells], "str")
    whole = (stored == np.floor(stored)) & (np.abs(stored) < 2**63)
    digits = pa.array(np.where(whole, stored, 0).astype(np.int64), mask=~whole).cast(pa.string())
    text = words.fill_null(digits).fill_null(pa.array(stored).cast(pa.string()))
    lines = np.array(list(rows), np.intp)
    return Grid.of(text, np.full(len(rows), sheet.width), lines, "row", stored)


def _sheet(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Any]]:
    """With the corners of its merged cells."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return "#N/A"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
