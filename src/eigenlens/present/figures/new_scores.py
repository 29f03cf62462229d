"""New rows on a model's components, with its limit for t2 and their alarms."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.interpret.components import shares
from eigenlens.interpret.labels import axis_positions
from eigenlens.methods.monitoring.limits import Limits
from eigenlens.methods.monitoring.tally import Tally, labels_of
from eigenlens.present.cells import level_text
from eigenlens.present.figures import style
from eigenlens.present.figures.control import MOST_JOINED, remark_on
from eigenlens.present.figures.scores import LABELLED_OF_MANY, UNIT_CIRCLE, hover, name_trace
from eigenlens.present.figures.style import Figure, Trace

TITLE = "Scores of the new rows"


def new_score_plot(limits: Limits, found: Tally, x: Hashable = 1, y: Hashable = None) -> Figure:
    """`found` is that of an `Outcome`. With one component, the rows stand in their order."""
    model, rows, names = limits.model, found.points, limits.model.component_names()
    axes = axis_positions(names, [x, y][: len(names)])
    titles = [style.axis_title(names[j], shares(model)[j]) for j in axes]
    # The shadow of the ellipsoid on which t2 equals its limit.
    radii = np.sqrt(limits.t2 * model.eigenvalues[axes])
    points, outline = rows[axes].to_numpy(), UNIT_CIRCLE * radii
    if len(axes) == 1:
        titles, points = ["Row", *titles], np.column_stack([rows.index, points])
        ends = [-0.5, found.rows - 0.5, np.nan]
        outline = np.column_stack([ends * 2, np.repeat([radii, -radii], 3)])
    limit = {
        "name": f"{level_text(limits.confidence)} limit for t2",
        "mode": "lines",
        **dict(zip("xy", outline.T, strict=True)),
        "line": {"color": style.RED, "width": 1.2},
        "hoverinfo": "skip",
    }
    traces = [limit, *_row_traces(rows, points, titles)]
    if len(axes) == 2:
        return style.plane(traces, TITLE, titles, remark_on(found))
    order = style.axis(titles[0], zeroline=False, showgrid=False)
    return style.figure(traces, TITLE, remark_on(found), xaxis=order, yaxis=style.axis(titles[1]))


def _row_traces(rows: pd.DataFrame, points: Floats, titles: Sequence[str]) -> Iterator[Trace]:
    labels = np.fromiter(labels_of(rows), object)
    t2, q = rows["t2_alarm"].to_numpy(), rows["q_alarm"].to_numpy()
    size = 7 if len(rows) <= MOST_JOINED else 4
    for name, which, marker in (
        ("In control", ~(t2 | q), {"color": style.BLUE, "size": size, "opacity": 0.7}),
        ("q alarm only", q & ~t2, {"color": style.ORANGE, "size": size + 1, "symbol": "square"}),
        ("t2 alarm", t2, {"color": style.RED, "size": size + 2, "symbol": "diamond"}),
    ):
        yield {
            "name": name,
            "mode": "markers",
            **dict(zip("xy", points[which].T, strict=True)),
            "marker": marker,
            "hovertext": style.all_escaped(labels[which]),
            "hovertemplate": hover(titles, f"<br>{name}"),
        }
    worst = np.argsort(-rows["excess"].to_numpy())[: min(LABELLED_OF_MANY, (t2 | q).sum())]
    yield name_trace(points[worst], labels[worst])
