"""What all figures share: colours, layout, and text that stays text.

A figure is a plain dict in Plotly's schema, and may hold NumPy arrays. Only `fit.plot` imports
Plotly, so a report pays neither for that nor for validation.
"""

import html
import textwrap
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from eigenlens.present.cells import name_text
from eigenlens.words import harmless

type Figure = dict[str, Any]
type Trace = dict[str, Any]

# Okabe and Ito's colours, with Tol's wine and indigo for their yellow and black.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#882255")
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross", "triangle-down", "x")
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE[:6]
INK, MUTED, FAINT, GRID = "#1f2933", "#5f6b78", "#b4bcc6", "#edf0f3"
DIVERGING = [[0, "#2166ac"], [0.25, "#85b9d9"], [0.5, "#f7f7f7"], [0.75, "#f2a07c"], [1, "#b2182b"]]
# Viridis without its yellow, which a thin line on white would lose.
SEQUENTIAL = [
    [0, "#a5db36"],
    [0.25, "#35b779"],
    [0.5, "#21858e"],
    [0.75, "#3b528b"],
    [1, "#440154"],
]
LONGEST_LABEL = 28

_AXIS = {
    "automargin": True,
    "gridcolor": GRID,
    "zerolinecolor": FAINT,
    "zerolinewidth": 1,
    "exponentformat": "power",
    "minexponent": 6,
    "tickfont": {"size": 12, "color": MUTED},
    "title": {"standoff": 10, "font": {"size": 13}},
}
TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, 'Segoe UI', Arial, sans-serif", "size": 13, "color": INK},
        "colorway": list(PALETTE),
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "modebar": {"remove": ["sendChartToCloud"]},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"color": INK}},
        "title": {
            "x": 0.01,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 14},
            "font": {"size": 17},
            "subtitle": {"font": {"size": 12, "color": MUTED}},
        },
        "legend": {
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            "y": 0,
            "yref": "container",
            "yanchor": "bottom",
            "font": {"size": 12},
        },
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def escaped(label: object, longest: int = 200) -> str:
    """A name as Plotly must get it anywhere, since it reads tags, $formulas$ and %{fields}."""
    text = html.escape(harmless(name_text(label, longest)), quote=False)
    return text.replace("$", "&#36;").replace("%{", "&#37;{")


def all_escaped(labels: Iterable[object], longest: int = 200) -> list[str]:
    return [escaped(label, longest) for label in labels]


def axis_title(name: Hashable, share: float | None = None) -> str:
    """'PC1 (68.8%)', escaped."""
    return escaped(name, 40) + ("" if share is None else f" ({share:.1%})")


def axis(title: str, **settings: Any) -> dict[str, Any]:
    """An axis with a title that is already escaped."""
    return {"title": {"text": title}, **settings}


def named_axis(names: Sequence[Any], **settings: Any) -> dict[str, Any]:
    """An axis with `names` at 0, 1, 2, ... Plotly's own categories would merge equal ones."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": all_escaped(names, LONGEST_LABEL)}
    bare = {"showgrid": False, "zeroline": False, "ticks": "", "ticklabelstandoff": 4}
    return {**ticks, **bare, "tickfont": {"color": INK}, **settings}


def figure(traces: Iterable[Trace], title: str, remark: str = "", **layout: Any) -> Figure:
    """A figure in the house style. A trace with no `type` is a scatter.

    `title` and `remark` (what is left out, or how it is scaled) are plain text. In a report the
    chart's own title replaces the first, and the second stands under the figure.
    """
    lines = all_escaped(textwrap.wrap(remark, 105))
    heading = {"text": escaped(title), "subtitle": {"text": "<br>".join(lines)}}
    margin = {"l": 56, "r": 20, "b": 48, "t": 64 + 17 * len(lines) if lines else 52}
    common = {"template": TEMPLATE, "title": heading, "margin": margin, "height": 460}
    return {"data": list(traces), "layout": common | layout}


def plane(
    traces: Iterable[Trace], title: str, axes: Sequence[str], remark: str = "", **layout: Any
) -> Figure:
    """A figure whose two axes, with the titles `axes`, have equal units."""
    x, y = axis(axes[0]), axis(axes[1], scaleanchor="x", scaleratio=1)
    x, y = x | layout.pop("xaxis", {}), y | layout.pop("yaxis", {})
    return figure(traces, title, remark, **{"height": 600, **layout}, xaxis=x, yaxis=y)


def group_style(number: int) -> dict[str, str]:
    """Marker colour and symbol of the group of this number, from 0. The pairs differ up to 56."""
    return {"color": PALETTE[number % len(PALETTE)], "symbol": SYMBOLS[number % len(SYMBOLS)]}


def colour_bar(title: str, **settings: Any) -> dict[str, Any]:
    heading = {"text": escaped(title, LONGEST_LABEL), "side": "right", "font": {"size": 12}}
    return {
        "title": heading,
        "thickness": 10,
        "len": 0.6,
        "outlinewidth": 0,
        "tickfont": {"size": 11, "color": MUTED},
        **settings,
    }


def translucent(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def sequential_colour(fraction: float) -> str:
    """The colour of `SEQUENTIAL` at a place from 0 to 1, for lines, which take no scale."""
    stops = np.array([[place, *bytes.fromhex(str(code)[1:])] for place, code in SEQUENTIAL])
    channels = (round(np.interp(fraction, stops[:, 0], stops[:, j])) for j in (1, 2, 3))
    return "#" + bytes(channels).hex()
