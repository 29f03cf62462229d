"""What the report and the notebook share: the templates, and tables made ready for them."""

from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from eigenlens.present.cells import formatted_columns, name_text
from eigenlens.present.document import Exhibit, Prose
from eigenlens.words import harmless, unbreakable_parts

FOLDER = Path(__file__).parent


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["unbroken"] = _unbroken
    return environment


def _unbroken(text: str) -> str:
    """With no-break spaces inside formulas, such as r = 0.82."""
    return " ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in unbreakable_parts(text))


@dataclass(frozen=True)
class Cell:
    text: str
    number: float | None = None
    """What the cell is sorted by, if not by its text."""
    dim: bool = False


def prose_block(prose: Prose) -> dict[str, Any] | None:
    texts = [harmless(text) for text in prose.write() if text]
    form = "code" if prose.code else "list" if prose.bullets else "paragraphs"
    block = {"kind": "prose", "texts": texts, "form": form, "heading": harmless(prose.heading)}
    return block if texts else None


def table_block(exhibit: Exhibit, most_rows: int, most_columns: int) -> dict[str, Any] | None:
    table, remark = exhibit.shortened(most_rows, most_columns)
    if table.empty:
        return None
    texts = formatted_columns(exhibit, table)
    columns = [
        [_cell(*pair, exhibit.dim_below) for pair in zip(column.tolist(), cells, strict=True)]
        for (_, column), cells in zip(table.items(), texts, strict=True)
    ]
    return {
        "kind": "table",
        "title": harmless(exhibit.title),
        "guide": harmless(exhibit.guide),
        "remark": remark,
        "corner": _label(": ".join(str(name) for name in table.index.names if name is not None)),
        "columns": [
            (
                _label(exhibit.headings.get(name, name)),
                any(cell.number is not None for cell in column),
            )
            for name, column in zip(table.columns, columns, strict=True)
        ],
        "rows": list(zip(map(_label, table.index), zip(*columns, strict=True), strict=True)),
    }


def _label(label: object) -> str:
    return harmless(name_text(label, 120))


def _cell(value: Any, text: str, dim_below: float | None) -> Cell:
    if isinstance(value, bool) or not isinstance(value, Real) or value != value:
        return Cell(harmless(text))
    return Cell(text, float(value), dim_below is not None and abs(float(value)) < dim_below)
