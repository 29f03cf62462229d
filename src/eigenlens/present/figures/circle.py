"""Variables as arrows: the correlation circle."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eigenlens.present.figures.arrows import arrow_traces, choose_arrows
from eigenlens.present.figures.scores import UNIT_CIRCLE, hover
from eigenlens.present.figures.style import (
    FAINT,
    SEQUENTIAL,
    Figure,
    Trace,
    all_escaped,
    colour_bar,
    plane,
    sequential_colour,
)

MOST_DOTS = 1500
REACH = 1.15


def circle_plot(
    correlations: pd.DataFrame,
    axes: Sequence[str],
    supplementary: pd.DataFrame | None = None,
    title: str = "Correlation circle",
) -> Figure:
    """`correlations` (or loadings) has a row for each variable, and two columns, titled `axes`."""
    tips = correlations.to_numpy()
    cos2 = np.square(tips).sum(axis=1)
    chosen, remark = choose_arrows(tips), ""
    x, y = UNIT_CIRCLE.T
    line = {"color": FAINT, "width": 1.2, "shape": "spline"}
    traces: list[Trace] = [
        {"mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip", "showlegend": False}
    ]
    dots = np.argsort(-cos2, kind="stable")[:MOST_DOTS]
    if len(chosen) < len(tips):
        rest = "the others" if len(dots) == len(tips) else f"the {len(dots):,} best shown"
        remark = f"Arrows mark {len(chosen)} of {len(tips):,} variables, the strongest in each "
        remark += f"direction; dots mark {rest}."
    marker = {"size": 4 if remark else 0.1, "color": cos2[dots], "opacity": 0.6}
    marker |= {"colorscale": SEQUENTIAL, "cmin": 0, "cmax": 1}
    traces.append(
        {
            "mode": "markers",
            "x": tips[dots, 0],
            "y": tips[dots, 1],
            "marker": {**marker, "colorbar": colour_bar("cos2")},
            "hovertext": all_escaped(correlations.index[dots]),
            "hovertemplate": hover(axes, "<br>cos2: %{marker.color:.2f}"),
            "showlegend": False,
            "meta": {"narrow": {"marker": marker}},
        }
    )
    colours = [sequential_colour(part) for part in cos2[chosen]]
    arrows = correlations.iloc[chosen]
    if supplementary is not None and len(supplementary):
        shown = supplementary.iloc[choose_arrows(supplementary.to_numpy())]
        arrows = pd.concat([arrows, shown])
        remark += " Dashed arrows are supplementary variables."
    reach = REACH * max(1.0, float(abs(tips).max()))
    ranges = np.array([[-reach, reach]] * 2)
    names, marked = arrows.index.tolist(), tips[dots if len(chosen) < len(tips) else dots[:0]]
    traces += arrow_traces(arrows.to_numpy(), names, colours, axes, ranges, marked)
    frame = {"range": [-reach, reach], "dtick": 0.5}
    return plane(traces, title, axes, remark.strip(), xaxis=frame, yaxis=frame)
