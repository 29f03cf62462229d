"""Further results for just the rows that a figure draws."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.present.figures.cloud import Cloud


def in_cloud(
    cloud: Cloud, source: Source, function: Callable[[Block], NDArray[Any]]
) -> NDArray[Any]:
    """`function` of the cloud's rows, which are among those of `source`."""
    sizes = source.reduce(lambda block: {block.number: len(block)}, lambda a, b: a | b)
    starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    places = cloud.places

    def picked(block: Block) -> list[NDArray[Any]]:
        rows = places - starts[block.number]
        return [function(block.rows(rows[(rows >= 0) & (rows < len(block))]))]

    return np.concatenate(source.reduce(picked))
