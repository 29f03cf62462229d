"""Whole processes: `eigenlens analyze FILE --json` beside a pandas and scikit-learn script."""

import compileall
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

import eigenlens
from benchmarks.measure import Case, Contest

# The files are kept between runs: writing them takes longer than reading them.
FOLDER = Path(tempfile.gettempdir()) / "eigenlens-benchmarks"

SCRIPT = """
import json, sys
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

path = sys.argv[1]
frame = pd.read_parquet(path) if path.endswith("parquet") else pd.read_csv(path)
fit = PCA().fit(StandardScaler().fit_transform(frame.select_dtypes("number")))
print(json.dumps({"eigenvalues": (fit.explained_variance_ratio_ * fit.n_features_in_).tolist()}))
"""


def table_file(rows: int, columns: int, form: str) -> Path:
    """Labelled rows of ten factors and noise, as "csv", "comma.csv" or "parquet"."""
    path = FOLDER / f"{rows}x{columns}.{form}"
    if path.exists():
        return path
    FOLDER.mkdir(exist_ok=True)
    generator = np.random.default_rng(0)
    values = generator.normal(size=(columns, 10)) @ generator.normal(size=(10, rows))
    values = (values + generator.normal(20, 1, values.shape)).round(6)
    named = {f"v{number}": column for number, column in enumerate(values)}
    table = pa.table({"name": [f"row{number}" for number in range(rows)], **named})
    sink = pa.BufferOutputStream()
    if form == "parquet":
        parquet.write_table(table, sink)
    else:
        csv.write_csv(table, sink, csv.WriteOptions(quoting_style="none", quoting_header="none"))
    data = sink.getvalue().to_pybytes()
    path.write_bytes(data.translate(bytes.maketrans(b",.", b";,")) if "comma" in form else data)
    return path


def analyze(path: Path) -> list[str]:
    return [str(Path(sys.executable).with_name("eigenlens")), "analyze", str(path), "--json"]


def eigenvalues(command: list[str]) -> np.ndarray:
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return np.array(json.loads(output)["eigenvalues"])


def peak_bytes(command: list[str]) -> float:
    """Through a small process in between: a child starts with its parent's peak."""
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", probe, *command]))
    return peak * (1 if sys.platform == "darwin" else 1024)


def contest(rows: int, columns: int, form: str) -> Contest:
    compileall.compile_dir(Path(eigenlens.__file__).parent, quiet=1)
    ours = analyze(table_file(rows, columns, form))
    if "comma" in form:
        peer = analyze(table_file(rows, columns, "csv"))
    else:
        peer = [sys.executable, "-c", SCRIPT, str(table_file(rows, columns, form))]

    def error(found: np.ndarray) -> float:
        truth = eigenvalues(peer)[: len(found)]
        return float(np.abs(found / truth - 1).max())

    run = partial(eigenvalues, ours)
    return Contest(run, [partial(eigenvalues, peer)], error, partial(peak_bytes, ours))


CASES = [
    Case(name, target, partial(contest, *file))
    for name, target, file in [
        ("16-row CSV", 2, (16, 7, "csv")),
        ("5 MB CSV, 20,000 x 25", None, (20_000, 25, "csv")),
        ("290 MB CSV, 290,000 x 100", 2, (290_000, 100, "csv")),
        ("the same as Parquet", 2, (290_000, 100, "parquet")),
        ("decimal commas, against our own time on points", 0.67, (290_000, 100, "comma.csv")),
        ("wide CSV, 200 x 20,000", 1, (200, 20_000, "csv")),
    ]
]
