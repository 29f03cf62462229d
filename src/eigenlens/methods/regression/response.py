"""The response beside the fitted rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, dense
from eigenlens.data.block import Block
from eigenlens.data.per_row import with_extra
from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.options import is_name
from eigenlens.words import quoted, suggestion

_COLUMN = "response"


@dataclass(frozen=True, eq=False)
class Response:
    name: Hashable
    source: Source
    """The rows that have results. `response_of` reads a block's response."""


def open_response(analysis: Analysis, y: Any) -> Response:
    """`y` names a supplementary column, or gives a value for each row."""
    training = analysis.require_rows("A regression")
    y = training.dataset.per_row(y, "y")
    name = getattr(y, "name", None)
    if is_name(y):
        name = _column(analysis, y)
        if name not in training.dataset.codes:
            return Response(name, training.source.then(partial(_as_numbers, name, name)))
        y = training.dataset.codes[name].to_numpy()
    name = "y" if name is None or name == "" else name
    source = with_extra(training.source, _COLUMN, y, "y", float)
    return Response(name, source.then(partial(_as_numbers, _COLUMN, name)))


def response_of(block: Block) -> Floats:
    """NaN where a row has none."""
    return block.extra(_COLUMN).to_numpy()  # type: ignore[no-any-return]


def answering_weights(block: Block) -> Floats:
    """The rows' weights, but 0 for those without a response."""
    return np.where(np.isnan(response_of(block)), 0.0, block.row_weights())


def refuse_analysed(analysis: Analysis, response: Response, mean: float, within: float) -> None:
    """Refuse values that are one of the variables, which can only be one of about this mean."""
    model = analysis.model
    near = np.flatnonzero(abs(model.basis.statistics.mean - mean) <= within)
    if len(near):
        for place in response.source.reduce(partial(_equal_variables, near), np.intersect1d)[:1]:
            raise InputError(_already_analysed(model.variables[place]))


def _equal_variables(suspects: Indices, block: Block) -> Indices:
    y = response_of(block)
    answering = np.flatnonzero(~np.isnan(y))
    # A few rows clear nearly every suspect.
    for rows in (answering[np.argsort(-abs(y[answering[:1000]]))[:8]], answering):
        if len(suspects):
            values = dense(block.values[rows][:, suspects])
            suspects = suspects[(values == y[rows, None]).all(axis=0)]
    return suspects


def _already_analysed(name: Hashable) -> str:
    return (
        f"The response {quoted(name)} is also an analysed variable, so it would predict itself. "
        f"Fit again with supplementary=[{name!r}]."
    )


def _column(analysis: Analysis, wanted: Hashable) -> Hashable:
    roles = analysis.require_rows("A regression").dataset.roles
    for name in roles.variables:
        if str(name) == str(wanted):
            raise InputError(_already_analysed(name))
    for name in roles.extras:
        if str(name) == str(wanted):
            return name
    hint = f" {suggestion(wanted, roles.extras)}" if roles.extras else ""
    raise InputError(
        f"The response {quoted(wanted)} is not a supplementary column.{hint} Name it in "
        "supplementary when you fit, or pass its values."
    )


def _as_numbers(column: Hashable, name: Hashable, block: Block) -> Block:
    """The block with the response as its only supplementary column."""
    cells = block.extra(column)
    if cells.dtype.kind not in "iufb":
        flags = cells.astype(str).str.lower().map({"true": 1.0, "false": 0.0})
        numbers = pd.to_numeric(cells.astype(object), errors="coerce").astype(float).fillna(flags)
        for row in np.flatnonzero(numbers.isna() & cells.notna())[:1]:
            raise InputError(
                f"The response {quoted(name)} must be numbers, but row {quoted(block.label(row))} "
                f"holds {quoted(cells.iloc[row])}. Code it as numbers, or choose another column."
            )
        cells = numbers
    values = cells.to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(abs(values) > 1e150)[:1]:
        raise InputError(
            f"The response {quoted(name)} is {values[row]:g} in row {quoted(block.label(row))}, "
            "which is too large to square. Mend it, or change the units."
        )
    return replace(block, extras=pd.DataFrame({_COLUMN: values}))
