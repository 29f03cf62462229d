"""From one file to another. Each job returns the lines that say what it did."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenlens.errors import InputError
from eigenlens.methods.image.compression import compress
from eigenlens.methods.image.container import unpack
from eigenlens.methods.image.denoising import denoise
from eigenlens.methods.image.files.picture import Picture, packed_details, unpacked_details
from eigenlens.methods.image.files.reading import read_bytes, read_picture
from eigenlens.methods.image.files.writing import ENDINGS, check_format, write_picture
from eigenlens.methods.image.pixels import measured_psnr, peak_value
from eigenlens.words import counted
from eigenlens.writing import check_target, whole_file


def compress_file(source: Path, target: Path, psnr: float, frames: bool) -> list[str]:
    check_target(target, [source])
    if target.suffix.lower() in ENDINGS:
        raise InputError(
            f"A compressed image is not a {target.suffix} file, and no viewer would open "
            f"{target}. Name it {target.with_suffix('.eig')}."
        )
    picture = read_picture(source, frames)
    data = compress(picture.pixels, psnr, picture.frames, packed_details(picture.details))
    reached = measured_psnr(picture.pixels, unpack(data)[0])
    before = source.stat().st_size
    with whole_file(target, [source]) as draft:
        draft.write_bytes(data)
    quality = f"{reached:.2f} dB (peak {peak_value(picture.pixels)})"
    return [
        f"Wrote {target}: {_described(picture)}.",
        f"Size: {len(data)} bytes with the basis, "
        f"{8 * len(data) / math.prod(picture.stack.shape[:3]):.3g} bits a pixel, "
        f"{len(data) / picture.pixels.nbytes:.1%} of the raw pixels and {len(data) / before:.1%} "
        f"of the input file{', so it grew' if len(data) > before else ''}.",
        f"PSNR after decoding: {quality if reached < math.inf else 'infinite, an exact copy'}.",
        *picture.notes,
    ]


def decompress_file(source: Path, target: Path) -> list[str]:
    check_target(target, [source])
    pixels, frames, details = unpack(read_bytes(source))
    picture = Picture(pixels, frames, unpacked_details(details))
    changes = write_picture(target, picture, source)
    return [f"Wrote {target}: {_described(picture)}.", *changes]


def denoise_file(source: Path, target: Path, sigma: float | None, frames: bool) -> list[str]:
    check_target(target, [source])
    picture = read_picture(source, frames)
    check_format(target, picture)
    result = replace(picture, pixels=picture.pixels.copy())
    colours = result.stack[..., :-1] if picture.mode in ("LA", "RGBA", "RGBa") else result.stack
    levels = []
    for frame in colours:
        frame[...], level = denoise(frame, sigma)
        levels.append(level)
    changes = write_picture(target, result, source)
    origin = "estimated" if sigma is None else "as given"
    return [
        f"Wrote {target}: {_described(picture)}.",
        f"Noise: sigma {np.mean(levels):.4g}, {origin}."
        if any(levels)
        else "No noise was found, so the pixels are unchanged.",
        *picture.notes,
        *changes,
    ]


def _described(picture: Picture) -> str:
    frames, height, width, bands = picture.stack.shape
    count = f"{counted(frames, 'frame')} of " if picture.frames else ""
    return (
        f"{count}{width} x {height} pixels, {counted(bands, 'band')}, {picture.pixels.dtype.name}"
    )
