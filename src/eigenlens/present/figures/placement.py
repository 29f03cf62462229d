"""Where the label of each arrow goes.

Plotly's own placement would let labels lie across arrows, and hide those among many points.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.present.cells import text_width
from eigenlens.present.figures.style import Trace

type Pair = tuple[float, ...]

# In pixels: a plane at its usual size, and on a phone, for which a trace's `meta` has the changes.
FRAME, NARROW_FRAME = (660.0, 450.0), (350.0, 340.0)
# The gap after a tip, a line of text, and a letter.
GAP, LINE, LETTER = 5.0, 15.0, 7.0
# How far a label may move sideways, to get past a crowd of points.
_FARTHER = (18, 36, 54)
_ALIGNMENTS = {-1: "middle left", 0: "middle center", 1: "middle right"}
_SHAFT, _LEADER = np.linspace(0.1, 1, 24), np.linspace(0.15, 0.9, 8)


def label_layout(
    tips: Floats, texts: Sequence[str], ranges: Floats, frame: Pair, points: Floats
) -> tuple[Trace, Trace]:
    """The lines that lead to labels far from their tips, and the labels' places."""
    scale = (frame / np.ptp(ranges, axis=1)).min()
    widths = tuple(LETTER * text_width(text) for text in texts)
    middle = tuple((ranges.mean(axis=1) * scale).tolist())
    anchors, sides = _placed(
        (tips * scale).astype(float).tobytes(),
        (points * scale).astype(float).tobytes(),
        widths,
        middle,
        frame,
    )
    moved = np.hypot(*(anchors - tips * scale).T) > LINE
    starts, ends = tips[moved], anchors[moved] / scale
    ends[:, 1] -= (sides[moved] == 0) * np.sign(ends[:, 1] - starts[:, 1]) * LINE / 2 / scale
    leaders = np.stack([starts, ends, np.full_like(ends, np.nan)], axis=1).reshape(-1, 2)
    x, y = anchors.T / scale
    alignments = [_ALIGNMENTS[side] for side in sides.tolist()]
    return {"x": leaders[:, 0], "y": leaders[:, 1]}, {"x": x, "y": y, "textposition": alignments}


@lru_cache(maxsize=64)
def _placed(
    tips: bytes, points: bytes, widths: tuple[float, ...], middle: Pair, frame: Pair
) -> tuple[Floats, Indices]:
    """Each label's anchor in pixels, and the side of it on which the text lies. The first win.

    Places come as bytes, which the cache can hash: a report draws each plane in many colourings.
    """
    ends, dots = np.frombuffer(tips).reshape(-1, 2), np.frombuffer(points).reshape(-1, 2).T
    shafts = (ends[:, None] * _SHAFT[:, None]).reshape(-1, 2).T
    anchors, sides = np.empty_like(ends), np.empty(len(ends), np.intp)
    # Each placed label's centre, across and up, and half its width with a margin.
    taken = np.empty((3, len(ends)))
    for number, (tip, width) in enumerate(zip(ends, widths, strict=True)):
        places, lean, costs = _candidates(tip)
        wide, high = width / 2, LINE / 2
        x, y = places[:, :1] + wide * lean[:, None], places[:, 1:]
        across, up, reach = taken[:, :number]
        costs += 1e4 * ((abs(x - across) < wide + reach) & (abs(y - up) < LINE - 0.1)).sum(axis=1)
        costs += 12 * ((abs(x - shafts[0]) < wide) & (abs(y - shafts[1]) < high)).sum(axis=1)
        covered = ((abs(x - dots[0]) < wide + 3) & (abs(y - dots[1]) < high + 3)).sum(axis=1)
        costs += 26 * np.sqrt(covered)
        # The line that leads to a label should not strike through another.
        way = (tip + _LEADER[:, None, None] * (places - tip))[..., None]
        struck = (abs(way[:, :, 0] - across) < reach) & (abs(way[:, :, 1] - up) < high)
        costs += 25 * struck.any(axis=0).sum(axis=1)
        outside = abs(np.hstack([x, y]) - middle) + np.array([wide, high]) - np.divide(frame, 2)
        costs += 20 * np.maximum(outside, 0).sum(axis=1)
        # A label that lies nearer to another tip would seem to name that one.
        apart = np.hypot(
            np.maximum(abs(x - ends[:, 0]) - wide, 0), np.maximum(abs(y - ends[:, 1]) - high, 0)
        )
        best = (costs + 40 * (apart.min(axis=1) < apart[:, number] - 1)).argmin()
        taken[:, number] = x[best, 0], y[best, 0], wide + 3
        anchors[number], sides[number] = places[best], lean[best]
    return anchors, sides


def _candidates(tip: Floats) -> tuple[Floats, Indices, Floats]:
    """Anchors beyond, beside, above and below the tip, their sides, and how far each strays."""
    shifts = np.arange(-24, 25) * LINE / 2
    lean = np.repeat([-1, 0, 1], len(shifts))
    rise = np.tile(shifts, 3)
    offsets = np.column_stack(
        [lean * (GAP + abs(rise) / 6), rise + (lean == 0) * np.sign(rise) * 3]
    )
    beside = (lean != 0) & (abs(rise) <= LINE)
    farther = [offsets[beside] + np.outer(lean[beside], [step, 0]) for step in _FARTHER]
    lean = np.concatenate([lean, np.tile(lean[beside], len(farther))])
    offsets = np.vstack([offsets, *farther])
    direction = tip / (np.hypot(*tip) or 1)
    outward = offsets @ direction / np.maximum(np.hypot(*offsets.T), 1)
    costs = np.hypot(*offsets.T) + 14 * (1 - outward) + 1e3 * ~offsets.any(axis=1)
    return tip + offsets, lean, costs
