"""Where a table starts and ends in a grid, and the table that it then is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Indices, Mask
from eigenlens.data.files.columns import Columns, frame_of_grid, type_columns
from eigenlens.data.files.grammar import NUMBER, TEXT, matches
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.header import Shape, find_header, header_cells, overhangs
from eigenlens.data.files.names import tidy_names, unique_names
from eigenlens.data.files.opening import empty_file
from eigenlens.data.files.outline import Outline
from eigenlens.data.files.readings import settle_marks, values_of
from eigenlens.data.files.top_row import steps_evenly
from eigenlens.data.files.totals import TOTAL_WORD, find_summaries, summary_labels
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import quoted


@dataclass(frozen=True, eq=False)
class Layout:
    """A table's rows of data and its named columns."""

    body: Grid
    names: list[str]
    positions: Indices
    """Of the named columns, among the cells of a row. The others are empty."""
    outline: Outline
    unnamed: frozenset[str]
    notes: list[str]
    decimal: str | None
    separator: str | None
    footer_line: int | None

    @cached_property
    def marks(self) -> NDArray[np.str_]:
        return settle_marks(self.body, self.decimal)

    @cached_property
    def values(self) -> Floats:
        """Rows x columns. A cell that cannot be read is a gap."""
        return values_of(self.body, self.marks)

    @cached_property
    def hinted(self) -> Mask:
        """Rows whose label, or lack of one, suggests a summary."""
        body = self.body
        numeric = body.mostly_numbers
        hinted = ~body.filled[:, 0] & (not numeric[0] and body.filled[:, 0].mean() > 0.7)
        for column in {0, *np.flatnonzero(~numeric)[:3].tolist()}:
            hinted |= summary_labels(body.text(slice(None), column))
        return np.asarray(hinted)

    def with_doubts(self) -> Layout:
        """With a note if the last row, though no summary by its numbers, is labelled as one."""
        last = len(self.body) - 1
        if not any(map(TOTAL_WORD.search, self.body.words(last)[:3])) or not self.hinted[-1]:
            return self
        note = f"Kept {self.body.places([last])} as data: it does not sum up the other rows."
        return replace(self, notes=[*self.notes, note])

    def without(self, summaries: dict[int, str]) -> Layout:
        if not summaries:
            return self
        notes = [
            f"Skipped {self.body.places(rows)}: the {name} of other rows."
            for name in dict.fromkeys(summaries.values())
            for rows in [[row for row in summaries if summaries[row] == name]]
        ]
        body = self.body.rows(np.setdiff1d(np.arange(len(self.body)), list(summaries)))
        return replace(self, body=body, notes=self.notes + notes)

    @cached_property
    def columns(self) -> Columns:
        columns = type_columns(self.body, self.names, self.marks, self.separator)
        for column in self._side_notes():
            columns.numeric[column] = False
            columns.faults.pop(self.names[column], None)
            columns.notes.append(
                f"Took column {self.positions[column] + 1} for side notes, and kept it as text: "
                "it is mostly empty, and has no name or stands apart from the table."
            )
        if self.separator == " " and self.outline.header:
            # A title with as many words as there are columns looks just the same.
            header = quoted(" ".join(" ".join(self.outline.header).split()))
            columns.notes.append(f"Took the words {header} for the columns' names.")
        return columns

    def _side_notes(self) -> list[int]:
        """Mostly empty columns of numbers that have no name, or lie beyond an empty column."""
        sparse = self.body.filled.mean(axis=0) < 0.5
        aside = np.array([name in self.unnamed for name in self.names])
        for start in np.flatnonzero(np.diff(self.positions) > 1) + 1:
            aside[start:] |= start > 2 and sparse[start:].all()
        aside &= sparse & (self.body.kinds == NUMBER).any(axis=0)
        return [column for column in np.flatnonzero(aside).tolist() if column]

    def table(self, path: Path, notes: Iterable[str]) -> Table:
        columns = self.columns
        return Table(
            frame_of_grid(self.body, self.names, columns.numeric, columns.values),
            path=path,
            notes=(*notes, *self.notes, *columns.notes),
            unnamed=self.unnamed,
            has_header=self.outline.header is not None,
            faults=columns.faults,
        )


def table_of_grid(
    grid: Grid, path: Path, options: ReadOptions, separator: str | None, notes: list[str]
) -> Table:
    """The table in a grid that holds a whole file or sheet."""
    if options.transpose and len(grid):
        grid, notes = _turned(grid, notes)
    layout = find_layout(grid, path, options, separator)
    body = layout.body
    if len(layout.names) == 1 and matches(body.text(slice(None)), "[,;\t].*[,;\t]").all():
        raise InputError(
            f"Each row is one cell, such as {body.excerpt(0)}. Check --separator, remove any "
            "quotes around whole lines, or in a spreadsheet use Text to Columns."
        )
    values = layout.values[:, body.mostly_numbers]
    layout = layout.without(find_summaries(values, layout.hinted)).with_doubts()
    columns = layout.columns
    if options.transpose and len(layout.body) > 2:
        # What was a header of years or wavelengths now labels the rows.
        even = steps_evenly(columns.values.T[:50])
        columns.numeric[0] &= not (even[0] and even[1:].sum() < len(even[1:]) / 2)
    return layout.table(path, notes)


def find_layout(grid: Grid, path: Path, options: ReadOptions, separator: str | None) -> Layout:
    if not len(grid):
        raise empty_file(path)
    shape = Shape(grid)
    header, start = find_header(shape, options.header, options.decimal)
    stop = _end_of_data(shape, start)
    if start >= stop:
        raise InputError(f"{quoted(path.name)} has a header, {grid.excerpt(0)}, but no data.")
    skipped = {
        "above the table": range(start if header is None else header),
        "units or more names under the header": range(
            start if header is None else header + 1, start
        ),
        "below the table": range(stop, len(grid)),
    }
    notes = [f"Skipped {grid.places(rows)}, {why}." for why, rows in skipped.items() if rows]
    body = grid.rows(slice(start, stop))
    cells, names, width = None, [""] * shape.width, shape.width
    if header is not None:
        grid = _aligned_header(shape, header, body, notes)
        width = int(grid.widths[header])
        cells = grid.words(header)[:width]
        names = header_cells(shape, header, start)[:width] if grid is shape.grid else cells
        if list(compress(names, shape.telling)) != list(compress(cells, shape.telling)):
            notes.append("The header has two levels: joined them to name the columns.")
    least = int(np.flatnonzero(shape.numeric[:width]).max(initial=-1)) + 1
    outline = Outline(width, shape.width, least, cells)
    keep = outline.rows_of_data(body)
    if not keep.any():
        raise InputError(f"{quoted(path.name)} holds comments, but no data.")
    if not keep.all():
        rows = np.flatnonzero(~keep).tolist()
        notes.append(f"Skipped {body.places(rows)}: a comment, a heading, or the header again.")
    body = body.rows(keep)
    positions, names, unnamed = _named(body, tidy_names(names), outline, notes)
    return Layout(
        body.columns(positions),
        names,
        positions,
        outline,
        unnamed,
        notes,
        options.decimal,
        separator,
        footer_line=int(grid.lines[stop]) if stop < len(grid) else None,
    )


def _named(
    body: Grid, cells: list[str], outline: Outline, notes: list[str]
) -> tuple[Indices, list[str], frozenset[str]]:
    """The columns' positions and names, and which of those are made up."""
    positions = np.flatnonzero(
        body.filled[:, : outline.width].any(axis=0) | (np.array(cells) != "")
    )
    if outline.header is None and len(positions):
        # A column is then known by its place, which an empty neighbour must not change.
        positions = np.arange(positions[0], positions[-1] + 1)
    given = [cells[position] for position in positions]
    names, renamed = unique_names(given)
    unnamed = frozenset(name for name, cell in zip(names, given, strict=True) if not cell)
    if outline.header is None:
        unnamed = frozenset()
        notes.append(f"Found no header, so the columns are named x1 to x{len(names)}.")
    notes += renamed
    return positions, names, unnamed


def _aligned_header(shape: Shape, header: int, body: Grid, notes: list[str]) -> Grid:
    grid, width = shape.grid, shape.width
    if shape.solid[header] and not _counts_years(shape, header):
        notes.append(f"Took the numbers on {grid.places([header])} for the columns' names.")
    if grid.widths[header] == width + 1 and grid.words(header)[0] == "#":
        return grid.shifted(header, -1)
    beyond = body.filled[:, np.flatnonzero(grid.filled[header])[-1] + 1 :]
    if grid.widths[header] == width - 1 and (beyond.mean(axis=0) > 0.5).any():
        first = body.text(slice(None), 0)
        if len(first.unique()) == len(first) and not matches(first, r"^-?\d+[.,]\d+$").any():
            notes.append("The header is one cell short, as R writes it: column 1 has no name.")
            return grid.shifted(header, 1)
    if overhangs(grid, header, int(body.widths.max())):
        raise InputError(
            f"The header on {grid.place(header)} has {grid.widths[header]:,} cells, but the rows "
            f"have {width:,}. Put quotes around any name that has the separator in it."
        )
    return grid


def _counts_years(shape: Shape, row: int) -> bool:
    """Nobody doubts that 1960, 1961, 1962, 1963 are names."""
    cells = shape.grid.text(row, shape.numeric & (shape.grid.kinds[row] == NUMBER))
    if len(cells) < 4 or not matches(cells, r"^(18|19|20)\d\d$").all():
        return False
    return len(set(np.diff([int(cell) for cell in cells.to_pylist()]))) == 1


def _end_of_data(shape: Shape, start: int) -> int:
    """Below the last solid row, the data go on until something that is not a row with gaps."""
    grid = shape.grid
    if shape.solid[-1] or not shape.solid[start:].any():
        return len(grid)
    stop = int(np.flatnonzero(shape.solid)[-1]) + 1
    remark = shape.comment | matches(grid.cells.text.take(grid.leading), r"[:=]$|^[\pL]+: ")
    labelled = not shape.numeric[0] and grid.filled[shape.solid, 0].all()
    # After a line such as [End], short lines are settings, not rows that were cut off.
    closed = np.flatnonzero(grid.widths[stop:] == 1)[:1] + stop
    for row in range(len(grid) - 1, stop - 1, -1):
        numbers, words = shape.numbers[row], shape.words[row]
        apart = grid.lines[row] - grid.lines[stop - 1] > row - stop + 1
        worded = words or grid.kinds[row, 0] == TEXT or (labelled and not grid.filled[row, 0])
        short = grid.widths[row] < shape.width and (words or (row > closed).any())
        count = numbers == 1 < grid.filled[row].sum() and str(stop - start) in grid.words(row)[1:2]
        if remark[row] or count or (apart and worded) or short:
            continue
        # A row of words throughout is a failed measurement, which must not vanish as a footer.
        if numbers or shape.markers[row] or words == shape.numeric.sum() > 1:
            return row + 1
    return stop


def _turned(grid: Grid, notes: list[str]) -> tuple[Grid, list[str]]:
    """Variables in rows become columns, once titles and footers are out of the way."""
    counts = grid.filled.sum(axis=1)
    inside = np.flatnonzero((counts > counts.max() / 2) | ((grid.kinds == NUMBER).sum(axis=1) > 1))
    outside = [*range(inside[0]), *range(inside[-1] + 1, len(grid))]
    if outside:
        notes = [*notes, f"Skipped {grid.places(outside)}, outside the table."]
    grid = grid.rows(slice(inside[0], inside[-1] + 1))
    width = int(np.bincount(grid.widths).argmax())
    if grid.widths[0] == width - 1 and grid.filled[1:, width - 1].any():
        grid = grid.shifted(0, 1)
    least = int(np.flatnonzero(grid.filled[:, :width].any(axis=0)).max(initial=-1)) + 1
    return grid.rows(Outline(width, width, least, None).rows_of_data(grid)).transposed(), notes
