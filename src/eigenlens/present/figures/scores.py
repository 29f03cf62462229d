"""Rows on a plane of two components, or along a single one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, ratio
from eigenlens.present.figures.cloud import Cloud
from eigenlens.present.figures.colouring import Colouring, Group, plain
from eigenlens.present.figures.style import (
    BLUE,
    INK,
    LONGEST_LABEL,
    MUTED,
    Figure,
    Trace,
    all_escaped,
    axis,
    figure,
    plane,
    translucent,
)

ALL_LABELLED_UP_TO = 60
LABELLED_OF_MANY = 10
LEAST_FOR_AN_ELLIPSE = 4
MOST_ELLIPSES = 10

_ANGLES = np.linspace(0, 2 * np.pi, 61)
UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def score_plot(
    cloud: Cloud,
    points: Floats,
    axes: Sequence[str],
    colouring: Colouring | None = None,
    *,
    title: str = "Scores",
    ellipses: float | None = 0.95,
    labels: int | None = None,
    supplementary: pd.DataFrame | None = None,
) -> Figure:
    """The rows of `cloud` at `points`, which has one or two columns, titled `axes`.

    `ellipses` is the part of a Gaussian that each group's ellipse holds, and `labels` how many of
    the outermost rows are named. `supplementary` has further points, by label.
    """
    colouring = colouring or plain(len(points))
    if points.shape[1] == 1:
        return _line_up(cloud, points, axes[0], colouring, title, supplementary)
    outlines = list(outline_traces(cloud, points, colouring, ellipses)) if ellipses else []
    traces = [
        *outlines,
        *point_traces(cloud, points, axes, colouring),
        *_centres(cloud, points, axes, colouring),
        *label_traces(cloud, points, outlyingness(points), labels),
        *supplementary_traces(supplementary, axes),
    ]
    remarks = [cloud.remark]
    if outlines and ellipses:
        whose = "each group" if colouring.title else "the rows"
        remarks.append(f"An ellipse holds {100 * ellipses:g}% of a Gaussian fitted to {whose}.")
    if colouring.title:
        remarks.append("Large marks are the groups' centres.")
    return plane(traces, title, axes, " ".join(remarks).strip(), legend=legend(colouring))


def legend(colouring: Colouring) -> dict[str, Any]:
    return {"title": {"text": colouring.title, "font": {"size": 12}}, "itemsizing": "constant"}


def outlyingness(points: Floats) -> Floats:
    """The squared distance from the origin, with each axis in units of its own spread."""
    squares = np.square(points)
    return np.asarray(ratio(squares, squares.mean(axis=0)).sum(axis=1))


def point_traces(
    cloud: Cloud, points: Floats, axes: Sequence[str], colouring: Colouring, fade: float = 1
) -> Iterator[Trace]:
    n = len(points)
    size, opacity = (9, 0.9) if n <= 60 else (6.5, 0.75) if n <= 1000 else (4, 0.55)
    for number, group in enumerate(colouring.groups):
        yield {
            "mode": "markers",
            **dict(zip("xyz", points[group.rows].T, strict=False)),
            "name": group.name,
            "showlegend": bool(group.name),
            "legendgroup": str(number),
            "marker": {"size": size, "opacity": opacity * fade, **group.marker},
            "hovertext": cloud.names[group.rows].tolist(),
            "hovertemplate": hover(axes, group.hover),
        }


def hover(axes: Sequence[str], more: str = "") -> str:
    """A template that gives a point's `hovertext` and its place."""
    places = (
        f"<br>{title.rsplit(' (', 1)[0]}: %{{{letter}:.3~g}}"
        for letter, title in zip("xyz", axes, strict=False)
    )
    return f"<b>%{{hovertext}}</b>{more}{''.join(places)}<extra></extra>"


def label_traces(
    cloud: Cloud, points: Floats, importance: Floats, most: int | None
) -> Iterator[Trace]:
    """Names for the most important rows. Plotly places them in this order, where there is room."""
    if most is None:
        most = len(points) if len(points) <= ALL_LABELLED_UP_TO else LABELLED_OF_MANY
    rows = np.argsort(-importance, kind="stable")[:most]
    if len(rows):
        yield name_trace(points[rows], cloud.labels[rows].tolist())


def name_trace(points: Floats, labels: Iterable[object]) -> Trace:
    return {
        "mode": "markers+text",
        "x": points[:, 0],
        "y": points[:, 1],
        "marker": {"size": 7, "color": "rgba(0,0,0,0)"},
        "text": all_escaped(labels, LONGEST_LABEL),
        "textposition": "auto",
        "textfont": {"size": 11, "color": MUTED},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def supplementary_traces(rows: pd.DataFrame | None, axes: Sequence[str]) -> Iterator[Trace]:
    if rows is not None:
        yield {
            "mode": "markers+text",
            **dict(zip("xy", rows.to_numpy().T, strict=True)),
            "name": "supplementary rows",
            "showlegend": True,
            "marker": {"size": 10, "symbol": "diamond-open", "color": INK, "line": {"width": 1.5}},
            "text": all_escaped(rows.index, LONGEST_LABEL),
            "textposition": "auto",
            "textrank": 1,
            "textfont": {"size": 11, "style": "italic"},
            "hovertext": all_escaped(rows.index),
            "hovertemplate": hover(axes, "<br>supplementary"),
        }


def outline_traces(
    cloud: Cloud, points: Floats, colouring: Colouring, level: float
) -> Iterator[Trace]:
    """A concentration ellipse for each group or, where a number gives the colour, for all rows."""
    groups = list(enumerate(colouring.groups if colouring.title else plain(len(points)).groups))
    groups = [(number, group) for number, group in groups if group.outlined]
    # The quantile of chi-square with two degrees of freedom.
    radius = math.sqrt(-2 * math.log1p(-level))
    for number, group in groups if len(groups) <= MOST_ELLIPSES else ():
        rows = _typical(cloud, group)
        if len(rows) < LEAST_FOR_AN_ELLIPSE:
            continue
        weights, colour = cloud.weights[rows], group.marker.get("color", BLUE)
        variances, directions = np.linalg.eigh(np.cov(points[rows].T, aweights=weights))
        outline = radius * (UNIT_CIRCLE * np.sqrt(abs(variances))) @ directions.T
        x, y = (outline + np.average(points[rows], axis=0, weights=weights)).T
        yield {
            "mode": "lines",
            "x": x,
            "y": y,
            "fill": "toself",
            "fillcolor": translucent(colour, 0.07 if colouring.title else 0.03),
            "line": {"color": translucent(colour, 0.7), "width": 1, "shape": "spline"},
            "legendgroup": str(number),
            "showlegend": False,
            "hoverinfo": "skip",
        }


def _typical(cloud: Cloud, group: Group) -> Indices:
    """Rows that were picked for being extreme would inflate an estimate."""
    return group.rows[cloud.sampled[group.rows] & (cloud.weights[group.rows] > 0)]


def _centres(
    cloud: Cloud, points: Floats, axes: Sequence[str], colouring: Colouring
) -> Iterator[Trace]:
    for number, group in enumerate(colouring.groups):
        rows = _typical(cloud, group)
        if not (colouring.title and group.outlined and len(rows) > 1):
            continue
        x, y = np.average(points[rows], axis=0, weights=cloud.weights[rows]).tolist()
        yield {
            "mode": "markers",
            "x": [x],
            "y": [y],
            "marker": {**group.marker, "size": 15, "line": {"color": INK, "width": 1.5}},
            "hovertext": [f"Centre of {group.name}"],
            "hovertemplate": hover(axes),
            "legendgroup": str(number),
            "showlegend": False,
        }


def _line_up(
    cloud: Cloud,
    scores: Floats,
    name: str,
    colouring: Colouring,
    title: str,
    supplementary: pd.DataFrame | None,
) -> Figure:
    """With one component there is no plane, so the rows stand side by side in their order."""
    axes, points = ["place", name], np.column_stack([cloud.places + 1, scores])
    traces = [
        *point_traces(cloud, points, axes, colouring),
        *label_traces(cloud, points, abs(scores[:, 0]), None),
    ]
    if supplementary is not None:
        after = supplementary.copy()
        after.insert(0, None, cloud.n_rows + 1.0 + np.arange(len(after)))
        traces += supplementary_traces(after, axes)
    frame = {
        "xaxis": axis("Rows, in order", zeroline=False, showgrid=False, showticklabels=False),
        "yaxis": axis(name),
    }
    return figure(traces, title, cloud.remark, legend=legend(colouring), **frame)
