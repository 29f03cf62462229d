"""Merged cells, which a workbook stores in their first row and column only."""

from typing import Any, NamedTuple

type Row = list[Any]


class Merge(NamedTuple):
    """The first and last row and column, from 0."""

    top: int
    left: int
    bottom: int
    right: int


def unmerge(rows: list[Row], merges: list[Merge]) -> None:
    """Repeat each merged cell wherever a table needs it. Titles and remarks stay single."""
    if not merges:
        return
    merges = [
        merge._replace(bottom=min(merge.bottom, len(rows) - 1))
        for merge in merges
        if 0 <= merge.top < len(rows) and 0 <= merge.left < len(rows[0])
    ]
    first = next((n for n, row in enumerate(rows) if _has_numbers(row)), len(rows))
    in_header = [m for m in merges if m.top < first and m.bottom <= first]
    _name_groups(rows, in_header, first)
    for top, left, bottom, _ in in_header:
        # The lowest row of names is the one that is read, unless it is joined with that above.
        labels = first < len(rows) and not _is_number(rows[first][left])
        if (labels or bottom == first) and any(rows[bottom]) and not _has_numbers(rows[bottom]):
            rows[bottom][left] = rows[top][left]
    for merge in merges:
        _fill_down(rows, merge)


def _is_number(cell: Any) -> bool:
    return type(cell) in (float, int)


def _has_numbers(row: Row) -> bool:
    return any(map(_is_number, row))


def _name_groups(rows: list[Row], merges: list[Merge], first: int) -> None:
    """The names merged across the `first` row with numbers, which may be a level of names."""
    groups = [m for m in merges if m.bottom == first - 1 and m.right > m.left]
    # A name that is merged down into that row proves it to be one.
    proven = any(m.bottom == first for m in merges)
    for top, left, _, right in groups if first < len(rows) else ():
        for column in range(left, min(right + 1, len(rows[0]))):
            if proven and _is_number(rows[first][column]):
                rows[first][column] = f"{rows[top][left]} {rows[first][column]:.15g}"
            elif len(groups) > 1:
                rows[top][column] = rows[top][left]


def _fill_down(rows: list[Row], merge: Merge) -> None:
    """Over the rows of data. A number under no name is a side note, such as a group's mean."""
    top, column, bottom, _ = merge
    cell = rows[top][column]
    if bottom == top or not _has_numbers(rows[top]):
        return
    if not _is_number(cell) or any(
        row[column] and not _is_number(row[column]) for row in rows[:20]
    ):
        for row in filter(_has_numbers, rows[top : bottom + 1]):
            row[column] = cell
