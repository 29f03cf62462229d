"""The rows that figures draw: all, or a seeded sample and the extreme ones, from one pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Indices, Mask
from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.run import keeping
from eigenlens.interpret.overview import along_with_overviews
from eigenlens.model.projection import Projected
from eigenlens.model.record import Model
from eigenlens.present.figures.style import all_escaped

SAMPLE_SIZE = 3000
EXTREMES_OF_A_KIND = 8
MOST_AXES = 5
"""How many components a report offers as axes."""


@dataclass(frozen=True, eq=False)
class Cloud:
    """Some of the fitted rows, in their order."""

    scores: Floats
    """Rows x components: the retained ones, and maybe more."""
    squared_distances: Floats
    weights: Floats
    labels: pd.Index
    columns: pd.DataFrame
    """The supplementary columns."""
    places: Indices
    """Each row's place among all the fitted rows, from 0."""
    positions: Indices
    """And its place in the input, which also counts the rows that were set aside."""
    sampled: Mask
    """False for a row that is here only because it is extreme."""
    n_rows: int
    """How many fitted rows there are."""
    n_axes: int = MOST_AXES
    """On how many of the leading components the extreme rows were sought."""

    @property
    def remark(self) -> str:
        if len(self.places) == self.n_rows:
            return ""
        return (
            f"A random {self.sampled.sum():,} of the {self.n_rows:,} rows are drawn, "
            f"and {(~self.sampled).sum():,} more that are extreme."
        )

    @cached_property
    def names(self) -> NDArray[np.object_]:
        """The labels, escaped."""
        return np.array(all_escaped(self.labels.tolist()), dtype=object)


_CLOUDS: WeakKeyDictionary[Analysis, Cloud] = WeakKeyDictionary()
_WIDER: WeakKeyDictionary[Analysis, dict[int, Analysis]] = WeakKeyDictionary()


def axis_count(model: Model) -> int:
    """How many components can be offered as axes at little cost."""
    values, vectors = model.spectrum.eigenvalues, model.spectrum.eigenvectors
    return min(MOST_AXES, max(vectors.shape[1], min(len(values), 2)))


def reaching(analysis: Analysis, count: int) -> Analysis:
    """The fit with at least `count` components. Computing more may take a refit, so it is kept."""
    if count <= analysis.model.n_components:
        return analysis
    wider, count = _WIDER.setdefault(analysis, {}), max(count, axis_count(analysis.model))
    if count not in wider:
        wider[count] = keeping(analysis, count)
    return wider[count]


def cloud_of(analysis: Analysis, count: int = 1) -> Cloud:
    """The rows to draw, on the retained components and on at least the first `count`."""
    known = _CLOUDS.get(analysis)
    if known is None or known.n_axes < count:
        _CLOUDS[analysis] = known = _gather(analysis, max(count, axis_count(analysis.model)))
    return known


def in_cloud(
    cloud: Cloud, source: Source, function: Callable[[Block], NDArray[Any]]
) -> NDArray[Any]:
    """`function` of the cloud's rows, which are among those of `source`."""
    positions = cloud.positions

    def picked(block: Block) -> list[NDArray[Any]]:
        drawn = np.isin(np.asarray(block.positions), positions)
        return [function(block.rows(np.flatnonzero(drawn)))]

    return np.concatenate(source.reduce(picked))


@dataclass(frozen=True, eq=False)
class _Candidates:
    numbers: Floats
    """Rows x (random key, place, position, weight, squared distance, t2, q, then the scores)."""
    columns: pd.DataFrame
    n_rows: int
    n_axes: int

    def __add__(self, other: _Candidates) -> _Candidates:
        later = other.numbers.copy()
        later[:, 1] += self.n_rows
        numbers = np.concatenate([self.numbers, later])
        kept = _worth_keeping(numbers, self.n_axes)
        frames = [part.columns for part in (self, other) if part.n_rows] or [self.columns]
        columns = pd.concat(frames).iloc[kept]
        return _Candidates(numbers[kept], columns, self.n_rows + other.n_rows, self.n_axes)


def _gather(analysis: Analysis, count: int) -> Cloud:
    analysis.require_rows("A figure of the rows")
    wider = reaching(analysis, count)
    look = partial(_candidates, wider.model, analysis.model.n_components, count)
    found = along_with_overviews([analysis, wider], look)
    keys, places, positions, weights, distances = found.numbers[:, :5].T
    return Cloud(
        found.numbers[:, 7:],
        distances,
        weights,
        found.columns.index,
        found.columns,
        places.astype(np.intp),
        positions.astype(np.intp),
        keys <= np.sort(keys)[:SAMPLE_SIZE][-1],
        found.n_rows,
        count,
    )


def _candidates(
    model: Model, retained: int, n_axes: int, block: Block, rows: Projected
) -> _Candidates:
    squares = np.square(rows.scores)
    random = np.random.default_rng([model.basis.method.seed, block.number])
    numbers = np.empty((len(block), 7 + model.n_components), order="F")
    numbers[:, 0] = random.random(len(block))
    numbers[:, 1], numbers[:, 2] = np.arange(len(block)), np.asarray(block.positions)
    numbers[:, 3], numbers[:, 4] = rows.weights, rows.squared_distances
    numbers[:, 5] = squares[:, :retained] @ (1 / model.eigenvalues[:retained])
    numbers[:, 6] = rows.q + squares[:, retained:].sum(axis=1)
    numbers[:, 7:] = rows.scores
    kept = _worth_keeping(numbers, n_axes)
    labels: Any = block.labels
    extras = pd.DataFrame(index=kept) if block.extras is None else block.extras.iloc[kept]
    return _Candidates(numbers[kept], extras.set_axis(labels[kept]), len(block), n_axes)


def _worth_keeping(numbers: Floats, n_axes: int) -> Indices:
    """The rows with the lowest keys, and those that lead in t2, in q or at an end of an axis."""
    if len(numbers) <= SAMPLE_SIZE:
        return np.arange(len(numbers))
    kept = [np.argpartition(numbers[:, 0], SAMPLE_SIZE)[:SAMPLE_SIZE]]
    for lowest_first in (*-numbers[:, 5 : 7 + n_axes].T, *numbers[:, 7 : 7 + n_axes].T):
        kept.append(np.argpartition(lowest_first, EXTREMES_OF_A_KIND)[:EXTREMES_OF_A_KIND])
    return np.unique(np.concatenate(kept))
