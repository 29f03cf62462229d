"""A summary of verdicts that merges across blocks, and stays small however many rows there are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, Mask, dense, may_overflow, ratio
from eigenlens.data.block import Block
from eigenlens.fitting.refit import batches
from eigenlens.methods.monitoring.limits import Limits
from eigenlens.methods.monitoring.verdicts import Verdicts, judge, q_parts, t2_parts

SAMPLED_ROWS = 2000
WORST_ROWS = 200
FAR = 2


@dataclass(frozen=True, eq=False)
class Tally:
    rows: int
    with_gaps: int
    empty_rows: int
    t2_alarms: int
    q_alarms: int
    alarms: int
    """The rows with either alarm."""
    far_alarms: int
    """The rows at over `FAR` times a limit."""
    t2_causes: Indices
    """For each variable, the t2 alarms in which it has the largest part."""
    q_causes: Indices
    moved: Indices
    """For each set-aside column, the rows in which it has left its constant."""
    points: pd.DataFrame
    """A sample of the rows and the worst of them, indexed by their place among all rows."""

    def __add__(self, other: Tally) -> Tally:
        later = other.points.set_axis(other.points.index + self.rows)
        points = pd.concat([part for part in (self.points, later) if len(part)] or [later])
        return Tally(
            self.rows + other.rows,
            self.with_gaps + other.with_gaps,
            self.empty_rows + other.empty_rows,
            self.t2_alarms + other.t2_alarms,
            self.q_alarms + other.q_alarms,
            self.alarms + other.alarms,
            self.far_alarms + other.far_alarms,
            self.t2_causes + other.t2_causes,
            self.q_causes + other.q_causes,
            self.moved + other.moved,
            points.iloc[_kept(points["key"].to_numpy(), points["excess"].to_numpy())],
        )


@may_overflow
def tally(limits: Limits, block: Block, verdicts: Verdicts | None = None) -> Tally:
    """The tally of one block. Add those of a source in order."""
    verdicts = verdicts or judge(limits, block)
    model = limits.model
    beyond_q = verdicts.q > verdicts.q_limits
    t2_cause, t2_part = _main_causes(limits, block, verdicts.t2_alarm, verdicts.t2, "t2")
    q_cause, q_part = _main_causes(limits, block, beyond_q, verdicts.q, "q")
    moved = verdicts.moved.any(axis=1)
    excess = np.fmax(ratio(verdicts.t2, verdicts.t2_limits), ratio(verdicts.q, verdicts.q_limits))
    excess = np.where(moved, np.inf, np.nan_to_num(excess))
    keys = np.random.default_rng([model.basis.method.seed, block.number]).random(len(block))
    kept = _kept(keys, excess)
    columns = verdicts.columns() | {
        "t2_limit": verdicts.t2_limits,
        "q_limit": verdicts.q_limits,
        "t2_cause": t2_cause,
        "t2_part": t2_part,
        "q_cause": q_cause,
        "q_part": q_part,
        "moved": np.where(moved, verdicts.moved.argmax(axis=1) if moved.any() else 0, -1),
        "excess": excess,
        "key": keys,
    }
    points = pd.DataFrame({name: values[kept] for name, values in columns.items()}, kept)
    # A block that does not know its place yet has no labels: its rows go by their numbers.
    labels = [None] * len(kept) if block.labels is None else block.labels[kept].tolist()
    points["label"] = pd.Series(labels, points.index, dtype=object)
    return Tally(
        len(block),
        verdicts.with_gaps,
        verdicts.empty_rows,
        int(verdicts.t2_alarm.sum()),
        int(verdicts.q_alarm.sum()),
        int((verdicts.t2_alarm | verdicts.q_alarm).sum()),
        int((excess > FAR).sum()),
        np.bincount(t2_cause[t2_cause >= 0], minlength=len(model.variables)),
        np.bincount(q_cause[q_cause >= 0], minlength=len(model.variables)),
        verdicts.moved.sum(axis=0),
        points,
    )


def labels_of(points: pd.DataFrame) -> list[object]:
    return [place if label is None else label for place, label in points["label"].items()]


def _main_causes(
    limits: Limits, block: Block, alarm: Mask, whole: Floats, statistic: str
) -> tuple[Indices, Floats]:
    """For each alarm, the measured variable with the largest part, and that part; else -1."""
    cause, part = np.full(len(block), -1), np.full(len(block), np.nan)
    places = np.flatnonzero(alarm)
    for run in batches(len(places), len(limits.model.variables)):
        rows = block.rows(places[run])
        parts = (t2_parts if statistic == "t2" else q_parts)(limits.model, rows)
        parts[np.isnan(dense(rows.values))] = -np.inf
        cause[places[run]] = parts.argmax(axis=1)
        part[places[run]] = parts.max(axis=1) / whole[places[run]]
    if len(lost := places[np.isinf(whole[places])]):
        # The parts have overflowed too, so the largest reading is to blame.
        sizes = abs(limits.model.basis.scaling.apply(block.rows(lost).values))
        cause[lost], part[lost] = np.nanargmax(sizes, axis=1), 1
    return cause, part


def _kept(keys: Floats, excess: Floats) -> Indices:
    if len(keys) <= SAMPLED_ROWS + WORST_ROWS:
        return np.arange(len(keys))
    sampled = np.argpartition(keys, SAMPLED_ROWS)[:SAMPLED_ROWS]
    return np.union1d(sampled, np.argpartition(-excess, WORST_ROWS)[:WORST_ROWS])
