"""Variables as arrows: the correlation circle."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.present.figures.scores import UNIT_CIRCLE, hover
from eigenlens.present.figures.style import (
    FAINT,
    INK,
    LONGEST_LABEL,
    SEQUENTIAL,
    Figure,
    Trace,
    all_escaped,
    colour_bar,
    plane,
    sequential_colour,
)

MOST_ARROWS = 24
ARROWS_OF_MANY = 14
MOST_DOTS = 1500
REACH = 1.18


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
    scale = {"colorscale": SEQUENTIAL, "cmin": 0, "cmax": 1, "colorbar": colour_bar("cos2")}
    traces.append(
        {
            "mode": "markers",
            "x": tips[dots, 0],
            "y": tips[dots, 1],
            "marker": {"size": 4 if remark else 0.1, "color": cos2[dots], "opacity": 0.6, **scale},
            "hovertext": all_escaped(correlations.index[dots]),
            "hovertemplate": hover(axes, "<br>cos2: %{marker.color:.2f}"),
            "showlegend": False,
        }
    )
    colours = [sequential_colour(part) for part in cos2[chosen]]
    traces += arrow_traces(tips[chosen], correlations.index[chosen], colours)
    if supplementary is not None and len(supplementary):
        shown = supplementary.iloc[choose_arrows(supplementary.to_numpy())]
        traces += arrow_traces(shown.to_numpy(), shown.index, [INK] * len(shown), dashed=axes)
        remark += " Dashed arrows are supplementary variables."
    reach = REACH * max(1.0, float(abs(tips).max()))
    frame = {"range": [-reach, reach], "dtick": 0.5}
    return plane(traces, title, axes, remark.strip(), xaxis=frame, yaxis=frame)


def choose_arrows(tips: Floats) -> Indices:
    """All variables, longest first; of many, the longest in each direction that has a long one."""
    lengths = np.hypot(*tips.T)
    order = np.argsort(-lengths, kind="stable")
    if len(order) <= MOST_ARROWS:
        return order
    long = order[lengths[order] >= 0.5 * lengths.max()]
    sectors = np.floor(np.arctan2(tips[long, 1], tips[long, 0]) / np.radians(12))
    firsts: Indices = np.sort(np.unique(sectors, return_index=True)[1])
    return long[firsts[:ARROWS_OF_MANY]]


def arrow_traces(
    tips: Floats, names: pd.Index, colours: Sequence[str], dashed: Sequence[str] = ()
) -> Iterator[Trace]:
    """Labelled arrows from the origin. `dashed`, the axes' titles, marks supplementary ones."""
    for (x, y), colour in zip(tips.tolist(), colours, strict=True):
        yield {
            "mode": "lines+markers",
            "x": [0, x],
            "y": [0, y],
            "line": {"color": colour, "width": 1.6, "dash": "5px,4px" if dashed else "solid"},
            "marker": {
                "symbol": "arrow",
                "angleref": "previous",
                "size": [0, 11],
                "opacity": 1,
                "line": {"width": 0},
            },
            "hoverinfo": "skip",
            "showlegend": False,
        }
    yield {
        "mode": "markers+text",
        "x": tips[:, 0],
        "y": tips[:, 1],
        "marker": {"size": 4, "color": "rgba(0,0,0,0)"},
        "text": all_escaped(names, LONGEST_LABEL),
        "textposition": "auto",
        "textrank": 2,
        "textfont": {"size": 12, "color": INK, "style": "italic" if dashed else "normal"},
        "hovertext": all_escaped(names),
        **({"hovertemplate": hover(dashed)} if dashed else {"hoverinfo": "skip"}),
        "showlegend": False,
    }
