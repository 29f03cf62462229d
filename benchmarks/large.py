"""Files larger than the memory allowed, and the traffic of a cluster.

`python -m benchmarks.large files` needs about 8 GB of free disk. Unix only.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS_PER_PIECE, COLUMNS = 50_000, 50


def write_file(path, gigabytes):
    """One piece of 50,000 rows, repeated until the file is large enough."""
    import pyarrow as pa
    from pyarrow import csv, parquet

    from benchmarks.data import factor_data

    rows = factor_data(ROWS_PER_PIECE, COLUMNS)
    rows = rows.round(6) if path.suffix == ".csv" else rows
    piece = pa.table({f"v{j}": rows[:, j] for j in range(COLUMNS)})
    with path.open("wb") as file:
        if path.suffix == ".csv":
            text = pa.BufferOutputStream()
            csv.write_csv(piece, text)
            header, body = text.getvalue().to_pybytes().split(b"\n", 1)
            file.write(header + b"\n")
            while file.tell() < gigabytes * 1e9:
                file.write(body)
            return
        with parquet.ParquetWriter(file, piece.schema, use_dictionary=False) as writer:
            while file.tell() < gigabytes * 1e9:
                writer.write_table(piece)


def run(*command):
    """Seconds and peak resident bytes of a process of its own."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def files(arguments):
    print(f"{'file':<10}{'GB':>6}{'seconds':>9}{'s per GB':>10}{'peak MB':>9}")
    for kind in arguments.kinds:
        for gigabytes in arguments.gigabytes:
            with tempfile.TemporaryDirectory() as folder:
                data, scores = Path(folder, f"rows.{kind}"), Path(folder, f"scores.{kind}")
                # A child starts with its parent's peak memory, so the parent must stay small.
                run("-m", "benchmarks.large", "write", "--path", data, "--gigabytes", gigabytes)
                seconds, peak = run(
                    "-m", "eigenlens", "analyze", data, "--n-components", 5, "--scores", scores
                )
                size = data.stat().st_size / 1e9
            print(f"{kind:<10}{size:>6.1f}{seconds:>9.1f}{seconds / size:>10.1f}{peak / 1e6:>9.0f}")


def partition(_):
    """What one worker thread does with one Parquet partition, and what it sends on."""
    import pandas as pd

    from benchmarks.data import factor_data
    from benchmarks.measure import seconds
    from eigenlens.data.moments import moments_of
    from eigenlens.spectrum.symmetric import eigenpairs
    from eigenlens.threads import blas_limit

    rows = factor_data(25_000, 1000)
    with tempfile.TemporaryDirectory() as folder, blas_limit(1):
        path = Path(folder, "part.parquet")
        pd.DataFrame(rows).add_prefix("v").to_parquet(path, use_dictionary=False)
        moments = moments_of(rows)
        print(f"partition: 25,000 x 1,000, {path.stat().st_size / 1e6:.0f} MB")
        print(f"sent on: {len(pickle.dumps(moments)) / 1e6:.1f} MB")
        for name, work in {
            "read": lambda: pd.read_parquet(path, use_threads=False).to_numpy(),
            "moments": lambda: moments_of(rows),
            "merge": lambda: moments + moments,
            "decompose": lambda: eigenpairs(moments.scatter),
        }.items():
            print(f"{name}: {sorted(seconds(work) for _ in range(3))[1]:.3f} s")


if __name__ == "__main__":
    jobs = {
        "files": files,
        "partition": partition,
        "write": lambda given: write_file(given.path, given.gigabytes[0]),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--kinds", nargs="+", default=["parquet", "csv"])
    parser.add_argument("--gigabytes", nargs="+", type=float, default=[0.5, 5])
    parser.add_argument("--path", type=Path)
    given = parser.parse_args()
    jobs[given.job](given)
