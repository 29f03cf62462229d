"""The files that a command is asked for: checked before any work, and written after it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from eigenlens.errors import InputError

if TYPE_CHECKING:
    from eigenlens.data.source import Source
    from eigenlens.model.record import Model
    from eigenlens.present.document import Document, RowColumns

FILES = Group("Files to write", sort_key=1)
Formats = Annotated[tuple[Literal["png", "svg", "pdf"], ...], Parameter(consume_multiple=True)]


@Parameter(name="*", group=FILES)
@dataclass(frozen=True, kw_only=True)
class Outputs:
    report: str | None = None
    """One HTML file with the findings, figures and tables, which opens offline."""
    out: str | None = None
    """All tables: an .xlsx workbook, a .json file, or a folder of CSV files."""
    figures: str | None = None
    """A folder for an image of each figure."""
    figure_format: Formats = ()
    """The kinds of image, png unless given."""
    scores: str | None = None
    """A .csv or .parquet file with the scores of each row."""

    def check(self, *inputs: str | None, also: str | None = None) -> None:
        """Refuse what could not be written. `also` is a file that the command writes itself."""
        targets = [self.report, self.out, self.scores, also]
        if self.figures != self.out or Path(self.out or "").suffix:
            targets.append(self.figures)
        if "" in targets:
            raise InputError("The name of a file to write is empty.")
        places = [Path(target).expanduser().resolve() for target in targets if target]
        for place in places:
            if places.count(place) > 1:
                raise InputError(f"Two outputs are both called {place.name}. Rename one.")
        if self.figure_format and not self.figures:
            raise InputError("--figure-format needs --figures, the folder to write to.")
        if self.report:
            from eigenlens.present.page.report import check_report

            check_report(self.report, inputs)
        if self.out:
            from eigenlens.present.export import check_tables

            check_tables(self.out, inputs)
        if self.scores:
            from eigenlens.present.row_file import check_row_file

            check_row_file(self.scores, inputs)
        if self.figures:
            from eigenlens.present.images import check_images

            check_images(self.figures, inputs)

    def write(self, document: Document) -> None:
        """The report, figures and tables."""
        if self.report:
            from eigenlens.present.page.report import write_report

            write_report(document, self.report)
        if self.figures:
            from eigenlens.present.images import write_images

            write_images(document, self.figures, self.figure_format or ("png",))
        # Last, since the pass that finds the rows to draw also serves the tables.
        if self.out:
            from eigenlens.present.export import write_tables

            write_tables(document, self.out)

    def write_scores(self, model: Model, source: Source, more: Sequence[RowColumns] = ()) -> None:
        """The scores of the rows of `source`, and the columns of `more`."""
        if self.scores:
            from eigenlens.present.row_file import write_scores

            write_scores(self.scores, model, source, more)
