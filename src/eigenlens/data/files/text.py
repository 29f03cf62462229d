"""Reading a text file: whole if it is short, and otherwise by a plan made from its two ends."""

import codecs
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from eigenlens.data.files import limits
from eigenlens.data.files.columns import mostly_numbers, settle_marks, values_of
from eigenlens.data.files.dialect import (
    Dialect,
    decode,
    encoding_notes,
    find_dialect,
    find_encoding,
)
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.layout import Layout, find_layout, table_of_grid
from eigenlens.data.files.opening import Opened, reading, spool
from eigenlens.data.files.ranges import Plan, line_at, next_row
from eigenlens.data.files.totals import MOST_SUMMARY_ROWS, Tally, find_summaries
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import Options, ReadOptions
from eigenlens.threads import in_threads
from eigenlens.words import quoted

# Of a very wide file, however many bytes they take.
_LEAST_HEAD_LINES = 6
_OTHER_TEXT = re.compile(
    rb"(?i)(?:\xef\xbb\xbf)?\s*(?:(?P<HTML><(?:!doctype|html|table))|(?P<XML><\?xml)|(?P<PDF>%PDF)"
    rb'|(?P<JSON>\[\s*[\[{]|\{\s*"))'
)


def read_text(file: Opened, options: ReadOptions) -> Table:
    if other := _OTHER_TEXT.match(file.read(0, 200)):
        raise InputError(
            f"{quoted(file.name.name)} holds {other.lastgroup}, which Eigenlens does not read. "
            "Save the table as CSV, xlsx or Parquet."
        )
    if file.size > 2 * limits.SAMPLE_BYTES and not options.transpose:
        file, options = _with_plain_line_ends(file, options)
        ends = _Ends.of(file, options)
        try:
            table = _read_by_plan(ends, options) if ends else None
            if table and (not table.faults or file.size > limits.HELD_BYTES):
                return table
        except InputError:
            # Seen whole, a late surprise may be no fault, or one in a column that nobody uses.
            if file.size > limits.HELD_BYTES:
                raise
    grid, separator, notes = grid_of_text(file, options)
    return table_of_grid(grid, file.name, options, separator, notes)


def grid_of_text(file: Opened, options: ReadOptions) -> tuple[Grid, str, list[str]]:
    """All the cells of a file, its separator, and the notes."""
    if file.size > limits.HELD_WIDE_BYTES:
        raise InputError(
            f"{quoted(file.name.name)} would have to be held whole, and is over the limit of "
            f"{limits.HELD_WIDE_BYTES // limits.MEGABYTE} MB for that. Save it as .npy or Parquet."
        )
    next_row(file, 0)  # Refuses a first line that is past the limit.
    data = file.read(0, file.size)
    found = None if options.encoding else find_encoding(data)
    text = decode(data, options.encoding or found)
    dialect = find_dialect(text[: 4 * limits.MEGABYTE], options.separator)
    return Grid.of(*dialect.split(text, first_line=1)), dialect.separator, encoding_notes(found)


def _with_plain_line_ends(file: Opened, options: ReadOptions) -> tuple[Opened, ReadOptions]:
    """UTF-16 and UTF-32 cannot be cut at the byte for a line end, so they are copied as UTF-8."""
    start = file.read(0, 4096)
    encoding = options.encoding or (find_encoding(start) if b"\0" in start else None)
    if encoding is None or not codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
        return file, options
    with reading(file.name, f"{encoding} text"), file.path.open(encoding=encoding) as stream:
        path = spool(iter(lambda: stream.read(limits.MEGABYTE).encode(), b""))
    return Opened.of(file.name, path, "text"), replace(options, encoding="utf-8")


@dataclass(frozen=True)
class _Ends:
    """The first and the last rows of a long file."""

    file: Opened
    head: bytes
    tail: bytes
    encoding: str | None
    dialect: Dialect

    @classmethod
    def of(cls, file: Opened, options: ReadOptions) -> "_Ends | None":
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


def _read_by_plan(ends: _Ends, options: ReadOptions) -> Table:
    file, separator = ends.file, ends.dialect.separator
    layout, tail_line = _layout_of_ends(ends, options)
    start = ends.offset(layout.body.lines[0], tail_line)
    stop = ends.offset(layout.footer_line, tail_line) if layout.footer_line else file.size
    threads = options.threads if isinstance(options, Options) else None
    notes = encoding_notes(None if options.encoding else ends.encoding)

    def plan_of(layout: Layout) -> tuple[Plan, Table]:
        columns = layout.typed(options.decimal, separator)
        known = (layout.outline, layout.names, layout.positions, columns.numeric, columns.marks)
        return Plan(file, ends.encoding, ends.dialect, *known), layout.table(
            columns, file.name, notes
        )

    body = layout.body
    values, hinted = values_of(body, settle_marks(body, options.decimal)), layout.hinted_rows()
    for top, foot in _possible_summaries(layout, options):
        rows = [*range(top), *range(len(body) - foot, len(body))]
        inner = layout.without(dict.fromkeys(rows, ""))
        first = ends.offset(body.lines[top], tail_line)
        last = ends.offset(body.lines[-foot], tail_line) if foot else stop
        plan, sample = plan_of(inner)
        names = sample.frame.columns[plan.numeric]
        parts = plan.parts(first, last, limits.PART_BYTES)
        blocks = in_threads(lambda part: part(names).to_numpy(), parts, threads)  # noqa: B023
        tally = Tally.of(sample.frame[names].to_numpy(), blocks)
        found = {row: tally.explains(values[row, plan.numeric], hinted[row]) for row in rows}
        if found[rows[0]] and all(name or hinted[row] for row, name in found.items()):
            layout = layout.without({row: name or "statistics" for row, name in found.items()})
            start, stop = first, last
            break
    plan, table = plan_of(layout)
    in_head = int((layout.body.lines < tail_line).sum())
    wide = len(plan.names) > in_head * file.size / len(ends.head)
    if file.size > (limits.HELD_WIDE_BYTES if wide else limits.HELD_BYTES):
        parts = plan.parts(start, stop, limits.PART_BYTES)
        return replace(table, frame=table.frame.iloc[:in_head], parts=parts)
    parts = plan.parts(start, stop, min(limits.PART_BYTES, file.size // 4 + 1))
    frames = in_threads(lambda part: part(plan.names), parts, threads)
    return replace(table, frame=pd.concat(frames, ignore_index=True))


def _layout_of_ends(ends: _Ends, options: ReadOptions) -> tuple[Layout, int]:
    """Also gives the tail's first line: a stand-in, unless there is something to say about it."""
    tail_line = ends.file.size
    try:
        grid = ends.grid(tail_line)
        layout = find_layout(grid, ends.file.name, options)
        all_kept = (layout.body.lines >= tail_line).sum() == (grid.lines >= tail_line).sum()
        faults = layout.typed(options.decimal, ends.dialect.separator).faults
        if all_kept and not faults and not _possible_summaries(layout, options):
            return layout, tail_line
    except InputError:
        pass  # It comes again below, with the right line.
    tail_line = line_at(ends.file, ends.tail_start)
    return find_layout(ends.grid(tail_line), ends.file.name, options), tail_line


def _possible_summaries(layout: Layout, options: ReadOptions) -> list[tuple[int, int]]:
    """How many rows at the top and at the foot stand out enough to be worth a pass."""
    body, hinted = layout.body, layout.hinted_rows()
    values = values_of(body, settle_marks(body, options.decimal))[:, mostly_numbers(body)]
    if "subtotals" in find_summaries(values, hinted).values():
        raise InputError(
            "The table has rows of subtotals, which in a file of this size cannot all be found. "
            "Save it without them."
        )
    size = np.nan_to_num(np.abs(values))
    most = min(MOST_SUMMARY_ROWS, len(body) // 3)
    ordinary = size[1 : len(body) - most].max(axis=0, initial=0)
    large = (size > 3 * ordinary).sum(axis=1) > (size > 0).sum(axis=1) / 3
    odd = large | hinted
    feet = [(0, count) for count in range(most, 0, -1) if odd[-count:].all()]
    return feet + ([(1, 0)] if odd[0] and len(body) > 2 else [])
