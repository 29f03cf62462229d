"""Compressing and denoising images by the principal components of their own pixels.

An image is an array of height x width, or height x width x bands.
"""

from typing import Any

from numpy.typing import ArrayLike, NDArray

from eigenlens.errors import InputError
from eigenlens.methods.image import compression, container, denoising

__all__ = ["compress", "decompress", "denoise"]


def compress(image: ArrayLike, psnr: float = 35.0, frames: bool = False) -> bytes:
    """Compress an 8-bit or 16-bit image with the Karhunen-Loeve transform of its own blocks.

    After decoding, 10 log10(peak^2 / mean squared error) over all values is at least `psnr`
    decibels; `math.inf` asks for an exact copy. The peak is 255, or for 16-bit images the range of
    the bits in use, such as 4095 or 65535. With `frames`, axis 0 is a stack that shares one basis.
    A band of two values, such as a cut-out's alpha, is kept exactly. The bytes hold everything
    that `decompress` needs.
    """
    return compression.compress(image, psnr, frames)


def decompress(data: bytes) -> NDArray[Any]:
    """The image that `compress` stored, in its shape and type, and the same on every machine."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(
            f"decompress takes the bytes that compress gave, not {type(data).__name__}. "
            "For a file, pass Path(name).read_bytes()."
        )
    return container.unpack(bytes(data))[0]


def denoise(image: ArrayLike, sigma: float | None = None) -> NDArray[Any]:
    """Remove white noise by PCA of similar patches; the result has the image's shape and type.

    `sigma` is the noise's standard deviation in the image's own units. When absent, it is
    estimated from the smallest eigenvalues of the patches.
    """
    return denoising.denoise(image, sigma)[0]
