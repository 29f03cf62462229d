"""What counts as an image, and how two of them are compared."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlens.errors import InputError
from eigenlens.threads import in_threads

type Pixels = NDArray[Any]

MOST_BANDS = 1024
_VALUES_AT_ONCE = 1 << 18


def as_image(image: ArrayLike, frames: bool = False) -> Pixels:
    """Check that `image` is height x width, with frames before and bands after where present."""
    if getattr(image, "mode", None) in ("P", "PA"):
        raise InputError(
            "This image holds positions in a palette, not colours. Pass image.convert('RGBA')."
        )
    if np.ma.is_masked(image):
        raise InputError("The image has masked pixels. Give them a value with image.filled(value).")
    try:
        pixels = np.asarray(image)
    except ValueError as error:
        raise InputError("The image's rows or frames differ in size. Give one array.") from error
    if pixels.dtype.kind not in "iuf":
        raise InputError(
            f"An image must be an array of numbers, not {type(image).__name__} of {pixels.dtype}."
        )
    if pixels.ndim - frames not in (2, 3) or pixels.size == 0:
        axes = "frames x height x width" if frames else "height x width"
        hint = " Compress a stack with frames=True." if pixels.ndim == 4 and not frames else ""
        raise InputError(
            f"An image must be {axes}, with bands last if it has any, and not be empty. "
            f"This array has the shape {pixels.shape}.{hint}"
        )
    if as_stack(pixels, frames).shape[-1] > MOST_BANDS:
        raise InputError(
            f"The last axis holds the bands, at most {MOST_BANDS:,}, but the shape is "
            f"{pixels.shape}. Move the bands last, or split them."
        )
    return pixels


def as_stack(pixels: Pixels, frames: bool) -> Pixels:
    """A view with all four axes: frames x height x width x bands."""
    stack = pixels if frames else pixels[np.newaxis]
    return stack if stack.ndim == 4 else stack[..., np.newaxis]


def peak_value(pixels: Pixels) -> int:
    """The peak of the PSNR: the range of the bits in use, at least 8.

    A 12-bit camera fills a sixteenth of its 16-bit file, and 35 dB below 65535 would erase it.
    So would a few hot pixels, were the extreme thousandth of the values not left aside.
    """
    ordered = np.sort(pixels, axis=None, kind="stable") if pixels.itemsize > 1 else np.zeros(1)
    hot = len(ordered) // 1000
    span = max(int(ordered[-1 - hot]), 0) - min(int(ordered[hot]), 0)
    return (1 << max(span.bit_length(), 8)) - 1


def mean_squared_error(original: Pixels, copy: Pixels) -> float:
    """Exact for 16-bit integers: the squares of a part add up to less than 2^53."""
    first, second = original.reshape(-1), copy.reshape(-1)

    def squares(start: int) -> int:
        part = slice(start, start + _VALUES_AT_ONCE)
        difference = np.subtract(first[part], second[part], dtype=np.float64)
        return int(difference @ difference)

    return sum(in_threads(squares, range(0, first.size, _VALUES_AT_ONCE))) / first.size


def measured_psnr(original: Pixels, copy: Pixels) -> float:
    """10 log10(peak^2 / mean squared error) in decibels; infinite for an exact copy."""
    error = mean_squared_error(original, copy)
    return 10 * math.log10(peak_value(original) ** 2 / error) if error else math.inf
