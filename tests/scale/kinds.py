"""One frame as every kind of input. Blocks and partitions include empty and one-row ones."""

from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from scipy import sparse


def pieces(frame):
    edges = [0, 0, 1, len(frame) // 3, len(frame) // 3, len(frame) - 1, len(frame)]
    return [frame.iloc[start:stop] for start, stop in pairwise(edges)]


def written(path, write):
    write(path)
    return path


def parquet_folder(frame, folder):
    (folder / "parts").mkdir()
    for number, piece in enumerate(pieces(frame)):
        piece.to_parquet(folder / "parts" / f"part.{number}.parquet", index=False)
    return folder / "parts"


def dask_array(frame, _):
    columns = frame.shape[1]
    chunks = (tuple(map(len, pieces(frame))), (columns // 2, columns - columns // 2))
    return da.from_array(frame.to_numpy(), chunks=chunks)


def dask_frame(frame, _):
    parts = [dask.delayed(piece.reset_index(drop=True)) for piece in pieces(frame)]
    return dd.from_delayed(parts, meta=frame.iloc[:0])


def memory_map(frame, folder):
    np.save(folder / "rows.npy", np.asfortranarray(frame))
    return np.load(folder / "rows.npy", mmap_mode="r")


ARRAYS = {
    "array": lambda frame, _: frame.to_numpy(),
    "csr": lambda frame, _: sparse.csr_array(frame.to_numpy()),
    "coo": lambda frame, _: sparse.coo_matrix(frame.to_numpy()),
    "npy": lambda frame, folder: written(folder / "a.npy", lambda p: np.save(p, frame.to_numpy())),
    "npz": lambda frame, folder: written(
        folder / "a.npz", lambda path: sparse.save_npz(path, sparse.csc_array(frame.to_numpy()))
    ),
    "memory map": memory_map,
    "dask array": dask_array,
    "dask array of unknown length": lambda frame, _: dask_frame(frame, _).to_dask_array(),
}
TABLES = {
    "frame": lambda frame, _: frame,
    "csv": lambda frame, folder: written(folder / "a.csv", lambda p: frame.to_csv(p, index=False)),
    "parquet": lambda frame, folder: written(
        folder / "a.parquet", lambda path: frame.to_parquet(path, row_group_size=97)
    ),
    "parquet folder": parquet_folder,
    "dask frame": dask_frame,
}
KINDS = ARRAYS | TABLES


def computed(table):
    return table.compute() if dask.is_dask_collection(table) else table
