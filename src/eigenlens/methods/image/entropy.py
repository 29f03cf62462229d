"""Lossless coding of signed integers, each in a class that says how large it is likely to be.

A magnitude becomes a token, coded with its class's adaptive table, and plain bits. All of this is
part of the file format. The tables are whole numbers that already sum to the coder's total, so no
rounding, on any machine, has a say in what a stored file means.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eigenlens.errors import import_extra

Integers: TypeAlias = NDArray[np.int32]
Classes: TypeAlias = NDArray[np.uint8]

CLASSES = 64
UNIT_CLASS = 20
"""Class c expects magnitudes of about 2^((c - 20) / 2)."""

# Magnitudes 0 to 7 have a token each; from there to 2^24, every octave has two.
_FIRST = np.array([*range(8), *(lead << bits for bits in range(2, 23) for lead in (2, 3))], "i4")
_SPAN = np.diff(_FIRST, append=1 << 24).astype(np.int32)
_TOKENS = len(_FIRST)
_TOTAL = 1 << 24
_COUNT_WEIGHT = 1 << 8
_PRIOR_WEIGHT = 1 << 16
_SHORTEST_RUN, _LONGEST_RUN = 1 << 8, 1 << 18


def quarter_octaves(values: Integers) -> Integers:
    """4 e + the two bits after the leading one, where 2^e <= value < 2^(e + 1) <= 2^24."""
    return (values.astype(np.float32).view(np.int32) >> 21) - 4 * 127


class Writer:
    """Collects arrays of integers below 2^24 in size, and gives them as one stream of bytes."""

    def __init__(self) -> None:
        self._tables = _Tables()
        self._parts: list[tuple[Any, ...]] = []

    def write(self, values: NDArray[Any], classes: NDArray[Any] | int) -> None:
        every_class = np.broadcast_to(classes, values.shape).astype(np.uint8).ravel()
        flat = values.astype(np.int32, copy=False).ravel()
        for run in self._tables.runs(flat.size):
            order, groups = self._tables.sort(every_class[run])
            ordered = flat[run][order]
            nonzero = np.flatnonzero(ordered)
            sizes = np.abs(ordered[nonzero])
            found = np.where(sizes < 8, sizes, (quarter_octaves(sizes) >> 1) + 2)
            tokens = np.zeros(len(ordered), np.uint8)
            tokens[nonzero] = found
            for index, part, model in groups:
                self._parts.append((tokens[part], model))
                self._tables.count(index, tokens[part])
            plain = 2 * (sizes - _FIRST[found]) + (ordered[nonzero] < 0)
            self._parts.append((plain, _library().model.Uniform(), 2 * _SPAN[found]))

    def finish(self) -> bytes:
        # The coder is a stack: what is to be read first goes in last.
        coder = _library().stack.AnsCoder()
        for symbols, *model in reversed(self._parts):
            coder.encode_reverse(symbols.astype(np.int32, copy=False), *model)
        return bytes(coder.get_compressed().astype("<u4").tobytes())


class Reader:
    """Gives back what a `Writer` took, when asked with the same classes in the same order."""

    def __init__(self, stream: bytes) -> None:
        self._tables = _Tables()
        self._coder = _library().stack.AnsCoder(np.frombuffer(stream, "<u4").astype(np.uint32))

    def read(self, shape: tuple[int, ...], classes: NDArray[Any] | int) -> Integers:
        every_class = np.broadcast_to(classes, shape).astype(np.uint8).ravel()
        values = np.zeros(every_class.size, np.int32)
        for run in self._tables.runs(values.size):
            order, groups = self._tables.sort(every_class[run])
            tokens = np.empty(len(order), np.int32)
            for index, part, model in groups:
                tokens[part] = self._coder.decode(model, part.stop - part.start)
                self._tables.count(index, tokens[part])
            nonzero = np.flatnonzero(tokens)
            found = tokens[nonzero]
            plain = self._coder.decode(_library().model.Uniform(), 2 * _SPAN[found])
            values[run][order[nonzero]] = (_FIRST[found] + (plain >> 1)) * (1 - 2 * (plain & 1))
        return values.reshape(shape)

    @property
    def finished(self) -> bool:
        return bool(self._coder.is_empty())


class _Tables:
    """How often each class has given each token so far."""

    def __init__(self) -> None:
        self._weights = _prior().copy()
        self._seen = 0

    def runs(self, count: int) -> Iterator[slice]:
        """The tables change only between runs, which start short so that they learn quickly."""
        start = 0
        while start < count:
            length = min(max(self._seen, _SHORTEST_RUN), _LONGEST_RUN, count - start)
            yield slice(start, start + length)
            self._seen += length
            start += length

    def sort(self, classes: Classes) -> tuple[NDArray[np.intp], list[tuple[int, slice, Any]]]:
        """The order that groups a run by class, and each class with its place and its model."""
        counts = np.bincount(classes)
        present = np.flatnonzero(counts)
        weights = self._weights[present]
        # The library adds 1 to each entry, and has nothing to rescale if the rest is this sum.
        free = _TOTAL - _TOKENS
        tables = weights * free // weights.sum(axis=1, keepdims=True)
        tables[:, 0] += free - tables.sum(axis=1)
        categorical = _library().model.Categorical
        places = pairwise([0, *np.cumsum(counts[present]).tolist()])
        return np.argsort(classes, kind="stable"), [
            (index, slice(*place), categorical(table, perfect=False))
            for index, place, table in zip(
                present.tolist(), places, tables.astype(float), strict=True
            )
        ]

    def count(self, index: int, tokens: NDArray[Any]) -> None:
        self._weights[index] += _COUNT_WEIGHT * np.bincount(tokens, minlength=_TOKENS)


@cache
def _prior() -> NDArray[np.int64]:
    """Each class's starting weights: a geometric law with a heavier tail."""
    one = 1 << 11
    rows = []
    for index in range(CLASSES):
        mean = (2 + index % 2) << (index // 2)
        scale = 7 * mean + 2 * one
        at_least = [
            _PRIOR_WEIGHT * mean * scale**8 // ((mean + one) * (scale + (first - 1) * one) ** 8)
            for first in _FIRST[1:].tolist()
        ]
        rows.append([above - below for above, below in pairwise([_PRIOR_WEIGHT, *at_least, 0])])
    return np.array(rows, np.int64)


@cache
def _library() -> Any:
    return import_extra("constriction", "image").stream
