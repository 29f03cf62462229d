"""Runs of rows of Parquet and Feather files, as Arrow tables."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import pyarrow as pa

from eigenlens.data.files import limits
from eigenlens.data.files.opening import Opened

Arrow: TypeAlias = Any
"""An Arrow table."""

# A column costs about as much to set up as a few thousand of its cells do to read.
_LEAST_ROWS = 1024


@dataclass(frozen=True)
class RowGroups:
    """Whole row groups of a Parquet file."""

    file: Opened
    first_row: int
    groups: range

    def read(self, columns: list[str]) -> Arrow:
        with open_parquet(self.file) as parquet:
            return parquet.read_row_groups(self.groups, columns, use_threads=False)


@dataclass(frozen=True)
class GroupSlice:
    """A slice of a row group that is too large to hold."""

    file: Opened
    first_row: int
    group: int
    rows: int
    number: int

    def read(self, columns: list[str]) -> Arrow:
        with _cursors_lock:
            cursor = _cursor(self.file, self.group, self.rows, tuple(columns))
        return pa.Table.from_batches([cursor.batch(self.number)])


@dataclass(frozen=True)
class BatchSlice:
    """One of the `slices` equal slices of each of some batches of a Feather file."""

    file: Opened
    batches: range
    number: int
    slices: int
    first_row = None

    def read(self, columns: list[str]) -> Arrow:
        source = pa.memory_map(str(self.file.path))
        schema = pa.ipc.open_file(source).schema
        fields = [schema.get_field_index(name) for name in columns]
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        reader = pa.ipc.open_file(source, options=options)
        table = pa.Table.from_batches(map(reader.get_batch, self.batches), reader.schema)
        rows = -(-len(table) // self.slices)
        return table.slice(min(self.number * rows, len(table)), rows)


Run: TypeAlias = RowGroups | GroupSlice | BatchSlice


def open_parquet(file: Opened) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file.path, metadata=_footer(file), pre_buffer=False, buffer_size=2**16)


@lru_cache(maxsize=4)
def _footer(file: Opened) -> Any:
    from pyarrow.parquet import read_metadata

    return read_metadata(file.path)


def parquet_runs(file: Opened) -> tuple[list[Run], int]:
    """The file's runs, and how many cells it has."""
    footer = _footer(file)
    rows = max(_LEAST_ROWS, limits.PART_BYTES // (4 * max(1, footer.num_columns)))
    sizes = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
    runs: list[Run] = []
    group = first_row = 0
    while group < len(sizes):
        stop, size = group + 1, sizes[group]
        while stop < len(sizes) and size + sizes[stop] <= rows:
            stop, size = stop + 1, size + sizes[stop]
        if size > 3 * rows:
            for number, row in enumerate(range(0, size, rows)):
                runs.append(GroupSlice(file, first_row + row, group, rows, number))
        elif size:
            runs.append(RowGroups(file, first_row, range(group, stop)))
        group, first_row = stop, first_row + size
    return runs, first_row * footer.num_columns


def feather_runs(file: Opened) -> tuple[list[Run], int]:
    """The file's runs, and about how many cells it has."""
    reader = pa.ipc.open_file(pa.memory_map(str(file.path)))
    count = reader.num_record_batches
    if not count:
        return [], 0
    first = reader.get_batch(0)
    # What is mapped can be sliced for nothing. What had to be unpacked is read in whole batches.
    mapped = not any(b.is_mutable for column in first.columns for b in column.buffers() if b)
    slices = first.nbytes // (2 * limits.PART_BYTES) + 1 if mapped else 1
    step = max(1, limits.PART_BYTES // max(first.nbytes, file.size // count, 1))
    runs: list[Run] = [
        BatchSlice(file, range(start, min(start + step, count)), number, slices)
        for start in range(0, count, step)
        for number in range(slices)
    ]
    return runs, max(count * first.num_rows * first.num_columns, file.size // 8)


class _Cursor:
    """A row group can be decoded only from its start, so its slices share one reader.

    Slices asked for roughly in order cost one pass. Any order gives the right rows.
    """

    def __init__(self, file: Opened, group: int, rows: int, columns: tuple[str, ...]) -> None:
        self._file, self._group, self._rows, self._columns = file, group, rows, list(columns)
        self._count = -(-_footer(file).row_group(group).num_rows // rows)
        self._lock = threading.Lock()
        self._passed: dict[int, Any] = {}
        self._batches: Iterator[Any] = iter(())
        self._next = self._count

    def batch(self, number: int) -> Any:
        with self._lock:
            if number not in self._passed and number < self._next:
                reader = open_parquet(self._file)
                self._batches = reader.iter_batches(self._rows, [self._group], self._columns)
                self._next = 0
                self._passed.clear()
            while number not in self._passed:
                position, self._next = self._next, self._count  # Start again after any error.
                self._passed[position] = next(self._batches)
                self._passed.pop(position - 16, None)
                self._next = position + 1
            if self._next == self._count:
                self._batches = iter(())
            return self._passed.pop(number)


_cursors_lock = threading.Lock()
_cursor = lru_cache(maxsize=4)(_Cursor)
