"""How well a regression fits, and how well it predicts."""

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.methods.regression.study import Study
from eigenlens.present.figures.cloud import cloud_of, in_cloud
from eigenlens.present.figures.colouring import Colouring, Group
from eigenlens.present.figures.scores import label_traces, point_traces
from eigenlens.present.figures.style import (
    BLUE,
    FAINT,
    MUTED,
    ORANGE,
    Figure,
    Trace,
    axis,
    escaped,
    figure,
)

MOST_LABELS = 5


def regression_plot(study: Study) -> Figure:
    """The response against its fitted values, and beside that the residuals."""
    cloud, name = cloud_of(study.analysis), escaped(study.record.response, 40)
    observed, fitted = in_cloud(cloud, study.validation.response.source, study.outcomes()).T
    residuals, answering = observed - fitted, np.flatnonzero(~np.isnan(observed))
    rows = Colouring("", [Group("", answering, {"color": BLUE})])
    span = np.array([fitted.min(), fitted.max()])

    def panel(values: Floats, title: str, guides: list[Trace]) -> list[Trace]:
        points, misses = np.column_stack([fitted, values]), np.nan_to_num(abs(residuals), nan=-1)
        return [
            *guides,
            *point_traces(cloud, points, ["Fitted", title], rows),
            *label_traces(cloud, points, misses, min(MOST_LABELS, len(answering))),
        ]

    band = 2 * np.nan_to_num(study.inference.sigma)
    levels = [_line(span, np.full(2, level), level != 0) for level in (-band, 0, band)]
    right = panel(residuals, "Residual", levels)
    return figure(
        [
            *panel(observed, "Observed", [_line(span, span, False)]),
            *(trace | {"xaxis": "x2", "yaxis": "y2"} for trace in right),
        ],
        "Fitted values and residuals",
        f"Dashed lines lie two residual standard errors from zero. {cloud.remark}".strip(),
        xaxis=axis(f"Fitted {name}", domain=[0, 0.45], zeroline=False),
        yaxis=axis(f"Observed {name}", zeroline=False),
        xaxis2=axis(f"Fitted {name}", domain=[0.55, 1], zeroline=False, anchor="y2"),
        yaxis2=axis("Residual", zeroline=False, anchor="x2"),
    )


def validation_plot(rmsep: pd.Series, used: int, response: object) -> Figure:
    """The cross-validated error by number of components."""
    hover = {"hovertemplate": "%{x} components: %{y:.4~g}<extra></extra>"}
    curve = {"mode": "lines+markers", "x": rmsep.index.to_numpy(), "y": rmsep.to_numpy(), **hover}
    mark = {"mode": "markers", "x": [used], "y": [rmsep[used]], "name": "used", **hover}
    ring = {"size": 16, "symbol": "circle-open", "color": ORANGE, "line": {"width": 2.5}}
    return figure(
        [
            curve | {"line": {"color": BLUE}, "showlegend": False},
            mark | {"marker": ring, "showlegend": False},
        ],
        "Error on held-out rows",
        "The ring marks the number of components used.",
        xaxis=axis("Components", dtick=-(-len(rmsep) // 20), zeroline=False),
        yaxis=axis(f"RMSEP of {escaped(response, 40)}", rangemode="tozero"),
        height=380,
    )


def _line(x: Floats, y: Floats, dashed: bool) -> Trace:
    line = {"color": FAINT if dashed else MUTED, "width": 1, "dash": "dash" if dashed else "solid"}
    return {"mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip", "showlegend": False}
