"""What a route is asked to solve."""

from collections.abc import Callable
from dataclasses import dataclass

from eigenlens.arrays import Floats
from eigenlens.data.scaling import Scaling
from eigenlens.data.source import Source

# A cross-product squares the condition number: below this fraction of the first eigenvalue, it
# no longer gives eight digits.
TRUSTED = 1e-6
# The fraction of the first eigenvalue below which no route can tell a component from rounding.
RESOLUTION = 1e-23


@dataclass(frozen=True, eq=False)
class Rows:
    """Complete rows, which stand for the matrix Z' W Z / divisor."""

    source: Source
    scaling: Scaling
    divisor: float
    count: int
    sparse: bool


@dataclass(frozen=True, eq=False)
class Problem:
    """A symmetric matrix, given outright, by its rows, or both."""

    matrix: Floats | None
    rows: Rows | None
    diagonal: Floats
    noise: Floats
    """The variance that the rounding of the input gives each variable."""
    most: int
    """The highest rank that the shape allows."""
    rough_below: float = 0.0
    """Where `matrix` was multiplied in float32, the least eigenvalue that it gives well."""


class TooRoughError(Exception):
    """An eigenvalue below `rough_below` is needed, so the products must be redone in float64."""


@dataclass(frozen=True)
class Request:
    whole: bool
    """Whether every eigenvalue is needed."""
    most: int
    """An upper bound for `count`."""
    count: Callable[[Floats], int]
    """How many leading components are needed, given the leading eigenvalues so far."""
    fixed: bool = True
    """Whether `count` is always `most`, so that the eigenvalue after them decides nothing."""

    @classmethod
    def leading(cls, count: int, whole: bool = False) -> Request:
        return cls(whole, count, lambda _: count)
