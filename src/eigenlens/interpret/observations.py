"""What a fit says of rows: its own, supplementary ones and new ones."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, is_sparse, may_overflow, ratio
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.new_rows import open_new_rows
from eigenlens.data.opening import as_frame
from eigenlens.data.source import RowResults, Source
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.labels import View
from eigenlens.model import projection
from eigenlens.model.projection import Projected
from eigenlens.model.record import Model
from eigenlens.options import ReadOptions
from eigenlens.words import counted, named


@dataclass(frozen=True, eq=False, repr=False)
class Projection(View):
    """Rows placed on the retained components. Tables of Dask input are lazy Dask collections."""

    _source: Source
    notes: tuple[str, ...] = ()
    """What was skipped or interpreted in reading new rows."""

    @property
    def scores(self) -> pd.DataFrame:
        """Rows x components: the scaled rows times the eigenvectors."""
        return self._table(lambda rows: rows.scores)

    @property
    def standardized_scores(self) -> pd.DataFrame:
        """Scores of variance 1: without pair weights, score / the root of the eigenvalue."""
        model = self._model
        return self._table(lambda rows: projection.standardized(model, rows.scores))

    @property
    def cos2(self) -> pd.DataFrame:
        """The part of each row that a component shows: score² / squared distance."""
        return self._table(row_cos2)

    @property
    def squared_distances(self) -> pd.Series:
        """Each row's squared distance from the centre, in scaled units."""
        return self._projected.series(lambda rows: rows.squared_distances, "squared_distance")

    @property
    def t2(self) -> pd.Series:
        """Hotelling's distance within the retained components: the sum of score² / eigenvalue.

        Pair weights make the scores correlated, and then their covariance matrix is used.
        """
        model = self._model
        return self._projected.series(lambda rows: projection.t2(model, rows.scores), "t2")

    @property
    def q(self) -> pd.Series:
        """The squared residual outside the retained components, over the observed cells."""
        return self._projected.series(lambda rows: rows.q, "q")

    @property
    def residuals(self) -> pd.DataFrame:
        """Rows x variables: what the retained components leave, in scaled units; NaN in gaps."""
        return self._cells(projection.residuals)

    @property
    def completed(self) -> pd.DataFrame:
        """Rows x variables: the data in original units, with any gaps filled."""
        return self._cells(projection.completed)

    @cached_property
    def _projected(self) -> RowResults[Projected]:
        _require_room(self._source, 2 * self._model.n_components + 4)
        return self._source.evaluate(partial(projection.project, self._model))

    def _table(self, pick: Callable[[Projected], Floats]) -> pd.DataFrame:
        return self._projected.table(pick, self._model.component_names())

    def _cells(self, function: Callable[[Model, Block], Floats]) -> pd.DataFrame:
        _require_room(self._source, 2 * len(self._model.variables))
        cells = self._source.evaluate(partial(function, self._model))
        return cells.table(lambda values: values, self._variable_index.copy())


@dataclass(frozen=True, eq=False, repr=False)
class Observations(Projection):
    """The fitted rows on the retained components."""

    @property
    def contributions(self) -> pd.DataFrame:
        """Each row's part in a component: weight x score², over the sum. Columns sum to 1."""
        return self._table(partial(row_contributions, self._sums_of_squares))

    @cached_property
    def _sums_of_squares(self) -> Floats:
        return self._projected.total(lambda rows: rows.weights @ np.square(rows.scores))


@may_overflow
def row_cos2(rows: Projected) -> Floats:
    return np.square(rows.scores) * ratio(np.ones(1), rows.squared_distances)[:, None]


def row_contributions(sums_of_squares: Floats, rows: Projected) -> Floats:
    return np.square(rows.scores) / sums_of_squares * rows.weights[:, None]


def project_new(analysis: Analysis, data: Any, options: ReadOptions) -> Projection:
    projection.require_centres(analysis.model)
    schema = analysis.model.basis.schema
    source, notes = open_new_rows(data, schema, options, analysis.options.threads)
    if source.in_memory:
        notes += _empty_row_notes(source)
    result = Projection(analysis, source, notes)
    if source.private:
        # Small input is projected at once, so that a bad cell is reported by the call that gave it.
        _ = result._projected
    return result


def reconstruct_rows(rows: Projection) -> pd.DataFrame:
    model = rows._model
    columns = _restored_columns(model)
    _require_room(rows._source, 2 * len(columns))
    return rows._projected.table(lambda part: _restored(model, part.scores), columns)


def scores_by_name(scores: Any, names: list[Hashable]) -> Any:
    """Scores that have names as a frame with these columns, and any others as they are."""
    frame = scores.to_frame().T if isinstance(scores, pd.Series) else as_frame(scores)
    if frame is None:
        return scores
    if set(names) & set(frame.columns):
        if absent := [name for name in names if name not in frame.columns]:
            raise InputError(f"The scores lack {named(absent)}. Give a column for each component.")
        return frame[names]
    if not all(map(_may_be_unrotated, frame.columns)):
        raise InputError(
            f"The scores are those of {named(frame.columns)}, not {named(names)}. Rotated scores "
            "cannot stand in for these; if only the names differ, pass their to_numpy()."
        )
    return frame


def reconstruct_scores(model: Model, scores: Any) -> pd.DataFrame:
    projection.require_centres(model)
    names = model.component_names()
    if hasattr(scores, "map_partitions"):
        return scores.map_partitions(partial(reconstruct_scores, model))
    scores = scores_by_name(scores, names)
    try:
        values = np.atleast_2d(np.asarray(scores, dtype=np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores must be numbers: {error}.") from error
    if values.ndim != 2 or values.shape[1] != len(names) or not np.isfinite(values).all():
        raise InputError(
            f"The scores must be finite numbers in {counted(len(names), 'column')}, for "
            f"{named(names)}, but their shape is {values.shape}."
        )
    labels = scores.index if isinstance(scores, pd.DataFrame) else None
    return pd.DataFrame(_restored(model, values), labels, _restored_columns(model), copy=False)


def _may_be_unrotated(name: Hashable) -> bool:
    """Columns that merely count, or have the names that a fit had before it was renamed."""
    return bool(re.fullmatch(r"(?i)(pca?|column_)?\d+", str(name)))


def _empty_row_notes(source: Source) -> tuple[str, ...]:
    def empty_labels(block: Block) -> list[Hashable]:
        if is_sparse(block.values):
            return []
        suspects = np.flatnonzero(np.isnan(block.values[:, 0]))
        return [block.label(row) for row in suspects[np.isnan(block.values[suspects]).all(axis=1)]]

    labels = source.reduce(empty_labels)
    note = (
        f"No values in {counted(len(labels), 'row')}: {named(labels)}. Such a row is placed at "
        "the mean, and its scores, t2 and q say nothing about it."
    )
    return (note,) if labels else ()


def _restored_columns(model: Model) -> list[Hashable]:
    schema = model.basis.schema
    return [name for name in schema.columns if not np.isnan(schema.set_aside.get(name, 0))]


def _restored(model: Model, scores: Floats) -> Floats:
    """The variables, with the constant columns back in their places."""
    values, set_aside = projection.reconstruct(model, scores), model.basis.schema.set_aside
    if not set_aside:
        return values
    constants = np.array([set_aside.get(name, np.nan) for name in _restored_columns(model)])
    result = np.tile(constants, (len(scores), 1))
    result[:, np.isnan(constants)] = values
    return result


def _require_room(source: Source, columns: int) -> None:
    if not source.distributed:
        remedy = "Write the scores to a file instead, or pass the data as a Dask collection."
        require_memory(8.0 * (source.n_rows or 0) * columns, "A table of every row", remedy)
