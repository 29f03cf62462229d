"""The Karhunen-Loeve transform of pixel blocks, with one learned basis for each axis of a block.

The bases are stored as integers. They are then not quite orthogonal, so analysis uses their
inverses, and synthesis is integer arithmetic that gives the same pixels on every machine.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Floats
from eigenlens.data.moments import moments_of
from eigenlens.methods.image.entropy import Integers
from eigenlens.methods.image.pixels import Pixels
from eigenlens.spectrum.finish import signs
from eigenlens.spectrum.symmetric import eigenpairs
from eigenlens.threads import in_threads

BASIS_BITS = 12
"""A stored basis is the real one times 2^12."""
STEP_UNIT = 256
"""The step is stored in 256ths of a grey level."""

_SHRINKING = np.float32(0.12)
"""In steps, before rounding: a smaller score saves more bits than it adds error."""
_ERROR_PER_BIT = 0.12
"""In squared steps: what a bit must save. Saying where a plane's few scores lie takes many."""
_VALUES_AT_ONCE = 1 << 17
_MOST_PARTS_ALONE = 8
"""For so few, starting threads costs more than they save."""


@dataclass(frozen=True)
class Block:
    """The size of a block, and whether one joint basis spans it or one spans each direction."""

    height: int
    width: int
    joint: bool = False

    @property
    def axes(self) -> tuple[int, int]:
        return (1, self.height * self.width) if self.joint else (self.height, self.width)

    def grid(self, shape: tuple[int, ...]) -> tuple[int, int, int]:
        """Frames x rows x columns of the blocks that cover a stack of this shape."""
        return shape[0], -(-shape[1] // self.height), -(-shape[2] // self.width)


@dataclass(frozen=True)
class Transform:
    block: Block
    means: Integers
    bases: tuple[Integers, ...]
    """For the bands and the block's two axes: a square matrix with the components in columns."""

    def without_unused(self, scores: Integers) -> Transform:
        """Zero the components on which no block has a score, so that they take no room."""
        used = np.asarray(scores.any(axis=(3, 4, 5)))
        masks = used.any(axis=(1, 2)), used.any(axis=(0, 2)), used.any(axis=(0, 1))
        return replace(self, bases=tuple(map(np.multiply, self.bases, masks, strict=True)))


def identity(bands: int) -> Transform:
    """The transform whose scores, with a step of one grey level, are the pixels themselves."""
    bases = tuple(np.eye(size, dtype=np.int32) << BASIS_BITS for size in (bands, 1, 1))
    return Transform(Block(1, 1), np.zeros(bands, np.int32), bases)


def learn(stack: Pixels, block: Block, step: float) -> Transform:
    """The principal axes of the blocks of `stack`, as precise as quantising by `step` needs."""
    means = np.rint(stack.mean(axis=(0, 1, 2))).astype(np.int32)
    blocks = (_strips(stack, block) - means).transpose(0, 2, 4, 1, 3).astype(np.float64, order="C")
    blocks = blocks.reshape(-1, len(means), *block.axes)
    bases = []
    for axis in (1, 2, 3):
        moments = moments_of(np.moveaxis(blocks, axis, -1).reshape(-1, blocks.shape[axis]))
        # No mean block is stored, so the axes are those of the moments about zero.
        values, vectors = eigenpairs(moments.covariance(0) + np.outer(moments.mean, moments.mean))
        spreads = np.sqrt(np.maximum(values, 0) * blocks[0].size / len(values))
        bases.append(_rounded(vectors * signs(vectors), spreads / step))
    return Transform(block, means, tuple(bases))


def analyse(stack: Pixels, transform: Transform) -> NDArray[np.float32]:
    """Scores: three axes of components, then frames x rows x columns of blocks."""
    block = transform.block
    strips = _strips(stack, block)
    inverses = [np.linalg.inv(basis / 2**BASIS_BITS).astype("f4") for basis in transform.bases]
    components = (stack.shape[3], *block.axes)
    scores = np.empty((*components, len(strips), strips.shape[2]), np.float32)

    def analyse_part(part: slice) -> None:
        values = strips[part].transpose(4, 1, 3, 0, 2).astype(np.float32, order="C")
        values = values.reshape(*components, -1)
        values -= transform.means.astype(np.float32).reshape(-1, 1, 1, 1)
        for axis, inverse in enumerate(inverses):
            values = _along(axis, inverse, values)
        scores[..., part, :] = values.reshape(*components, -1, strips.shape[2])

    _in_parts(analyse_part, strips)
    return scores.reshape(*components, *block.grid(stack.shape))


def quantise(scores: NDArray[np.float32], step: int) -> Integers:
    """Scores in whole steps, with a dead zone about zero, and without planes that do not pay."""
    result = np.zeros(scores.shape, np.int32)
    size = math.prod(scores.shape[3:])
    source, target = scores.reshape(-1, size), result.reshape(-1, size)

    def quantise_part(part: slice) -> None:
        steps = source[part] * np.float32(STEP_UNIT / step)
        whole = steps.clip(-_SHRINKING, _SHRINKING)
        np.rint(np.subtract(steps, whole, out=whole), out=whole)
        gains = 2 * np.vecdot(whole, steps) - np.vecdot(whole, whole)
        counts = np.array([np.count_nonzero(plane) for plane in whole != 0])
        bits = counts * np.log2(size / np.maximum(counts, 1))
        paying = gains > _ERROR_PER_BIT * bits
        target[part][paying] = whole[paying]

    _in_parts(quantise_part, source)
    return result


def synthesise(
    scores: Integers, step: int, transform: Transform, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Pixels:
    """The stack that quantised `scores` stand for.

    Every product and sum is a whole number, or one over a power of two, that fits the 53 bits of a
    float64. So BLAS is exact here, whatever its order of summing.
    """
    block, bands = transform.block, shape[3]
    frames, rows, columns = block.grid(shape)
    strips = np.empty((frames * rows, block.height, columns, block.width, bands), dtype)
    scores = scores.reshape(*scores.shape[:3], frames * rows, columns)
    bases = [basis / 2**BASIS_BITS for basis in transform.bases]
    limits = np.iinfo(dtype)

    def synthesise_part(part: slice) -> None:
        values = (scores[..., part, :] * float(step)).reshape(*scores.shape[:3], -1)
        for axis in (2, 1, 0):
            values = _along(axis, bases[axis], values)
            if axis == 0:
                values *= 1 / STEP_UNIT
            np.rint(values, out=values)
        values += transform.means.reshape(-1, 1, 1, 1)
        np.clip(values, limits.min, limits.max, out=values)
        values = values.reshape(bands, block.height, block.width, -1, columns)
        strips[part] = values.astype(dtype).transpose(3, 1, 4, 2, 0)

    _in_parts(synthesise_part, strips)
    padded = strips.reshape(frames, rows * block.height, columns * block.width, bands)
    return np.ascontiguousarray(padded[:, : shape[1], : shape[2]])


def _rounded(vectors: Floats, spreads: Floats) -> Integers:
    """Round each component no finer than keeps its scores from spilling into the others'."""
    fewest_bits = 3 + math.ceil(math.log2(len(vectors)) / 2)
    needed = np.ceil(np.log2(np.maximum(spreads, 1))) + 3
    bits = np.clip(needed, fewest_bits, BASIS_BITS).astype(np.int32)
    rounded: Integers = np.rint(np.ldexp(vectors, bits)).astype(np.int32) << (BASIS_BITS - bits)
    return rounded


def _strips(stack: Pixels, block: Block) -> Pixels:
    """Rows of blocks x block height x columns of blocks x block width x bands; edges repeat."""
    _, height, width, bands = stack.shape
    padding = (0, 0), (0, -height % block.height), (0, -width % block.width), (0, 0)
    columns = block.grid(stack.shape)[2]
    return np.pad(stack, padding, "edge").reshape(-1, block.height, columns, block.width, bands)


def _in_parts(work: Callable[[slice], None], strips: Pixels) -> None:
    count = max(1, _VALUES_AT_ONCE // strips[0].size)
    parts = [slice(start, start + count) for start in range(0, len(strips), count)]
    list(in_threads(work, parts, None if len(parts) > _MOST_PARTS_ALONE else 1))


def _along(axis: int, matrix: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    if len(matrix) == 1:
        return np.asarray(values * matrix[0, 0])
    batch = math.prod(values.shape[:axis])
    return np.asarray(matrix @ values.reshape(batch, len(matrix), -1)).reshape(values.shape)
