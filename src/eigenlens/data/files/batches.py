"""Runs of rows of Parquet and Feather files, as Arrow tables."""

import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from eigenlens.data.files import limits
from eigenlens.data.files.opening import Opened, spool
from eigenlens.threads import in_threads, thread_count

type Arrow = Any
"""An Arrow table."""

# A column costs about as much to set up as a few thousand of its cells do to read.
_LEAST_ROWS = 1024
_COLUMNS_AT_ONCE = 8
_MOST_WORKERS = 4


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
        with _unpacked_lock:
            unpacked = _unpacked(self.file, self.group, self.rows)
        return unpacked.slice(self.number, columns)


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


type Run = RowGroups | GroupSlice | BatchSlice


def open_parquet(file: Opened, buffer_size: int = 0) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file.path, metadata=_footer(file), pre_buffer=False, buffer_size=buffer_size)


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


@dataclass(frozen=True, eq=False)
class _Stripe:
    """Where the slices of a few decoded columns are."""

    path: Path
    edges: list[int]

    def read(self, number: int) -> Arrow:
        start, stop = self.edges[number : number + 2]
        with pa.OSFile(str(self.path)) as store:
            store.seek(start)
            return pa.ipc.open_stream(store.read_buffer(stop - start)).read_all()


class _Unpacked:
    """A row group, decoded into temporary files from which any slice can be read.

    Parquet can be decoded only from the start of a group, and at a cost of megabytes for each
    column under way. So a few columns at a time are decoded from top to bottom.
    """

    def __init__(self, file: Opened, group: int, rows: int) -> None:
        self._file, self._group, self._rows = file, group, rows
        self._lock = threading.Lock()
        self._stripes: dict[str, _Stripe] = {}

    def slice(self, number: int, columns: list[str]) -> Arrow:
        with self._lock:
            missing = [name for name in columns if name not in self._stripes]
            workers = min(thread_count(None), _MOST_WORKERS, len(missing))
            shares = [missing[worker::workers] for worker in range(workers)]
            for stripes in in_threads(self._unpack, shares):
                self._stripes |= stripes
        pieces = {stripe: stripe.read(number) for stripe in {self._stripes[n] for n in columns}}
        return pa.table([pieces[self._stripes[name]][name] for name in columns], columns)

    def _unpack(self, columns: list[str]) -> dict[str, _Stripe]:
        path = spool([])
        stripes: dict[str, _Stripe] = {}
        weakref.finalize(self, _remove, path)
        with open_parquet(self._file, 2**16) as parquet, pa.OSFile(str(path), "w") as sink:
            for start in range(0, len(columns), _COLUMNS_AT_ONCE):
                names, edges = columns[start : start + _COLUMNS_AT_ONCE], [sink.tell()]
                for batch in parquet.iter_batches(self._rows, [self._group], names, False):
                    with pa.ipc.new_stream(sink, batch.schema) as writer:
                        writer.write(batch)
                    edges.append(sink.tell())
                stripes |= dict.fromkeys(names, _Stripe(path, edges))
        return stripes


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


_unpacked_lock = threading.Lock()
_unpacked = lru_cache(maxsize=3)(_Unpacked)
