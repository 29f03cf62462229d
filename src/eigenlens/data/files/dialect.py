"""From bytes to cells: the encoding, the separator, and splitting lines."""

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
from eigenlens.words import suggestion

SEPARATORS = (",", ";", "\t", "|")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_GLIMPSE = 1000
"""So many characters of a line show its separator."""
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')
_NUMBER = r"[-+−(]?[$€£]?[.,]?\d++(?:[.,]\d{3})*(?:[.,]\d*+)?(?:[eEdD][-+]?\d+)?[%)]?"
_SPACED_NUMBER = re.compile(rf"(?<!\S){_NUMBER}(?!\S)")
_SPACED_NUMBERS = re.compile(rf"(?<!\S){_NUMBER}(?<![.,]) +{_NUMBER}(?<![.,])(?!\S)")
_TWO_CELLS = re.compile(rf"{_SPACED_NUMBERS.pattern}|\w {{3,}}{_NUMBER}(?!\S)")
_WORD = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|([^ \t]+)')


def find_encoding(data: bytes) -> str | None:
    """Nothing for ASCII, which every usual encoding reads alike."""
    if b"\0" not in data[:4096]:
        if data.isascii():
            return None
        # chardet judges by letters: numbers and repeats would drown the few that tell.
        lines = b" ".join(line for line in data.splitlines() if not line.isascii())
        data = b" ".join(dict.fromkeys(re.split(rb'[\d\s.,;"-]+', lines)))
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(data, encoding_era=era, prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(
            "The file is binary, and in no format that Eigenlens reads. Save the table as CSV, "
            "xlsx or Parquet; if it is text after all, give --encoding."
        )
    return encoding


def encoding_notes(found: str | None) -> list[str]:
    """Unicode is recognised for certain; the older encodings only probably."""
    if found is None or found.lower().startswith("utf"):
        return []
    return [f"Read the text as {found}. If letters look wrong, give --encoding."]


def decode(data: bytes, encoding: str | None, first_line: int = 1) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(
            f"Line {line} is not {encoding} text. Give the file's encoding with --encoding."
        ) from error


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
        if self.separator != " " and '"' in text:
            return self._split_quoted(text, first_line)
        lines = pc.split_pattern(pa.array([text], pa.string()), "\n").flatten()
        if self.separator != " ":
            rows = pc.split_pattern(lines, self.separator)
        elif self != Dialect(" ") or '"' in text:
            rows = pa.array(map(self.split_aligned, lines.to_pylist()), pa.list_(pa.string()))
        else:
            rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        widths = pc.list_value_length(rows).to_numpy().astype(np.intp)
        return rows.flatten(), widths, np.arange(len(rows)) + first_line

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
            return line.split() if _SPACED_NUMBER.search(cells[0]) else cells
        if self.least_spaces > 1:
            return re.split(r"[ \t]{2,}|\t", line.strip())
        return [inner.replace('""', '"') or bare for inner, bare in _WORD.findall(line)]


def _unclosed_quote(line: int) -> InputError:
    return InputError(
        f"Line {line} opens a quote that does not close at the end of a cell (within "
        f"{limits.LONGEST_CELL:,} characters). Close it or remove it."
    )


def find_dialect(text: str, separator: str | None) -> Dialect:
    """From the start of a file."""
    if separator is None:
        declared = re.match(r'"?sep=(.)"?[\r\n]', text, re.IGNORECASE)
        separator = declared[1] if declared else _find_separator(text)
    separator = _SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
        raise InputError(
            f"separator cannot be {separator!r}: it is one ASCII character, or a name. "
            + suggestion(separator, ("tab", "space", "comma", "semicolon"))
        )
    return _find_alignment(text) if separator == " " else Dialect(separator)


def _find_separator(text: str) -> str:
    """clevercsv knows neither titles nor decimal commas, so it chooses among what they leave."""
    lines = _QUOTED.sub("q", text).replace("\0", "").splitlines()
    lines = [line[:_GLIMPSE] for line in lines if line.strip()][:300]
    # Titles, comments and footers have separators of their own, but few numbers.
    counts = np.array([len(re.findall(r"\d+", line)) for line in lines] or [0])
    rich = np.flatnonzero(counts >= np.bincount(counts, weights=counts).argmax() / 2)
    header, lines = "".join(lines[: max(1, rich[0])][-1:]), [lines[n] for n in rich[-40:] if lines]

    def on_most_lines(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in lines) > len(lines) / 2

    found = [mark for mark in SEPARATORS if on_most_lines(re.escape(mark))]
    found = [mark for mark in found if _divides(mark, header, lines)] or found
    # Labels may hold any other mark, but never a tab, unless as padding beside the separator.
    if "\t" in found and on_most_lines(r"[^,;|\s] *\t+ *[^,;|\s]"):
        lined_up = on_most_lines(rf"(?<!\S){_NUMBER}  +{_NUMBER}(?!\S)") or _tabs_line_up(lines)
        return " " if lined_up else "\t"
    # Commas that stand only between digits, in lines divided by something else, are decimal marks.
    if "," in found and not on_most_lines(r"\D,|,\D"):
        spaced = on_most_lines(_SPACED_NUMBERS.pattern)
        found = found[1:] if len(found) > 1 or spaced else found
        # So is the only comma of each line, under a header that has none.
        if found == [","] and re.fullmatch(r"[^,\d][^,]*", header) and not on_most_lines(",.*,"):
            return ";"
    # Stata and others draw one bar between the labels and numbers that are aligned.
    if found == ["|"] and on_most_lines(r"^[^|]*\|[^|]*\.\d+ +-?\d*\.\d[^|]*$"):
        return " "
    if len(found) < 2:  # There is nothing to choose, and the import takes a fifth of a second.
        return found[0] if found else " "
    import clevercsv

    sample = "\n".join(re.match(r"(?:[^;\t|]*.?){0,30}", line)[0] for line in lines)  # type: ignore[index]
    dialect = clevercsv.Detector().detect(sample, delimiters=found)
    if dialect is None or not dialect.delimiter:
        raise InputError(
            f"The separator could be {' or '.join(map(repr, found))}. Give it with --separator."
        )
    return str(dialect.delimiter)


def _tabs_line_up(lines: list[str]) -> bool:
    """Whether short cells are followed by more tabs than long ones, as typed in an editor."""
    lines = [line for line in lines if len(line) < _GLIMPSE]
    runs = {len(re.findall(r"\t+", line.strip())) for line in lines}
    inner = any("\t\t" in line.strip() for line in lines)
    return len(runs) == 1 < len({line.count("\t") for line in lines}) and inner


def _divides(mark: str, header: str, lines: list[str]) -> bool:
    """Whether a header has about as many cells as the rows. A single comma may be a title's."""
    usual = np.median([line.count(mark) for line in lines])
    return header.count(mark) > (mark == ",") and bool(abs(header.count(mark) - usual) <= 1)


def _find_alignment(text: str) -> Dialect:
    """Labels with spaces, and blank cells, can be told from separators only by alignment."""
    lines = [line for line in text.splitlines()[:5000] if line.strip()[:2] not in ("", "# ")]
    counts = np.array([len(_SPACED_NUMBER.findall(line[:2000])) for line in lines] or [0])
    usual = int(np.bincount(counts, weights=counts).argmax())
    rows = np.flatnonzero(counts > usual / 2)
    if not len(rows) or len(lines[rows[0]]) > 2000:
        return Dialect(" ")
    data, above = lines[rows[0] : rows[-1] + 1], lines[max(0, rows[0] - 2) : rows[0]]
    # The line just above the data may be a rule, or the name of pandas' index.
    above = [line for line in above if len(line.split()) > 1 and re.search(r"\w", line)]
    header = above[-1] if above else data[0]

    def fits(dialect: Dialect, header: str) -> bool:
        cells = [dialect.split_aligned(line) for line in data]
        width, names = len(cells[0]), len(dialect.split_aligned(header))
        as_in_r = names == width - 1 and len({row[0] for row in cells}) == len(cells)
        return (
            all(len(row) == width > 1 for row in cells)
            and (names == width or as_in_r)
            and not any(_TWO_CELLS.search(cell) for row in cells for cell in row)
        )

    for top in (header, data[0]):
        for dialect in (Dialect(" ", 2), Dialect(" "), Dialect(" ", edges=_edges(top, data))):
            if fits(dialect, top):
                return dialect
    loose = Dialect(" ", after_label=usual)
    return loose if len(header.split()) == usual + 1 and fits(loose, header) else Dialect(" ")


def _edges(header: str, data: list[str]) -> tuple[int, ...]:
    """Where text starts again after a gap that runs down all the lines."""
    lines = np.array([line.expandtabs()[:4000] for line in (header, *data)])
    inked = lines[:, None].view(np.uint32) > ord(" ")
    used = np.asarray(inked.any(axis=0))
    starts = np.flatnonzero(used[1:] & ~used[:-1]) + 1
    spans = pairwise([*starts[starts > used.argmax()].tolist(), len(used)])
    # A space within a name has no data below the next word, and one within labels no name above.
    return 0, *(
        a for a, b in spans if inked[1:, a:b].any() and (inked[0, a:b].any() or not used[a - 2])
    )
