"""Print our time, the peer's, the ratio, the error and the peak memory for each case of a suite."""

import argparse
import importlib

from benchmarks.measure import HEADING, measure

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", default=["dense"], help="modules of benchmarks/")
parser.add_argument("--only", action="append", help="run the cases whose name holds this text")
parser.add_argument("--rounds", type=int, default=5)
arguments = parser.parse_args()

print(HEADING)
for suite in arguments.suites:
    for case in importlib.import_module(f"benchmarks.{suite}").CASES:
        if not arguments.only or any(text in case.name for text in arguments.only):
            print(measure(case, arguments.rounds), flush=True)
