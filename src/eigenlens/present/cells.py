"""Numbers and labels as text."""

import math
import unicodedata
from numbers import Integral, Real
from typing import Any

import pandas as pd

from eigenlens.present.document import Exhibit, Style


def formatted(value: Any, style: Style = "number") -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return "-"
    if isinstance(value, bool) or not isinstance(value, Real):
        return {"True": "yes", "False": "no"}.get(str(value), str(value))
    number = float(value)
    if style == "count" or (style == "number" and isinstance(value, Integral)):
        return f"{number:,.0f}"
    if style == "small percent" and 0 < number < 0.01:
        percent = float(f"{100 * number:.2g}")
        return f"{percent:.{1 - math.floor(math.log10(percent))}f}%"
    if style in ("percent", "small percent"):
        return f"{number:z.1%}"
    if style == "p":
        return "<0.001" if number < 0.001 else f"{number:.3f}"
    if style == "fixed" and abs(number) < 1e6:
        return f"{number:z.3f}"
    if 1000 <= abs(number) < 1e9:
        return f"{number:,.0f}"
    return f"{number:z#.4g}".rstrip(".") if number else "0"


def formatted_columns(exhibit: Exhibit, table: pd.DataFrame) -> list[list[str]]:
    return [
        [formatted(value, exhibit.styles.get(name, exhibit.style)) for value in column.tolist()]
        for name, column in table.items()
    ]


def label_text(label: Any) -> str:
    """A row's or column's label, which may have several levels."""
    if isinstance(label, pd.Timestamp) and label == label.normalize():
        return str(label.date())
    return ": ".join(map(label_text, label)) if isinstance(label, tuple) else str(label)


def name_text(name: object, longest: int = 40) -> str:
    """A label of at most `longest` characters. Long names often differ only at the end."""
    text, tail = label_text(name), longest // 3
    if len(text) <= longest:
        return text
    return f"{text[: longest - tail - 1].rstrip()}…{text[-tail:].lstrip()}"


def text_width(text: str) -> int:
    """Terminal cells: a Chinese character takes two, and an accent none."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def p_value_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def level_text(confidence: float) -> str:
    """'95%', '99.9%'."""
    return f"{100 * confidence:.6g}%"
