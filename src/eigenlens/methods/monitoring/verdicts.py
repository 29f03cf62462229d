"""Judging a block of rows. No row's verdict depends on any other row."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.arrays import Floats, Mask, dense, may_overflow
from eigenlens.data.block import Block
from eigenlens.methods.monitoring.incomplete import gaps_in
from eigenlens.methods.monitoring.limits import Limits
from eigenlens.model import projection
from eigenlens.model.projection import Projected
from eigenlens.model.record import Model

COLUMNS = ("t2", "q", "t2_alarm", "q_alarm")
# A constant that went through float32, or was worked out by another sum, has not moved.
SAME_CONSTANT = 1e-7


@dataclass(frozen=True, eq=False)
class Verdicts:
    t2: Floats
    q: Floats
    t2_limits: Floats
    """For each row: one with gaps has limits of its own."""
    q_limits: Floats
    with_gaps: int
    """The rows that have some values, but not all."""
    empty_rows: int
    moved: Mask
    """Rows x the model's set-aside columns: where a constant has another value."""

    @property
    def t2_alarm(self) -> Mask:
        return self.t2 > self.t2_limits

    @property
    def q_alarm(self) -> Mask:
        """A constant that moves has left the components too."""
        alarm: Mask = (self.q > self.q_limits) | self.moved.any(axis=1)
        return alarm

    def columns(self) -> dict[str, Floats | Mask]:
        """The `COLUMNS` of a monitoring table."""
        return {name: getattr(self, name) for name in COLUMNS}


def judge(limits: Limits, block: Block, rows: Projected | None = None) -> Verdicts:
    """The verdicts on a block. `rows`, its projection, saves computing that again."""
    model = limits.model
    rows = rows or projection.project(model, block)
    t2_limits, q_limits = np.full(len(block), limits.t2), np.full(len(block), limits.q)
    incomplete, empty = gaps_in(block)
    if len(incomplete):
        t2_limits[incomplete], q_limits[incomplete] = limits.with_gaps(empty)
    # A sensor's fault code may be the largest float. It overflows, and NaN would raise no alarm.
    t2, q = (np.where(np.isnan(d), np.inf, d) for d in (projection.t2(model, rows.scores), rows.q))
    blank = int(empty.all(axis=1).sum())
    return Verdicts(
        t2, q, t2_limits, q_limits, len(incomplete) - blank, blank, _moved(model, block)
    )


def verdict_columns(limits: Limits, block: Block, rows: Projected) -> dict[Hashable, Any]:
    """For a file of scores."""
    return dict(judge(limits, block, rows).columns().items())


@may_overflow
def t2_parts(model: Model, block: Block) -> Floats:
    """Rows x variables: z * (V Λ⁻¹ t). A variable that holds a row back has a negative part."""
    scaling = model.basis.scaling
    scaled = scaling.apply(block.values)
    if len(incomplete := gaps_in(block)[0]):
        scaled[incomplete] = scaling.apply(projection.completed(model, block.rows(incomplete)))
    scores = projection.project(model, block).scores
    return scaled * ((scores / model.eigenvalues) @ model.eigenvectors.T)  # type: ignore[no-any-return]


@may_overflow
def q_parts(model: Model, block: Block) -> Floats:
    """Rows x variables: the squared residuals."""
    squares = np.square(projection.residuals(model, block))
    # A gap has no part, and any other NaN comes from an overflow.
    lost = np.isnan(squares)
    squares[lost] = np.where(np.isnan(dense(block.values)[lost]), 0, np.inf)
    return squares


@may_overflow
def _moved(model: Model, block: Block) -> Mask:
    set_aside = model.basis.schema.set_aside
    moved = np.zeros((len(block), len(set_aside)), bool)
    if set_aside and block.extras is not None:
        place = {str(name): j for j, name in enumerate(block.extras.columns)}
        known = np.array([str(name) in place for name in set_aside])
        extras = block.extras.iloc[:, [place[str(n)] for n in set_aside if str(n) in place]]
        constants = np.array(list(set_aside.values()))[known]
        values = extras.to_numpy(np.float64, na_value=np.nan)
        moved[:, known] = abs(values - constants) > SAME_CONSTANT * abs(constants)
    return moved
