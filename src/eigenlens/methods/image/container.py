"""The compressed file: its header, its sections and its checksum."""

import math
import struct
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.errors import InputError
from eigenlens.methods.image.entropy import UNIT_CLASS, Integers, Reader, Writer
from eigenlens.methods.image.masks import restore_masks
from eigenlens.methods.image.pixels import MOST_BANDS, Pixels
from eigenlens.methods.image.planes import read_planes, write_planes
from eigenlens.methods.image.transform import BASIS_BITS, Block, Transform, synthesise

MAGIC = b"\x89EIG"
VERSION = 2
"""It adds masks. An image without any is written as version 1."""
TYPES = ("|u1", "|i1", "<u2", "<i2", ">u2", ">i2")
MOST_VALUES = 1 << 28
"""Frames x height x width x bands."""
LARGEST_BLOCK = 16
LARGEST_STEP = (1 << 32) - 1

_HEADER = struct.Struct("<4sBBBBBHIIIIII")
_CHECKSUM = _LENGTH = struct.Struct("<I")
_HAS_FRAMES, _HAS_BANDS, _JOINT = 1, 2, 4
_MEAN_CLASS, _SHIFT_CLASS = UNIT_CLASS + 16, UNIT_CLASS
_UNUSED = BASIS_BITS + 1


@dataclass(frozen=True)
class Coded:
    """An image as quantised scores, with all that is needed to turn them back into pixels."""

    shape: tuple[int, ...]
    """Frames x height x width x bands."""
    dtype: np.dtype[Any]
    transform: Transform
    step: int
    scores: Integers

    def stack(self) -> Pixels:
        return synthesise(self.scores, self.step, self.transform, self.shape, self.dtype)


def check_size(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MOST_VALUES:
        raise InputError(
            f"The image has {math.prod(shape):,} values (pixels times bands and frames), and the "
            f"limit is {MOST_VALUES:,}. Split it into tiles or shorter stacks."
        )


def pack(coded: Coded, has_frames: bool, has_bands: bool, details: bytes, masks: bytes) -> bytes:
    """The file's bytes. `details` travel along unread."""
    block = coded.transform.block
    writer = Writer()
    _write_transform(coded.transform.without_unused(coded.scores), writer)
    scores = write_planes(coded.scores, writer)
    settings = writer.finish()
    frames, height, width, bands = coded.shape
    flags = _HAS_FRAMES * has_frames | _HAS_BANDS * has_bands | _JOINT * block.joint
    header = _HEADER.pack(
        *(MAGIC, 2 if masks else 1, TYPES.index(coded.dtype.str), flags, block.height, block.width),
        *(bands, frames, height, width, coded.step, len(details), len(settings)),
    )
    body = header + details + settings + scores
    if masks:
        body += masks + _LENGTH.pack(len(masks))
    return body + _CHECKSUM.pack(zlib.crc32(body))


def unpack(data: bytes) -> tuple[Pixels, bool, bytes]:
    """The image, whether its first axis is frames, and the details stored with it."""
    body, masks = _without_masks(_verified(data))
    _, _, kind, flags, *sides, bands, frames, height, width, step, n_details, n_settings = (
        _HEADER.unpack_from(body)
    )
    shape = frames, height, width, bands
    check_size(shape)
    block = Block(sides[0], sides[1], bool(flags & _JOINT))
    settings_start = _HEADER.size + n_details
    scores_start = settings_start + n_settings
    try:
        if not (kind < len(TYPES) and step and scores_start <= len(body)):
            raise ValueError("its header is impossible")
        _check_layout(shape, block, flags)
        settings = Reader(body[settings_start:scores_start])
        transform = _read_transform(block, bands, settings)
        planes = (bands, *block.axes, *block.grid(shape))
        scores = read_planes(body[scores_start:], planes, settings)
        stack = Coded(shape, np.dtype(TYPES[kind]), transform, step, scores).stack()
        if masks is not None:
            restore_masks(stack, masks)
    except InputError:
        raise
    except ValueError as error:
        raise _damaged(str(error)) from error
    image = stack.reshape(shape[0 if flags & _HAS_FRAMES else 1 : 4 if flags & _HAS_BANDS else 3])
    return image, bool(flags & _HAS_FRAMES), body[_HEADER.size : settings_start]


def _verified(data: bytes) -> bytes:
    if not data.startswith(MAGIC):
        raise InputError("This is not a compressed Eigenlens image. Give what `compress` made.")
    if len(data) < _HEADER.size + _CHECKSUM.size:
        raise _damaged("it is cut short")
    if not 1 <= data[len(MAGIC)] <= VERSION:
        raise InputError(
            f"The compressed image says it has format version {data[len(MAGIC)]}, and this release "
            f"reads up to version {VERSION}. It needs a newer Eigenlens, or it is damaged."
        )
    body, checksum = data[: -_CHECKSUM.size], data[-_CHECKSUM.size :]
    if _CHECKSUM.pack(zlib.crc32(body)) != checksum:
        raise _damaged("it is cut short or changed, for its checksum does not match")
    return body


def _without_masks(body: bytes) -> tuple[bytes, bytes | None]:
    if body[len(MAGIC)] == 1:
        return body, None
    end = len(body) - _LENGTH.size
    start = end - _LENGTH.unpack_from(body, end)[0]
    if start < _HEADER.size:
        raise _damaged("its masks are longer than the file")
    return body[:start], body[start:end]


def _check_layout(shape: tuple[int, ...], block: Block, flags: int) -> None:
    frames, height, width, bands = shape
    if not (
        flags <= _HAS_FRAMES | _HAS_BANDS | _JOINT
        and 1 <= frames <= (MOST_VALUES if flags & _HAS_FRAMES else 1)
        and 1 <= bands <= (MOST_BANDS if flags & _HAS_BANDS else 1)
        and 1 <= block.height <= min(height, LARGEST_BLOCK)
        and 1 <= block.width <= min(width, LARGEST_BLOCK)
    ):
        raise ValueError("its sizes are impossible")


def _damaged(reason: str) -> InputError:
    return InputError(f"The compressed image is damaged: {reason}. Use another copy of it.")


def _write_transform(transform: Transform, writer: Writer) -> None:
    writer.write(transform.means, _MEAN_CLASS)
    for basis in transform.bases:
        # A component was rounded to as many bits as are left above its entries' common zeros.
        bits = np.bitwise_or.reduce(np.abs(basis), axis=0) | 1 << _UNUSED
        shifts = np.bitwise_count((bits & -bits) - 1).astype(np.int32)
        used = shifts < _UNUSED
        writer.write(np.diff(shifts, prepend=BASIS_BITS), _SHIFT_CLASS)
        writer.write((basis >> shifts).T[used], _entry_classes(shifts[used], len(basis)))


def _read_transform(block: Block, bands: int, reader: Reader) -> Transform:
    means = reader.read((bands,), _MEAN_CLASS)
    bases = []
    for size in (bands, *block.axes):
        shifts = BASIS_BITS + np.cumsum(reader.read((size,), _SHIFT_CLASS), dtype=np.int32)
        if shifts.min() < 0 or shifts.max() > _UNUSED:
            raise ValueError("its basis is impossible")
        used = shifts < _UNUSED
        entries = reader.read((int(used.sum()), size), _entry_classes(shifts[used], size))
        basis = np.zeros((size, size), np.int32)
        basis[:, used] = entries.T << shifts[used]
        bases.append(basis)
    return Transform(block, means, tuple(bases))


def _entry_classes(shifts: Integers, size: int) -> Integers:
    """The entries of a unit vector are about 1 / sqrt(size)."""
    return UNIT_CLASS + 2 * (BASIS_BITS - shifts[:, np.newaxis]) - size.bit_length() + 1
