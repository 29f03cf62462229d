"""Rows and variables on one plane."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.present.figures.arrows import arrow_traces, choose_arrows
from eigenlens.present.figures.cloud import Cloud
from eigenlens.present.figures.colouring import Colouring
from eigenlens.present.figures.scores import (
    label_traces,
    legend,
    outlyingness,
    point_traces,
    supplementary_traces,
)
from eigenlens.present.figures.style import INK, Figure, plane

type Scaling = Literal["distance", "covariance"]

_MEANINGS = {
    "distance": "Distance scaling: points are scores, and arrows are eigenvectors",
    "covariance": "Covariance scaling: points are standardised scores, and arrows are loadings",
}
# The arrows need room too, so fewer rows are named than in a score plot.
ALL_LABELLED_UP_TO = 25
LABELLED_OF_MANY = 8


def biplot(
    cloud: Cloud,
    points: Floats,
    vectors: pd.DataFrame,
    axes: Sequence[str],
    colouring: Colouring,
    scaling: Scaling,
    labels: int | None = None,
    supplementary: pd.DataFrame | None = None,
) -> Figure:
    """`points` times `vectors`, transposed, approximates the scaled table."""
    shown = vectors.iloc[choose_arrows(vectors.to_numpy())]
    radii = np.hypot(*points.T)
    # The arrows reach to the edge of the bulk of the rows, whatever the units and outliers.
    edge = np.sort(radii[cloud.sampled])[-min(1 + len(radii) // 20, 4)] or radii.max()
    stretch = float(f"{edge / np.hypot(*shown.to_numpy().T).max():.2g}")
    if labels is None and len(points) > ALL_LABELLED_UP_TO:
        labels = LABELLED_OF_MANY
    tips = stretch * shown.to_numpy()
    everything = np.vstack(
        [points, tips, [0, 0], *([] if supplementary is None else [supplementary])]
    )
    ranges = np.column_stack([everything.min(axis=0), everything.max(axis=0)])
    ranges += np.ptp(ranges, axis=1)[:, None] * [[-0.14, 0.14], [-0.08, 0.08]]
    x, y = ({"range": ends} for ends in ranges.tolist())
    traces = [
        *point_traces(cloud, points, axes, colouring, fade=0.65),
        *arrow_traces(tips, shown.index.tolist(), [INK] * len(shown), axes, ranges, points),
        *label_traces(cloud, points, outlyingness(points), labels),
        *supplementary_traces(supplementary, axes),
    ]
    remarks = [f"{_MEANINGS[scaling]} times {stretch:g}.", cloud.remark]
    if len(shown) < len(vectors):
        remarks.append(
            f"Arrows mark {len(shown)} of {len(vectors):,} variables, "
            "the strongest in each direction."
        )
    return plane(
        traces,
        "Biplot",
        axes,
        " ".join(filter(None, remarks)),
        legend=legend(colouring),
        xaxis=x,
        yaxis=y,
    )
