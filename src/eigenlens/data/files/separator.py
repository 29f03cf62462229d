"""Finding how the lines of a text file fall into cells."""

import re
from itertools import pairwise

import numpy as np

from eigenlens.data.files.dialect import SPACED_NUMBER, WRITTEN_NUMBER, Dialect
from eigenlens.errors import InputError
from eigenlens.words import suggestion

SEPARATORS = (",", ";", "\t", "|")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_GLIMPSE = 1000
"""So many characters of a line show its separator."""
_DIGITS_ALONE = bytes(ord("0" if chr(code) in "0123456789" else " ") for code in range(256))
_QUOTED = re.compile(r'"(?<![^\s,;|]")(?:[^"]++|"")*+"')
_SPACED_NUMBERS = re.compile(rf"(?<!\S){WRITTEN_NUMBER}(?<![.,]) +{WRITTEN_NUMBER}(?<![.,])(?!\S)")
_TWO_CELLS = re.compile(rf"{_SPACED_NUMBERS.pattern}|\w {{3,}}{WRITTEN_NUMBER}(?!\S)")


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
    counts = np.array([_count_numerals(line) for line in lines] or [0])
    rich = np.flatnonzero(counts >= np.bincount(counts, weights=counts).argmax() / 2).tolist()
    header, lines = "".join(lines[: max(1, rich[0])][-1:]), [lines[n] for n in rich[-40:] if lines]

    def on_most_lines(pattern: str) -> bool:
        return sum(map(bool, map(re.compile(pattern).search, lines))) > len(lines) / 2

    found = [mark for mark in SEPARATORS if on_most_lines(re.escape(mark))]
    found = [mark for mark in found if _divides(mark, header, lines)] or found
    # Labels may hold any other mark, but never a tab, unless as padding beside the separator.
    if "\t" in found and on_most_lines(r"[^,;|\s] *\t+ *[^,;|\s]"):
        lined_up = on_most_lines(
            rf"(?<!\S){WRITTEN_NUMBER}  +{WRITTEN_NUMBER}(?!\S)"
        ) or _tabs_line_up(lines)
        return " " if lined_up else "\t"
    # Commas that stand only between digits, in lines divided by something else, are decimal marks.
    if "," in found and not on_most_lines(r",(?:\D|(?<=\D,))"):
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


def _count_numerals(line: str) -> int:
    """How many runs of digits."""
    line = line if line.isascii() else re.sub(r"[^\D0-9]", "0", line)
    return f" {line}".encode().translate(_DIGITS_ALONE).count(b" 0")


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
    counts = np.array([len(SPACED_NUMBER.findall(line[:2000])) for line in lines] or [0])
    usual = int(np.bincount(counts, weights=counts).argmax())
    rows = np.flatnonzero(counts > usual / 2).tolist()
    if not rows or len(lines[rows[0]]) > 2000:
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
