"""Bands of two values, such as a cut-out's alpha, which are stored exactly as one bit a pixel."""

import math
import zlib

import numpy as np

from eigenlens.methods.image.pixels import Pixels


def split_masks(stack: Pixels) -> tuple[Pixels, bytes]:
    """The stack with its masks made constant, and their bytes: none if it has no mask."""
    bands = np.moveaxis(stack, 3, 0)
    levels = np.array([_two_levels(band) for band in bands], "<i4")
    masks = np.flatnonzero(levels[:, 0] != levels[:, 1])
    if not len(masks):
        return stack, b""
    bits = np.packbits([bands[index] == levels[index, 1] for index in masks], axis=-1)
    bits[:, :, 1:] ^= bits[:, :, :-1]
    rest = stack.copy()
    rest[..., masks] = levels[masks, 0]
    return rest, zlib.compress(levels.tobytes() + bits.tobytes())


def restore_masks(stack: Pixels, data: bytes) -> None:
    """In place. Raises ValueError if `data` do not fit the stack."""
    frames, height, width, bands = stack.shape
    shape = frames, height, -(-width // 8)
    try:
        stored = zlib.decompressobj().decompress(data, bands * (8 + math.prod(shape)) + 1)
        levels = np.frombuffer(stored, "<i4", 2 * bands).reshape(bands, 2).astype(stack.dtype)
        masks = np.flatnonzero(levels[:, 0] != levels[:, 1])
        changes = np.frombuffer(stored, np.uint8, offset=8 * bands).reshape(len(masks), *shape)
    except (zlib.error, ValueError) as error:
        raise ValueError("its masks do not fit its size") from error
    for index, bits in zip(masks, np.bitwise_xor.accumulate(changes, axis=2), strict=True):
        stack[..., index] = np.where(
            np.unpackbits(bits, axis=-1, count=width), *levels[index, ::-1]
        )


def _two_levels(band: Pixels) -> tuple[int, int]:
    """The lower and the higher, or zeros if there are more. A glance settles most bands."""
    for pixels in band[:, ::16, ::16], band:
        low, high = pixels.min(), pixels.max()
        if ((pixels != low) & (pixels != high)).any():
            return 0, 0
    return int(low), int(high)
