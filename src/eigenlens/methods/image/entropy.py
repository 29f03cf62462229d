"""Lossless coding of signed integers, each in a class that says how large it is likely to be.

A magnitude becomes a token, coded with its class's adaptive table, and plain bits. All of this is
part of the file format. The tables are whole numbers that already sum to the coder's total, so no
rounding, on any machine, has a say in what a stored file means.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlens.arrays import Indices
from eigenlens.errors import import_extra

type Integers = NDArray[np.int32]
type Classes = NDArray[np.uint8]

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
        flat = values.astype(np.int32, copy=False).ravel()
        for run in self._tables.runs(values.shape, classes):
            ordered = flat[run.part].take(run.order)
            nonzero = np.flatnonzero(ordered != 0)
            signed = ordered[nonzero]
            sizes = np.abs(signed)
            found = np.where(sizes < 8, sizes, (quarter_octaves(sizes) >> 1) + 2)
            tokens = np.zeros(len(ordered), np.uint8)
            tokens[nonzero] = found
            self._parts += [(tokens[start:stop], model) for start, stop, model in run.groups]
            plain = 2 * (sizes - _FIRST[found]) + (signed < 0)
            self._parts.append((plain, _library().model.Uniform(), 2 * _SPAN[found]))
            self._tables.count(run, nonzero, found)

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
        values, decode = np.zeros(math.prod(shape), np.int32), self._coder.decode
        for run in self._tables.runs(shape, classes):
            tokens = np.concatenate(
                [decode(model, stop - start) for start, stop, model in run.groups]
            )
            nonzero = np.flatnonzero(tokens != 0)
            found = tokens[nonzero]
            plain = decode(_library().model.Uniform(), 2 * _SPAN[found])
            signed = (_FIRST[found] + (plain >> 1)) * (1 - 2 * (plain & 1))
            values[run.part][run.order[nonzero]] = signed
            self._tables.count(run, nonzero, found)
        return values.reshape(shape)

    @property
    def finished(self) -> bool:
        return bool(self._coder.is_empty())


class _Run(NamedTuple):
    part: slice
    """Of the flattened array."""
    order: Indices
    """Sorts the part by class."""
    classes: Classes
    """In that order."""
    counts: Indices
    """Of every class."""
    groups: list[tuple[int, int, Any]]
    """For each class that occurs: where it starts and stops in that order, and its model."""


class _Tables:
    """How often each class has given each token so far."""

    def __init__(self) -> None:
        self._weights = _prior().copy()
        self._seen = 0

    def runs(self, shape: tuple[int, ...], classes: NDArray[Any] | int) -> Iterator[_Run]:
        """The tables change only between runs, which start short so that they learn quickly."""
        flat, start = np.full(shape, classes, np.uint8).ravel(), 0
        while start < len(flat):
            length = min(max(self._seen, _SHORTEST_RUN), _LONGEST_RUN, len(flat) - start)
            yield self._run(flat, slice(start, start + length))
            self._seen += length
            start += length

    def count(self, run: _Run, nonzero: Indices, tokens: NDArray[Any]) -> None:
        """Learn from a run, given the places of its tokens other than 0, and those tokens."""
        cells = run.classes[nonzero] * np.intp(_TOKENS) + tokens
        counts = np.bincount(cells, minlength=self._weights.size).reshape(self._weights.shape)
        counts[:, 0] = run.counts - counts.sum(axis=1)
        self._weights += _COUNT_WEIGHT * counts

    def _run(self, classes: Classes, part: slice) -> _Run:
        order = classes[part].argsort(kind="stable")
        ordered = classes[part].take(order)
        edges = ordered.searchsorted(np.arange(CLASSES + 1, dtype=np.uint8))
        counts = edges[1:] - edges[:-1]
        present = counts.nonzero()[0]
        weights = self._weights[present]
        # The library adds 1 to each entry, and has nothing to rescale if the rest is this sum.
        free = _TOTAL - _TOKENS
        tables = weights * free // weights.sum(axis=1, keepdims=True)
        tables[:, 0] += free - tables.sum(axis=1)
        categorical = _library().model.Categorical
        models = [categorical(table, perfect=False) for table in tables.astype(float)]
        groups = zip(edges[present].tolist(), edges[present + 1].tolist(), models, strict=True)
        return _Run(part, order, ordered, counts, list(groups))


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
