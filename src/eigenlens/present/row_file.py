"""A file with a line for each row, written as the rows are read."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pyarrow as pa

from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.model.record import Model
from eigenlens.present.arrow_form import arrow_table, csv_bytes
from eigenlens.present.document import RowColumns
from eigenlens.present.folders import check_file
from eigenlens.present.parts import component_columns, row_parts
from eigenlens.threads import in_threads
from eigenlens.writing import PathLike, whole_file


def check_row_file(path: PathLike, inputs: Sequence[PathLike | None]) -> Path:
    target = check_file(path, inputs, ".csv", ".parquet")
    folders = [Path(source).resolve() for source in inputs if source and Path(source).is_dir()]
    if target.suffix.lower() == ".parquet" and any(map(target.resolve().is_relative_to, folders)):
        raise InputError(f"Cannot write {path}: it would become part of the input folder.")
    return target


def write_scores(
    path: PathLike,
    model: Model,
    source: Source,
    more: Sequence[RowColumns] = (),
    inputs: Sequence[PathLike | None] = (),
) -> None:
    """Each row's label, its scores and the columns of `more`, as CSV or Parquet."""
    suffix = check_row_file(path, inputs).suffix.lower()
    columns: list[RowColumns] = [
        partial(component_columns, model.component_names(), attrgetter("scores")),
        *more,
    ]
    with (
        whole_file(path, inputs) as draft,
        closing(row_parts(model, source, columns)) as blocks,  # type: ignore[type-var]
    ):
        tables = (arrow_table(pd.concat(parts, axis=1)) for parts in blocks)
        if suffix == ".csv":
            _write_csv(draft, tables, source.threads)
        else:
            _write_parquet(draft, tables)


def _write_csv(path: Path, tables: Iterator[pa.Table], threads: int | None) -> None:
    with path.open("wb") as file:
        file.write(csv_bytes(next(tables), header=True))
        file.writelines(in_threads(partial(csv_bytes, header=False), tables, threads))


def _write_parquet(path: Path, tables: Iterator[pa.Table]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    # Scores neither repeat nor compress.
    with ParquetWriter(path, first.schema, use_dictionary=False) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
