"""All the tables of a document: as a workbook, as JSON or as a folder of CSV files."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

from eigenlens.errors import InputError
from eigenlens.present.document import Document, Exhibit, exhibits
from eigenlens.present.folders import check_file, check_folder, whole_folder
from eigenlens.present.json_form import json_pieces
from eigenlens.present.parts import table_parts
from eigenlens.writing import PathLike, whole_file

# Names that are surely meant as files, though of no form that holds several tables.
_OTHER_FILES = re.compile(r"\.(csv|tsv|txt|xls|xlsm|ods|parquet|html|pdf|zip)")


def check_tables(path: PathLike, inputs: Sequence[PathLike | None]) -> Path:
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".json"):
        return check_file(path, inputs, suffix)
    target = check_folder(path, inputs)
    if _OTHER_FILES.fullmatch(suffix) and not target.is_dir():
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
        with whole_file(path, document.inputs) as draft, draft.open("wb") as file:
            tables = list(exhibits(document.sections))
            file.writelines(json_pieces(document.fields(), tables, str(draft.parent)))
            file.write(b"\n")
    else:
        tables = list(exhibits(document.sections))
        with whole_folder(path, [f"{t.name}.csv" for t in tables], document.inputs) as draft:
            _write_csv_files(tables, draft)


def _write_csv_files(tables: Sequence[Exhibit], folder: Path) -> None:
    from eigenlens.present.arrow_form import arrow_table, csv_bytes

    for name, part in table_parts(tables):
        with (folder / f"{name}.csv").open("ab") as file:
            if first := not file.tell():
                # Without the mark, Excel misreads all but ASCII.
                file.write(codecs.BOM_UTF8)
            file.write(csv_bytes(arrow_table(part), header=first))
