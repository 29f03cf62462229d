"""A document as one HTML file that needs nothing else."""

from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from eigenlens.errors import InputError
from eigenlens.present.document import Chart, Depth, Document, Exhibit, Item, Prose
from eigenlens.present.folders import check_file
from eigenlens.present.page.markup import FOLDER, prose_block, table_block, templates
from eigenlens.present.page.packing import Store
from eigenlens.version import __version__
from eigenlens.words import harmless
from eigenlens.writing import PathLike, whole_file

MOST_ROWS = 500
MOST_COLUMNS = 12


def check_report(path: PathLike, inputs: Sequence[PathLike | None]) -> Path:
    return check_file(path, inputs, ".html", ".htm")


def write_report(document: Document, path: PathLike) -> None:
    check_report(path, document.inputs)
    with whole_file(path, document.inputs) as draft:
        # A file's name may hold bytes that are no text.
        draft.write_text(report_html(document), encoding="utf-8", errors="replace")


def report_html(document: Document) -> str:
    store, sections = Store(), []
    for section in document.sections:
        blocks = [block for item in section.up_to(Depth.REPORT) if (block := _block(item, store))]
        if blocks:
            sections.append((harmless(section.title), blocks))
    return (
        templates()
        .get_template("report.html")
        .render(
            title=harmless(document.title),
            version=__version__,
            findings=[harmless(text) for text in document.findings()],
            sections=sections,
            figures=store.json(),
            plotly=_plotly_script(),
            style=(FOLDER / "report.css").read_text(encoding="utf-8"),
            script=(FOLDER / "report.js").read_text(encoding="utf-8"),
        )
    )


def _block(item: Item, store: Store) -> dict[str, Any] | None:
    if isinstance(item, Prose):
        return None if item.summary_only else prose_block(item)
    if isinstance(item, Exhibit):
        return table_block(item, MOST_ROWS, MOST_COLUMNS)
    return _chart_block(item, store)


def _chart_block(chart: Chart, store: Store) -> dict[str, Any] | None:
    menus, variants = chart.choices(), {}
    try:
        for picks in product(*(enumerate(menu.values()) for menu in menus.values())):
            keywords = {name: value for _, entry in picks for name, value in entry.items()}
            variants[",".join(str(place) for place, _ in picks)] = chart.draw(**keywords)
    except InputError as error:
        return prose_block(Prose(partial(list, [f"{chart.title}: {error}"])))
    return {
        "kind": "chart",
        "name": chart.name,
        "title": harmless(chart.title),
        "guide": harmless(chart.guide),
        "menus": {caption: [harmless(entry) for entry in menu] for caption, menu in menus.items()},
        "number": store.add(variants),
    }


def _plotly_script() -> str:
    """Found without importing Plotly, which would take longer than all the rest."""
    package = find_spec("plotly")
    assert package is not None
    assert package.origin is not None
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")
