"""Rows in Dask collections. Workers read and reduce their own partitions."""

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, is_sparse
from eigenlens.data.block import Block, concatenate
from eigenlens.data.guesses import has_own_index
from eigenlens.data.layout import FrameLayout
from eigenlens.data.long_integers import float_rows
from eigenlens.data.progress import tracked
from eigenlens.data.source import RowResults, Step, after_steps
from eigenlens.data.streamed import CountedSource
from eigenlens.data.table import Check, Part
from eigenlens.errors import InputError, import_extra
from eigenlens.threads import blas_limit, thread_count
from eigenlens.words import quoted

MERGED_AT_ONCE = 8
FIRST_ROWS = 1000
CONNECT_SECONDS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class DaskSource(CountedSource):
    partitions: Sequence[Any]
    """A delayed value for each block."""
    to_block: Callable[[Any, int, int | None], Block]
    """Makes a block of a partition's value, its number and its start."""
    scheduler: str | None = None
    """Its address. Without one, Dask's current scheduler does the work."""
    check: Check | None = None
    """Made of the partitions' values in the first pass, the one before the rows are counted."""

    distributed: ClassVar[bool] = True

    @property
    def n_blocks(self) -> int:
        return len(self.partitions)

    def reduce[Result](
        self,
        function: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        results, merged = self._delayed(function), _delayed(partial(_merged, merge))
        leaves = results
        while len(results) > 1:
            starts = range(0, len(results), MERGED_AT_ONCE)
            results = [merged(*results[start : start + MERGED_AT_ONCE]) for start in starts]
        if self.check is not None and self.starts is None:
            findings = map(
                _delayed(self.check.look), self.partitions, range(self.n_blocks), strict=True
            )
            verdict = _delayed(self.check.judge)(list(findings))
            results = [_delayed(lambda result, _: result)(results[0], verdict)]
        if self.scheduler is None:
            return self._computed(results)[0]  # type: ignore[no-any-return]
        # Each partition's future is let go once it is counted, so that the workers can free it.
        client = _client(self.scheduler)
        root, *futures = client.compute([*results, *leaves])
        finished = import_extra("distributed", "dask").as_completed(futures, loop=client.loop)
        del futures
        for _ in tracked(finished, len(leaves), self.progress):
            if root.done():
                break
        return root.result()  # type: ignore[no-any-return]

    def map[Result](self, function: Callable[[Block], Result]) -> Iterator[Result]:
        """The results come to this process a few at a time."""
        results, step = self._delayed(function), 2 * thread_count(self.threads)
        batches = (results[start : start + step] for start in range(0, len(results), step))
        arriving = (result for batch in batches for result in self._computed(batch))
        return tracked(arriving, len(results), self.progress)

    def evaluate[Result](self, function: Callable[[Block], Result]) -> RowResults[Result]:
        source = self.numbered()
        return LazyRowResults(source._delayed(lambda block: (block.labels, function(block))))

    def on_all_rows[Result](self, function: Callable[[Block], Result]) -> Result:
        joined = _delayed(lambda *blocks: function(concatenate(blocks)))
        return self._computed([joined(*self._delayed(lambda block: block))])[0]  # type: ignore[no-any-return]

    def _computed(self, tasks: Sequence[Any]) -> tuple[Any, ...]:
        if self.scheduler is not None:
            return _computed(tasks, scheduler=_client(self.scheduler))
        return _computed(tasks, **({} if self.threads is None else {"num_workers": self.threads}))

    def _delayed(self, function: Callable[[Block], Any]) -> list[Any]:
        task = _delayed(partial(_applied, self.to_block, self.steps, function))
        return [
            task(partition, number, self._start(number))
            for number, partition in enumerate(self.partitions)
        ]


@dataclass(frozen=True)
class LazyRowResults[Result](RowResults[Result]):
    """Each part is a delayed pair of labels and result."""

    def table(
        self, pick: Callable[[Result], Floats], columns: Sequence[Hashable] | pd.Index
    ) -> pd.DataFrame:
        return self._collection(lambda rows: rows.table(pick, columns))

    def series(self, pick: Callable[[Result], Floats], name: str) -> pd.Series:
        return self._collection(lambda rows: rows.series(pick, name))

    def array(self, pick: Callable[[Result], Floats]) -> Floats:
        return np.concatenate(_computed(self._each(lambda rows: rows.array(pick))))

    def total(self, pick: Callable[[Result], Floats]) -> Floats:
        return np.asarray(sum(_computed(self._each(lambda rows: rows.total(pick)))))

    def _each(self, make: Callable[[RowResults[Result]], Any]) -> list[Any]:
        return list(map(_delayed(lambda part: make(RowResults([part]))), self.parts))

    def _collection(self, make: Callable[[RowResults[Result]], Any]) -> Any:
        parts = self._each(make)
        empty = _computed([_delayed(lambda table: table.iloc[:0])(parts[0])])[0]
        frames = import_extra("dask.dataframe", "dask")
        return frames.from_delayed(parts, meta=empty, verify_meta=False)


def array_partitions(array: Any) -> DaskSource:
    """Any chunking: the chunks that share rows are joined on a worker."""
    grid, lengths = array.to_delayed(), array.chunks[0]
    rows = [row[0] if len(row) == 1 else _delayed(_side_by_side)(*row) for row in grid]
    source = DaskSource(partitions=rows, to_block=_array_block)
    return source if np.isnan(lengths).any() else source.numbered(lengths)


def frame_partitions(frame: Any, layout: FrameLayout) -> DaskSource:
    layout = replace(layout, own_index=layout.own_index or frame.known_divisions)
    return _table_partitions(frame[layout.columns].to_delayed(), layout, None)


def file_partitions(parts: Sequence[Part], layout: FrameLayout, scheduler: str) -> DaskSource:
    partitions = [_delayed(partial(part, layout.columns))() for part in parts]
    return _table_partitions(partitions, layout, scheduler)


def _table_partitions(frames: Any, layout: FrameLayout, scheduler: str | None) -> DaskSource:
    check = layout if layout.checks else None
    return DaskSource(partitions=frames, to_block=layout.block, scheduler=scheduler, check=check)


def on_first_rows[Result](
    frame: Any,
    function: Callable[[pd.DataFrame, Sequence[pd.DataFrame]], Result],
    also: Sequence[int] = (),
) -> Result:
    """`function` of the head of a Dask DataFrame and of the partitions `also`, run on a worker."""
    partitions = frame.to_delayed()
    heads = [_delayed(lambda rows: rows.iloc[:FIRST_ROWS])(part) for part in partitions]

    def attempt(last: bool, frames: list[pd.DataFrame], others: list[pd.DataFrame]) -> list[Result]:
        # The row numbers of partitions read from files each start again at 0.
        head = pd.concat(frames, ignore_index=not any(map(has_own_index, frames)))
        head = head.iloc[:FIRST_ROWS]
        return [function(head, others)] if last or len(head) == FIRST_ROWS else []

    found: list[Result] = []
    count, others = 1, [partitions[number] for number in also]
    while not found:
        found = _computed([_delayed(attempt)(count >= len(heads), heads[:count], others)])[0]
        count *= 8
    return found[0]


def _array_block(values: Any, number: int, start: int | None) -> Block:
    if is_sparse(values):
        values = float_rows(values)
    elif isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    block = Block(values, None, number=number)
    return (
        block
        if start is None
        else replace(block, positions=pd.RangeIndex(start, start + len(block)))
    )


def _side_by_side(*chunks: Any) -> Any:
    if is_sparse(chunks[0]):
        from scipy.sparse import hstack

        return hstack(chunks)
    return np.concatenate(chunks, axis=1)


def _applied[Result](
    to_block: Callable[[Any, int, int | None], Block],
    steps: Sequence[Step],
    function: Callable[[Block], Result],
    partition: Any,
    number: int,
    start: int | None,
) -> Result:
    with blas_limit(1):
        return function(after_steps(to_block(partition, number, start), steps))


def _merged[Result](merge: Callable[[Result, Result], Result], *results: Result) -> Result:
    return reduce(merge, results)


def _delayed(function: Callable[..., Any]) -> Any:
    return import_extra("dask", "dask").delayed(function, pure=False, traverse=False)


def _computed(tasks: Sequence[Any], **settings: Any) -> tuple[Any, ...]:
    return import_extra("dask", "dask").compute(*tasks, **settings)  # type: ignore[no-any-return]


@cache
def _client(address: str) -> Any:
    try:
        client = import_extra("distributed", "dask").Client
        return client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"No Dask scheduler answers at {quoted(address)}: {error}.") from error
