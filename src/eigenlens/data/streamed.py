"""Rows that are read from a file part by part, in each pass anew."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Self

from eigenlens.data.block import Block
from eigenlens.data.layout import FrameLayout
from eigenlens.data.source import Source
from eigenlens.data.table import Part


@dataclass(frozen=True, kw_only=True, eq=False)
class CountedSource(Source):
    """A source that learns the lengths of its blocks only by reading them."""

    starts: tuple[int, ...] | None = None
    """The position of each block's first row, and lastly the number of rows."""

    @property
    def n_rows(self) -> int | None:
        return None if self.starts is None else self.starts[-1]

    def numbered(self, sizes: Sequence[int] | None = None) -> Self:
        if self.starts is not None:
            return self
        if sizes is None:
            sizes = replace(self, steps=()).reduce(lambda block: [len(block)])
        return replace(self, starts=tuple(accumulate(sizes, initial=0)))

    def _start(self, number: int) -> int | None:
        return None if self.starts is None else self.starts[number]


@dataclass(frozen=True, kw_only=True, eq=False)
class StreamedSource(CountedSource):
    parts: Sequence[Part]
    layout: FrameLayout
    findings: list[Any] | None = None
    """Where the first pass, the one before the rows are counted, puts what the checks find."""

    @property
    def n_blocks(self) -> int:
        return len(self.parts)

    def map[Result](self, function: Callable[[Block], Result]) -> Iterator[Result]:
        if self.starts is not None or not self.layout.checks:
            yield from super().map(function)
            return
        findings: list[Any] = [None] * self.n_blocks
        yield from Source.map(replace(self, findings=findings), function)
        self.layout.judge(findings)

    def _load(self, number: int) -> Block:
        frame = self.parts[number](self.layout.columns)
        if self.findings is not None:
            self.findings[number] = self.layout.look(frame, number)
        return self.layout.block(frame, number, self._start(number))
