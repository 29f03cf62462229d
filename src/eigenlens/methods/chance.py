"""Random choices that depend on a row's place in the input, and not on the block that it is in."""

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block


def places(block: Block) -> Indices:
    """Each row's place in the input."""
    assert block.positions is not None
    return np.asarray(block.positions, dtype=np.intp)


def uniform(keys: Indices, seed: int) -> Floats:
    """A number in [0, 1) for each key, from the mixing function of SplitMix64."""
    start = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    bits = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + start
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) * 2.0**-53
