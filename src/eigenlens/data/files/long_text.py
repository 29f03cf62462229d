"""Reading a long text file by a plan made from its two ends."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from eigenlens.arrays import Floats, Mask
from eigenlens.data.files import limits
from eigenlens.data.files.columns import beyond_floats, code_floors, dressed_columns
from eigenlens.data.files.dialect import Dialect
from eigenlens.data.files.encoding import decode, encoding_notes, find_encoding
from eigenlens.data.files.grammar import NUMBER, TEXT, Cells, read_cells
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.late_summaries import LateSummaries, summary_error
from eigenlens.data.files.layout import Layout, find_layout
from eigenlens.data.files.opening import Opened
from eigenlens.data.files.ranges import Plan
from eigenlens.data.files.readings import units_of
from eigenlens.data.files.seeking import line_at, next_row
from eigenlens.data.files.separator import find_dialect
from eigenlens.data.files.stored_text import is_worded, shows_measurements
from eigenlens.data.files.totals import MOST_SUMMARY_ROWS, Tally, within_table
from eigenlens.data.table import Part, Table, columns_of
from eigenlens.errors import InputError
from eigenlens.options import Options, ReadOptions
from eigenlens.threads import in_threads

# Of a very wide file, however many bytes they take.
_LEAST_HEAD_LINES = 6

type _Suspects = list[tuple[int, int]]
"""Each is a number of rows at the top and a number at the foot."""


def read_long_text(file: Opened, options: ReadOptions) -> Table | None:
    """In parts, which are joined if the file is small enough. Nothing if it must be seen whole."""
    ends = _Ends.of(file, options)
    if ends is None:
        return None
    layout, tail_line, suspects = _layout_of_ends(ends, options)
    stop = ends.offset(layout.footer_line, tail_line) if layout.footer_line else file.size
    layout, stop = _without_summaries(ends, layout, suspects, tail_line, stop, options)
    doubted = layout.with_doubts()
    if doubted is not layout and file.size <= limits.HELD_BYTES:
        return None  # It may be the last of several subtotals, which show only in the whole.
    layout = doubted
    start = ends.offset(layout.body.lines[0], tail_line)
    plan, table = ends.plan(layout, options)

    in_head = int((layout.body.lines < tail_line).sum())
    telling = table.frame.columns[plan.numeric][-100:].tolist()
    ordinary = columns_of(table.frame, telling).iloc[1:-2][:1000]
    wide = len(plan.names) > in_head * file.size / len(ends.head)
    if file.size <= (limits.HELD_WIDE_BYTES if wide else limits.HELD_BYTES):
        # An even count shares out better among threads, and each part has a cost of its own.
        count = 2 * (file.size // (2 * limits.PART_BYTES) + 1 + (file.size > limits.PART_BYTES))
        parts = plan.parts(start, stop, (stop - start) // count + 1)
        frames = list(_frames(parts, plan.names, options))
        check = LateSummaries(parts, ordinary)
        check.judge([check.look(frame, number) for number, frame in enumerate(frames)])
        frame = pd.concat(frames, ignore_index=True)
        worded = (
            name for name in table.frame.columns[~plan.numeric] if is_worded(table.frame[name])
        )
        if any(shows_measurements(frame[name].unique()) for name in worded):
            return None
        return replace(table, frame=frame)
    if late := _first_cells(plan, ~layout.body.filled.any(axis=0), start, stop):
        for column, cells in late.items():
            numbers, words = ((cells.kinds == kind).sum() for kind in (NUMBER, TEXT))
            layout.columns.numeric[column] = numbers >= words
        plan, table = ends.plan(layout, options)
        plan.units[list(late)] = [cells.units.max() for cells in late.values()]
        ordinary = ordinary.drop(columns=[plan.names[n] for n in late], errors="ignore")
    parts, sample = plan.parts(start, stop, limits.PART_BYTES), table.frame.iloc[:in_head]
    # The columns' roles are guessed from these rows, so more are better. A fault can wait.
    with suppress(InputError):
        sample = max(sample, parts[0](plan.names).iloc[: limits.SAMPLE_ROWS], key=len)
    return replace(table, frame=sample, parts=parts, checks=(LateSummaries(parts, ordinary),))


def _first_cells(plan: Plan, empty: Mask, start: int, stop: int) -> dict[int, Cells]:
    """Of the columns that are `empty` at both ends, to tell remarks from a sensor that was off."""
    found: dict[int, Cells] = {}
    for part in replace(plan, numeric=plan.numeric & ~empty).parts(start, stop, limits.PART_BYTES):
        columns = [column for column in np.flatnonzero(empty).tolist() if column not in found]
        if not columns:
            break
        frame = part([plan.names[column] for column in columns])
        for column in columns:
            cells = read_cells(pa.array(frame[plan.names[column]].dropna().tolist(), pa.string()))
            if (cells.kinds >= NUMBER).any():
                found[column] = cells
    return found


def _frames(
    parts: Sequence[Part], names: list[str], options: ReadOptions
) -> Iterator[pd.DataFrame]:
    threads = options.threads if isinstance(options, Options) else None
    return in_threads(lambda part: part(names), parts, threads)


@dataclass(frozen=True)
class _Ends:
    """The first and the last rows of a long file."""

    file: Opened
    head: bytes
    tail: bytes
    encoding: str | None
    dialect: Dialect

    @classmethod
    def of(cls, file: Opened, options: ReadOptions) -> _Ends | None:
        """Nothing if the ends meet."""
        edges = [0]
        for _ in range(_LEAST_HEAD_LINES):
            edges.append(next_row(file, edges[-1]))
        stop = max(edges[-1], next_row(file, limits.SAMPLE_BYTES))
        reach = max(limits.SAMPLE_BYTES // 4, 3 * (edges[-1] - edges[-2]))
        start = next_row(file, max(0, file.size - reach))
        if stop >= start:
            return None
        head, tail = file.read(0, stop), file.read(start, file.size)
        encoding = options.encoding or find_encoding(head + tail)
        dialect = find_dialect(decode(head, encoding), options.separator)
        return cls(file, head, tail, encoding, dialect)

    @property
    def tail_start(self) -> int:
        return self.file.size - len(self.tail)

    def grid(self, tail_line: int) -> Grid:
        cells, widths, lines = zip(
            self.dialect.split(decode(self.head, self.encoding), 1),
            self.dialect.split(decode(self.tail, self.encoding, tail_line), tail_line),
            strict=True,
        )
        return Grid.of(pa.concat_arrays(cells), np.concatenate(widths), np.concatenate(lines))

    def offset(self, line: int, tail_line: int) -> int:
        if line < tail_line:
            return sum(map(len, self.head.splitlines(keepends=True)[: line - 1]))
        return self.tail_start + sum(map(len, self.tail.splitlines(True)[: line - tail_line]))

    def plan(self, layout: Layout, options: ReadOptions) -> tuple[Plan, Table]:
        """How to read the rest, and the table that the ends make by themselves."""
        columns = layout.columns
        plan = Plan(
            self.file,
            self.encoding,
            self.dialect,
            layout.outline,
            layout.names,
            layout.positions,
            columns.numeric,
            columns.marks,
            dressed_columns(layout.body, columns.marks),
            units_of(layout.body),
            code_floors(columns.values, columns.numeric),
            beyond_floats(columns.values),
        )
        notes = encoding_notes(None if options.encoding else self.encoding)
        return plan, layout.table(self.file.name, notes)


def _layout_of_ends(ends: _Ends, options: ReadOptions) -> tuple[Layout, int, _Suspects]:
    """Also gives the tail's first line: a stand-in, unless there is something to say about it."""
    tail_line, name, separator = ends.file.size, ends.file.name, ends.dialect.separator
    try:
        grid = ends.grid(tail_line)
        layout = find_layout(grid, name, options, separator)
        all_kept = (layout.body.lines >= tail_line).sum() == (grid.lines >= tail_line).sum()
        if all_kept and not layout.columns.faults and not _possible_summaries(layout):
            return layout, tail_line, []
    except InputError:
        pass  # It comes again below, with the right line.
    tail_line = line_at(ends.file, ends.tail_start)
    layout = find_layout(ends.grid(tail_line), name, options, separator)
    return layout, tail_line, _possible_summaries(layout)


def _without_summaries(
    ends: _Ends,
    layout: Layout,
    suspects: _Suspects,
    tail_line: int,
    stop: int,
    options: ReadOptions,
) -> tuple[Layout, int]:
    """Check suspect rows against all the others. Also gives the byte where the data stop."""
    body = layout.body
    for top, foot in suspects:
        rows = [*range(top), *range(len(body) - foot, len(body))]
        first = ends.offset(body.lines[top], tail_line)
        last = ends.offset(body.lines[-foot], tail_line) if foot else stop
        plan, sample = ends.plan(layout.without(dict.fromkeys(rows, "")), options)
        names = sample.frame.columns[plan.numeric].tolist()
        frames = _frames(plan.parts(first, last, limits.PART_BYTES), names, options)
        tally = Tally.of(_floats(sample.frame[names]), map(_floats, frames))
        if found := tally.explains_all(rows, layout.values[:, plan.numeric], layout.hinted):
            return layout.without(found), last
    return layout, stop


def _possible_summaries(layout: Layout) -> _Suspects:
    """The rows that stand out enough to be worth a pass."""
    body, hinted = layout.body, layout.hinted
    values = layout.values[:, body.mostly_numbers]
    for row, name in within_table(values, hinted).items():
        raise summary_error(body.places([row]), name)
    size = np.nan_to_num(np.abs(values))
    most = min(MOST_SUMMARY_ROWS, len(body) // 3)
    ordinary = size[1 : len(body) - most].max(axis=0, initial=0)
    large = (size > 3 * ordinary).sum(axis=1) > (size > 0).sum(axis=1) / 3
    odd = large | hinted
    odd[-2:] |= _central(values[-2:], values[1:-2])
    feet = [(0, count) for count in range(most, 0, -1) if odd[-count:].all()]
    return feet + ([(1, 0)] if odd[0] and len(body) > 2 else [])


def _central(rows: Floats, others: Floats) -> Mask:
    """Which rows lie, in every column, about as near to the mean of a sample as the true mean."""
    if len(others) < 30:
        return np.zeros(len(rows), bool)
    known = Tally.of(others).statistics
    error = known["standard deviations"] / np.sqrt(np.fmax(known["counts"], 1))
    near = np.abs(rows - known["means"]) < 5 * error
    return np.asarray((near | ~(error > 0) | np.isnan(rows)).all(axis=1) & (near.sum(axis=1) > 1))


def _floats(frame: pd.DataFrame) -> Floats:
    return np.asarray(frame.to_numpy(float, na_value=np.nan))
