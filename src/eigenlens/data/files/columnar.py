"""Reading Parquet files and folders, and Feather files."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from eigenlens.data.confirming import spread_over
from eigenlens.data.files import limits
from eigenlens.data.files.batches import Arrow, Run, feather_runs, open_parquet, parquet_runs
from eigenlens.data.files.names import unique_names
from eigenlens.data.files.opening import Opened, reading
from eigenlens.data.files.stored_text import numbers_from_text, strict_numbers
from eigenlens.data.long_integers import exact_types
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import counted, named, quoted


def read_columnar(source: Opened, options: ReadOptions) -> Table:
    _register_pandas_types()
    files = _parquet_files(source) if source.format == "folder" else [source]
    keys = {file: _partition_keys(file, source) for file in files}
    runs, cells, schema = _survey(files, keys)
    form = _Form.of(schema, several=len(files) > 1)
    wide = len(schema) ** 2 > cells
    held = options.scheduler is None and 8 * cells <= (
        limits.HELD_WIDE_BYTES if wide else limits.HELD_BYTES
    )
    notes = [f"Read {counted(len(files), 'Parquet file')} as one table."] * (len(files) > 1)
    if nested := [field.name for field in schema if _is_nested(field.type)]:
        notes.append(f"Left out {named(nested)}: each cell holds a list, a record or bytes.")
    if held or len(set(schema.names)) < len(schema):
        frames = [form.frame(_whole(file), keys[file], first_row=0) for file in files]
        frame = pd.concat(frames, ignore_index=not form.index) if len(files) > 1 else frames[0]
        frame.columns, renamed = unique_names(list(frame.columns))
        table = numbers_from_text(frame, options.decimal)
        return replace(table, path=source.name, notes=(*notes, *renamed, *table.notes))
    parts = [_Part(run, form, keys[run.file]) for run in runs]
    sample = _first_rows(parts, [*form.columns, *keys[files[0]]])
    table = _typed(sample, parts, options.decimal)
    in_text = tuple(_converted(sample, table))
    parts = [replace(part, in_text=in_text, decimal=options.decimal) for part in parts]
    return replace(table, parts=parts, path=source.name, notes=(*notes, *table.notes))


@cache
def _register_pandas_types() -> None:
    """Until pandas first hands Arrow a period, Arrow reads stored ones as plain integers."""
    pa.array(pd.PeriodIndex([], freq="D"))


def _parquet_files(folder: Opened) -> list[Opened]:
    """In natural order, so that part.10 follows part.9."""

    def order(path: Path) -> list[Any]:
        return [int(run) if run.isdecimal() else run for run in re.split(r"(\d+)", str(path))]

    paths = [
        path
        for path in folder.name.rglob("*")
        if path.suffix.lower() in (".parquet", ".parq", ".pq") and path.is_file()
        if not any(name.startswith(("_", ".")) for name in path.relative_to(folder.name).parts)
    ]
    if not paths:
        raise InputError(
            f"{quoted(folder.name)} is a folder, with no Parquet files. Name the file to read."
        )
    return [Opened.of(path, path, "parquet") for path in sorted(paths, key=order)]


def _partition_keys(file: Opened, source: Opened) -> dict[str, str | None]:
    """The columns that folders named like year=2024 stand for."""
    folders = file.name.relative_to(source.name).parent.parts
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def _survey(files: list[Opened], keys: dict[Opened, Any]) -> tuple[list[Run], int, Any]:
    """The runs of all the files, their count of cells, and the schema that they share."""
    runs: list[Run] = []
    cells, shared = 0, None
    for file in files:
        with reading(file.name, file.format.capitalize()):
            if file.format == "parquet":
                (more, count), schema = parquet_runs(file), open_parquet(file).schema_arrow
            elif file.read(0, 4) == b"FEA1":
                more, count, schema = [], 0, _whole(file).schema
            else:
                (more, count), schema = feather_runs(file), pa.ipc.open_file(file.path).schema
        runs, cells, shared = runs + more, cells + count, shared or schema
        if file is not files[0]:
            odd = {*schema.names, *keys[file]} ^ {*shared.names, *keys[files[0]]}
            odd = odd or {f.name for f in schema if _differ(f.type, shared.field(f.name).type)}
            if odd:
                raise InputError(
                    f"{quoted(file.name.name)} and {quoted(files[0].name.name)} differ in "
                    f"{named(sorted(odd))}. The files of a folder need the same columns and types."
                )
            shared = _completed(shared, schema)
    return runs, cells, shared


def _completed(schema: Any, other: Any) -> Any:
    """A column that is empty in one file may have no type there, so it takes that of another."""
    for place, kind in enumerate(schema.types):
        if pa.types.is_null(kind):
            schema = schema.set(place, other.field(schema[place].name))
    return schema


def _differ(one: Any, other: Any) -> bool:
    return _is_number(one) != _is_number(other) and pa.null() not in (one, other)


def _is_number(type: Any) -> bool:
    return bool(
        pa.types.is_integer(type) or pa.types.is_floating(type) or pa.types.is_decimal(type)
    )


def _is_nested(type: Any) -> bool:
    binary = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)
    return bool(pa.types.is_nested(type) or any(test(type) for test in binary))


def _whole(file: Opened) -> Arrow:
    with reading(file.name, file.format.capitalize()):
        if file.format == "parquet":
            with open_parquet(file) as parquet:
                return parquet.read()
        from pyarrow import feather

        return feather.read_table(file.path, memory_map=False)


def _first_rows(parts: Sequence[_Part], names: list[str]) -> pd.DataFrame:
    frames: list[pd.DataFrame] = []
    for part in parts:
        frames.append(part(names))
        if sum(map(len, frames)) >= limits.SAMPLE_ROWS / 5:
            break
    plain = not (parts[0].form.index or parts[0].form.counter)
    return pd.concat(frames, ignore_index=plain).iloc[: limits.SAMPLE_ROWS].copy()


def _typed(sample: pd.DataFrame, parts: Sequence[_Part], decimal: str | None) -> Table:
    """Sorted codes, such as 1 to 22 and then X, begin like numbers that are stored as text."""
    table = numbers_from_text(sample, decimal)
    if not (names := _converted(sample, table)):
        return table
    spread = [parts[number] for number in spread_over(len(parts))]
    cells = pd.concat([part.numbered(part(names)) for part in spread])
    seen = numbers_from_text(cells, decimal)
    words = [name for name in names if name not in _converted(cells, seen)]
    table = numbers_from_text(sample.drop(columns=words), decimal)
    frame = pd.concat([table.frame, sample[words]], axis=1)[sample.columns]
    return replace(table, frame=frame, faults={**table.faults, **seen.faults})


def _converted(frame: pd.DataFrame, table: Table) -> list[str]:
    return list(frame.columns[(frame.dtypes != table.frame.dtypes).to_numpy()])


@dataclass(frozen=True, eq=False)
class _Form:
    """How stored columns become a frame."""

    columns: list[str]
    index: list[str]
    """The columns in which pandas stored its index."""
    counter: dict[str, Any] | None
    """Or the start, step and name of an index that counts."""
    types: dict[str, Any]
    """Of the columns that hold no numbers."""
    categories: list[str]
    """pandas' categories of numbers, which Parquet stores as plain ones."""

    @classmethod
    def of(cls, schema: Any, several: bool) -> _Form:
        stored = (schema.pandas_metadata or {}).get("index_columns", [])
        hidden = [name for name in stored if isinstance(name, str) and name in schema.names]
        columns = [f.name for f in schema if f.name not in hidden and not _is_nested(f.type)]
        counter = next((each for each in stored if isinstance(each, dict) and not several), None)
        if counter and (counter["start"], counter["step"], counter["name"]) == (0, 1, None):
            counter = None
        index = [name for name in hidden if name != "__null_dask_index__"]
        others = (f for f in schema if not _is_number(f.type) and not pa.types.is_null(f.type))
        described = (schema.pandas_metadata or {}).get("columns", [])
        coded = {
            each.get("field_name") for each in described if each["pandas_type"] == "categorical"
        }
        categories = [f.name for f in schema if f.name in coded and _is_number(f.type)]
        return cls(columns, index, counter, {f.name: f.type for f in others}, categories)

    @cached_property
    def _wanted(self) -> set[str]:
        return {*self.columns, *self.index}

    def frame(self, table: Arrow, keys: dict[str, Any], first_row: int | None) -> pd.DataFrame:
        table = table.select(
            [n for n, name in enumerate(table.schema.names) if name in self._wanted]
        )
        for position, field in enumerate(table.schema):
            if pa.types.is_decimal(field.type) or pa.types.is_null(field.type):
                kind = self.types.get(field.name, pa.float64())
                table = table.set_column(position, field.name, table[position].cast(kind))
        frame = table.to_pandas(
            ignore_metadata=True, use_threads=False, types_mapper=exact_types(table)
        )
        for name in self.categories:
            if name in frame:
                frame[name] = frame[name].astype("category")
        if self.index:
            frame = frame.set_index(self.index)
            frame.index.names = [None if n.startswith("__index_level_") else n for n in self.index]
        elif self.counter and first_row is not None:
            step = self.counter["step"]
            start = self.counter["start"] + step * first_row
            frame.index = pd.RangeIndex(
                start, start + step * len(frame), step, name=self.counter["name"]
            )
        for key, value in keys.items():
            frame[key] = pd.Series(value, frame.index, "str").astype("category")
        return frame


@dataclass(frozen=True, eq=False)
class _Part:
    run: Run
    form: _Form
    keys: dict[str, str | None]
    in_text: tuple[str, ...] = ()
    """Columns of numbers that are stored as text."""
    decimal: str | None = None

    def __call__(self, names: Sequence[Hashable]) -> pd.DataFrame:
        _register_pandas_types()
        file = self.run.file
        stored = [str(name) for name in names if name not in self.keys] + self.form.index
        with file.unchanged(), reading(file.name, file.format.capitalize()):
            table = self.run.read(stored or self.form.columns[:1])
            frame = self.form.frame(table, self.keys, self.run.first_row)[list(names)]
        if in_text := [name for name in self.in_text if name in frame]:
            frame[in_text] = strict_numbers(self.numbered(frame[in_text]), self.decimal)
        return frame

    def numbered(self, frame: pd.DataFrame) -> pd.DataFrame:
        """This part's rows under their numbers in the file, for a message."""
        if isinstance(frame.index, pd.RangeIndex) and not self.form.counter:
            return frame.set_axis(frame.index + (self.run.first_row or 0))
        return frame
