"""The forms that values take in a saved model. Each writes a value, and checks it on reading."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eigenlens.model.saved.container import DamageError

LARGEST_WHOLE = 2**62


@dataclass
class Writer:
    arrays: list[Any] = field(default_factory=list)
    offset: int = 0


@dataclass
class Reader:
    arrays: bytes
    taken: int = 0
    """The bytes read so far. Arrays may not share any, so memory is bounded by the file's size."""
    sizes: dict[str, int] = field(default_factory=dict)
    """The length of each named axis, as its first use showed it."""

    def match(self, axis: str, size: int, place: str) -> None:
        if self.sizes.setdefault(axis, size) != size:
            raise DamageError(f"{place} has {size} {axis} instead of {self.sizes[axis]}")


class Form(ABC):
    @abstractmethod
    def write(self, value: Any, writer: Writer) -> Any:
        """The value as JSON holds it."""

    @abstractmethod
    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        """The value again. `place` names it in an error."""


def require(condition: object, place: str, what: str) -> None:
    if not condition:
        raise DamageError(f"{place} is not {what}")


@dataclass(frozen=True)
class Plain(Form):
    """Text, a flag or a number."""

    kind: type
    what: str
    holds: Callable[[Any], bool] = lambda value: True

    def write(self, value: Any, writer: Writer) -> Any:
        return self.kind(value)

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        if self.kind is float and type(stored) is int and abs(stored) < LARGEST_WHOLE:
            stored = float(stored)
        require(type(stored) is self.kind and self.holds(stored), place, self.what)
        return stored


def choice(*choices: str) -> Plain:
    return Plain(str, f"one of {', '.join(choices)}", lambda value: value in choices)


def whole(least: int = 0, most: float = LARGEST_WHOLE) -> Plain:
    return Plain(int, f"a whole number from {least} up", lambda value: least <= value <= most)


TEXT = Plain(str, "text")
FLAG = Plain(bool, "true or false")
NUMBER = Plain(float, "a number", math.isfinite)
SIZE = Plain(float, "a number from 0 up", lambda value: 0 <= value < math.inf)


class NumberOrNaN(Form):
    """JSON has no NaN, so that is null."""

    def write(self, value: Any, writer: Writer) -> Any:
        return None if math.isnan(value) else float(value)

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        return math.nan if stored is None else NUMBER.read(stored, reader, place)


_CELLS: dict[str, Callable[[Any], Any]] = {
    "finite": np.isfinite,
    "finite or NaN": lambda cells: ~np.isinf(cells),
    "from 0 up": lambda cells: (cells >= 0) & (cells < np.inf),
    "above 0": lambda cells: (cells > 0) & (cells < np.inf),
    "within -1 and 1": lambda cells: abs(cells) <= 1 + 1e-6,
}


@dataclass(frozen=True)
class Array(Form):
    """Its axes are named, and axes of one name must be equally long throughout the file."""

    axes: str
    cells: str = "finite"
    kind: str = "<f8"

    def write(self, value: Any, writer: Writer) -> Any:
        # The order in memory decides the order of a product's sums, and so their last bits.
        by_column = value.ndim > 1 and abs(value.strides[0]) < abs(value.strides[-1])
        cells = np.ascontiguousarray(value.T if by_column else value, self.kind)
        stored = {"shape": value.shape, "order": "F" if by_column else "C", "at": writer.offset}
        writer.arrays.append(cells.reshape(-1).view(np.uint8).data)
        writer.offset += cells.nbytes
        return stored

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        shape, order, start = _ARRAY.read(stored, reader, place).values()
        axes = self.axes.split(" x ")
        require(len(shape) == len(axes), place, self.axes)
        for axis, size in zip(axes, shape, strict=True):
            reader.match(axis, size, place)
        count = math.prod(shape)
        reader.taken += 8 * count
        inside = max(reader.taken, start + 8 * count, *shape) <= len(reader.arrays)
        require(inside, place, "within the file")
        cells = np.frombuffer(reader.arrays, self.kind, count, start).astype(self.kind[1:])
        require(_CELLS[self.cells](cells).all(), place, f"all {self.cells}")
        return cells.reshape(shape, order=order)


@dataclass(frozen=True)
class Maybe(Form):
    form: Form

    def write(self, value: Any, writer: Writer) -> Any:
        return None if value is None else self.form.write(value, writer)

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        return None if stored is None else self.form.read(stored, reader, place)


@dataclass(frozen=True)
class Many(Form):
    """A tuple, whose length may be that of a named axis."""

    form: Form
    axis: str | None = None

    def write(self, value: Any, writer: Writer) -> Any:
        return [self.form.write(item, writer) for item in value]

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        require(isinstance(stored, list), place, "a list")
        if self.axis:
            reader.match(self.axis, len(stored), place)
        return tuple(self.form.read(item, reader, place) for item in stored)


@dataclass(frozen=True)
class Pairs(Form):
    """A mapping, as a list of pairs since its keys need not be text. `make` takes a dict."""

    key: Form
    value: Form
    make: Callable[[dict[Hashable, Any]], Any] = dict

    def write(self, value: Any, writer: Writer) -> Any:
        items = dict(value).items()
        return [[self.key.write(key, writer), self.value.write(v, writer)] for key, v in items]

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        paired = isinstance(stored, list) and all(type(p) is list and len(p) == 2 for p in stored)
        require(paired, place, "a list of pairs")
        return self.make(
            {self.key.read(k, reader, place): self.value.read(v, reader, place) for k, v in stored}
        )


@dataclass(frozen=True)
class Record(Form):
    """An object with these attributes, which `make` takes as keywords."""

    make: Callable[..., Any]
    fields: Mapping[str, Form]
    rules: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """What must be true of the fields together."""

    def write(self, value: Any, writer: Writer) -> Any:
        return {
            name: form.write(getattr(value, name), writer) for name, form in self.fields.items()
        }

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        complete = isinstance(stored, dict) and stored.keys() == self.fields.keys()
        require(complete, place, f"a record of {', '.join(self.fields)}")
        value = self.make(
            **{
                name: form.read(stored[name], reader, f"{place}.{name}")
                for name, form in self.fields.items()
            }
        )
        for rule, holds in self.rules.items():
            with np.errstate(all="ignore"):
                if not holds(value):
                    raise DamageError(f"in {place}, it is not true that {rule}")
        return value


@dataclass(frozen=True)
class OneOf(Form):
    """One of several records, under the name of its kind. Axes that it adds are its own."""

    kinds: Mapping[str, Record]

    def write(self, value: Any, writer: Writer) -> Any:
        kind = next(kind for kind, form in self.kinds.items() if form.make is type(value))
        return {kind: self.kinds[kind].write(value, writer)}

    def read(self, stored: Any, reader: Reader, place: str) -> Any:
        known = isinstance(stored, dict) and len(stored) == 1 and stored.keys() <= self.kinds.keys()
        require(known, place, f"one of {', '.join(self.kinds)}")
        ((kind, fields),), shared = stored.items(), dict(reader.sizes)
        value = self.kinds[kind].read(fields, reader, f"{place}.{kind}")
        reader.sizes = shared
        return value


_ARRAY = Record(dict, {"shape": Many(whole()), "order": choice("C", "F"), "at": whole()})
