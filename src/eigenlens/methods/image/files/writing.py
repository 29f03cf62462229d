"""Writing an image in the format that its name asks for, and saying what that format changed."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eigenlens.errors import InputError, import_extra
from eigenlens.methods.image.files.picture import DETAILS, Picture
from eigenlens.methods.image.files.reading import read_picture
from eigenlens.methods.image.pixels import measured_psnr
from eigenlens.words import counted, joined
from eigenlens.writing import whole_file


class _Format(NamedTuple):
    modes: tuple[str, ...]
    frames: bool
    options: dict[str, Any]


_USUAL = ("L", "LA", "RGB", "RGBA")
_JPEG = _Format(("L", "RGB", "CMYK"), False, {"quality": 95, "subsampling": 0})
_FORMATS = {
    ".png": _Format(_USUAL, True, {}),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": _Format(_USUAL, True, {"lossless": True, "exact": True}),
    ".gif": _Format(_USUAL, True, {"disposal": 2}),
    ".bmp": _Format(("L", "RGB"), False, {}),
    ".pgm": _Format(("L",), False, {}),
    ".ppm": _Format(("RGB",), False, {}),
}
_HOLD_ANYTHING = (".tif", ".tiff", ".npy")
ENDINGS = (*_FORMATS, *_HOLD_ANYTHING)


def check_format(path: Path, picture: Picture) -> None:
    """Refuse a format that would drop the picture's frames, bands or bits."""
    suffix = path.suffix.lower()
    if suffix in _HOLD_ANYTHING:
        return
    if suffix not in _FORMATS:
        endings = joined(ENDINGS, most=12, last="or")
        raise InputError(f"Cannot tell the format of {path}. End its name with {endings}.")
    dtype, (count, _, _, bands) = picture.pixels.dtype, picture.stack.shape
    deep = suffix == ".png" and count == 1 and dtype.name == "uint16"
    if picture.mode not in _FORMATS[suffix].modes:
        what = counted(bands, "band") if picture.mode == "bands" else f"{picture.mode} pixels"
    elif count > 1 and not _FORMATS[suffix].frames:
        what = counted(count, "frame")
    elif dtype.name != "uint8" and not deep:
        what = f"{dtype.name} values"
    else:
        return
    raise InputError(f"A {suffix} file cannot hold this image's {what}. Write a .tif file instead.")


def write_picture(path: Path, picture: Picture, source: Path) -> list[str]:
    """Write the file whole, and give notes on whatever differs when it is read back."""
    check_format(path, picture)
    suffix = path.suffix.lower()
    with whole_file(path, [source]) as draft:
        try:
            _write(draft, suffix, picture)
        except (ValueError, TypeError, OverflowError, RuntimeError) as error:
            raise InputError(f"Cannot write {path}: {error}. Try a .tif or .npy file.") from error
        return _changes(picture, read_picture(draft, picture.frames), suffix)


def _write(path: Path, suffix: str, picture: Picture) -> None:
    if suffix == ".npy":
        with path.open("wb") as file:
            np.save(file, picture.pixels)
        return
    stack = picture.stack.astype(picture.pixels.dtype.newbyteorder("="), "C", copy=False)
    if suffix == ".gif" and picture.mode in ("LA", "RGBA"):
        # A GIF's pixel is clear or opaque, and Pillow takes any alpha above 0 for opaque.
        stack = stack[..., [0, 0, 0, 1]] if picture.mode == "LA" else stack.copy()
        stack[..., 3] = 255 * (stack[..., 3] > 127)
        picture = replace(picture, pixels=stack, frames=True)
    layers = stack[..., 0] if stack.shape[3] == 1 else stack
    if suffix in _HOLD_ANYTHING:
        _write_tiff(path, layers if picture.frames else layers[0], picture)
    elif stack.itemsize == 2 and stack.shape[3] > 1:
        path.write_bytes(import_extra("imagecodecs", "image").png_encode(layers[0]))
    else:
        pillow = import_extra("PIL.Image", "image")
        mode = "I;16" if stack.itemsize == 2 else picture.mode
        first, *rest = (
            pillow.frombytes(mode, stack.shape[2:0:-1], layer.tobytes()) for layer in layers
        )
        details = {name: value for name, value in picture.details.items() if name in DETAILS}
        options = _FORMATS[suffix].options | details | {"append_images": rest}
        first.save(path, pillow.registered_extensions()[suffix], save_all=bool(rest), **options)


def _write_tiff(path: Path, pixels: Any, picture: Picture) -> None:
    mode, details = picture.mode, picture.details
    xmp = details.get("xmp")
    import_extra("tifffile", "image").imwrite(
        path,
        pixels,
        photometric={"RGB": "rgb", "CMY": "separated"}.get(mode[:3], "minisblack"),
        planarconfig="contig" if picture.stack.shape[3] > 1 else None,
        extrasamples={"A": ["unassalpha"], "a": ["assocalpha"]}.get(mode[-1]),
        compression="zlib",
        iccprofile=details.get("icc_profile"),
        resolution=details.get("dpi"),
        extratags=[(700, "B", len(xmp), xmp, True)] if xmp else None,
    )


def _changes(meant: Picture, written: Picture, suffix: str) -> list[str]:
    notes = []
    lost = [
        words for name, words in DETAILS.items() if name in meant.details.keys() - written.details
    ]
    if lost:
        notes.append(f"This {suffix} file does not keep {joined(lost, last='or')}.")
    before, after = meant.stack, written.stack
    if len(before) != len(after):
        notes.append(
            f"The {suffix} file joins equal frames, leaving {len(after):,} of {len(before):,}. "
            "A .tif file keeps them all."
        )
    elif before.shape != after.shape:
        notes.append(f"The {suffix} file holds {written.mode} pixels, not {meant.mode}.")
    elif not np.array_equal(before, after):
        notes.append(
            f"The {suffix} format changed the pixels further, by a PSNR of "
            f"{measured_psnr(before, after):.1f} dB. A .png or .tif file keeps them exactly."
        )
    return notes
