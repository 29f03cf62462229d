"""Loadings with their intervals, loadings with and without some rows, and influence."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.methods.stability.bootstrap import Intervals
from eigenlens.methods.stability.influence import Influence
from eigenlens.methods.stability.sensitivity import Comparison
from eigenlens.model.record import Model
from eigenlens.present.cells import level_text
from eigenlens.present.figures import style
from eigenlens.present.figures.loadings import strongest_rows
from eigenlens.present.figures.style import Figure, Trace

MOST_PANELS = 4
MOST_VARIABLES = 30
MOST_EIGENVALUES = 20
MOST_ROWS = 15


def loading_intervals(found: Intervals) -> Figure:
    model = found.model

    def panel(shown: Any, j: int) -> list[Trace]:
        (low, high), loadings = found.loadings[:, shown, j], model.loadings[shown, j]
        clear = (low > 0) | (high < 0)
        kinds = (("Interval excludes 0", clear, style.BLUE), ("May be 0", ~clear, style.MUTED))
        return [
            _dots(name, loadings[which], np.flatnonzero(which), colour, open_=name == "May be 0")
            | {"error_x": _whiskers(loadings[which], low[which], high[which], colour)}
            for name, which, colour in kinds
            if which.any()
        ]

    title = f"Loadings with {level_text(found.confidence)} bootstrap intervals"
    return _panels(model, title, style.all_escaped(model.component_names(), 30), panel)


def loadings_compared(found: Comparison) -> Figure:
    model = found.before.model

    def panel(shown: Any, j: int) -> list[Trace]:
        before, after = model.loadings[shown, j], found.loadings[shown, j]
        places = np.arange(len(before))
        joins = {
            "name": "",
            "x": np.column_stack([before, after, before * np.nan]).ravel(),
            "y": places.repeat(3),
            "mode": "lines",
            "line": {"color": style.FAINT, "width": 2},
            "hoverinfo": "skip",
        }
        return [
            joins,
            _dots("All rows", before, places, style.BLUE),
            _dots("Without the dropped rows", after, places, style.RED, open_=True),
        ]

    names = style.all_escaped(model.component_names(), 20)
    titles = [
        f"{name}: turns {angle:.0f}°" for name, angle in zip(names, found.angles, strict=True)
    ]
    return _panels(model, "Loadings with and without the dropped rows", titles, panel)


def eigenvalue_intervals(found: Intervals) -> Figure:
    values = found.model.eigenvalues[:MOST_EIGENVALUES]
    low, high = found.eigenvalues[:, :MOST_EIGENVALUES]
    trace = _dots("Eigenvalue", values, np.arange(len(values)), style.BLUE)
    return style.figure(
        [trace | {"error_x": _whiskers(values, low, high, style.BLUE)}],
        f"Eigenvalues with {level_text(found.confidence)} bootstrap intervals",
        f"The first {MOST_EIGENVALUES}." if found.model.n_components > MOST_EIGENVALUES else "",
        xaxis=style.axis("Eigenvalue", rangemode="tozero"),
        yaxis=_downwards(found.model.component_names()[:MOST_EIGENVALUES]),
        height=150 + 30 * len(values),
    )


def influence_bars(found: Influence, dropped: Sequence[Any]) -> Figure:
    angles = found.turns
    worst = np.argsort(-angles, kind="stable")[:MOST_ROWS]
    labels = found.labels[worst].tolist()
    gone = np.array([label in dropped for label in labels])
    kinds = (("Dropped", gone, style.RED), ("Kept", ~gone, style.BLUE))
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "width": 0.7,
            "name": name,
            "x": angles[worst][which],
            "y": np.flatnonzero(which),
            "marker": {"color": colour},
            "hovertemplate": "%{x:.3g}°<extra></extra>",
        }
        for name, which, colour in kinds
        if which.any()
    ]
    return style.figure(
        bars,
        "Influence of single rows",
        f"The {MOST_ROWS} most influential rows." * (len(angles) > MOST_ROWS or found.screened),
        xaxis=style.axis(
            "Largest turn of a component when the row alone is left out", ticksuffix="°"
        ),
        yaxis=_downwards(labels) | {"title": {"text": "Row"}},
        barmode="overlay",
        height=170 + 22 * len(worst),
    )


def _panels(
    model: Model, title: str, headings: Sequence[str], panel: Callable[[Any, int], list[Trace]]
) -> Figure:
    """A panel for each leading component, with the variables down the side."""
    count, p = min(model.n_components, MOST_PANELS), len(model.variables)
    # Each panel gets its own strongest variables, however weak its component.
    shown = strongest_rows(model.loadings[:, :count], MOST_VARIABLES)
    layout: dict[str, Any] = {
        "yaxis": _downwards([model.variables[j] for j in shown]),
        "height": 190 + 24 * len(shown),
    }
    bounded = {"range": [-1.08, 1.08]} if model.basis.method.scale == "standard" else {}
    traces, listed = [], {""}
    for j in range(count):
        suffix = str(j + 1) if j else ""
        domain = [(j + 0.04) / count, (j + 0.96) / count]
        layout[f"xaxis{suffix}"] = style.axis(
            headings[j], domain=domain, rangemode="tozero", zerolinecolor=style.MUTED, **bounded
        )
        for trace in panel(shown, j):
            legend = {"showlegend": trace["name"] not in listed, "legendgroup": trace["name"]}
            traces.append(trace | legend | {"xaxis": f"x{suffix}"})
            listed.add(trace["name"])
    remarks = [
        f"The first {count} of {model.n_components} components." * (model.n_components > count),
        f"The {len(shown)} of {p:,} variables with the largest loadings." * (p > len(shown)),
    ]
    return style.figure(traces, title, " ".join(remarks).strip(), showlegend=True, **layout)


def _downwards(names: Sequence[Any]) -> dict[str, Any]:
    return style.named_axis(names, range=[len(names) - 0.5, -0.5])


def _dots(name: str, x: Floats, y: Any, colour: str, open_: bool = False) -> Trace:
    marker = {
        "size": 9,
        "color": "white" if open_ else colour,
        "line": {"color": colour, "width": 2},
    }
    hover = "%{x:.3f}<extra></extra>"
    return {
        "name": name,
        "x": x,
        "y": y,
        "mode": "markers",
        "marker": marker,
        "hovertemplate": hover,
    }


def _whiskers(values: Floats, low: Floats, high: Floats, colour: str) -> dict[str, Any]:
    return {"array": high - values, "arrayminus": values - low, "color": colour, "width": 3}
