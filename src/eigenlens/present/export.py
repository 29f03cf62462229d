"""All the tables of a document: as a workbook, as JSON or as a folder of CSV files."""

import codecs
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from eigenlens.errors import InputError
from eigenlens.present.document import Document, Exhibit, exhibits
from eigenlens.present.folders import check_file, check_folder, whole_folder
from eigenlens.present.json_form import json_text
from eigenlens.writing import PathLike, whole_file

# Names that are surely meant as files, though of no form that holds several tables.
_OTHER_FILES = (
    ".csv",
    ".tsv",
    ".txt",
    ".xls",
    ".xlsm",
    ".ods",
    ".parquet",
    ".html",
    ".pdf",
    ".zip",
)


def check_tables(path: PathLike, inputs: Sequence[PathLike | None]) -> Path:
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".json"):
        return check_file(path, inputs, suffix)
    target = check_folder(path, inputs)
    if suffix in _OTHER_FILES and not target.is_dir():
        raise InputError(
            f"Cannot write the tables to {path}. Give a name that ends in .xlsx or .json, "
            "or a folder's name for CSV files."
        )
    return target


def write_tables(document: Document, path: PathLike) -> None:
    suffix = check_tables(path, document.inputs).suffix.lower()
    if suffix == ".xlsx":
        from eigenlens.present.workbook import write_workbook

        with whole_file(path, document.inputs) as draft:
            write_workbook(document, draft)
    elif suffix == ".json":
        with whole_file(path, document.inputs) as draft:
            text = json_text(document.fields(), document.sections, per_row=True)
            draft.write_text(text + "\n", encoding="utf-8")
    else:
        files = {f"{exhibit.name}.csv": exhibit for exhibit in exhibits(document.sections)}
        with whole_folder(path, files, document.inputs) as draft:
            for name, exhibit in files.items():
                _write_csv(exhibit, draft / name)


def _write_csv(exhibit: Exhibit, path: Path) -> None:
    from eigenlens.present.arrow_form import arrow_table, csv_bytes

    table = exhibit.build()
    lazy = not isinstance(table, pd.DataFrame)
    parts = (part.compute() for part in table.partitions) if lazy else [table]
    with path.open("wb") as file:
        # Without the mark, Excel misreads all but ASCII.
        file.write(codecs.BOM_UTF8)
        for number, part in enumerate(parts):
            file.write(csv_bytes(arrow_table(part.index, part.items()), header=number == 0))
