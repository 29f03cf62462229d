"""Choosing the reader for a file. Each is imported only when its format turns up."""

import zipfile

import numpy as np

from eigenlens.arrays import Values
from eigenlens.data.files import limits
from eigenlens.data.files.opening import Opened, PathLike, open_file, reading
from eigenlens.data.files.text import read_text
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import named, quoted


def read_table(path: PathLike, options: ReadOptions) -> Table:
    """Read a file, a folder of Parquet files, or standard input ("-")."""
    return read_text(open_file(path), options)


def read_array(path: PathLike, options: ReadOptions) -> Values | None:
    """The array in a .npy, .npz or Matrix Market file, or None for any other kind of file.

    A sparse matrix is a SciPy CSR array, and a large .npy file is mapped into memory.
    """
    if not holds_array(open_file(path, unpack=False)):
        return None
    file = open_file(path)
    with reading(file.name, "an array"):
        array = _load_array(file)
    if array.dtype.kind not in "biuf":
        raise InputError(
            f"{quoted(file.name.name)} holds values of type {array.dtype}, not real numbers. "
            "Save a plain numeric array, or a table as CSV or Parquet."
        )
    return array.T if options.transpose else array


def holds_array(file: Opened) -> bool:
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
