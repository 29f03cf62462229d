"""Figures as compact JSON. The variants of a figure share most of their arrays, kept only once."""

import base64
import html
import json
import math
from typing import Any

import numpy as np

from eigenlens.present.figures.style import Figure

SHORTEST_SHARED = 8


class Store:
    """Packs figures. In place of a shared value they hold {"shared": its number}."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._figures: list[dict[str, Any]] = []

    def add(self, variants: dict[str, Figure]) -> int:
        """Keep the variants of one chart, and give the chart's number."""
        self._figures.append({key: self._variant(figure) for key, figure in variants.items()})
        return len(self._figures) - 1

    def json(self) -> str:
        """Safe inside a script element, since it holds no '<'."""
        text = f'{{"shared":[{",".join(self._numbers)}],"charts":{_dumps(self._figures)}}}'
        return text.replace("<", "\\u003c")

    def _variant(self, figure: Figure) -> dict[str, Any]:
        layout = figure["layout"]
        remark = layout["title"]["subtitle"]["text"].replace("<br>", " ")
        return {
            "data": [self._shared(self._packed(trace)) for trace in figure["data"]],
            "layout": {
                key: self._shared(value) if key == "template" else self._packed(value)
                for key, value in layout.items()
            },
            "remark": html.unescape(remark),
        }

    def _packed(self, value: Any) -> Any:
        if isinstance(value, str | int) or value is None:
            return value
        if isinstance(value, dict):
            return {key: self._packed(item) for key, item in value.items()}
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if isinstance(value, list | tuple):
            texts = set(map(type, value)) == {str}
            items = value if texts else [self._packed(item) for item in value]
            return self._shared(items) if len(items) >= SHORTEST_SHARED else items
        array = np.asarray(value)
        if array.dtype.kind != "f" or array.size < SHORTEST_SHARED:
            return self._packed(array.tolist())
        return self._shared(_typed(array))

    def _shared(self, value: Any) -> dict[str, int]:
        return {"shared": self._numbers.setdefault(_dumps(value), len(self._numbers))}


def _typed(array: Any) -> dict[str, str]:
    """Plotly's form for binary arrays: single precision, where that shows the same picture."""
    finite = array[np.isfinite(array)]
    size, spread = (float(abs(finite).max()), float(np.ptp(finite))) if finite.size else (1, 1)
    kind = "f4" if 1e-30 < size < 1e30 and spread > 1e-2 * size else "f8"
    data = base64.b64encode(array.astype(f"<{kind}").tobytes()).decode()
    return {"dtype": kind, "bdata": data, "shape": ",".join(map(str, array.shape))}


_dumps = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
