"""The rows in three dimensions, around the plane that a score plot shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Floats, Mask
from eigenlens.present.figures.cloud import Cloud
from eigenlens.present.figures.colouring import Colouring, Group
from eigenlens.present.figures.scores import UNIT_CIRCLE, hover, legend
from eigenlens.present.figures.style import (
    FAINT,
    INK,
    MUTED,
    SKY,
    Figure,
    Trace,
    figure,
)

MOST_POINTS = 600
# The root of the 95% quantile of chi-square with three degrees of freedom.
RADIUS = 2.7955

# A scene has no triangles, and draws an x far larger than the rest.
_SYMBOLS = {"triangle-up": "circle-open", "triangle-down": "square-open", "x": "diamond-open"}
_AXIS_LABEL = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.75)", "font": {"size": 12}}
_SCENERY = {"type": "scatter3d", "mode": "lines", "hoverinfo": "skip", "showlegend": False}


def space_plot(cloud: Cloud, points: Floats, axes: Sequence[str], colouring: Colouring) -> Figure:
    """`points` has three columns, titled `axes`. The first two span the plane."""
    drawn = _thinned(cloud, points)
    lost = np.sqrt(np.maximum(cloud.squared_distances - np.square(points[:, :2]).sum(axis=1), 0))
    typical = cloud.sampled & (cloud.weights > 0)
    centre = np.average(points[typical], axis=0, weights=cloud.weights[typical])
    covariance = np.cov(points[typical].T, aweights=cloud.weights[typical])
    reach = np.maximum(
        abs(points[drawn]).max(axis=0), abs(centre) + RADIUS * np.sqrt(covariance.diagonal())
    )
    feet = points[drawn] * [1, 1, 0]
    traces = [
        *_plane_and_axes(reach),
        {**_SCENERY, **_paths(np.stack([points[drawn], feet], 1)), "line": {"color": FAINT}},
        _ellipsoid(centre, covariance),
    ]
    for group in (_within(group, drawn) for group in colouring.groups):
        symbol = group.marker.get("symbol", "circle")
        marker = group.marker | {"symbol": _SYMBOLS.get(symbol, symbol)}
        traces.append(
            {
                "type": "scatter3d",
                "mode": "markers",
                **dict(zip("xyz", points[group.rows].T, strict=True)),
                "name": group.name,
                "showlegend": bool(group.name),
                "marker": {"size": 5 if len(points) <= 60 else 4, **marker},
                "hovertext": cloud.names[group.rows].tolist(),
                "text": [f"{distance:.3g}" for distance in lost[group.rows].tolist()],
                "hovertemplate": hover(axes, group.hover + "<br>distance from the plane: %{text}"),
            }
        )
    remark = "The ellipsoid holds 95% of a Gaussian fitted to the rows."
    if drawn.sum() < cloud.n_rows:
        remark += f" {drawn.sum():,} of the {cloud.n_rows:,} rows are drawn: "
        remark += "a random sample, and the extreme ones."
    scene = {
        **{
            f"{letter}axis": {
                "range": [-1.25 * end, 1.25 * end],
                "visible": False,
                "showspikes": False,
            }
            for letter, end in zip("xyz", reach.tolist(), strict=True)
        },
        "annotations": [
            {**dict(zip("xyz", end, strict=True)), "text": title, **_AXIS_LABEL}
            for title, end in zip(axes, (1.1 * np.diag(reach)).tolist(), strict=True)
        ],
        "aspectmode": "manual",
        "aspectratio": dict(
            zip("xyz", (2.8 * reach / np.hypot.reduce(reach)).tolist(), strict=True)
        ),
        "camera": {"eye": {"x": 0.75, "y": -1.7, "z": 1.05}, "center": {"z": -0.05}},
    }
    return figure(
        traces, "Three components", remark, scene=scene, legend=legend(colouring), height=580
    )


def _thinned(cloud: Cloud, points: Floats) -> Mask:
    """Every so many of the sample, and the rows that lie farthest out."""
    drawn = ~cloud.sampled
    drawn[np.flatnonzero(cloud.sampled)[:: -(-len(points) // MOST_POINTS)]] = True
    drawn[np.argsort(-abs(points), axis=0)[:10]] = True
    return drawn


def _within(group: Group, drawn: Mask) -> Group:
    kept = drawn[group.rows]
    marker = {k: v[kept] if isinstance(v, np.ndarray) else v for k, v in group.marker.items()}
    return replace(group, rows=group.rows[kept], marker=marker)


def _plane_and_axes(reach: Floats) -> Iterator[Trace]:
    x, y = reach[:2].tolist()
    yield {
        "type": "mesh3d",
        "x": [-x, x, x, -x],
        "y": [-y, -y, y, y],
        "z": [0, 0, 0, 0],
        "i": [0, 0],
        "j": [1, 2],
        "k": [2, 3],
        "color": SKY,
        "opacity": 0.15,
        "hoverinfo": "skip",
    }
    ends = np.diag(reach)
    yield {**_SCENERY, **_paths(np.stack([-ends, ends], 1)), "line": {"color": INK, "width": 3}}


def _ellipsoid(centre: Floats, covariance: Floats) -> Trace:
    """As rings, since a surface would catch the pointer before the points inside it."""
    variances, directions = np.linalg.eigh(covariance)
    rings = [
        np.column_stack([UNIT_CIRCLE * np.cos(angle), np.full(len(UNIT_CIRCLE), np.sin(angle))])
        for angle in np.radians([-60, -30, 0, 30, 60])
    ]
    rings += [rings[2][:, [0, 2, 1]], rings[2][:, [2, 0, 1]]]
    wires = centre + (RADIUS * np.array(rings) * np.sqrt(abs(variances))) @ directions.T
    return {**_SCENERY, **_paths(wires), "line": {"color": MUTED, "width": 1.5}, "opacity": 0.45}


def _paths(paths: Floats) -> dict[str, Floats]:
    """Paths x points x 3 as one line with breaks."""
    broken = np.concatenate([paths, np.full((len(paths), 1, 3), np.nan)], axis=1)
    return dict(zip("xyz", broken.reshape(-1, 3).T, strict=True))
