"""Splitting lines into cells."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenlens.arrays import Indices
from eigenlens.data.files import limits
from eigenlens.data.files.grammar import Texts
from eigenlens.errors import InputError

WRITTEN_NUMBER = r"[-+−(]?[$€£]?[.,]?\d++(?:[.,]\d{3})*(?:[.,]\d*+)?(?:[eEdD][-+]?\d+)?[%)]?"
SPACED_NUMBER = re.compile(rf"(?<!\S){WRITTEN_NUMBER}(?!\S)")
_WORD = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|([^ \t]+)')


@dataclass(frozen=True)
class Dialect:
    """How the lines of a file fall into cells. A space stands for any run of white space."""

    separator: str
    least_spaces: int = 1
    edges: tuple[int, ...] = ()
    """Where the columns start, in aligned text that has blank cells."""
    after_label: int = 0
    """How many cells follow a label whose words are spaced just as the cells are."""

    def split(self, text: str, first_line: int) -> tuple[Texts, Indices, Indices]:
        """All the cells, the number in each row, and each row's line."""
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()
        if self.separator != " ":
            rows = pc.split_pattern(lines, self.separator)
        elif self != Dialect(" ") or '"' in text:
            rows = pa.array(map(self.split_aligned, lines.to_pylist()), pa.list_(pa.string()))
        else:
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        cells = rows.flatten()
        if self.separator != " " and '"' in text:
            if not _only_wrapped(cells, text.count('"')):
                return self._split_quoted(text, first_line)
            cells = pc.ascii_trim(cells, '"')
        widths = pc.list_value_length(rows).to_numpy().astype(np.intp)
        return cells, widths, np.arange(len(rows)) + first_line

    def _split_quoted(self, text: str, first_line: int) -> tuple[Texts, Indices, Indices]:
        # The last row is a sentinel: a quote that never closes swallows it.
        source = list(io.StringIO(text + "\n."))
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=True)
        rows, lines = [], [first_line]
        try:
            for row in reader:
                if first_line + reader.line_num > lines[-1] + 1:
                    self._check_quotes(source[lines[-1] - first_line : reader.line_num])
                rows.append(row)
                lines.append(first_line + reader.line_num)
        except csv.Error as error:
            raise _unclosed_quote(lines[-1]) from error
        if rows.pop() != ["."]:
            raise _unclosed_quote(lines[-2])
        cells = pa.array(list(chain.from_iterable(rows)), pa.string())
        return cells, np.array([len(row) for row in rows], np.intp), np.array(lines[:-2], np.intp)

    def _check_quotes(self, lines: list[str]) -> None:
        """A stray quote, closed by the next stray one, would take the rows between for one cell."""
        unpadded = (re.sub('" +', '"', line) for line in lines)
        list(csv.reader(unpadded, delimiter=self.separator, skipinitialspace=True, strict=True))

    def split_aligned(self, line: str) -> list[str]:
        if self.edges:
            line = line.expandtabs()
            if all(" " in line[edge - 1 : edge + 1].ljust(2) for edge in self.edges[1:]):
                return [line[start:stop] for start, stop in pairwise((*self.edges, None))]
            return line.split()
        if self.after_label:
            cells = line.strip().rsplit(maxsplit=self.after_label) or [""]
            # A number too many must not vanish into the label.
            return line.split() if SPACED_NUMBER.search(cells[0]) else cells
        if self.least_spaces > 1:
            return re.split(r"[ \t]{2,}|\t", line.strip())
        return [inner.replace('""', '"') or bare for inner, bare in _WORD.findall(line)]


def _only_wrapped(cells: Texts, quotes: int) -> bool:
    """Whether all these quotes stand at both ends of cells, and so hide no separator."""
    wrapped = cells.filter(pc.starts_with(cells, '"'))
    lengths = pc.binary_length(wrapped.filter(pc.ends_with(wrapped, '"'))).to_numpy()
    return bool(2 * ((lengths > 1) & (lengths <= limits.LONGEST_CELL)).sum() == quotes)


def _unclosed_quote(line: int) -> InputError:
    return InputError(
        f"Line {line} opens a quote that does not close at the end of a cell (within "
        f"{limits.LONGEST_CELL:,} characters). Close it or remove it."
    )
