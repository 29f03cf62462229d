"""Sources of row blocks. They map a function over their blocks and know nothing of PCA."""

import operator
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.data.block import Block, concatenate
from eigenlens.data.progress import tracked
from eigenlens.threads import in_threads

type Step = Callable[[Block], Block]


@dataclass(frozen=True, kw_only=True, eq=False)
class Source(ABC):
    steps: tuple[Step, ...] = ()
    """Applied to each block as it is read, to leave out rows or variables, or to check it."""
    private: bool = False
    """Whether the rows cannot change while we use them, as when they are our own copy."""
    sealed: bool = False
    """Whether a step knows the blocks by their numbers, so that their bounds must stay."""
    threads: int | None = None
    progress: bool | None = None

    distributed: ClassVar[bool] = False
    """Whether rows must stay where they are."""

    @property
    def in_memory(self) -> bool:
        """Whether a pass is cheap, so that an iterative route is worth its many passes."""
        return False

    @property
    @abstractmethod
    def n_blocks(self) -> int: ...

    @property
    @abstractmethod
    def n_rows(self) -> int | None:
        """The rows before any step, if known without reading them."""

    def numbered(self, sizes: Sequence[int] | None = None) -> Self:
        """The same rows, all with labels. `sizes`, the rows in each block, saves counting them."""
        return self

    def with_block_rows(self, rows: int) -> Self:
        """The same rows in blocks of at least this many, if the source has the choice."""
        return self

    def then(self, step: Step) -> Self:
        return replace(self, steps=(*self.steps, step))

    def map[Result](self, function: Callable[[Block], Result]) -> Iterator[Result]:
        """`function` of each block, in order. Blocks may be empty."""
        if self.n_blocks == 1:
            return iter([self._apply(function, 0)])
        results = in_threads(partial(self._apply, function), range(self.n_blocks), self.threads)
        return tracked(results, self.n_blocks, self.progress)

    def reduce[Result](
        self,
        function: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """`function` of each block, merged in order. `merge` must be associative."""
        return reduce(merge, self.map(function))

    def labelled[Result](
        self, function: Callable[[Block], Result]
    ) -> Iterator[tuple[pd.Index, Result]]:
        """As `map`, with each block's row labels."""
        start = 0
        for labels, size, result in self.map(lambda b: (b.labels, len(b), function(b))):
            yield (pd.RangeIndex(start, start + size) if labels is None else labels), result
            start += size

    def evaluate[Result](self, function: Callable[[Block], Result]) -> RowResults[Result]:
        """Keep `function` of each block, to make tables with a row for each observation."""
        return RowResults(list(self.labelled(function)))

    def gather(self) -> Block:
        """All rows as one block."""
        return concatenate(list(self.map(lambda block: block)))

    def on_all_rows[Result](self, function: Callable[[Block], Result]) -> Result:
        """`function` of all rows as one block. On a cluster, a worker runs it."""
        return function(self.gather())

    def sample(self, size: int, seed: int) -> Block:
        """A simple random sample of rows, in their order; all rows if there are no more."""

        def lowest(block: Block, keys: Floats) -> tuple[Block, Floats]:
            if len(keys) <= size:
                return block, keys
            kept = np.sort(np.argpartition(keys, size)[:size])
            return block.rows(kept), keys[kept]

        return self.reduce(
            lambda b: lowest(b, np.random.default_rng([seed, b.number]).random(len(b))),
            lambda a, b: lowest(concatenate([a[0], b[0]]), np.concatenate([a[1], b[1]])),
        )[0]

    def __getstate__(self) -> dict[str, Any]:
        """Steps are often closures, which `pickle` refuses, yet a fit should cross processes."""
        import cloudpickle

        return self.__dict__ | {"steps": cloudpickle.dumps(self.steps)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, steps=pickle.loads(state["steps"]))

    def _load(self, number: int) -> Block:
        """A source whose blocks are read elsewhere overrides `map` and `reduce` instead."""
        raise NotImplementedError

    def _apply[Result](self, function: Callable[[Block], Result], number: int) -> Result:
        return function(after_steps(self._load(number), self.steps))


def after_steps(block: Block, steps: Sequence[Step]) -> Block:
    for step in steps:
        block = step(block)
    return block


def add_each(left: Any, right: Any) -> Any:
    """Merge two tuples of sums."""
    return tuple(a + b for a, b in zip(left, right, strict=True))


@dataclass(frozen=True)
class RowResults[Result]:
    """A result for each block. Tables made of them are pandas, or lazy where the source is Dask."""

    parts: Sequence[Any]

    def table(
        self, pick: Callable[[Result], Floats], columns: Sequence[Hashable] | pd.Index
    ) -> pd.DataFrame:
        return pd.DataFrame(self.array(pick), self._labels(), pd.Index(columns), copy=False)

    def series(self, pick: Callable[[Result], Floats], name: str) -> pd.Series:
        return pd.Series(self.array(pick), self._labels(), name=name, copy=False)

    def array(self, pick: Callable[[Result], Floats]) -> Floats:
        return np.concatenate([pick(result) for _, result in self.parts])

    def total(self, pick: Callable[[Result], Floats]) -> Floats:
        """The sum over blocks of `pick`."""
        return reduce(operator.add, (pick(result) for _, result in self.parts))

    def _labels(self) -> pd.Index:
        first, *others = (labels for labels, _ in self.parts)
        return first.append(others) if others else first.copy()
