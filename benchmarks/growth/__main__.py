"""Print a Markdown table: three times for each feature, their growth, and ratios to the peer.

Growth is the ten-times time over the usual one, so 10 is linear.
"""

import argparse
import warnings

from benchmarks.growth.features import GROUPS
from benchmarks.growth.timing import HEADING, line

parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
parser.add_argument("--only", action="append", help="run the features whose name holds this text")
parser.add_argument("--wide", action="store_true", help="let tables grow in columns, not in rows")
arguments = parser.parse_args()

warnings.simplefilter("ignore")
print(HEADING)
for group, (inputs, features) in GROUPS.items():
    for name, works in features.items():
        if any(text in f"{group}: {name}" for text in arguments.only or [""]):
            print(line(f"{group}: {name}", inputs(arguments.wide), *works), flush=True)
