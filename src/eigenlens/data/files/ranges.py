"""Reading a run of rows from the middle of a text file whose layout is known."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from eigenlens.arrays import Floats, Indices, Mask
from eigenlens.data.files.columns import LEADING_ZERO, frame_of, restore_digits
from eigenlens.data.files.dialect import Dialect
from eigenlens.data.files.encoding import decode, find_encoding
from eigenlens.data.files.grammar import MARKERS, Codes, Texts, bare_cells, matches
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.opening import Opened
from eigenlens.data.files.outline import Outline
from eigenlens.data.files.readings import strict_values
from eigenlens.data.files.seeking import line_at, next_row
from eigenlens.errors import InputError
from eigenlens.words import quoted

_THOUSANDS = re.compile(rb"\.\d{3}(?!\d)")
_GAPS = sorted({"", "None", *MARKERS, *map(str.lower, MARKERS), *map(str.upper, MARKERS)})
# Beyond this, Arrow's CSV reader spends longer on setting up the columns than on reading them.
_MANY_COLUMNS = 2000
# Arrow goes over a block once for each column, which is quickest while the block stays in cache.
_LEAST_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 2**17, 2**12


@dataclass(frozen=True, eq=False)
class Plan:
    """How to read any rows of a file. The arrays have an entry for each named column."""

    file: Opened
    encoding: str | None
    dialect: Dialect
    outline: Outline
    names: list[str]
    positions: Indices
    numeric: Mask
    marks: NDArray[np.str_]
    dressed: Mask
    """Which have signs or separators that only the grammar can read."""
    units: Codes
    floors: Floats
    """A lower number may be a code with a leading zero."""
    long: Mask
    """Which may be integers with more digits than a float has."""

    def parts(self, start: int, stop: int, size: int) -> list[TextPart]:
        """Equal parts of at most about `size` bytes."""
        edges = np.linspace(start, stop, 1 - (start - stop) // size, dtype=np.int64).tolist()
        return [TextPart(self, start, stop, span) for span in pairwise(edges)]

    def read(self, start: int, stop: int, names: Sequence[Hashable]) -> pd.DataFrame:
        data = self._utf8(start, stop)
        columns = np.array([self._column_of[name] for name in names], np.intp)
        numbers, words = columns[self.numeric[columns]], columns[~self.numeric[columns]]
        try:
            values, text = self._read(data, numbers, words, first_line=1)
        except InputError:
            # Only a message is worth counting the lines for.
            values, text = self._read(data, numbers, words, line_at(self.file, start))
        frame = frame_of(names, self.numeric[columns], values, text)
        doubtful = self.long[numbers]
        for place in np.flatnonzero(self.floors[numbers] > 0).tolist():
            doubtful[place] |= (values[:, place] < self.floors[numbers[place]]).any()
        if doubtful.any():
            _, text = self._read(data, numbers[~doubtful][:1], numbers[doubtful], first_line=1)
            for column, cells in zip(numbers[doubtful].tolist(), text, strict=True):
                if self.long[column]:
                    restore_digits(frame, self.names[column], cells)
                elif (padded := matches(bare_cells(cells), LEADING_ZERO)).any():
                    self._refuse_code(self.grid(start, stop), int(padded.argmax()), column)
        return frame

    def grid(self, start: int, stop: int) -> Grid:
        """The rows of data with their true lines, for a message."""
        return self._grid(self._utf8(start, stop), line_at(self.file, start))

    def _refuse_code(self, grid: Grid, row: int, column: int) -> NoReturn:
        raise InputError(
            f"{grid.place(row).capitalize()}, column {quoted(self.names[column])}: "
            f"{quoted(grid.words(row)[self.positions[column]])} has a leading zero, as a code "
            "does and no number near the ends of the file. Leave the column out with --exclude."
        )

    def _utf8(self, start: int, stop: int) -> bytes:
        data = self.file.read(start, stop)
        if data.isascii():
            return data
        encoding = self.encoding or find_encoding(data)
        try:
            return decode(data, encoding).encode()
        except InputError:
            return decode(data, encoding, line_at(self.file, start)).encode()

    def _grid(self, data: bytes, first_line: int) -> Grid:
        grid = Grid.of(*self.dialect.split(data.decode(), first_line)).widened(self.outline.width)
        return grid.rows(self.outline.rows_of_data(grid))

    @cached_property
    def _column_of(self) -> dict[Hashable, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _unused(self) -> Indices:
        return np.setdiff1d(np.arange(self.outline.width), self.positions)

    def _read(
        self, data: bytes, numbers: Indices, words: Indices, first_line: int
    ) -> tuple[Floats, list[Texts]]:
        # Without one column of numbers, an empty row or a repeated header would pass for data.
        probed = numbers if len(numbers) else np.setdiff1d(np.flatnonzero(self.numeric), words)[:1]
        marks = set(self.marks[probed].tolist())
        spaced = self.dialect.separator == " "
        flat = (spaced or self.outline.width > _MANY_COLUMNS) and b'"' not in data
        read = self._plain_cells if flat else self._plain_columns
        found = None
        # Until some cell settles the mark, 1.234 may be a thousand.
        unsettled = "" in marks and self.dialect.separator != "," and _THOUSANDS.search(data)
        if len(marks) == 1 and not self.dialect.edges and not unsettled:
            # If some cell is not a plain number, or some row is odd, the grammar decides.
            with suppress(pa.ArrowException, InputError):
                found = read(data, probed, words, marks.pop() or ".")
        if found:
            values, text = found
            finite = np.isfinite(values)
            if finite.all() or (finite.any(axis=1).all() and not np.isinf(values).any()):
                return values[:, : len(numbers)], text
        return self._any_cells(data, numbers, words, first_line)

    def _plain_columns(
        self, data: bytes, numbers: Indices, words: Indices, mark: str
    ) -> tuple[Floats, list[Texts]] | None:
        separator, quotes = self.dialect.separator, b'"' in data
        if quotes and _has_odd_quotes(data, separator):
            return None
        width, dressed = self.outline.usual_width, self.dressed[numbers]
        types = {
            **dict.fromkeys(self.positions[numbers].tolist(), pa.float64()),
            **dict.fromkeys(self.positions[np.r_[numbers[dressed], words]].tolist(), pa.string()),
            **dict.fromkeys([*self._unused.tolist(), *range(self.outline.width, width)], pa.null()),
        }
        block = max(_LEAST_BLOCK_BYTES, width * _BLOCK_BYTES_PER_COLUMN)
        if quotes and b"\r" in data:
            block = len(data) + 1  # Arrow drops the LF of a quoted CRLF that two blocks share.
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(
                use_threads=False,
                block_size=block,
                column_names=list(map(str, range(width))),
            ),
            csv.ParseOptions(
                delimiter=separator, quote_char='"' if quotes else False, newlines_in_values=quotes
            ),
            csv.ConvertOptions(
                column_types={str(position): type for position, type in types.items()},
                include_columns=list(map(str, types)),
                null_values=_GAPS,
                decimal_point=mark,
            ),
        )
        values = _floats(table.select(np.flatnonzero(~dressed).tolist()))
        if dressed.any():
            plain, values = values, np.empty((len(table), len(numbers)), order="F")
            values[:, ~dressed] = plain
            text = table.select(np.flatnonzero(dressed).tolist()).columns
            grid = Grid.of_columns(text, np.arange(len(table)))
            values[:, dressed] = self._values(grid, numbers[dressed])
        return values, [table[len(numbers) + n].combine_chunks() for n in range(len(words))]

    def _plain_cells(
        self, data: bytes, numbers: Indices, words: Indices, mark: str
    ) -> tuple[Floats, list[Texts]] | None:
        cells, widths, _ = Dialect(self.dialect.separator).split(
            data.decode().rstrip("\r\n"), first_line=1
        )
        width = self.outline.width
        if len(self._unused) or (widths != width).any() or self.units[numbers].any():
            return None
        rows = np.arange(0, len(cells), width)
        digits = cells.take((rows[:, None] + self.positions[numbers]).ravel())
        if mark == ",":
            if pc.any(pc.match_substring(digits, ".")).as_py():
                return None
            digits = pc.replace_substring(digits, ",", ".")
        try:
            values = digits.cast(pa.float64())
        except pa.ArrowInvalid:
            values = pc.if_else(pc.is_in(digits, pa.array(_GAPS)), None, digits).cast(pa.float64())
        values = values.to_numpy(zero_copy_only=False).reshape(len(rows), -1)
        return values, [cells.take(rows + position) for position in self.positions[words]]

    def _any_cells(
        self, data: bytes, numbers: Indices, words: Indices, first_line: int
    ) -> tuple[Floats, list[Texts]]:
        grid = self._grid(data, first_line)
        for row, unused in np.argwhere(grid.filled[:, self._unused])[:1].tolist():
            raise InputError(
                f"{grid.place(row).capitalize()} has a value in column {self._unused[unused] + 1}, "
                "which has no name and is empty in the first rows. Name the column, or clear it."
            )
        values = self._values(grid.columns(self.positions[numbers]), numbers)
        return values, [grid.text(slice(None), p) for p in self.positions[words]]

    def _values(self, grid: Grid, columns: Indices) -> Floats:
        names, separator = [self.names[column] for column in columns], self.dialect.separator
        return strict_values(grid, names, self.marks[columns], separator, self.units[columns])


def _floats(table: pa.Table) -> Floats:
    if 0 in table.shape:
        return np.empty(table.shape)
    return np.asarray(table.to_tensor(null_to_nan=True, row_major=False).to_numpy())


def _has_odd_quotes(data: bytes, separator: str) -> bool:
    """Arrow does not mind a quote that never closes, and keeps one that follows a space."""
    count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"'))
    # The search for one byte is far the quicker.
    return bool(count % 2) or (b" " in data and f'{separator} "'.encode() in data)


@dataclass(frozen=True, eq=False)
class TextPart:
    """One run of the rows that lie between the bytes `start` and `stop`."""

    plan: Plan
    start: int
    stop: int
    span: tuple[int, int]
    """The run starts and stops at the next row after each of these bytes."""

    def __call__(self, names: Sequence[Hashable]) -> pd.DataFrame:
        with self.plan.file.unchanged():
            return self.plan.read(*self._edges(), names)

    def grid(self) -> Grid:
        return self.plan.grid(*self._edges())

    def _edges(self) -> tuple[int, int]:
        start, stop = (
            min(next_row(self.plan.file, edge), self.stop) if edge > self.start else edge
            for edge in self.span
        )
        return start, stop
