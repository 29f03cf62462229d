"""The eigenvalues, beside the thresholds of the rules that choose among them."""

from collections.abc import Iterator

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.components import shares, verdict
from eigenlens.present.figures.style import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    PINK,
    RED,
    Figure,
    Trace,
    all_escaped,
    axis,
    figure,
)

LEAST_DRAWN = 12
MOST_NAMED = 15
# Pale, so that the lines of the rules show against them.
KEPT, NOT_KEPT = "#8cc0e4", "#d9dee3"


def scree_plot(analysis: Analysis, most: int | None = None) -> Figure:
    """Of the first `most` components; unless given, the retained ones and some after them."""
    model = analysis.model
    computed, kept = len(model.spectrum.eigenvalues), model.n_components
    count = min(computed, most or max(LEAST_DRAWN, kept + 5))
    values, parts = model.spectrum.eigenvalues[:count], shares(model)[:count]
    places, names = np.arange(1, count + 1), all_escaped(model.component_names(count), 16)
    few = count <= MOST_NAMED
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": places[run],
            "y": values[run],
            "marker": {"color": colour},
            "hovertext": [f"{n}: {p:.1%}" for n, p in zip(names[run], parts[run], strict=True)],
            "hovertemplate": "<b>%{hovertext}</b><br>eigenvalue %{y:.4~g}<extra></extra>",
        }
        for name, colour, run in (
            ("kept", KEPT, slice(kept)),
            ("not kept", NOT_KEPT, slice(kept, None)),
        )
        if len(places[run])
    ]
    cumulative = np.minimum(parts.cumsum(), 1)
    running = {
        "mode": "lines+markers+text" if few else "lines",
        "x": places,
        "y": cumulative,
        "yaxis": "y2",
        "line": {"color": BLUE, "width": 1.5},
        "text": [f"{part:.1%}" if 0.995 <= part < 0.9995 else f"{part:.0%}" for part in cumulative],
        "textposition": "top center",
        "textfont": {"size": 11, "color": MUTED},
        "cliponaxis": False,
        "hovertext": names,
        "hovertemplate": "Up to %{hovertext}: %{y:.1%}<extra></extra>",
        "showlegend": False,
    }
    ticks = {"tickvals": places, "ticktext": names} if few else {"title": {"text": "Component"}}
    rank = f"{computed:,} components" if model.rank else f"the {computed:,} computed components"
    return figure(
        [*bars, *_rules(analysis, values), running],
        "Scree plot",
        f"The first {count} of {rank} are drawn." if count < computed else "",
        xaxis={**ticks, "anchor": "y2", "showgrid": False, "range": [0.4, count + 0.6]},
        yaxis=axis("Eigenvalue", domain=[0.34, 1], rangemode="tozero"),
        yaxis2=axis("Cumulative", domain=[0, 0.25], range=[0, 1.1], tickformat=".0%", dtick=0.5),
        barmode="overlay",
        bargap=0.35,
        height=520,
    )


def _rules(analysis: Analysis, values: Floats) -> Iterator[Trace]:
    rules, count = analysis.rules, len(values)
    if len(analysis.model.variables) == 1:
        return
    lines = (
        ("parallel analysis", rules.parallel_thresholds, RED, "solid"),
        ("broken stick", rules.stick_pieces, GREEN, "dot"),
    )
    for name, thresholds, colour, dash in lines:
        if thresholds is not None:
            yield {
                "mode": "lines+markers" if count <= MOST_NAMED else "lines",
                "name": name,
                "x": np.arange(1, len(thresholds[:count]) + 1),
                "y": thresholds[:count],
                "line": {"color": colour, "width": 1.6, "dash": dash},
                "marker": {"size": 5},
                "hovertemplate": f"{name}: %{{y:.4~g}}<extra></extra>",
            }
    yield {
        "mode": "lines",
        "name": "Kaiser",
        "x": [0.4, count + 0.6],
        "y": [rules.kaiser_threshold] * 2,
        "line": {"color": INK, "width": 1, "dash": "5px,4px"},
        "hovertemplate": "Kaiser: %{y:.4~g}<extra></extra>",
    }
    elbow = verdict(analysis, "elbow").count
    if elbow and 1 < elbow <= count:
        yield {
            "mode": "markers",
            "name": "elbow",
            "x": [elbow],
            "y": [float(values[elbow - 1])],
            "marker": {"symbol": "diamond", "size": 11, "color": PINK, "line": {"width": 1}},
            "cliponaxis": False,
            "hovertemplate": "elbow<extra></extra>",
        }
