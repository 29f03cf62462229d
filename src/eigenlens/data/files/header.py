"""Finding the header, and the first row of data below it."""

import re
from itertools import compress

import numpy as np

from eigenlens.arrays import Indices, Mask
from eigenlens.data.files.grammar import BOUND, MARKER, NUMBER, TEXT, matches
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.readings import likely_values
from eigenlens.data.files.top_row import TopRow, like_years
from eigenlens.errors import InputError

_UNIT = (
    r"^([(\[].*[)\]]|(?i:units?|unità|одиниці|单位)|[%‰°℃\p{Sc}].{0,3}|[\pL]{1,4}[/·]\S{1,8}|"
    r"[nµμumcdkMG]?(m[23²³]?|g|s|[lL]|V|A|W|J|N|Pa|Hz|mol|bar)|K|h|t|min|sec|ppm|ppb|pcs|deg|rpm|"
    r"psi|lbs?|ft|in|years?|days?|EUR|USD|GBP|[мксн]?[мгсл]|шт\.?|грн)$"
)
_LIMIT = r"(?i)^([UL][SCT]L|(upper|lower|high|low)[ _]?(spec\w*\.? ?)?(limit|spec|tol\w*)\.?)$"
_MOST_HEADER_ROWS = 4


class Shape:
    """What each row of a grid holds in the columns that are mostly numbers."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        number = (grid.kinds == NUMBER) | (grid.kinds == BOUND)
        word = grid.kinds == TEXT
        # Rows vote by their count of numbers, so that a long preamble cannot outvote the data.
        votes = number.sum(axis=1)
        self.numeric: Mask = votes @ number > votes @ word
        self.numeric[: _index_levels(grid)] = False
        self.numbers: Indices = number[:, self.numeric].sum(axis=1)
        self.words: Indices = word[:, self.numeric].sum(axis=1)
        self.markers: Indices = (grid.kinds[:, self.numeric] == MARKER).sum(axis=1)
        usual = np.bincount(self.numbers, weights=self.numbers).argmax()
        self.solid: Mask = (self.numbers > self.words) & (self.numbers + self.markers > usual / 2)
        """Rows that are plainly data."""
        self.width = int(np.bincount(grid.widths, weights=self.solid + 1e-9).argmax())
        self.comment: Mask = matches(grid.text(slice(None), 0), r"^(#|//|%\s)")
        self.comment &= grid.kinds[:, 0] == TEXT
        if self.comment[self.solid].sum() > self.solid.sum() / 2:
            self.comment[:] = False  # The rows are labelled #1, #2 and so on.
        keyed = matches(grid.cells.text.take(grid.leading), "[:=]$")
        self.setting: Mask = keyed & (grid.filled.sum(axis=1) <= 2)
        """Such as 'Operator:, Ann'."""
        # The first column tells nothing: a title fills it, and a header may leave it blank.
        self.telling = self.numeric.copy()
        if self.numeric.sum() > 1:
            self.telling[grid.filled[self.solid].any(axis=0).argmax()] = False


def _index_levels(grid: Grid) -> int:
    """How many leading columns pandas has named on a line of their own, under a blank corner."""
    for row in range(2, min(len(grid), _MOST_HEADER_ROWS + 1)):
        count = int(grid.filled[row].sum())
        named = count < grid.widths[row] and (grid.kinds[row, :count] == TEXT).all()
        if named and not grid.filled[0, count - 1] and grid.filled[row - 1, count:].all():
            return count
    return 0


def find_header(shape: Shape, header: bool | None, decimal: str | None) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    if not shape.solid.any():
        return (None, 0) if header is False else (0, 1)
    first = int(shape.solid.argmax())
    names = _row_of_names(shape, first)
    if names is None:
        first = _past_settings(shape, first)
        names = _row_of_names(shape, first)
    if header is False:
        return None, _top_of_data(shape, first) if names is None else names
    if names is None and header:
        top = _top_of_data(shape, first)
        return top, top + 1
    has_rival = names is not None and shape.grid.filled[names].sum() >= shape.numbers[first]
    if _numbers_are_names(shape, first, decimal, bool(has_rival)):
        names = first
    if names is None:
        return None, _top_of_data(shape, first)
    start = names + 1 + _numbers_under_groups(shape, names, decimal)
    while start < len(shape.grid) and _continues_header(shape, names, start):
        start += 1
    start += _numbers_the_columns(shape, start)
    return names, start + _rows_of_limits(shape, start)


def header_cells(shape: Shape, names: int, start: int) -> list[str]:
    """The names, joined with those above or below if only both tell the columns apart."""
    grid = shape.grid
    own = grid.words(names)
    for top in (names, names - 1):
        if 0 <= top < start - 1 and not _tells_apart(shape, own):
            units = shape.words[top + 1] and _are_units(shape, top + 1)
            own = own if units else _two_levels(shape, top) or own
    joined = own != grid.words(names)
    if start > names + 1 and not grid.filled[start - 1, shape.numeric].any():
        # The names of pandas' index. Above them, it writes those of the header's levels.
        pairs = zip(own, grid.words(start - 1), strict=True)
        own = [below or name if joined else name or below for name, below in pairs]
    return own


def _tells_apart(shape: Shape, names: list[str]) -> bool:
    telling = list(compress(names, shape.telling))
    return len(set(telling) - {""}) == len(telling)


def _two_levels(shape: Shape, top: int) -> list[str] | None:
    """Such as 'mass 2019', if they all differ. A merged cell is blank after its first column."""
    groups, lower = shape.grid.words(top), shape.grid.words(top + 1)
    columns = np.flatnonzero(shape.numeric & shape.grid.filled[top + 1]).tolist()
    group = ""
    for column in columns:
        group = groups[column] or group
        if not group:
            return None
        groups[column] = f"{group} {lower[column]}"
    names = [group or name for group, name in zip(groups, lower, strict=True)]
    return names if _tells_apart(shape, names) else None


def _numbers_under_groups(shape: Shape, names: int, decimal: str | None) -> bool:
    """Whether the next row is a second level of names, as 2019, 2020 under each of two groups."""
    rows = shape.grid.rows(slice(names + 1, names + 200))
    if len(rows) < 3 or _tells_apart(shape, shape.grid.words(names)) or shape.words[names + 1]:
        return False
    values = likely_values(rows, decimal)[:, shape.numeric]
    columns = ~np.isnan(values[0]) & ~np.isnan(values[1:]).all(axis=0)
    levels, counts = np.unique_counts(values[0, columns])
    if len(levels) < 2 or counts.min() < 2 or not _two_levels(shape, names):
        return False
    top = TopRow.of(values[0, columns], values[1:, columns])
    return top.apart or top.rounder or bool(like_years(levels).all() > like_years(values[1:]).any())


def overhangs(grid: Grid, row: int, width: int) -> bool:
    """Whether a header names more columns than the rows have. Those may leave off a last remark."""
    extra = grid.text(row, np.flatnonzero(grid.filled[row, width:]) + width)
    return not matches(extra, "(?i)^(comment|note|remark)s?$").all()


def _past_settings(shape: Shape, first: int) -> int:
    """The first solid row, passing over one such as 'Range, 400, 700' above the header."""
    above = np.cumsum(shape.solid)
    early = (above > 0) & (above <= min(5, above[-1] / 3))
    for row in np.flatnonzero(early & (shape.words == shape.numeric.sum())):
        if len(set(shape.grid.text(row, shape.numeric).to_pylist())) == shape.words[row]:
            return int(row + shape.solid[row:].argmax())
    return first


def _row_of_names(shape: Shape, first: int) -> int | None:
    """Of the rows of words above the data, the one that best tells the columns apart."""
    grid = shape.grid
    cover = grid.filled[:first, shape.telling].sum(axis=1)
    wordy = (shape.words > 0) & (shape.words >= shape.numbers)
    fits = ~shape.comment | np.isin(grid.widths - shape.width, (0, 1))
    fits &= ~shape.setting
    rows = np.flatnonzero((wordy & fits)[:first] & (cover >= shape.telling.sum() / 2))
    rows = rows[-_MOST_HEADER_ROWS:]
    if not len(rows):
        return None
    breaks = np.flatnonzero(np.diff(grid.lines[rows]) > np.diff(rows))
    if len(breaks) and not _are_units(shape, int(rows[-1])):
        rows = rows[breaks[-1] + 1 :]
    rows = rows[cover[rows] >= 0.75 * cover[rows].max()]
    if len(rows) == 1:
        return int(rows[0])

    def merit(row: int) -> tuple[bool, bool, bool, int, int]:
        names = set(grid.text(row, shape.telling & (grid.kinds[row] == TEXT)).to_pylist())
        too_long = overhangs(grid, row, shape.width)
        comment = shape.comment[row] and grid.words(row)[0] != "#"
        count = len(names) + 1 if grid.widths[row] == shape.width - 1 else len(names)
        order = row if shape.comment[row] else -row
        return not _are_units(shape, row), not comment, not too_long, count, order

    return int(max(rows.tolist(), key=merit))


def _are_units(shape: Shape, row: int) -> bool:
    text = shape.grid.text(row, shape.grid.kinds[row] == TEXT)
    return bool(matches(text, _UNIT).sum() > len(text) / 2)


def _continues_header(shape: Shape, names: int, row: int) -> bool:
    """A row of units or descriptions, or a rule, as opposed to data with words for numbers."""
    grid = shape.grid
    if matches(grid.text(row), r"^[-=_:+ ]*$").all() or (shape.comment & ~shape.solid)[row]:
        return True
    if not shape.words[row]:
        # pandas puts the names of its index on a line of their own, under blanks or more names.
        named = grid.kinds[row] == TEXT
        alone = named[0] and (named == grid.filled[row]).all()
        levels = row > names + 1 or not _tells_apart(shape, grid.words(names))
        return bool(alone and (levels or not grid.filled[names, 0]))
    numbers = set(grid.text(row, shape.numeric & (grid.kinds[row] == NUMBER)).to_pylist())
    if numbers - {"1"} or shape.numbers[row] > shape.words[row]:
        return False
    words = set(grid.text(row, shape.numeric & (grid.kinds[row] == TEXT)).to_pylist())
    label = grid.filled[shape.solid].all(axis=0).argmax()
    return _are_units(shape, row) or not grid.filled[row, label] or len(words) > 1


def _numbers_the_columns(shape: Shape, row: int) -> bool:
    """Official forms put 1, 2, 3 or A, 1, 2 under the names. Data, too, may start with 1, 2, 3."""
    rows = shape.grid.rows(slice(row, row + 200))
    if len(rows) < 4 or shape.numeric.sum() < 3:
        return False
    cells = [cell for cell in rows.words(0) if cell]
    lettered = next((n for n, cell in enumerate(cells) if not re.fullmatch("[AАBБВ]", cell)), 0)
    if cells[lettered:] != [str(n + 1) for n in range(len(cells) - lettered)]:
        return False
    if not shape.numeric[0] and rows.filled[0, 0]:
        return bool(
            matches(rows.text(slice(1, None), 0), r"[\pL]{2}").mean() > 0.8 and len(rows) > 8
        )
    values = likely_values(rows, None)[:, shape.numeric]
    return len(cells) > 4 and bool(np.mean(np.abs(values[1:]) > 10 * len(cells)) > 0.5)


def _rows_of_limits(shape: Shape, start: int) -> int:
    """How many rows of a gauge's specification come before its readings."""
    labels = shape.grid.cells.text.take(shape.grid.leading[start : start + 8])
    limit = matches(labels, _LIMIT)
    # Alone, Target may be a firm.
    count = int(np.argmin(np.append(limit | matches(labels, "(?i)^(nominal|target)$"), False)))
    return count if limit[:count].sum() > 1 and count < len(labels) else 0


def _top_of_data(shape: Shape, first: int) -> int:
    """Without a header, rows with many gaps may come before the first solid one."""
    data = (shape.numbers + shape.markers > 0) & ~shape.comment & (shape.grid.widths == shape.width)
    data &= ~shape.setting
    while first and data[first - 1]:
        first -= 1
    return first


def _numbers_are_names(shape: Shape, row: int, decimal: str | None, has_rival: bool) -> bool:
    """Whether the first row of numbers is a header, of years or wavelengths perhaps."""
    grid = shape.grid
    # Under a row of names, only the plainest case is not data: 'Year, Year' over '2019, 2020'.
    above = len(grid.text(row - 1, shape.numeric).unique()) if has_rival else 0
    if above > shape.numeric.sum() / 2 + 1:
        return False
    rows = grid.rows(row + np.flatnonzero(shape.solid[row:])[:200])
    values = likely_values(rows, decimal)
    columns = shape.numeric & ~np.isnan(values[0]) & ~np.isnan(values[1:]).all(axis=0)
    if not columns.any():
        return False
    top = TopRow.of(values[0, columns], values[1:, columns])
    if has_rival:
        return bool((top.even or top.years) and top.apart and above <= columns.sum() / 2 + 1)
    patterned = top.apart or top.rounder or top.even or top.years or top.ordered
    words = shape.numeric & (grid.kinds[row] == TEXT)
    worded = matches(grid.text(row, words), r"^[^\d.,-]").any() and (patterned or words[0])
    corner = grid.filled[row].argmax() > rows.filled[1:].argmax(axis=1).max()
    corner = corner and top.distinct and (patterned or not shape.numeric[0])
    short = grid.widths[row] == shape.width - 1 and patterned
    if worded or corner or short or top.surely_names:
        return True
    if top.possibly_names:
        raise InputError(
            f"{grid.place(row).capitalize()} ({grid.excerpt(row)}) may be a header of numbers or "
            "the first row of data. Say which, with --header or --no-header."
        )
    return False
