"""The variables or rows that make up most of a component."""

from functools import partial

import numpy as np
import pandas as pd

from eigenlens.data.block import Block
from eigenlens.data.source import Source
from eigenlens.model.projection import project
from eigenlens.model.record import Model
from eigenlens.present.figures.style import (
    BLUE,
    FAINT,
    INK,
    Figure,
    all_escaped,
    axis,
    figure,
    named_axis,
)

MOST_BARS = 20


def contributions_plot(parts: pd.Series, count: int, component: str, what: str) -> Figure:
    """`parts` holds at least the largest contributions of `count` variables or rows."""
    largest = parts.nlargest(MOST_BARS)
    even, n = 1 / count, len(largest)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": largest.to_numpy(),
        "y": np.arange(n),
        "marker": {"color": np.where(largest >= even * (1 - 1e-9), BLUE, FAINT).tolist()},
        "hovertext": all_escaped(largest.index),
        "hovertemplate": "<b>%{hovertext}</b><br>%{x:.3~p}<extra></extra>",
        "showlegend": False,
    }
    line = {
        "mode": "lines",
        "name": f"if all {what} contributed equally",
        "x": [even, even],
        "y": [-0.6, n - 0.4],
        "line": {"color": INK, "width": 1, "dash": "5px,4px"},
        "hoverinfo": "skip",
        "showlegend": True,
    }
    return figure(
        [bars, line],
        f"Contributions of the {what}",
        f"Drawn are the {n} largest of {count:,}." if n < count else "",
        xaxis=axis(f"Contribution to {component}", tickformat=".3~p", rangemode="tozero"),
        yaxis=named_axis(largest.index.tolist(), range=[n - 0.4, -0.6]),
        bargap=0.3,
        height=170 + 24 * n,
    )


def largest_row_contributions(model: Model, source: Source, axis: int) -> tuple[pd.Series, int]:
    """The largest contributions to one retained component, and how many rows there are."""
    largest, total, count = source.reduce(
        partial(_largest, model, axis),
        lambda a, b: (pd.concat([a[0], b[0]]).nlargest(MOST_BARS), a[1] + b[1], a[2] + b[2]),
    )
    return largest / total, count


def _largest(model: Model, axis: int, block: Block) -> tuple[pd.Series, float, int]:
    rows = project(model, block)
    inertia = pd.Series(rows.weights * np.square(rows.scores[:, axis]), block.labels)
    return inertia.nlargest(MOST_BARS), inertia.sum(), len(block)
