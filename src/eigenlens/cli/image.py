"""eigenlens image compress|decompress|denoise"""

from collections.abc import Iterable
from pathlib import Path

from cyclopts import App

from eigenlens.words import harmless

app = App(name="image", help="Compress or denoise an image by the PCA of its own pixels.")


@app.command
def compress(input: Path, output: Path, /, *, psnr: float = 35.0, frames: bool = False) -> None:
    """Compress an image, and report the file's size and the PSNR after decoding.

    Example: `eigenlens image compress photo.png photo.eig --psnr 38`

    Parameters
    ----------
    input
        A PNG, JPEG, TIFF, GIF, WebP, BMP, PNM or .npy file of 8 or 16 bits.
    output
        The compressed file, by custom named .eig.
    psnr
        The least quality in decibels, 35 unless given. inf makes an exact copy.
    frames
        Axis 0 of the .npy file is a stack of frames. Other files tell that themselves.
    """
    from eigenlens.methods.image.files.jobs import compress_file

    _say(compress_file(input, output, psnr, frames))


@app.command
def decompress(input: Path, output: Path, /) -> None:
    """Turn a compressed file back into an image.

    Example: `eigenlens image decompress photo.eig photo.png`

    Parameters
    ----------
    input
        A file that compress made.
    output
        The image. Its ending chooses the format; .tif and .npy hold any pixels.
    """
    from eigenlens.methods.image.files.jobs import decompress_file

    _say(decompress_file(input, output))


@app.command
def denoise(
    input: Path, output: Path, /, *, sigma: float | None = None, frames: bool = False
) -> None:
    """Remove white noise from an image.

    Example: `eigenlens image denoise noisy.png clean.png`

    Parameters
    ----------
    input
        A PNG, JPEG, TIFF, GIF, WebP, BMP, PNM or .npy file.
    output
        The cleaned image. Its ending chooses the format.
    sigma
        The noise's standard deviation, in the image's own units. Estimated when absent.
    frames
        Axis 0 of the .npy file is a stack of frames. Other files tell that themselves.
    """
    from eigenlens.methods.image.files.jobs import denoise_file

    _say(denoise_file(input, output, sigma, frames))


def _say(lines: Iterable[str]) -> None:
    print("\n".join(map(harmless, lines)))
