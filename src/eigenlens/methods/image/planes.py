"""Coding the quantised scores, one plane at a time: one component's score in every block.

Busy blocks have large scores on most components, so the planes already coded tell how large the
next one's scores will be. The contexts here are part of the file format, and use only integers.
"""

import math
from collections.abc import Iterator

import numpy as np

from eigenlens.methods.image.entropy import (
    CLASSES,
    UNIT_CLASS,
    Integers,
    Reader,
    Writer,
    quarter_octaves,
)

type Place = tuple[int, int, int]
"""A plane's band component, vertical component and horizontal component."""

LARGEST_SCORE = 1 << 20
"""Leaves room for differences along three axes, below the coder's limit."""

_LARGEST_CONTEXT = 1 << 13
_GAIN_OFFSET = 128
_GAIN_CLASS, _DIFFERENCE_CLASS = UNIT_CLASS + 2, UNIT_CLASS - 8


def write_planes(scores: Integers, settings: Writer) -> bytes:
    """Code `scores`: three axes of components, then frames x rows x columns of blocks."""
    writer, context = Writer(), _Context(scores.shape[3:])
    gains, differences = [], []
    for place in _coding_order(scores.shape):
        if not scores[place].any():
            gains.append(0)
            continue
        plane, axes = _differenced(scores[place])
        activity = context.activity(place)
        octaves = math.log2(int(np.abs(plane).sum()) / int(activity.sum()))
        gains.append(max(1, round(4 * octaves) + 2 * UNIT_CLASS + _GAIN_OFFSET + 1))
        differences.append(axes)
        writer.write(plane, _classes(activity, gains[-1]))
        context.add(place, plane)
    used = np.array(gains) > 0
    settings.write(np.diff(used.astype(int), prepend=0), _DIFFERENCE_CLASS)
    settings.write(np.diff(np.array(gains)[used], prepend=_GAIN_OFFSET), _GAIN_CLASS)
    settings.write(np.array(differences), _DIFFERENCE_CLASS)
    return writer.finish()


def read_planes(stream: bytes, shape: tuple[int, ...], settings: Reader) -> Integers:
    """The inverse of `write_planes`. Raises ValueError if the stream does not fit `shape`."""
    used = np.cumsum(settings.read((math.prod(shape[:3]),), _DIFFERENCE_CLASS)) > 0
    places = [place for place, is_used in zip(_coding_order(shape), used, strict=True) if is_used]
    gains = _GAIN_OFFSET + np.cumsum(settings.read((len(places),), _GAIN_CLASS))
    differences = settings.read((len(places),), _DIFFERENCE_CLASS)
    if not settings.finished or (gains < 1).any() or (gains > 2 * _GAIN_OFFSET + 64).any():
        raise ValueError("its settings do not fit its size")
    reader, context = Reader(stream), _Context(shape[3:])
    scores = np.zeros(shape, np.int32)
    for place, gain, axes in zip(places, gains.tolist(), differences, strict=True):
        if reader.finished:
            raise ValueError("its scores end early")
        plane = reader.read(shape[3:], _classes(context.activity(place), gain))
        context.add(place, plane)
        for axis in range(3):
            if axes >> axis & 1:
                plane = np.cumsum(plane, axis=axis, dtype=np.int32)
        scores[place] = plane
    if not reader.finished:
        raise ValueError("its scores do not fit its size")
    return scores


def _coding_order(shape: tuple[int, ...]) -> Iterator[Place]:
    """Within each band component, along anti-diagonals: the strongest components come first."""
    bands, down, across = shape[:3]
    cells = sorted(np.ndindex(down, across), key=sum)
    return ((band, row, column) for band in range(bands) for row, column in cells)


def _differenced(plane: Integers) -> tuple[Integers, int]:
    """Take differences along each axis where that makes the plane cheaper; a bit marks each."""

    def cost(values: Integers) -> float:
        return float(np.log1p(np.abs(values), dtype=np.float32).sum())

    axes = 0
    for axis in (0, 2, 1):
        if plane.shape[axis] > 1:
            difference = plane.copy()
            difference.swapaxes(0, axis)[1:] -= plane.swapaxes(0, axis)[:-1]
            # Counting is quicker, and rules out most planes: a lone score becomes two.
            spreads = np.count_nonzero(difference) > 1.2 * np.count_nonzero(plane)
            if not spreads and cost(difference) < 0.95 * cost(plane):
                plane, axes = difference, axes | 1 << axis
    return plane, axes


def _classes(activity: Integers, gain: int) -> Integers:
    half_octaves = (quarter_octaves(activity) + (gain - _GAIN_OFFSET)) >> 1
    return np.asarray(half_octaves.clip(np.int32(0), np.int32(CLASSES - 1)))


class _Context:
    """The magnitudes of the planes coded so far."""

    def __init__(self, grid: tuple[int, ...]) -> None:
        self._sizes: dict[Place, np.ndarray] = {}
        self._recent = np.zeros(grid, np.int32)
        self._band = 0

    def activity(self, place: Place) -> Integers:
        """For each block, a positive number roughly proportional to its coming magnitude."""
        band, row, column = place
        if band != self._band:
            self._band = band
            self._recent[...] = 0
        own = self._recent.copy()
        for near in (band, row - 1, column), (band, row, column - 1), (band - 1, row, column):
            if near in self._sizes:
                own += np.int32(32) * self._sizes[near]
        activity = 8 * own + 8
        activity[:, 1:] += own[:, :-1]
        activity[:, :-1] += own[:, 1:]
        activity[:, :, 1:] += own[:, :, :-1]
        activity[:, :, :-1] += own[:, :, 1:]
        return activity

    def add(self, place: Place, plane: Integers) -> None:
        sizes: Integers = np.abs(plane)
        np.minimum(sizes, _LARGEST_CONTEXT, out=sizes)
        self._sizes[place] = sizes.astype(np.uint16)
        self._recent += 16 * sizes - ((self._recent + 3) >> 2)
