"""Whole processes: `eigenlens analyze` with a file to write, beside the plain summary."""

import compileall
import subprocess
import sys
from functools import partial
from pathlib import Path

import eigenlens
from benchmarks.files import FOLDER, peak_bytes, table_file
from benchmarks.measure import Case, Contest

PENGUINS = Path(__file__).parent.parent / "examples" / "penguins.csv"


def contest(shape: tuple[int, int] | None, flag: str, name: str) -> Contest:
    compileall.compile_dir(Path(eigenlens.__file__).parent, quiet=1)
    FOLDER.mkdir(exist_ok=True)
    data = table_file(*shape, "parquet") if shape else PENGUINS
    plain = [str(Path(sys.executable).with_name("eigenlens")), "analyze", str(data)]
    ours = [*plain, flag, str(FOLDER / name)]
    run = partial(subprocess.run, capture_output=True, check=True)
    run(ours)
    print(f"{name} has {(FOLDER / name).stat().st_size / 1e6:.1f} MB")
    return Contest(partial(run, ours), [partial(run, plain)], memory=partial(peak_bytes, ours))


# The peer is our own summary, so a ratio of 0.5 means twice its time.
CASES = [
    Case(name, target, partial(contest, *job))
    for name, target, job in [
        ("penguins report", 0.5, (None, "--report", "penguins.html")),
        ("penguins workbook", None, (None, "--out", "penguins.xlsx")),
        ("report of 1,000,000 x 50", None, ((1_000_000, 50), "--report", "million.html")),
        ("CSV scores of 1,000,000 x 50", None, ((1_000_000, 50), "--scores", "scores.csv")),
        ("Parquet scores of 1,000,000 x 50", None, ((1_000_000, 50), "--scores", "scores.parquet")),
    ]
]
