"""Any table of loadings: as a heat map, as lines over a spectrum, or as a diagram."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.errors import InputError
from eigenlens.interpret.advice import ordered_positions
from eigenlens.present.cells import formatted
from eigenlens.present.figures.style import (
    DIVERGING,
    INK,
    PALETTE,
    Figure,
    Trace,
    all_escaped,
    axis,
    colour_bar,
    figure,
    named_axis,
)
from eigenlens.present.readings import main_variables, spectrum_positions

type Kind = Literal["heatmap", "lines"]

MOST_ROWS = 36
MOST_COLUMNS = 12
MOST_LINES = 5
MOST_LINE_POINTS = 4000
MOST_LINKED = 6
MOST_LINKS = 8
NEGATIVE, POSITIVE = DIVERGING[0][1], DIVERGING[-1][1]
# Light enough for black figures throughout. On a darker scale neither black nor white reads midway.
UNDER_TEXT = [
    [0, "#4393c3"],
    [0.25, "#a7d0e4"],
    [0.5, "#f7f7f7"],
    [0.75, "#f7b799"],
    [1, "#d6604d"],
]


def loadings_plot(
    loadings: pd.DataFrame, titles: Sequence[str], kind: Kind | None = None, title: str = "Loadings"
) -> Figure:
    """`loadings` is variables x components, titled `titles`. Spectra get lines unless told."""
    names = loadings.index.tolist()
    if kind == "lines" or (kind is None and spectrum_positions(names) is not None):
        positions = ordered_positions(names)
        if positions is None:
            raise InputError("Lines need variables whose names are ordered numbers, as in spectra.")
        return _lines(loadings, positions, titles, title)
    table = loadings.iloc[:, :MOST_COLUMNS]
    table = table.iloc[strongest_rows(table.to_numpy(), MOST_ROWS)]
    remark = _left_out(table.shape, loadings.shape, "strongest")
    values = table.to_numpy()
    columns = [text.replace(" (", "<br>(") for text in titles[: table.shape[1]]]
    drawn = figure(
        [heat_map(values, all_escaped(table.index), titles, "loading", written=True)],
        title,
        remark,
        xaxis=named_axis(
            columns, side="top", ticktext=columns, domain=[0, min(1, 0.3 + 0.12 * len(columns))]
        ),
        yaxis=named_axis(table.index.tolist(), autorange="reversed"),
        height=150 + 28 * len(table),
    )
    # The columns are headed at the top, under the title.
    drawn["layout"]["margin"] |= {"t": drawn["layout"]["margin"]["t"] + 36, "b": 16}
    return drawn


def heat_map(
    values: Floats, rows: Sequence[str], columns: Sequence[str], what: str, written: bool
) -> Trace:
    """Signed values around white. Those that could be correlations get the scale -1 to 1."""
    largest = float(abs(values).max())
    end = 1.0 if 0.3 < largest <= 1 + 1e-9 else largest
    trace: Trace = {
        "type": "heatmap",
        "z": values,
        "zmin": -end,
        "zmax": end,
        "colorscale": UNDER_TEXT if written else DIVERGING,
        "colorbar": colour_bar(what, len=150, lenmode="pixels", y=1, yanchor="top"),
        "hovertext": [[f"{row}<br>{column}" for column in columns] for row in rows],
        "hovertemplate": f"%{{hovertext}}<br>{what}: %{{z:.3~g}}<extra></extra>",
    }
    if written:
        texts = [
            [f"{v:z.2f}" if end == 1 else formatted(v) for v in row] for row in values.tolist()
        ]
        trace |= {
            "text": texts,
            "texttemplate": "%{text}",
            "textfont": {"color": "black"},
            "xgap": 2,
            "ygap": 2,
            "showscale": False,
        }
    return trace


def strongest_rows(values: Floats, most: int) -> Indices:
    """In their order, the rows that rank highest in any column."""
    ranks = np.argsort(np.argsort(-abs(values), axis=0, kind="stable"), axis=0).min(axis=1)
    return np.sort(np.argsort(ranks, kind="stable")[:most])


def _left_out(shown: tuple[int, int], whole: tuple[int, int], which: str) -> str:
    parts = [f"the {shown[0]} {which} of {whole[0]:,} variables"] * (shown[0] < whole[0])
    parts += [f"the first {shown[1]} of {whole[1]:,} components"] * (shown[1] < whole[1])
    return f"Drawn are {', and '.join(parts)}." if parts else ""


def _lines(loadings: pd.DataFrame, positions: Floats, titles: Sequence[str], title: str) -> Figure:
    """A panel for each component, since the first would flatten the others."""
    columns = loadings.to_numpy().T[:MOST_LINES]
    traces, panels, count = [], {}, len(columns)
    for number, (column, name) in enumerate(zip(columns, titles, strict=False)):
        kept = _outline(column)
        traces.append(
            {
                "mode": "lines",
                "x": positions[kept],
                "y": column[kept],
                "yaxis": f"y{number + 1}",
                "line": {"color": PALETTE[0], "width": 1.5},
                "hovertemplate": f"<b>%{{x}}</b><br>{name}: %{{y:.3~g}}<extra></extra>",
                "showlegend": False,
            }
        )
        domain = [1 - (number + 0.88) / count, 1 - number / count]
        panels[f"yaxis{number + 1 if number else ''}"] = axis(name, domain=domain, nticks=5)
    remark = _left_out((len(loadings), count), loadings.shape, "")
    if len(positions) > MOST_LINE_POINTS:
        remark += " Each line passes through the lowest and highest of each run of variables."
    x = axis("Variable", anchor=f"y{count}", zeroline=False)
    return figure(traces, title, remark.strip(), xaxis=x, height=150 + 135 * count, **panels)


def _outline(values: Floats) -> Indices:
    """Enough points to keep every peak."""
    if len(values) <= MOST_LINE_POINTS:
        return np.arange(len(values))
    runs = np.array_split(np.arange(len(values)), MOST_LINE_POINTS // 2)
    return np.unique([run[[values[run].argmin(), values[run].argmax()]] for run in runs])


def diagram_plot(loadings: pd.DataFrame, titles: Sequence[str]) -> Figure:
    """Each component, linked to its main variables."""
    values = loadings.to_numpy()[:, :MOST_LINKED]
    links = [
        (int(i), j)
        for j, column in enumerate(values.T)
        for i in main_variables(column)[:MOST_LINKS]
    ]
    rows = {variable: row for row, variable in enumerate(dict.fromkeys(i for i, _ in links))}
    count, span = values.shape[1], max(len(rows), 2 * values.shape[1])
    heights = ((np.arange(count) + 0.5) * span / count - 0.5 - (span - len(rows)) / 2).tolist()
    along = np.linspace(0, 1, 21)
    bend, largest = along**2 * (3 - 2 * along), abs(values).max()
    names = loadings.index[list(rows)].tolist()
    traces: list[Trace] = []
    for variable, component in links:
        value, row = float(values[variable, component]), rows[variable]
        sense = "positive loading" if value > 0 else "negative loading"
        line: dict[str, Any] = {"color": POSITIVE, "width": 0.6 + 3.4 * abs(value) / largest}
        line |= {} if value > 0 else {"color": NEGATIVE, "dash": "7px,4px"}
        traces.append(
            {
                "mode": "lines",
                "x": along,
                "y": row + (heights[component] - row) * bend,
                "line": line | {"shape": "spline"},
                "opacity": 0.8,
                "name": sense,
                "legendgroup": sense,
                "showlegend": all(trace["name"] != sense for trace in traces),
                "hovertemplate": f"{all_escaped(names)[row]}<br>{titles[component]}<br>"
                f"loading: {value:.3g}<extra></extra>",
            }
        )
    nodes = {"mode": "markers", "hoverinfo": "skip", "showlegend": False, "cliponaxis": False}
    traces += [
        {**nodes, "x": [0] * len(rows), "y": [*rows.values()], "marker": {"color": INK, "size": 7}},
        {
            **nodes,
            "x": [1] * count,
            "y": heights,
            "yaxis": "y2",
            "marker": {"color": INK, "size": 16},
        },
    ]
    ends = [len(rows) - 0.5 + (span - len(rows)) / 2, -0.5 - (span - len(rows)) / 2]
    right = {
        "tickvals": heights,
        "ticktext": list(titles[:count]),
        "overlaying": "y",
        "side": "right",
    }
    return figure(
        traces,
        "Components and their main variables",
        _left_out((len(rows), count), loadings.shape, "main"),
        xaxis={"visible": False, "range": [-0.02, 1.04], "fixedrange": True},
        yaxis=named_axis(names, range=ends, fixedrange=True),
        yaxis2=named_axis([], range=ends, fixedrange=True, **right),
        height=150 + 28 * span,
    )
