"""An image from a file, and the details that travel with it through a compressed file."""

import base64
import json
import zlib
from dataclasses import dataclass, field
from typing import Any

from eigenlens.errors import InputError
from eigenlens.methods.image.pixels import Pixels, as_stack

MOST_DETAIL_BYTES = 1 << 25
MODES_BY_BANDS = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
DETAILS = {
    "icc_profile": "the colour profile",
    "exif": "the EXIF data",
    "xmp": "the XMP data",
    "dpi": "the resolution",
    "duration": "the frames' timing",
    "loop": "the looping",
}
"""What is kept, by Pillow's names for it."""

_BINARY = ("icc_profile", "exif", "xmp")


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    frames: bool
    details: dict[str, Any] = field(default_factory=dict)
    """Those of `DETAILS`, and `mode` where the number of bands does not tell what they mean."""
    notes: tuple[str, ...] = ()

    @property
    def stack(self) -> Pixels:
        return as_stack(self.pixels, self.frames)

    @property
    def mode(self) -> str:
        """L, LA, RGB, RGBA, RGBa (premultiplied), CMYK, or 'bands' for any others."""
        return str(self.details.get("mode") or MODES_BY_BANDS.get(self.stack.shape[3], "bands"))


def picture_of(stack: Pixels, details: dict[str, Any], notes: list[str]) -> Picture:
    """From frames x height x width x bands, dropping the axis of a single frame or band."""
    pixels = stack[..., 0] if stack.shape[3] == 1 else stack
    frames = len(stack) > 1
    return Picture(pixels if frames else pixels[0], frames, details, tuple(notes))


def packed_details(details: dict[str, Any]) -> bytes:
    texts = {name: base64.b64encode(details[name]).decode() for name in _BINARY if name in details}
    document = json.dumps(details | texts, separators=(",", ":")).encode()
    if len(document) > MOST_DETAIL_BYTES:
        raise InputError(
            f"The image's profile and metadata exceed {MOST_DETAIL_BYTES >> 20} MB. Strip them."
        )
    return zlib.compress(document, 9) if details else b""


def unpacked_details(data: bytes) -> dict[str, Any]:
    if not data:
        return {}
    try:
        stored = dict(json.loads(zlib.decompressobj().decompress(data, MOST_DETAIL_BYTES)))
        details = {name: stored[name] for name in (*DETAILS, "mode") if name in stored}
        return details | {
            name: base64.b64decode(stored[name]) for name in _BINARY if name in stored
        }
    except (zlib.error, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            "The compressed image is damaged: its details cannot be read. Use another copy of it."
        ) from error
