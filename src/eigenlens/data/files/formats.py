"""Choosing the reader for a file. Each is imported only when its format turns up."""

import zipfile
from collections.abc import Sequence

import numpy as np
import pandas as pd

from eigenlens.arrays import Values, dense
from eigenlens.data.files import limits
from eigenlens.data.files.category_gaps import with_category_gaps
from eigenlens.data.files.frames import labelled_numbers, transposed
from eigenlens.data.files.layout import table_of_grid
from eigenlens.data.files.opening import Opened, open_file, reading
from eigenlens.data.files.text import grid_of_text, read_text
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import named, quoted
from eigenlens.writing import PathLike


def read_table(path: PathLike, options: ReadOptions) -> Table:
    """Read a file, a folder of Parquet files, or standard input ("-")."""
    return with_category_gaps(_table(_open(path, options), options))


def read_matrix(path: PathLike, options: ReadOptions) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A square matrix labelled with its variables' names, and the notes on reading it.

    The file may hold one triangle alone, with or without names and diagonal.
    """
    from eigenlens.data.files.matrix import printed_in_frame, printed_in_grid, square_matrix

    file = _open(path, options)
    notes: Sequence[str] = ()
    if file.format == "text":
        grid, separator, notes = grid_of_text(file, options)
        printed = printed_in_grid(grid, options, separator)
    elif _is_workbook(file):
        from eigenlens.data.files.workbook import grid_of_workbook

        grid, notes = grid_of_workbook(file, options.sheet)
        printed = printed_in_grid(grid, options, None)
    else:
        table = _table(file, options)
        printed = printed_in_frame(labelled_numbers(table, "be a matrix"), table.has_header)
    matrix, more = square_matrix(printed)
    return matrix, (*notes, *more)


def _open(path: PathLike, options: ReadOptions) -> Opened:
    file = open_file(path)
    if options.sheet is not None and not _is_workbook(file):
        raise InputError(f"{quoted(file.name.name)} is not a workbook, so it has no sheets.")
    if options.encoding is not None:
        try:
            "a".encode(options.encoding)
        except LookupError, TypeError:
            raise InputError(
                f"There is no encoding {options.encoding!r}. Usual ones are utf-8, utf-16, "
                "cp1252 (Western), cp1251 (Cyrillic) and gb18030 (Chinese)."
            ) from None
    return file


def _is_workbook(file: Opened) -> bool:
    return file.format in ("zip", "workbook") and not _holds_array(file)


def _table(file: Opened, options: ReadOptions) -> Table:
    if file.format == "text":
        return read_text(file, options)
    if _is_workbook(file):
        from eigenlens.data.files.workbook import grid_of_workbook

        grid, notes = grid_of_workbook(file, options.sheet)
        return table_of_grid(grid, file.name, options, None, notes)
    if _holds_array(file):
        table = _table_of_array(file)
    elif file.format in ("sav", "dta"):
        from eigenlens.data.files.statistical import read_statistical

        table = read_statistical(file, options)
    else:
        from eigenlens.data.files.columnar import read_columnar

        table = read_columnar(file, options)
    return transposed(table) if options.transpose else table


def _table_of_array(file: Opened) -> Table:
    array = dense(_real_array(file))
    if array.ndim != 2:
        raise InputError(
            f"{quoted(file.name.name)} holds an array of shape {array.shape}. A table has two axes."
        )
    names = [f"x{number + 1}" for number in range(array.shape[1])]
    return Table(pd.DataFrame(array, columns=names), path=file.name, has_header=False)


def read_array(path: PathLike, options: ReadOptions) -> Values | None:
    """The array in a .npy, .npz or Matrix Market file, or None for any other kind of file.

    A sparse matrix is a SciPy CSR array, and a large .npy file is mapped into memory.
    """
    if not _holds_array(open_file(path, unpack=False)):
        return None
    array = _real_array(_open(path, options))
    return array.T if options.transpose else array


def _real_array(file: Opened) -> Values:
    with reading(file.name, "an array"):
        array = _load_array(file)
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"{quoted(file.name.name)} holds values of type {array.dtype}, not real numbers. "
            "Save a plain numeric array, or a table as CSV or Parquet."
        )
    return array


def _holds_array(file: Opened) -> bool:
    if file.format == "zip" and zipfile.is_zipfile(file.path):
        with reading(file.name, "a zip archive"), zipfile.ZipFile(file.path) as archive:
            return all(name.endswith(".npy") for name in archive.namelist())
    return file.format in ("npy", "mtx")


def _load_array(file: Opened) -> Values:
    if file.format == "npy":
        mapped = np.lib.format.open_memmap(file.path, mode="r")
        return mapped if file.size > limits.HELD_BYTES else np.array(mapped)
    if file.format == "mtx":
        from scipy.io import mmread

        with file.path.open("rb") as stream:
            matrix = mmread(stream, spmatrix=False)
        return matrix if isinstance(matrix, np.ndarray) else matrix.tocsr()
    with np.load(file.path, allow_pickle=False) as archive:
        if {"format", "shape", "data"} <= set(archive.files):
            from scipy import sparse

            matrix = sparse.csr_array(sparse.load_npz(file.path))
            matrix.check_format()
            return matrix
        if len(archive.files) != 1:
            raise InputError(
                f"{quoted(file.name.name)} holds several arrays: {named(archive.files)}. "
                "Save the one to analyse by itself, with numpy.save."
            )
        return archive[archive.files[0]]
