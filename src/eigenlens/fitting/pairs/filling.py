"""What pair weights need of EM beyond the filled cells."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, ratio
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.fitting.missing.treatment import treat
from eigenlens.fitting.pairs.classes import ClassMoments
from eigenlens.options import Options

# Each class is one more variable for EM.
MOST_CLASSES = 50


def left_out(ordinary: Floats, filled: Floats) -> Floats:
    """The variance that filling hides: the positive part of the difference, in own deviations.

    Those of the difference would not do: they are only rounding for a variable without gaps.
    """
    deviations = np.sqrt(ordinary.diagonal())
    units = np.outer(deviations, deviations)
    values, vectors = np.linalg.eigh(ratio(ordinary - filled, units))
    return np.asarray((vectors * np.maximum(values, 0)) @ vectors.T * units)


def filled_by_class(
    scaled: Source, column: Hashable, blind: ClassMoments, frequency: bool, options: Options
) -> tuple[ClassMoments, Floats]:
    """The moments of rows whose class helps to fill them, and the variance that those leave out.

    `blind` are those of rows filled without it, which draws the classes together.
    """
    p = len(blind.mean)
    # The heaviest class needs no indicator of its own.
    *levels, _ = sorted(blind.by_class, key=lambda c: (blind.by_class[c].weight, str(c)))

    def with_indicators(block: Block) -> Block:
        classes = block.extra(column)
        indicators = np.eye(len(levels) + 1)[pd.Index(levels).get_indexer(classes), :-1]
        indicators[classes.isna().to_numpy()] = np.nan
        return replace(block, values=np.hstack([block.values, indicators]))

    source = scaled.then(with_indicators)
    rows = GappedRows.of(source, np.pad(blind.mean, (0, len(levels))), frequency)
    treatment = treat(rows, options, full=True)
    normal = treatment.gaussian(rows.freedom)
    filled = source.then(lambda block: replace(block, values=normal.filled(block.values)[:, :p]))
    moments = filled.reduce(partial(ClassMoments.of, column))
    return moments, left_out(treatment.moments.scatter[:p, :p], moments.scatter) / rows.freedom
