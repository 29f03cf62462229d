"""Every figure of a document as an image file, drawn by a browser through Kaleido."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from eigenlens.errors import InputError, import_extra
from eigenlens.present.document import Document, charts
from eigenlens.present.folders import check_folder, whole_folder
from eigenlens.writing import PathLike

type ImageFormat = Literal["png", "svg", "pdf"]
WIDTH = 800
PNG_SCALE = 2.5


def check_images(path: PathLike, inputs: Sequence[PathLike | None]) -> Path:
    target = check_folder(path, inputs)
    import_extra("kaleido", "export")
    if not import_extra("choreographer.browsers", "export").Chromium.find_browser(skip_local=False):
        raise InputError(
            "Image files are drawn by Chrome, Chromium or Edge, and none was found. Install one, "
            "run kaleido_get_chrome, or set BROWSER_PATH. A report needs no browser to be "
            "written, and its figures can be downloaded from it."
        )
    return target


def write_images(document: Document, path: PathLike, formats: Sequence[ImageFormat]) -> None:
    check_images(path, document.inputs)
    files = {f"{name}.{kind}": figure for name, figure in _figures(document) for kind in formats}
    with whole_folder(path, files, document.inputs) as draft:
        asyncio.run(_draw(files, draft))


def _figures(document: Document) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each chart as a report first shows it."""
    for chart in charts(document.sections):
        firsts = (next(iter(menu.values())) for menu in chart.choices().values())
        try:
            yield chart.name, chart.draw(**{k: v for first in firsts for k, v in first.items()})
        except InputError:
            continue


async def _draw(files: dict[str, dict[str, Any]], folder: Path) -> None:
    from choreographer.errors import BrowserDepsError, BrowserFailedError
    from kaleido import Kaleido

    try:
        # MathJax would be fetched from the network.
        async with Kaleido(mathjax=False) as browser:
            for name, figure in files.items():
                kind = Path(name).suffix[1:]
                size = {"width": WIDTH, "height": figure["layout"]["height"]}
                options = {"format": kind, "scale": PNG_SCALE if kind == "png" else 1, **size}
                (folder / name).write_bytes(await browser.calc_fig(figure, opts=options))
    except (BrowserDepsError, BrowserFailedError) as error:
        raise InputError(f"The browser that draws image files did not start: {error}") from error
