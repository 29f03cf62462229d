"""The rule that every row of a table must fit, wherever in the file it is met."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from eigenlens.arrays import Mask
from eigenlens.data.files.grammar import NUMBER, TEXT, matches
from eigenlens.data.files.grid import Grid
from eigenlens.errors import InputError
from eigenlens.words import counted


@dataclass(frozen=True, eq=False)
class Outline:
    """What every row of a table must fit."""

    width: int
    """No row has anything beyond this many cells."""
    usual_width: int
    """Rows may end in more separators than the header does."""
    least_width: int
    """A row may leave off trailing cells of text, but no numbers."""
    header: list[str] | None
    """The header's cells, to know it when it comes again."""

    def rows_of_data(self, grid: Grid) -> Mask:
        """All but comments, headings and the header again. Raises if a row has the wrong width."""
        numbers = (grid.kinds == NUMBER).sum(axis=1)
        first = grid.text(slice(None), 0)
        marked = matches(first, r"^(#|//)") & (grid.kinds[:, 0] == TEXT)
        misfit = ~np.isin(grid.widths, (self.width, self.usual_width))
        disabled = matches(first, r"^(#\s|//)")
        disabled &= (disabled & ~misfit).sum() < (~misfit).sum() / 2
        heading = (grid.widths == 1) & (grid.kinds[:, 0] == TEXT) & (self.least_width > 1)
        keep = ~(heading | (marked & ((numbers == 0) | misfit | disabled)))
        if self.header:
            for row in np.flatnonzero(pc.equal(first, self.header[0])).tolist():
                keep[row] &= grid.words(row)[: self.width] != self.header
        long = np.asarray(grid.filled[:, self.width :].any(axis=1))
        if self.header and not self.header[-1]:
            overflowing = grid.widths > max(self.width, self.usual_width)
            long |= overflowing & grid.filled[:, self.width - 1]
        for row in np.flatnonzero(keep & (long | (grid.widths < self.least_width))).tolist():
            remedy = (
                "Look there for a separator too many, such as a comma in a cell without quotes."
                if long[row]
                else "If the file was cut short, save it again; otherwise mark each gap, with NA."
            )
            raise InputError(
                f"{grid.place(row).capitalize()} has {counted(grid.widths[row], 'cell')} where the "
                f"table has {self.width:,}: {grid.excerpt(row)}. {remedy}"
            )
        return np.asarray(keep)
