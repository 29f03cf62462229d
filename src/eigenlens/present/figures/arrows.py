"""Variables as arrows from the origin, each with a label clear of the others."""

from collections.abc import Iterator, Sequence

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.present.cells import name_text
from eigenlens.present.figures.placement import FRAME, NARROW_FRAME, label_layout
from eigenlens.present.figures.scores import hover
from eigenlens.present.figures.style import INK, MUTED, Trace, all_escaped

MOST_ARROWS = 24
ARROWS_OF_MANY = 12
SECTOR_DEGREES = 15
LONGEST_LABEL = 24
MOST_AVOIDED = 400

_HALO = ", ".join(f"{x}px {y}px 1px white" for x in (-1.5, 0, 1.5) for y in (-1.5, 0, 1.5))
_LEADER = {"color": MUTED, "width": 0.7}


def choose_arrows(tips: Floats) -> Indices:
    """All variables, longest first; of many, the longest in each direction that has a long one."""
    lengths = np.hypot(*tips.T)
    order = np.argsort(-lengths, kind="stable")
    if len(order) <= MOST_ARROWS:
        return order
    long = order[lengths[order] >= 0.5 * lengths.max()]
    sectors = np.floor(np.arctan2(tips[long, 1], tips[long, 0]) / np.radians(SECTOR_DEGREES))
    firsts = np.sort(np.unique(sectors, return_index=True)[1])
    return np.asarray(long[firsts[:ARROWS_OF_MANY]])


def arrow_traces(
    tips: Floats,
    names: Sequence[object],
    colours: Sequence[str],
    axes: Sequence[str],
    ranges: Floats,
    points: Floats,
) -> Iterator[Trace]:
    """Arrows in a frame whose two axes cover at least `ranges`, a (low, high) for each.

    Those beyond the last of `colours` are supplementary, and dashed. Labels keep off `points`
    where there is room nearby.
    """
    head = {"symbol": "arrow", "angleref": "previous", "size": [0, 11], "opacity": 1}
    for number, ((x, y), name) in enumerate(zip(tips.tolist(), all_escaped(names), strict=True)):
        fitted = number < len(colours)
        line = {"color": colours[number]} if fitted else {"color": INK, "dash": "5px,4px"}
        yield {
            "mode": "lines+markers",
            "x": [0, x],
            "y": [0, y],
            "line": {"width": 1.6, **line},
            "marker": {**head, "line": {"width": 0}},
            "hovertext": name,
            "hovertemplate": hover(axes, "" if fitted else "<br>supplementary"),
            "showlegend": False,
        }
    texts = [name_text(name, LONGEST_LABEL) for name in names]
    avoided = points[:: len(points) // MOST_AVOIDED + 1]
    (leaders, labels), narrow = (
        label_layout(tips, texts, ranges, frame, avoided) for frame in (FRAME, NARROW_FRAME)
    )
    common = {"hoverinfo": "skip", "showlegend": False, "cliponaxis": False}
    yield {"mode": "lines", **leaders, "meta": {"narrow": narrow[0]}, "line": _LEADER, **common}
    styles = ["normal"] * len(colours) + ["italic"] * (len(names) - len(colours))
    yield {
        "mode": "text",
        **labels,
        "meta": {"narrow": narrow[1]},
        "text": all_escaped(texts),
        "textfont": {"size": 12, "color": INK, "style": styles, "shadow": _HALO},
        **common,
    }
