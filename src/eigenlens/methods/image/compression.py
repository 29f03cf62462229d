"""Choosing the blocks and the coarsest step that still reach a requested PSNR."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.errors import InputError
from eigenlens.methods.image.container import LARGEST_STEP, TYPES, Coded, check_size, pack
from eigenlens.methods.image.masks import split_masks
from eigenlens.methods.image.pixels import (
    Pixels,
    as_image,
    as_stack,
    mean_squared_error,
    peak_value,
)
from eigenlens.methods.image.planes import LARGEST_SCORE
from eigenlens.methods.image.transform import (
    STEP_UNIT,
    Block,
    Transform,
    analyse,
    identity,
    learn,
    quantise,
)
from eigenlens.options import check_flag

_TRIAL_VALUES = 1 << 20
_TILE = 64
_FEWEST_BLOCKS = 256
"""With fewer, the basis and settings of a large or joint block cost more than they save."""
_CLOSE_ENOUGH = 0.995
"""Of the allowed squared error: 0.02 dB."""
_FINEST_STEP = STEP_UNIT // 4
_MOST_TRIES = 12


def compress(image: ArrayLike, psnr: float, frames: bool, details: bytes = b"") -> bytes:
    """Try each kind of block on a sample of the image, and code it with the best."""
    pixels = _checked(image, psnr, frames)
    stack, masks = split_masks(np.ascontiguousarray(as_stack(pixels, frames)))
    # The margin keeps the promise also for someone who rounds the PSNR's formula differently.
    allowed = peak_value(pixels) ** 2 * 10 ** (-float(psnr) / 10) * (1 - 1e-9)
    # A constant band, such as opaque alpha, has no error, and must not lend its part to the rest.
    allowed *= np.mean([_varies(band) for band in np.moveaxis(stack, 3, 0)]) or 1
    sample = _sample(stack)

    def packed(coded: Coded) -> bytes:
        return pack(coded, frames, pixels.ndim - frames == 3, details, masks)

    step, trials = STEP_UNIT * math.sqrt(16 * allowed), []
    if step < _FINEST_STEP:
        return packed(_exact(stack))
    for block in _blocks(sample.shape):
        trials.append(_coarsest(sample, learn(sample, block, step / STEP_UNIT), allowed, step))
        step = max(step, trials[-1].step)
    best = min(trials, key=_nonzero_numbers)
    data = packed(best if sample is stack else _coarsest(stack, best.transform, allowed, best.step))
    # Drawings and screenshots can be smaller as they are.
    exact = _exact(sample)
    if len(pack(exact, True, True, b"", b"")) / sample.size > len(data) / stack.size:
        return data
    return min(packed(exact if sample is stack else _exact(stack)), data, key=len)


def _checked(image: ArrayLike, psnr: float, frames: bool) -> Pixels:
    check_flag("frames", frames)
    if isinstance(psnr, bool) or not isinstance(psnr, Real) or not psnr > 0:
        raise InputError(f"psnr must be a positive number of decibels, such as 35, not {psnr!r}.")
    pixels = as_image(image, frames)
    check_size(pixels.shape)
    if pixels.dtype.str not in TYPES:
        raise InputError(
            f"Only images of 8-bit or 16-bit integers can be compressed, not {pixels.dtype}. "
            "Scale the values to 0..255 or 0..65535, and convert them to uint8 or uint16."
        )
    return pixels


def _varies(band: Pixels) -> bool:
    return bool(np.ptp(band[:, ::16, ::16]) or np.ptp(band))


def _nonzero_numbers(coded: Coded) -> int:
    """Scores and entries of the basis. Each takes 4 to 5 bits, so this ranks files by size."""
    bases = coded.transform.without_unused(coded.scores).bases
    return sum(int(np.count_nonzero(part)) for part in (coded.scores, *bases))


def _sample(stack: Pixels) -> Pixels:
    """A small stack itself; of a large one, tiles from all over it."""
    frames, height, width, bands = stack.shape
    down, across = min(height, _TILE), min(width, _TILE)
    grid = frames, height // down, width // across
    count = max(1, _TRIAL_VALUES // (down * across * bands))
    if math.prod(grid) <= count:
        return stack
    tiles = stack[:, : grid[1] * down, : grid[2] * across]
    tiles = tiles.reshape(frames, grid[1], down, grid[2], across, bands)
    chosen = np.sort(np.random.default_rng(0).choice(math.prod(grid), count, replace=False))
    frame, row, column = np.unravel_index(chosen, grid)
    return np.ascontiguousarray(tiles[frame, row, :, column])


def _blocks(shape: tuple[int, ...]) -> list[Block]:
    def block(side: int, joint: bool = False) -> Block:
        return Block(min(side, shape[1]), min(side, shape[2]), joint)

    costly = [b for b in (block(16), block(8, True)) if math.prod(b.grid(shape)) >= _FEWEST_BLOCKS]
    return list(dict.fromkeys([block(8), *(costly or [block(4)])]))


def _exact(stack: Pixels) -> Coded:
    scores = np.moveaxis(stack, 3, 0).astype(np.int32, order="C")[:, np.newaxis, np.newaxis]
    return Coded(stack.shape, stack.dtype, identity(stack.shape[3]), STEP_UNIT, scores)


def _coarsest(stack: Pixels, transform: Transform, allowed: float, guess: float) -> Coded:
    """Search for the largest step whose decoded pixels are within the `allowed` squared error."""
    scores = analyse(stack, transform)
    largest = STEP_UNIT * float(max(scores.max(), -scores.min()))
    low = max(_FINEST_STEP, math.ceil(largest / LARGEST_SCORE))
    high = max(low, min(LARGEST_STEP, math.ceil(2 * largest)))
    best, last, slope = None, None, 1.3
    for _ in range(_MOST_TRIES):
        step = min(max(round(guess), low), high)
        coded = Coded(stack.shape, stack.dtype, transform, step, quantise(scores, step))
        used = max(mean_squared_error(stack, coded.stack()) / allowed, 1e-3)
        if used <= 1:
            best, low = coded, step + 1
        else:
            high = step - 1
        if _CLOSE_ENOUGH <= used <= 1 or low > high:
            break
        # The error grows as a power of the step, which the last two tries measure.
        if last is not None:
            slope = max(math.log(used / last[1]) / math.log(step / last[0]), 0.1)
        last = step, used
        guess = step * ((1 + _CLOSE_ENOUGH) / 2 / used) ** (1 / slope)
        if not low <= guess <= high:
            guess = math.sqrt(low * high)
    return best or _exact(stack)
