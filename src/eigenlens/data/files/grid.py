"""The cells of a text file or a sheet in their rows, before anything is known of the table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Indices, Mask
from eigenlens.data.files import limits
from eigenlens.data.files.grammar import BLANK, BOUND, NUMBER, TEXT, Cells, Texts, read_cells
from eigenlens.errors import InputError
from eigenlens.words import joined, quoted


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows that are not empty, padded with blank cells to one width."""

    cells: Cells
    index: Indices
    """Rows x columns: positions in `cells`. The last of those, -1, is the blank for padding."""
    lines: NDArray[Any]
    """Where each row is in the file."""
    widths: Indices
    """How many cells each row had before padding."""
    line_word: str = "line"

    @classmethod
    def of(
        cls,
        text: Texts,
        widths: Indices,
        lines: NDArray[Any],
        line_word: str = "line",
        stored: Floats | None = None,
    ) -> Grid:
        """From all the cells, row after row."""
        width = int(widths.max(initial=0))
        if width > limits.MOST_COLUMNS or width * len(widths) > limits.MOST_CELLS:
            raise InputError(
                f"{line_word.capitalize()} {lines[widths.argmax()]} has {width:,} cells. The "
                f"limits are {limits.MOST_COLUMNS:,} columns and {limits.MOST_CELLS:,} cells held "
                "at once. Check the separator and the line ends, or save the data as .npy."
            )
        index = np.full((len(widths), width), -1)
        index[np.arange(width) < widths[:, None]] = np.arange(len(text))
        cells = read_cells(
            pa.concat_arrays([text, pa.array([""])]),
            None if stored is None else np.append(stored, np.nan),
        )
        grid = cls(cells, index, lines, widths, line_word)
        return grid.rows(np.asarray(grid.filled.any(axis=1)))

    @classmethod
    def of_columns(
        cls, columns: Sequence[Texts], labels: NDArray[Any], stored: Floats | None = None
    ) -> Grid:
        """From whole columns, one after another. Every row is kept, and is known by its label."""
        text = pa.concat_arrays(
            [pa.chunked_array(each).cast("str").combine_chunks() for each in columns]
        )
        index = np.arange(len(text)).reshape(len(columns), len(labels)).T
        return cls(
            read_cells(text, stored), index, labels, np.full(len(labels), len(columns)), "row"
        )

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return self.cells.kinds[self.index]

    @cached_property
    def filled(self) -> Mask:
        return np.asarray(self.kinds != BLANK)

    @cached_property
    def mostly_numbers(self) -> Mask:
        """Which columns are."""
        numbers = ((self.kinds == NUMBER) | (self.kinds == BOUND)).sum(axis=0)
        return np.asarray(numbers >= (self.kinds == TEXT).sum(axis=0))

    @cached_property
    def leading(self) -> Indices:
        """Each row's first cell that is not blank, as a position in `cells`."""
        return np.asarray(self.index[np.arange(len(self)), self.filled.argmax(axis=1)])

    def rows(self, which: Indices | Mask | slice) -> Grid:
        return replace(
            self, index=self.index[which], lines=self.lines[which], widths=self.widths[which]
        )

    def columns(self, which: Indices | Mask | slice) -> Grid:
        return replace(self, index=self.index[:, which])

    def widened(self, width: int) -> Grid:
        padding = ((0, 0), (0, max(0, width - self.index.shape[1])))
        return replace(self, index=np.pad(self.index, padding, constant_values=-1))

    def shifted(self, row: int, by: int) -> Grid:
        """With one row moved a cell to the right (1) or to the left (-1)."""
        index, widths = self.index.copy(), self.widths.copy()
        index[row] = np.roll(index[row], by)
        index[row, 0 if by > 0 else -1] = -1
        widths[row] += by
        return replace(self, index=index, widths=widths)

    def transposed(self) -> Grid:
        height, width = self.index.shape
        lines = np.arange(1, width + 1)
        grid = Grid(self.cells, self.index.T, lines, np.full(width, height), "file column")
        return grid.rows(np.asarray(grid.filled.any(axis=1)))

    def text(self, rows: Any, columns: Any = slice(None)) -> Texts:
        return self.cells.text.take(np.ravel(self.index[rows, columns]) % len(self.cells.text))

    def words(self, row: int) -> list[str]:
        return list(self.text(row).to_pylist())

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def places(self, rows: Iterable[int]) -> str:
        """Such as "line 3 ('Total 12 40')", or "lines 1 and 2 ('Results', ...)"."""
        rows = list(rows)
        if len(rows) == 1:
            return f"{self.place(rows[0])} ({self.excerpt(rows[0])})"
        return f"{self.line_word}s {joined(self.lines[rows])} ({self.excerpt(rows[0])}, ...)"

    def excerpt(self, row: int) -> str:
        return quoted(" ".join(" ".join(self.words(row)[:60]).split()))
