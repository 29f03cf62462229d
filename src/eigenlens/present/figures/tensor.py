"""The figures of a tensor PCA."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.interpret.labels import axis_positions
from eigenlens.methods.tensor.model import TensorModel
from eigenlens.methods.tensor.tables import component_names
from eigenlens.options import check_choice
from eigenlens.present.figures import colouring, style
from eigenlens.present.figures.cloud import EXTREMES_OF_A_KIND, SAMPLE_SIZE, Cloud
from eigenlens.present.figures.scores import score_plot
from eigenlens.present.figures.style import BLUE, ORANGE, PALETTE, Figure, Trace

MARKED_UP_TO = 25
MOST_CURVES = 3 * len(PALETTE)
_DASHES = ("solid", "dash", "dot")


def factor_plot(model: TensorModel, axis: int | None = None) -> Figure:
    """A curve for each component along one axis, or a panel for each axis."""
    every = tuple(range(1, len(model.shape)))
    if axis is not None:
        check_choice("axis", axis, every)
    axes = every if axis is None else (int(axis),)
    widest = max(axes, key=lambda number: model.ranks[number])
    traces: list[Trace] = []
    frames: dict[str, Any] = {}
    for panel, number in enumerate(axes, start=1):
        factor, suffix = model.factors[number - 1], str(panel) if panel > 1 else ""
        place = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": number == widest}
        traces += (curve | place for curve in _curves(factor))
        ticks = {"dtick": 1} if len(factor) <= MARKED_UP_TO else {}
        frames[f"xaxis{suffix}"] = style.axis(f"Position on axis {number}", zeroline=False, **ticks)
        frames[f"yaxis{suffix}"] = style.axis("Weight")
    remark = f"The first {MOST_CURVES} components are drawn." * (model.ranks[widest] > MOST_CURVES)
    return style.figure(
        traces,
        "Factors" if axis is None else f"Factors of axis {axis}",
        remark,
        grid={"rows": len(axes), "columns": 1, "pattern": "independent"},
        height=140 + 260 * len(axes),
        **frames,
    )


def scree_plot(model: TensorModel) -> Figure:
    names = component_names(model.ranks[0])
    common: Trace = {"x": names, "hovertemplate": "%{x}: %{y:.1%}"}
    own = {"type": "bar", "y": model.shares, "name": "own share", "marker": {"color": BLUE}}
    together = {"y": model.cumulative_shares, "name": "cumulative", "line": {"color": ORANGE}}
    shares = style.axis("Share of the sum of squares", tickformat=".0%", rangemode="tozero")
    return style.figure([own | common, together | common], "Explained", yaxis=shares, height=400)


def tensor_score_plot(
    model: TensorModel, x: Hashable = 1, y: Hashable | None = None, color: Any = None
) -> Figure:
    names = component_names(model.ranks[0])
    axes = axis_positions(names, [x, y])
    cloud = _cloud(model.scores[:, axes])
    titles = [style.axis_title(names[place], model.shares[place]) for place in axes]
    colours = None if color is None else colouring.by_values(np.asarray(color), cloud)
    return score_plot(cloud, cloud.scores, titles, colours)


def _curves(factor: Floats) -> Iterator[Trace]:
    for index, name in enumerate(component_names(min(factor.shape[1], MOST_CURVES))):
        dash, colour = divmod(index, len(PALETTE))
        yield {
            "mode": "lines+markers" if len(factor) <= MARKED_UP_TO else "lines",
            "x": np.arange(len(factor)),
            "y": factor[:, index],
            "name": name,
            "legendgroup": name,
            "line": {"color": PALETTE[colour], "dash": _DASHES[dash], "width": 2},
            "hovertemplate": "Position %{x}: %{y:.3f}",
        }


def _cloud(scores: Floats) -> Cloud:
    """All the observations, or a seeded sample and the outermost."""
    distances = np.square(scores).sum(axis=1)
    sample = np.random.default_rng(0).permutation(len(scores))[:SAMPLE_SIZE]
    places = np.union1d(sample, np.argsort(distances)[-EXTREMES_OF_A_KIND:])
    return Cloud(
        scores=scores[places],
        squared_distances=distances[places],
        weights=np.ones(len(places)),
        labels=pd.Index(places),
        columns=pd.DataFrame(index=places),
        places=places,
        positions=places,
        sampled=np.isin(places, sample),
        n_rows=len(scores),
    )
