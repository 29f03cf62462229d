"""What every result can do: say what it found, in text, a notebook, a report or tables."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from eigenlens.errors import InputError
from eigenlens.present import terminal
from eigenlens.present.document import Document, RowColumns, Section
from eigenlens.present.reproduction import Recipe
from eigenlens.present.sections.table import table_section
from eigenlens.writing import PathLike


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """A result with sections of its own in summaries, reports and exports."""

    _recipe: Recipe | None = field(default=None, kw_only=True)

    @abstractmethod
    def _sections(self) -> list[Section]: ...

    def _row_columns(self) -> list[RowColumns]:
        """What the result adds to a file of scores."""
        return []

    def _inputs(self) -> list[PathLike | None]:
        """The files that the result comes from, which it must never be written over."""
        return []

    def _document(self, *results: Result) -> Document:
        sections = sections_of(self, *results)
        return Document(sections[0].title, sections)

    def summary(self) -> str:
        """What was done and what was found, as plain text."""
        return terminal.render(self._sections())

    def report(self, path: PathLike, *results: Result) -> None:
        """Write one HTML file that opens offline, with the sections of any further `results`."""
        from eigenlens.present.page.report import write_report

        write_report(self._guarded(path, results), path)

    def export(self, path: PathLike, *results: Result) -> None:
        """Write all tables, also of any further `results`: .xlsx, .json, or a folder of CSV."""
        from eigenlens.present.export import write_tables

        write_tables(self._guarded(path, results), path)

    def _guarded(self, path: object, results: Sequence[Result]) -> Document:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"Give the path to write to first, not a {type(path).__name__}.")
        document = self._document(*results)
        inputs = [file for r in (self, *results) if isinstance(r, Result) for file in r._inputs()]
        return replace(document, inputs=[*document.inputs, *inputs])

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from eigenlens.present.page.notebook import notebook_html

        return notebook_html(self._sections())


def sections_of(*results: Result | pd.DataFrame) -> list[Section]:
    sections = []
    for result in results:
        if isinstance(result, Result):
            sections += result._sections()
        elif isinstance(result, pd.DataFrame):
            sections.append(table_section(result))
        else:
            raise InputError(
                "A report or export takes results, such as those of rotate, regress or cluster, "
                f"not a {type(result).__name__}."
            )
    return sections
