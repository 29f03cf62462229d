"""A document as a formatted workbook: the findings and contents, then a sheet for each table."""

import math
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from eigenlens.errors import InputError
from eigenlens.present.cells import label_text
from eigenlens.present.document import Document, Exhibit, Prose, Style, exhibits
from eigenlens.words import quoted

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, LONGEST_SHEET_NAME = 1_048_576, 16_384, 32_767, 31
_REMEDY = "Export to a folder of CSV files instead."
_TEXT_WIDTH = 120
_NUMBER_FORMATS: dict[Style, str] = {
    "number": "General",
    "fixed": "0.000",
    "percent": "0.0%",
    "small percent": "0.0###%",
    "count": "#,##0",
    "p": "[<0.001]0.0E+00;0.000",
}


def write_workbook(document: Document, path: Path) -> None:
    tables = [(exhibit, _fitting(exhibit)) for exhibit in exhibits(document.sections)]
    try:
        with Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            summary = book.add_worksheet("Summary")
            names = [_write_table(book, exhibit, table) for exhibit, table in tables]
            contents = {name: pair[0] for name, pair in zip(names, tables, strict=True)}
            _write_summary(book, summary, document, contents)
    except FileCreateError as error:
        raise error.args[0] from error


def _fitting(exhibit: Exhibit) -> pd.DataFrame:
    if exhibit.length is not None:
        _check_size(exhibit, exhibit.length(), "rows", MOST_ROWS - 1)
    table = exhibit.build()
    _check_size(exhibit, len(table), "rows", MOST_ROWS - 1)
    _check_size(exhibit, len(table.columns), "columns", MOST_COLUMNS - 2)
    return table if isinstance(table, pd.DataFrame) else table.compute()


def _check_size(exhibit: Exhibit, count: int, what: str, most: int) -> None:
    if count > most:
        raise InputError(
            f"The table {exhibit.name!r} has {count:,} {what}, but a sheet has room for {most:,} "
            f"beside the labels. {_REMEDY}"
        )


def _write_summary(book: Any, sheet: Any, document: Document, contents: dict[str, Exhibit]) -> None:
    heading = book.add_format({"bold": True, "font_size": 12, "valign": "top", "text_wrap": True})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    link = book.add_format({"font_color": "#0072B2", "underline": 1, "valign": "top"})
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 32)
    sheet.set_column(1, 1, _TEXT_WIDTH)
    _write_cell(sheet, 0, 0, document.title, book.add_format({"bold": True, "font_size": 15}))
    row = 2
    for section in document.sections:
        texts = [t for item in section.items if isinstance(item, Prose) for t in item.write()]
        if texts := [text for text in texts if text]:
            _write_cell(sheet, row, 0, section.title, heading)
            for place, text in enumerate(texts):
                _write_cell(sheet, row + place, 1, text, wrapped)
            row += len(texts) + 1
    _write_cell(sheet, row, 0, "Sheets", heading)
    for place, (name, exhibit) in enumerate(contents.items(), row + 1):
        sheet.write_url(place, 0, f"internal:'{name}'!A1", link, name)
        _write_cell(sheet, place, 1, exhibit.guide, wrapped)


def _write_table(book: Any, exhibit: Exhibit, table: pd.DataFrame) -> str:
    """The header is in the first row, so that programs read the sheet as people do."""
    name = exhibit.name[:LONGEST_SHEET_NAME]
    if name.lower() in (taken.lower() for taken in book.sheetnames):
        name = f"{name[: LONGEST_SHEET_NAME - 4]}_{len(book.sheetnames)}"
    sheet, levels = book.add_worksheet(name), table.index.nlevels
    header = ["" if name is None else name for name in table.index.names] + [*table.columns]
    columns = [table.index.get_level_values(level).tolist() for level in range(levels)]
    columns += [column.tolist() for _, column in table.items()]
    styles = [exhibit.styles.get(column, exhibit.style) for column in table.columns]
    numbers = {s: book.add_format({"num_format": _NUMBER_FORMATS[s]}) for s in set(styles)}
    formats = [book.add_format({"align": "left"})] * levels + [numbers[s] for s in styles]
    heading = {"bold": True, "bottom": 1, "bg_color": "#EDF0F3"}
    left, right = (book.add_format({**heading, "align": side}) for side in ("left", "right"))
    for place, (title, values) in enumerate(zip(header, columns, strict=True)):
        texts = [label_text(value) for value in values[:200] if not isinstance(value, Real)]
        width = max(len(text) for text in (label_text(title), *texts))
        sheet.set_column(place, place, min(max(width + 2, 12), 80))
        _write_cell(sheet, 0, place, label_text(title), left if texts or place < levels else right)
    sheet.freeze_panes(1, levels)
    for row, values in enumerate(zip(*columns, strict=True), 1):
        for place, value in enumerate(values):
            _write_cell(sheet, row, place, value, formats[place])
    return name


def _write_cell(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if isinstance(value, float) and math.isfinite(value):
        sheet.write_number(row, column, value, style)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value, style)
    # A spreadsheet keeps 15 digits, which would change a longer identifier.
    elif isinstance(value, int) and abs(value) < 1e15:
        sheet.write_number(row, column, value, style)
    elif pd.isna(value) is not True:
        text = label_text(value)
        if len(text) > LONGEST_TEXT:
            raise InputError(f"The text {quoted(text)} is too long for a cell. {_REMEDY}")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take such text for its own markup, and not escape it.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            sheet.write_string(row, column, text, style)
