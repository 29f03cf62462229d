"""Reading image files upright, at their full depth and with all their frames."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.data.files import read_array
from eigenlens.errors import InputError, import_extra
from eigenlens.methods.image.container import check_size
from eigenlens.methods.image.files.picture import MODES_BY_BANDS, Picture, picture_of
from eigenlens.methods.image.pixels import Pixels, as_image
from eigenlens.options import ReadOptions
from eigenlens.words import joined

# Pillow opens more, but cuts some of those to 8 bits without saying so.
_PILLOW_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "PPM", "TIFF")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ORIENTATION = 274
_WHITE_IS_ZERO = 0
_LAYOUT_TAGS = {
    *(254, 255, 256, 257, 258, 259, 262, 266, 273, 274, 277, 278, 279, 282, 283, 284, 296, 297),
    *(305, 317, 320, 322, 323, 324, 325, 332, 338, 339, 347, 530, 532, 700, 34675),
}
"""TIFF tags that only say how the pixels are stored, or that are kept."""


def read_bytes(path: Path, count: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_picture(path: Path, frames: bool = False) -> Picture:
    """`frames` says that axis 0 of a NumPy file is a stack. Other formats know that themselves."""
    start = read_bytes(path, 32)
    if start.startswith(b"\x93NUMPY"):
        return Picture(as_image(np.asarray(read_array(path, ReadOptions())), frames), frames)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _read_tiff(path) if start[:4] in _TIFF_STARTS else _read_common(path, start)
    except InputError:
        raise
    except Exception as error:  # Decoders raise all manner of things on a damaged file.
        raise InputError(
            f"Cannot read {path} as an image: {str(error).rstrip('.')}. "
            "Give an intact PNG, JPEG, TIFF, GIF, WebP, BMP, PNM or .npy file."
        ) from error


def _read_common(path: Path, start: bytes) -> Picture:
    with import_extra("PIL.Image", "image").open(path, formats=_PILLOW_FORMATS) as image:
        count, notes = getattr(image, "n_frames", 1), []
        if image.format == "MPO" and count > 1:
            count, notes = 1, ["Only the main photograph is used, not the others embedded in it."]
        check_size((count, *image.size, len(image.getbands())))
        deep = _is_deep_colour(image, start)
        if deep and (image.format != "PNG" or count > 1):
            raise InputError(f"Cannot read the 16-bit colours of {path}. Save it as a TIFF file.")
        layers, durations = [], []
        for index in range(count):
            image.seek(index)
            layers.append(np.atleast_3d(_deep_png(path) if deep else _colours(image))[np.newaxis])
            durations.append(image.info.get("duration", 0))
        stack = _stacked(layers, path)
        orientation, details, remarks = _common_details(image, durations)
        if _is_read_as_rgba(image):
            stack = _fewest_bands(stack, keep_colour="icc_profile" in details)
    return picture_of(_upright(stack, orientation, details), details, notes + remarks)


def _common_details(image: Any, durations: list[float]) -> tuple[int, dict[str, Any], list[str]]:
    """The orientation, what is kept beside the pixels, and notes on what is not."""
    # Pillow has by now turned a TIFF upright itself, and taken the tag away.
    exif, info = image.getexif(), image.info
    orientation = exif.pop(_ORIENTATION, 1)
    details = {name: info[name] for name in ("icc_profile", "xmp") if info.get(name)}
    if exif and image.format != "TIFF":
        details["exif"] = exif.tobytes()
    if all(dpi := [float(value) for value in info.get("dpi", [0])]):
        details["dpi"] = dpi
    if any(durations) and len(durations) > 1:
        details["duration"] = durations
        details |= {"loop": info["loop"]} if "loop" in info else {}
    if image.mode == "CMYK":
        details["mode"] = "CMYK"
    lost = {name for name, value in info.items() if isinstance(value, str)} - {"XML:com.adobe.xmp"}
    lost |= {"comment", "gamma", "chromaticity", "photoshop"} & info.keys()
    # XMP may repeat the orientation, and would then turn the image once more.
    if orientation != 1 and details.pop("xmp", None):
        lost.add("XMP")
    return orientation, details, _not_kept(sorted(lost))


def _is_deep_colour(image: Any, start: bytes) -> bool:
    """Whether Pillow would drop the low 8 bits."""
    if image.format == "PNG":
        return start[24] == 16 and (start[25] != 0 or "transparency" in image.info)
    if image.format == "PPM" and image.mode == "RGB":
        return bool(image.tile[0].codec_name != "raw" and image.tile[0].args[-1] > 255)
    return False


def _deep_png(path: Path) -> Pixels:
    return np.asarray(import_extra("imagecodecs", "image").png_decode(read_bytes(path)))


def _is_read_as_rgba(image: Any) -> bool:
    """Palettes, and animations in which some frames may have alpha and others none."""
    animated_webp = image.format == "WEBP" and image.n_frames > 1
    return bool(image.format == "GIF" or image.mode in ("P", "PA") or animated_webp)


def _colours(image: Any) -> Pixels:
    if _is_read_as_rgba(image):
        return np.asarray(image.convert("RGBA"))
    if image.mode in ("1", "L", "RGB") and "transparency" in image.info:
        return np.asarray(image.convert("RGBA" if image.mode == "RGB" else "LA"))
    if image.mode == "I" and image.format == "PPM":
        return np.asarray(image).astype(np.uint16)
    if image.mode in ("LAB", "YCbCr"):
        return np.asarray(image.convert("RGB"))
    return np.asarray(image.convert("L") if image.mode == "1" else image)


def _fewest_bands(stack: Pixels, keep_colour: bool) -> Pixels:
    """A palette's colours, without alpha if all are opaque, and as one band if all are grey."""
    grey = not keep_colour and (stack[..., 1:3] == stack[..., :1]).all()
    return stack[..., ([0] if grey else [0, 1, 2]) + ([3] if stack[..., 3].min() < 255 else [])]


def _read_tiff(path: Path) -> Picture:
    with import_extra("tifffile", "image").TiffFile(path) as tiff:
        every = [series for series in tiff.series if not series.keyframe.is_reduced]
        check_size((sum(series.size for series in every),))
        page = every[0].keyframe
        if len({series.keyframe.photometric for series in every}) > 1:
            raise InputError(f"The pages of {path} differ in their kind of colour. Split the file.")
        lost = [tag.name for tag in page.tags if tag.code not in _LAYOUT_TAGS]
        notes = _not_kept([] if tiff.is_shaped and lost == ["ImageDescription"] else lost)
        mode = _tiff_mode(page)
        if mode is None:
            return replace(_read_common(path, b""), notes=tuple(notes))
        stack = _stacked([_tiff_frames(series) for series in every], path)
        if len(leading := every[0].axes.translate(str.maketrans("", "", "YXS"))) > 1:
            notes.append(f"The axes {joined(leading)} became one axis of {len(stack):,} frames.")
        if len(every) < len(tiff.series) or every[0].is_pyramidal:
            notes.append("The file's reduced copies of the image are not kept.")
        binary = {"icc_profile": page.iccprofile, "xmp": page.tags.valueof(700)}
        details: dict[str, Any] = {name: bytes(value) for name, value in binary.items() if value}
        if mode != MODES_BY_BANDS.get(stack.shape[3], "bands"):
            details["mode"] = mode
        if "XResolution" in page.tags and page.resolutionunit > 1:
            details["dpi"] = list(page.get_resolution("inch"))
        elif page.resolution != (1, 1):
            notes += _not_kept(["XResolution", "YResolution"])
        stack = _upright(stack, page.tags.valueof(_ORIENTATION, 1), details)
    return picture_of(stack, details, notes)


def _tiff_mode(page: Any) -> str | None:
    """None where the stored numbers are not the colours, as with a palette: Pillow reads those."""
    base = {_WHITE_IS_ZERO: "L", 1: "L", 2: "RGB", 5: "CMYK"}.get(page.photometric)
    if base is None or page.bitspersample < 8:
        return None
    if page.samplesperpixel == len(base):
        return base
    alpha = {(2,): "A", (1,): "a"}.get(tuple(page.extrasamples), "?")
    return base + alpha if base + alpha in ("LA", "RGBA", "RGBa") else "bands"


def _tiff_frames(series: Any) -> Pixels:
    page = series.keyframe
    # A page is planes x depth x height x width x samples, and its bands are the first or the last.
    values = np.moveaxis(series.asarray().reshape(-1, *page.shaped), 1, -1)
    values = values.reshape(-1, page.imagelength, page.imagewidth, page.samplesperpixel)
    if page.photometric == _WHITE_IS_ZERO:
        if values.dtype.kind != "u":
            raise ValueError("its signed values are marked as inverted, but have no white")
        values[..., 0] = (1 << page.bitspersample) - 1 - values[..., 0]
    return np.asarray(values)


def _stacked(parts: list[Pixels], path: Path) -> Pixels:
    if len({(part.shape[1:], part.dtype) for part in parts}) > 1:
        raise InputError(
            f"The pages of {path} differ in size or type, so they make no stack. Split the file."
        )
    return np.concatenate(parts)


def _upright(stack: Pixels, orientation: int, details: dict[str, Any]) -> Pixels:
    """Turn and mirror the pixels as an orientation tag tells viewers to."""
    if orientation in (5, 6, 7, 8):
        stack = stack.swapaxes(1, 2)
        details.get("dpi", []).reverse()
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return stack[:, ::down, ::across]


def _not_kept(names: list[str]) -> list[str]:
    return [f"These fields of the file are not kept: {joined(names, most=12)}."] if names else []
