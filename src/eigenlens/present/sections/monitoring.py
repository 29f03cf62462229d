"""Which rows are out of control, and why."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.methods.monitoring.limits import TOO_MANY_PART, Limits
from eigenlens.methods.monitoring.tally import FAR, Tally, labels_of
from eigenlens.methods.monitoring.verdicts import verdict_columns
from eigenlens.present.cells import level_text, name_text
from eigenlens.present.document import (
    Chart,
    Depth,
    Exhibit,
    Item,
    Prose,
    RowTable,
    Section,
    row_exhibit,
)
from eigenlens.present.figures.control import control_chart
from eigenlens.present.figures.style import Figure
from eigenlens.present.readings import rows_text
from eigenlens.words import counted, joined, quoted

LISTED_ALARMS = 10
LEAST_CAUSE = 0.02
SURPRISING = 0.01
NOTICEABLE = 0.05
Q_METHODS = {
    "jackson-mudholkar": "Jackson and Mudholkar",
    "three moments": "three moments of the residual eigenvalues",
    "own q": "fitted to the rows' own q",
    "uneven rows": "fitted to the rows' own q, since their weights or gaps differ",
    "cross-validation": "fitted to cross-validated q",
    "no residual": "none: no residual space is left",
    "too few rows": "none: too few rows to cross-validate",
}


def monitoring_section(limits: Limits, found: Tally, source: Source | None = None) -> Section:
    """With the `source` of the rows, exports give the verdict on each."""
    items: list[Item] = [
        Prose(lambda: [" ".join(_verdict(limits, found)), *_remarks(limits, found)]),
        Exhibit(
            "control_limits",
            f"Control limits at {level_text(limits.confidence)}",
            "t2 is a row's distance from the centre within the components: the usual pattern, but "
            "too much of it. q is its squared distance from them: the pattern is broken.",
            lambda: _limits_table(limits, found),
            styles={"rate": "percent"},
            depth=Depth.SUMMARY,
        ),
    ]
    if found.rows:
        guide = "Look for rows far above a limit, and for runs: a few lone alarms are chance."
        items.append(
            Chart("control", "Control chart", guide, lambda: control_figure(limits, found))
        )
    if found.alarms:
        items += [
            Exhibit(
                "alarms",
                "Alarms" if found.alarms <= LISTED_ALARMS else "The worst alarms",
                "The cause is the variable with the largest part in t2 or q.",
                lambda: _alarms_table(limits, found),
                depth=Depth.SUMMARY,
                per_row=True,
                headings={"t2_limit": "limit for t2", "q_limit": "limit for q"},
            ),
            Exhibit(
                "alarm_causes",
                "Causes of the alarms",
                "The number of alarms in which a variable has the largest part.",
                lambda: _causes_table(limits, found),
                "count",
                headings={"t2_alarms": "t2 alarms", "q_alarms": "q alarms"},
            ),
        ]
    if source is not None:
        guide = "t2 and q of each row, and whether they exceed its limits."
        table = RowTable(limits.model, source, partial(verdict_columns, limits), found.rows)
        items.append(row_exhibit("monitoring", "Monitoring", guide, lambda: table))
    title = "Monitoring of new rows" if limits.new_rows else "Monitoring of the fitted rows"
    return Section(
        title,
        items,
        lambda: [" ".join(_verdict(limits, found))],
        lambda: [_method(limits, found)],
    )


def control_figure(limits: Limits, found: Tally) -> Figure:
    if not found.rows:
        raise InputError("There are no rows to chart.")
    return control_chart(limits, found, _causes(limits, found.points))


def _method(limits: Limits, found: Tally) -> str:
    t2, q = _limits_table(limits, found)["method"]
    confidence = level_text(limits.confidence)
    return f"Rows were judged against {confidence} limits for t2 ({t2}) and q ({q})."


def _chance(limits: Limits) -> float:
    """That a row in control raises either alarm."""
    return 1 - limits.confidence ** (2 if limits.judges_q else 1)


def _beyond_chance(alarms: int, rows: int, chance: float, surprising: float = SURPRISING) -> bool:
    """The limits are estimates too, so a slight excess means nothing however many rows show it."""
    from scipy.special import bdtrc

    return bool(alarms > 1.5 * chance * rows and bdtrc(alarms - 1, rows, chance) < surprising)


def _counts_mislead(limits: Limits) -> bool:
    """The limits of a weighted fit hold for a share of its weight, not of its rows."""
    return not limits.new_rows and limits.model.basis.method.weights is not None


def _excess(limits: Limits, found: Tally) -> Iterator[str]:
    """What more alarms than expected do and do not show."""
    if _counts_mislead(limits):
        yield "Each row counts once here, whatever its weight, so the stated rates need not hold."
        return
    if not limits.new_rows:
        nominal, counts = 1 - limits.confidence, {"t2": found.t2_alarms, "q": found.q_alarms}
        rates = [
            f"{name} flags {count / found.rows:.1%}"
            for name, count in counts.items()
            if _beyond_chance(count, found.rows, nominal, NOTICEABLE)
        ]
        if rates:
            yield (
                f"Here {joined(rates)} of the rows, not {level_text(nominal)}. That does not by "
                "itself show a process out of control: these limits assume one normal population, "
                "and skewed variables, counts or groups raise such rates in a steady one too."
            )
            yield (
                f"Look first at the {counted(found.far_alarms, 'row')} beyond {FAR} times a limit."
                if found.far_alarms
                else f"No row is beyond {FAR} times a limit."
            )
    if _beyond_chance(found.alarms, found.rows, _chance(limits)):
        cause = quoted(_causes_table(limits, found).index[0])
        lead = "There are more alarms than chance explains, and " if limits.new_rows else ""
        yield f"{lead}{cause} is the most frequent cause."


def _verdict(limits: Limits, found: Tally) -> Iterator[str]:
    rows, confidence = counted(found.rows, "row"), level_text(limits.confidence)
    if not found.alarms:
        yield f"No alarm in {rows}, at {confidence} confidence."
        return
    expected = _chance(limits) * found.rows
    digits = ",.0f" if expected >= 10 else ".1f" if expected >= 0.1 else ".1g"
    chance = "" if _counts_mislead(limits) else f"; chance alone gives about {expected:{digits}}"
    yield (
        f"{found.alarms:,} of {rows} {'raises' if found.alarms == 1 else 'raise'} an alarm at "
        f"{confidence} confidence{chance}."
    )
    worst = found.points.nlargest(1, "excess")
    if np.isfinite(excess := worst["excess"].iloc[0]):
        cause = _causes(limits, worst)[0]
        subject = "It" if found.alarms == 1 else "The worst"
        times = f"{excess:,.1f}" if excess < 1e6 else "over a million"
        yield f"{subject} is {rows_text(labels_of(worst))}, at {times} times its limit ({cause})."
    yield from _excess(limits, found)
    names = limits.model.basis.schema.set_aside
    moved = [
        f"{quoted(name)} ({counted(count, 'row')})"
        for name, count in zip(names, found.moved, strict=True)
        if count
    ]
    if moved:
        yield f"Constant in the fit, but moved here, which counts as a q alarm: {joined(moved)}."


def _remarks(limits: Limits, found: Tally) -> Iterator[str]:
    places = zip(labels_of(found.points), found.points.index.tolist(), strict=True)
    if limits.new_rows and found.alarms and all((label == n) is True for label, n in places):
        yield "Rows are numbered from 0, in their order."
    if limits.q_method == "own q":
        yield (
            f"Over {TOO_MANY_PART:.0%} of the rows pass the 95% limit for q of normal rows, so "
            "they are not one normal population: they may be counts, sparse or in groups. The "
            "limit for q is fitted to their own q instead, and marks only the most extreme."
        )
    if limits.q_method == "no residual":
        yield (
            "The components hold all the variance, so no residual space is left and q raises no "
            "alarm. Keep fewer components to watch for rows that break the pattern."
        )
    if found.q_causes.any() and len(limits.model.variables) - limits.model.n_components == 1:
        yield (
            "Only one direction lies outside the components, so q is shared among the variables "
            "in the same way whichever of them is at fault."
        )
    if limits.q_method == "too few rows":
        yield "The fit has too few rows to tell how large q may be, so q raises no alarm."
    if limits.model.basis.method.from_matrix and limits.judges_q:
        yield (
            "A matrix has no rows to cross-validate, so the limit for q takes it as exact. If it "
            "came from few rows, expect more false alarms than stated."
        )
    if (missing := limits.model.basis.method.missing) in ("mean", "nipals"):
        yield (
            f"The fit's gaps were treated by {missing!r}, which biases the variances, so the false "
            "alarm rates are only roughly those stated. With 'em' they hold."
        )
    if found.empty_rows:
        yield f"Rows with no values ({found.empty_rows:,}) cannot be judged, and raise no alarm."
    if found.with_gaps:
        yield (
            f"Rows with gaps ({found.with_gaps:,}) are judged on what was measured, against limits "
            "of their own."
        )


def _limits_table(limits: Limits, found: Tally) -> pd.DataFrame:
    alarms = np.array([found.t2_alarms, found.q_alarms])
    t2_method = "F distribution" if limits.new_rows else "beta distribution"
    if limits.model.basis.n_effective is None:
        t2_method = "chi-square distribution"
    columns = {
        "limit": [limits.t2, limits.q if limits.judges_q else np.nan],
        "alarms": alarms,
        "rate": alarms / max(found.rows, 1),
        "method": [t2_method, Q_METHODS[limits.q_method]],
    }
    return pd.DataFrame(columns, ["t2", "q"])


def _alarms_table(limits: Limits, found: Tally) -> pd.DataFrame:
    points = found.points
    worst = points[points["t2_alarm"] | points["q_alarm"]].nlargest(LISTED_ALARMS, "excess")
    own_limits = ((worst["t2_limit"] != limits.t2) | (worst["q_limit"] != limits.q)).any()
    table = worst[["t2", "q", *(["t2_limit", "q_limit"] if own_limits else [])]]
    return table.assign(cause=_causes(limits, worst)).set_axis(pd.Index(labels_of(worst)))


def _causes(limits: Limits, points: pd.DataFrame) -> list[str]:
    variables, constants = limits.model.variables, list(limits.model.basis.schema.set_aside)

    def of(point: dict[Any, Any]) -> Iterator[str]:
        if point["moved"] >= 0:
            yield f"{name_text(constants[point['moved']], 30)} moved"
        for statistic in ("t2", "q"):
            if (cause := point[f"{statistic}_cause"]) >= 0:
                part, name = min(point[f"{statistic}_part"], 1), name_text(variables[cause], 30)
                yield (
                    f"{name}: {part:.0%} of {statistic}"
                    if part >= LEAST_CAUSE
                    else f"many variables in {statistic}"
                )

    return ["; ".join(of(point)) for point in points.to_dict("records")]


def _causes_table(limits: Limits, found: Tally) -> pd.DataFrame:
    schema = limits.model.basis.schema
    columns = {
        "t2_alarms": np.pad(found.t2_causes, (0, len(found.moved))),
        "q_alarms": np.concatenate([found.q_causes, found.moved]),
    }
    table = pd.DataFrame(columns, pd.Index([*schema.variables, *schema.set_aside]))
    totals = table.sum(axis=1).to_numpy()
    return table.iloc[np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]]
