"""A document as a formatted workbook: the findings and contents, then a sheet for each table."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from eigenlens.errors import InputError
from eigenlens.present.cells import label_text, text_width
from eigenlens.present.document import Document, Exhibit, Prose, RowTable, Section, exhibits
from eigenlens.present.parts import table_parts
from eigenlens.words import quoted

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, LONGEST_SHEET_NAME = 1_048_576, 16_384, 32_767, 31
# In characters: the two columns of the summary. In points: a line of text, and the highest row.
SIDE_WIDTH, TEXT_WIDTH, LINE_HEIGHT, HIGHEST_ROW = 34, 110, 15, 409
# In characters: what a page holds upright, and on its side while it can still be read.
PORTRAIT_WIDTH, LANDSCAPE_WIDTH = 100, 190

_REMEDY = "Export to a folder of CSV files instead."
_HEADER = {"bold": True, "bottom": 1, "bg_color": "#EDF0F3"}
_WRAPPED = {"text_wrap": True, "valign": "top"}
_FORMATS: dict[str, dict[str, Any]] = {
    "number": {"num_format": "0.0000"},
    "fixed": {"num_format": "0.000"},
    "percent": {"num_format": "0.0%"},
    "small percent": {"num_format": "0.0000%"},
    "count": {"num_format": "#,##0"},
    "p": {"num_format": "[<0.001]0.0E+00;0.000"},
    "scientific": {"num_format": "0.000E+00"},
    "flag": {"align": "right", "num_format": '"TRUE";"TRUE";"FALSE"'},
    "label": {"align": "left"},
    "text": {"align": "left", "indent": 1},
    "label header": {**_HEADER, "align": "left"},
    "text header": {**_HEADER, "align": "left", "indent": 1},
    "number header": {**_HEADER, "align": "right"},
    "title": {"bold": True, "font_size": 15},
    "heading": {**_WRAPPED, "bold": True},
    "prose": _WRAPPED,
    "link": {"font_color": "#0072B2", "underline": 1, "valign": "top"},
}


def write_workbook(document: Document, path: Path) -> None:
    # First, since the pass over the rows that the text makes also serves the tables.
    chapters = [(section.title, list(_texts(section))) for section in document.sections]
    chapters.insert(0, ("Findings", document.findings()))
    tables = [_fitting(exhibit) for exhibit in exhibits(document.sections)]
    try:
        # XlsxWriter leaves its scratch files, which hold the rows, behind when it fails.
        with (
            TemporaryDirectory(
                prefix=path.stem, dir=path.parent, ignore_cleanup_errors=True
            ) as scratch,
            Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}) as book,
        ):
            formats = {name: book.add_format(settings) for name, settings in _FORMATS.items()}
            summary = book.add_worksheet("Summary")
            sheets = {exhibit.name: _Sheet(book, formats, exhibit) for exhibit in tables}
            for name, part in table_parts(tables):
                sheets[name].append(part)
            _write_summary(summary, formats, document.title, chapters, list(sheets.values()))
    except FileCreateError as error:
        raise error.args[0] from error


def _fitting(exhibit: Exhibit) -> Exhibit:
    """With its table built, so that one too large is refused before any is written."""
    table = exhibit.build()
    _check_size(exhibit, *((table.length or 0, 0) if isinstance(table, RowTable) else table.shape))
    return replace(exhibit, build=lambda: table)


def _check_size(exhibit: Exhibit, rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, MOST_ROWS - 1, "rows"),
        (columns, MOST_COLUMNS - 2, "columns"),
    ):
        if count > most:
            raise InputError(
                f"The table {exhibit.name!r} has at least {count:,} {what}, but a sheet has room "
                f"for {most:,} beside the labels. {_REMEDY}"
            )


class _Sheet:
    """The header is in the first row, so that programs read the sheet as people do."""

    def __init__(self, book: Any, formats: dict[str, Any], exhibit: Exhibit) -> None:
        name = exhibit.name[:LONGEST_SHEET_NAME]
        if name.lower() in (taken.lower() for taken in book.sheetnames):
            name = f"{name[: LONGEST_SHEET_NAME - 4]}_{len(book.sheetnames)}"
        self.name, self.exhibit = name, exhibit
        self._sheet, self._formats, self._rows = book.add_worksheet(name), formats, 0
        self._styles: list[str] = []

    def append(self, part: pd.DataFrame) -> None:
        _check_size(self.exhibit, self._rows + len(part), len(part.columns))
        columns = [part.index.get_level_values(j).tolist() for j in range(part.index.nlevels)]
        columns += [column.tolist() for _, column in part.items()]
        if not self._styles:
            self._start(part, columns)
        for row, values in enumerate(zip(*columns, strict=True), self._rows + 1):
            for place, (value, style) in enumerate(zip(values, self._styles, strict=True)):
                shown = _number_style(value) if style == "number" else style
                _write_cell(self._sheet, row, place, value, self._formats[shown])
        self._rows += len(part)

    def _start(self, part: pd.DataFrame, columns: list[list[Any]]) -> None:
        sheet, exhibit, levels, total = self._sheet, self.exhibit, part.index.nlevels, 0
        names = ["" if name is None else name for name in part.index.names] + [*part.columns]
        for place, (name, values) in enumerate(zip(names, columns, strict=True)):
            texts = [label_text(value) for value in values[:200] if _is_text(value)]
            width = min(max(*(text_width(text) + 3 for text in (label_text(name), *texts)), 13), 80)
            kind = "label" if place < levels else "text" if texts else "number"
            self._styles.append(
                exhibit.styles.get(name, exhibit.style) if kind == "number" else kind
            )
            sheet.set_column(place, place, width)
            _write_cell(sheet, 0, place, label_text(name), self._formats[f"{kind} header"])
            total += width
        sheet.freeze_panes(1, levels)
        sheet.repeat_rows(0)
        sheet.repeat_columns(0, levels - 1)
        _set_up_page(sheet, total)


def _is_text(value: Any) -> bool:
    return not isinstance(value, Real) and value is not pd.NA


def _number_style(value: Any) -> str:
    """Chosen for each cell, since a format with conditions loses minus signs in some programs."""
    if isinstance(value, bool):
        return "flag"
    if not isinstance(value, float) or not value:
        return "count"
    if not 1e-3 <= abs(value) < 1e9:
        return "scientific"
    return "count" if abs(value) >= 1e4 else "number"


def _set_up_page(sheet: Any, width: int) -> None:
    sheet.set_header("&L&A&R&P")
    if width > PORTRAIT_WIDTH:
        sheet.set_landscape()
    if width <= LANDSCAPE_WIDTH:
        sheet.fit_to_pages(1, 0)


def _write_summary(
    sheet: Any,
    formats: dict[str, Any],
    title: str,
    chapters: list[tuple[str, list[str]]],
    tables: list[_Sheet],
) -> None:
    def write_text(row: int, text: str, side: str = "") -> None:
        # Not every program fits a row to its wrapped text on opening.
        lines = max(_lines(text, TEXT_WIDTH), _lines(side, SIDE_WIDTH - 4))
        sheet.set_row(row, min(LINE_HEIGHT * lines + 3, HIGHEST_ROW))
        if side:
            _write_cell(sheet, row, 0, side, formats["heading"])
        _write_cell(sheet, row, 1, text, formats["prose"])

    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, SIDE_WIDTH)
    sheet.set_column(1, 1, TEXT_WIDTH)
    _set_up_page(sheet, SIDE_WIDTH + TEXT_WIDTH)
    _write_cell(sheet, 0, 0, title, formats["title"])
    row = 2
    for heading, texts in chapters:
        for place, text in enumerate(texts):
            write_text(row + place, text, "" if place else heading)
        row += len(texts) + bool(texts)
    _write_cell(sheet, row, 0, "Sheets", formats["heading"])
    for place, table in enumerate(tables, row + 1):
        write_text(place, f"{table.exhibit.title}. {table.exhibit.guide}")
        sheet.write_url(place, 0, f"internal:'{table.name}'!A1", formats["link"], table.name)


def _texts(section: Section) -> Iterator[str]:
    for prose in section.items:
        if isinstance(prose, Prose) and not prose.summary_only:
            lead = f"{prose.heading}. " if prose.heading and not prose.bullets else ""
            yield from (lead + text for text in prose.write() if text)


def _lines(text: str, width: int) -> int:
    wide = text_width(text) / max(len(text), 1)
    return sum(math.ceil(wide * len(textwrap.wrap(line, width))) for line in text.splitlines())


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
