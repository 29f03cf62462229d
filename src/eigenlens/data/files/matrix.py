"""Reading a covariance or correlation matrix: whole, or one triangle as papers print it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from eigenlens.arrays import Floats
from eigenlens.data.files.grammar import MARKER, NUMBER, TEXT, matches, read_cells
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.names import unique_names
from eigenlens.data.files.readings import find_faults, settle_marks, values_of
from eigenlens.data.guesses import has_own_index
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import counted, joined

_REMARK = r"(?i)^([*#†].*|=|<|table( \d.*)?|(notes?|source)[.:].*|n ?=.*)$"


@dataclass(frozen=True)
class Printed:
    """A matrix as it stands in a file."""

    rows: list[Floats]
    """The numbers of each row that has any, without the gaps."""
    labels: list[str]
    header: list[str]
    bare_labels: tuple[str, str] = ("", "")
    """Of a row without numbers just above, and just below."""
    notes: tuple[str, ...] = ()


def printed_in_frame(frame: pd.DataFrame, has_header: bool) -> Printed:
    rows = [row[~np.isnan(row)] for row in frame.to_numpy(float)]
    labels = list(map(str, frame.index)) if has_own_index(frame) else [""] * len(frame)
    kept = [row for row in range(len(rows)) if len(rows[row])]
    header = list(map(str, frame.columns)) if has_header else []
    if not has_header and len(rows) == frame.shape[1]:
        header = [f"x{number + 1}" for number in range(len(rows))]
    return Printed([rows[row] for row in kept], [labels[row] for row in kept], header)


def printed_in_grid(grid: Grid, options: ReadOptions, separator: str | None) -> Printed:
    grid, notes = _without_stars(grid)
    columns = np.arange(grid.index.shape[1])
    worded = (grid.kinds == TEXT) & ~matches(grid.cells.text, r"^[-−]?\d*[.,]\d")[grid.index]
    label_stop = np.where(worded, columns + 1, 0).max(axis=1, initial=0)
    entries = (columns >= label_stop[:, None]) & (grid.kinds >= NUMBER)
    remark = np.asarray(matches(grid.cells.text, _REMARK)[grid.index].any(axis=1))
    body = np.flatnonzero((entries & (grid.kinds == NUMBER)).any(axis=1) & ~remark).tolist()
    if not body:
        raise InputError(
            "The file has no rows of numbers, so it does not hold a matrix. "
            "A row's name stands before its numbers, and no text may follow them."
        )
    numbered = len(body) > 1 and _counts_up(
        grid.cells.with_point[grid.index[body[0], entries[body[0]]]]
    )
    top = body.pop(0) if numbered else None

    def label(row: int) -> str:
        return " ".join(grid.text(row, slice(label_stop[row])).to_pylist()).strip(" |")

    def is_bare_label(row: int) -> bool:
        inside = 0 <= row < len(grid) and row != top and not remark[row]
        if not (inside and 0 < label_stop[row] <= label_stop[body].max()):
            return False
        return bool(worded[row].sum() == 1 or (grid.kinds[row] == MARKER).any())

    above, below = body[0] - 1, body[-1] + 1
    bare = {row: label(row) for row in (above, below) if is_bare_label(row)}
    if top is None and (row := above - (above in bare)) >= 0 and not remark[row]:
        top = row if grid.filled[row].sum() > 1 else None
    header = (
        []
        if top is None
        else grid.text(top, (entries if numbered else grid.filled)[top]).to_pylist()
    )
    if skipped := sorted(set(range(len(grid))) - {*body, *bare, top}):
        for row in skipped:
            if not remark[row] and matches(grid.text(row), r"^[-−]?\d*[.,]\d+ +[-−.,\d]").any():
                raise InputError(
                    f"{grid.place(row).capitalize()} has several numbers in one cell: "
                    f"{grid.excerpt(row)}. If spaces separate them, give --separator space."
                )
        notes.append(f"Skipped {grid.places(skipped)}, outside the matrix.")
    entries[np.setdiff1d(np.arange(len(grid)), body)] = False
    values = _values(grid, entries, options.decimal, separator)
    rows = [values[row, entries[row]] for row in body]
    outer = bare.get(above, ""), bare.get(below, "")
    return Printed(rows, list(map(label, body)), header, outer, tuple(notes))


def _counts_up(numbers: Floats) -> bool:
    return len(numbers) > 2 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _without_stars(grid: Grid) -> tuple[Grid, list[str]]:
    starred = matches(grid.cells.text, r"\d ?[*†]+$")
    if not starred.any():
        return grid, []
    text = pc.replace_substring_regex(grid.cells.text, r"(\d) ?[*†]+$", r"\1")
    both = np.where(grid.cells.with_point == grid.cells.with_comma, grid.cells.with_point, np.nan)
    return replace(grid, cells=read_cells(text, both)), ["Dropped the stars of significance."]


def _values(grid: Grid, entries: np.ndarray, decimal: str | None, separator: str | None) -> Floats:
    """The entries share one decimal mark, so they are read as one column."""
    grid = replace(grid, index=np.where(entries, grid.index, -1))
    column = replace(grid, index=grid.index.reshape(-1, 1))
    marks = np.repeat(settle_marks(column, decimal), entries.shape[1])
    names = range(1, len(marks) + 1)
    for fault in find_faults(grid, names, marks, separator, np.ones(len(marks), bool)).values():
        raise InputError(re.sub(r" Correct the cell.*", " Correct the cell.", fault))
    return values_of(grid, marks)


def square_matrix(printed: Printed) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The whole matrix with its names, and the notes."""
    printed, form = _recognised(printed)
    rows, notes = printed.rows, list(printed.notes)
    diagonal = form == "whole" or (form != "hollow" and _has_diagonal(printed, form))
    size = len(rows) + (not diagonal and form != "hollow")
    numbers = np.concatenate(rows)
    if form in ("whole", "hollow"):
        matrix = np.eye(size)
        matrix[~np.eye(size, dtype=bool) | diagonal] = numbers
        if np.triu(matrix, 1).any() != np.tril(matrix, -1).any():
            matrix += matrix.T - np.diag(np.diag(matrix))
            notes.append("One triangle is all zeros: filled it in from the other.")
    else:
        matrix = _symmetric(numbers, form, size, offset=0 if diagonal else 1)
        notes.append(f"Filled in the matrix from its {form} triangle.")
    if not diagonal:
        if np.abs(numbers).max() > 1:
            raise InputError(
                "The matrix has no diagonal, and entries beyond 1, so they are not correlations. "
                "Put the variances on the diagonal."
            )
        notes.append("The diagonal is not given: took the entries for correlations.")
    names, renamed = unique_names(_names(printed, form, size))
    return pd.DataFrame(matrix, index=names, columns=names), (*notes, *renamed)


def _symmetric(numbers: Floats, form: str, size: int, offset: int) -> Floats:
    matrix = np.eye(size)
    cells = np.tril_indices(size, -offset) if form == "lower" else np.triu_indices(size, offset)
    matrix[cells] = matrix.T[cells] = numbers
    return matrix


def _recognised(printed: Printed) -> tuple[Printed, str]:
    """The form that the rows' lengths fit, once any numbers that are really names are set apart."""
    rows, readings = printed.rows, [printed]
    on_both_edges = len(rows) > 2 and rows[0].tolist() == [row[0] for row in rows[1:]]

    def as_names(numbers: Floats) -> list[str]:
        distinct = len(set(numbers)) == len(numbers) and (on_both_edges or not (numbers % 1).any())
        return [f"{number:.15g}" for number in numbers] if distinct else []

    if len(rows) > 1 and not printed.header and (header := as_names(rows[0])):
        readings.append(replace(printed, rows=rows[1:], labels=printed.labels[1:], header=header))
    for reading in readings:
        first = np.array([row[0] for row in reading.rows])
        choices = [reading]
        if (_counts_up(first) or not any(reading.labels)) and (names := as_names(first)):
            labels = [f"{a} {b}".strip() for a, b in zip(reading.labels, names, strict=True)]
            kept = [number for number, row in enumerate(reading.rows) if len(row) > 1]
            shorn = [reading.rows[number][1:] for number in kept]
            labelled = replace(reading, rows=shorn, labels=[labels[number] for number in kept])
            choices.insert(0 if _counts_up(first) else 1, labelled)
        for choice in choices:
            if form := _form([len(row) for row in choice.rows]):
                return choice, form
    raise InputError(
        f"The matrix is neither square nor a triangle: its {counted(len(rows), 'row')} have "
        f"{joined(len(row) for row in rows) or 'no'} numbers. Fill any gaps, and leave out "
        "means, deviations and counts. A table of observations needs no --matrix."
    )


def _form(lengths: list[int]) -> str | None:
    size = len(lengths)
    forms = {
        "lower": list(range(1, size + 1)),
        "upper": list(range(size, 0, -1)),
        "whole": [size] * size,
        "hollow": [size - 1] * size,
    }
    return next((form for form in forms if size and forms[form] == lengths), None)


def _has_diagonal(printed: Printed, form: str) -> bool:
    """Whether the long edge of a triangle holds variances, or correlations like the rest."""
    header, size = printed.header, len(printed.rows)
    matrix = _symmetric(np.concatenate(printed.rows), form, size, offset=0)
    if (np.diag(matrix) == 1).all() or np.abs(matrix).max() > 1 or header == printed.labels:
        return True
    labelled = any(printed.labels)
    if len(header) == size and not labelled:
        return True
    # Beside labels, one name more may be only the header's corner.
    one_more = len(header) > size + labelled or printed.bare_labels[form == "upper"]
    eigenvalues = np.linalg.eigvalsh(matrix)
    if one_more or eigenvalues[0] < -0.01 * eigenvalues[-1]:
        return False
    if size > 4:
        return True
    raise InputError(
        "The triangle could be covariances with their diagonal, or correlations without theirs. "
        "Add the diagonal of ones, or the variables' names as a header."
    )


def _names(printed: Printed, form: str, size: int) -> list[str]:
    labels, header = printed.labels, printed.header
    if len(labels) < size:
        above, below = printed.bare_labels
        labels = [above, *labels] if form == "lower" else [*labels, below]
    if size <= len(header) <= size + 1:
        header = header[-size:]
    elif len(header) == size - 1 > len(printed.labels) - 1:
        header = [*header, ""] if form == "lower" else ["", *header]
    else:
        header = [""] * size
    if set(labels) == set(header) and labels != header:
        raise InputError("The matrix has its rows and its columns in different orders. Use one.")
    # Papers number the rows, '1. Anxiety', and head the columns with the numbers alone.
    labels = [re.sub(rf"^\(?{n}[.)]?\s+", "", label) for n, label in enumerate(labels, 1)]
    return [label or name for label, name in zip(labels, header, strict=True)]
