"""Control charts."""

from typing import Any

import numpy as np
import pandas as pd

from eigenlens.methods.monitoring.limits import Limits
from eigenlens.methods.monitoring.tally import WORST_ROWS, Tally, labels_of
from eigenlens.present.cells import level_text
from eigenlens.present.figures import style
from eigenlens.present.figures.style import Figure, Trace

MOST_JOINED = 300
MOST_TICKS = 12
NAMED_ALARMS = 4
# Past this multiple of the limit, a linear axis would flatten the rows that are in control.
LOGARITHMIC_ABOVE = 8


def control_chart(limits: Limits, found: Tally, causes: list[str]) -> Figure:
    """t2 above q, in the order of the rows. `causes` has a text for each of `found.points`."""
    points = found.points.assign(label=style.all_escaped(labels_of(found.points), 20))
    points = points.assign(cause=style.all_escaped(causes))
    judged_q = limits.judges_q or found.q_alarms
    panels = {"t2": [0.54, 1], "q": [0, 0.46]} if judged_q else {"t2": [0, 1]}
    traces: list[Trace] = []
    listed: set[str] = set()
    layout: dict[str, Any] = {"annotations": [], "height": 560 if judged_q else 380}
    for (name, domain), suffix in zip(panels.items(), ("", "2"), strict=False):
        limit = getattr(limits, name)
        logarithmic = bool(points[name].max() > LOGARITHMIC_ABOVE * limit)
        traces += [
            trace
            | {
                "yaxis": f"y{suffix}",
                "showlegend": trace["name"] not in listed,
                "legendgroup": trace["name"],
            }
            for trace in _panel(points, name, limits)
        ]
        listed = {trace["name"] for trace in traces if len(trace["x"])}
        scale: dict[str, Any] = {"rangemode": "tozero"}
        if logarithmic:
            ends = [max(points[name].min() / 1.3, limit / 1000), points[name].max() * 2]
            scale = {
                "type": "log",
                "range": np.log10([min(ends[0], limit / 2), ends[1]]),
                "dtick": 1,
                "exponentformat": "none",
            }
        title = name + (" (log scale)" if logarithmic else "")
        layout[f"yaxis{suffix}"] = style.axis(title, domain=domain, **scale)
        layout["annotations"] += _names(points, name, f"y{suffix}", logarithmic)
    ticks = points.iloc[:: max(-(-len(points) // MOST_TICKS), 1)]
    named = {"tickvals": ticks.index.tolist(), "ticktext": ticks["label"].tolist()}
    # Plotly finds rounder ticks, where the labels are only the rows' places.
    plain = len(points) > MOST_TICKS and labels_of(found.points) == points.index.tolist()
    layout["xaxis"] = style.axis(
        "Row",
        anchor="y2" if judged_q else "y",
        showgrid=False,
        zeroline=False,
        **({"exponentformat": "none"} if plain else named),
    )
    return style.figure(traces, "Control chart", remark_on(found), **layout)


def remark_on(found: Tally) -> str:
    remarks = []
    if len(found.points) < found.rows:
        remarks.append(f"A sample of the {found.rows:,} rows, with the worst {WORST_ROWS}.")
    if found.with_gaps:
        remarks.append("A row with gaps has limits of its own.")
    return " ".join(remarks)


def _panel(points: pd.DataFrame, name: str, limits: Limits) -> list[Trace]:
    def dots(rows: pd.DataFrame, title: str, **marker: Any) -> Trace:
        return {
            "name": title,
            "x": rows.index.to_numpy(),
            "y": rows[name].to_numpy(),
            "text": (rows["label"] + "<br>" + rows["cause"]).tolist(),
            "hovertemplate": f"%{{text}}<br>{name} = %{{y:.4g}}<extra></extra>",
            "mode": "markers",
            "marker": marker,
        }

    few = len(points) <= MOST_JOINED
    rows = dots(points, "Rows", color=style.BLUE, size=6 if few else 3)
    if few:
        rows |= {"mode": "lines+markers", "line": {"color": style.FAINT, "width": 1}}
    own = points[f"{name}_limit"].to_numpy()
    places = np.column_stack([points.index - 0.5, points.index + 0.5]).ravel()
    limit = {
        "name": f"{level_text(limits.confidence)} limit",
        "x": places,
        "y": own.repeat(2),
        "mode": "lines",
        "line": {"color": style.RED, "width": 1.2},
        "hovertemplate": "limit = %{y:.4g}<extra></extra>",
    }
    if not few:
        # So many steps would paint over the rows.
        limit |= {"x": places[[0, -1]], "y": [getattr(limits, name)] * 2}
    alarms = points[points[f"{name}_alarm"]]
    return [
        rows,
        limit,
        dots(alarms, "Alarm", color=style.RED, size=9 if few else 5, symbol="diamond"),
    ]


def _names(points: pd.DataFrame, name: str, axis: str, logarithmic: bool) -> list[dict[str, Any]]:
    """The worst alarms, as far as they stand apart."""
    alarms, room = points[points[f"{name}_alarm"]], 0.08 * points.index.max()
    chosen: list[int] = []
    for place in alarms.nlargest(2 * NAMED_ALARMS, name).index:
        if len(chosen) < NAMED_ALARMS and all(abs(place - other) > room for other in chosen):
            chosen.append(place)
    heights = alarms.loc[chosen, name].to_numpy()
    heights = np.log10(np.maximum(heights, 1e-300)) if logarithmic else heights
    common = {"yref": axis, "showarrow": False, "yshift": 13, "font": {"size": 11}}
    return [
        common | {"x": place, "y": height, "text": alarms["label"][place]}
        for place, height in zip(chosen, heights.tolist(), strict=True)
    ]
