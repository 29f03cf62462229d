"""Print a Markdown table: three times for each feature, their growth, and ratios to the peer.

Growth is the ten-times time over the usual one, so 10 is linear. A ratio is the peer's time over
ours. Peers run with their defaults, and some then do less than we do: rotations take one start to
five digits, pairwise correlations are not repaired, and IncrementalPCA, TruncatedSVD and, on wide
tables, scikit-learn's PCA are approximate.
"""

import argparse
import warnings

from benchmarks.growth.features import GROUPS
from benchmarks.growth.inputs import tables
from benchmarks.growth.timing import HEADING, line

parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
parser.add_argument("--only", action="append", help="run the features whose name holds this text")
parser.add_argument("--wide", action="store_true", help="only tables, which grow in columns")
arguments = parser.parse_args()

warnings.simplefilter("ignore")
print(HEADING)
for group, (inputs, features) in GROUPS.items():
    if arguments.wide and inputs is not tables:
        continue
    sizes = tables(wide=True) if arguments.wide else inputs()
    for name, works in features.items():
        if any(text in f"{group}: {name}" for text in arguments.only or [""]):
            print(line(f"{group}: {name}", sizes, *works), flush=True)
