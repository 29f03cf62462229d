"""Sections as plain text."""

from collections.abc import Iterable, Iterator

from eigenlens.present.cells import formatted_columns, name_text, text_width
from eigenlens.present.document import Depth, Exhibit, Prose, Section
from eigenlens.words import harmless, unbreakable_parts

WIDTH = 96
MOST_ROWS = 12
MOST_COLUMNS = 7
LONGEST_LABEL = 28


def render(sections: Iterable[Section], width: int = WIDTH, bold: bool = False) -> str:
    parts = []
    for section in sections:
        blocks = []
        for item in section.up_to(Depth.SUMMARY):
            if isinstance(item, Prose):
                blocks.append("\n".join(_prose(item, width)))
            elif isinstance(item, Exhibit):
                blocks.append("\n".join(_table(item)))
        if any(blocks):
            title = harmless(section.title)
            heading = f"\x1b[1m{title}\x1b[0m" if bold else title
            parts.append(
                f"{heading}\n{'-' * text_width(title)}\n" + "\n\n".join(filter(None, blocks))
            )
    return "\n\n".join(parts)


def _prose(prose: Prose, width: int) -> Iterator[str]:
    first, later = ("* ", "  ") if prose.bullets else ("", "")
    for text in prose.write():
        line, *words = unbreakable_parts(harmless(text))
        line = first + line
        for word in words:
            if text_width(line) + 1 + text_width(word) <= width:
                line += " " + word
            else:
                yield line
                line = later + word
        yield line


def _table(exhibit: Exhibit) -> Iterator[str]:
    table, remark = exhibit.shortened(MOST_ROWS, MOST_COLUMNS)
    if table.empty:
        return
    columns = [_aligned([exhibit.corner or exhibit.title, *map(_label, table.index)], left=True)]
    cells = formatted_columns(exhibit, table)
    for name, dtype, texts in zip(table.columns, table.dtypes, cells, strict=True):
        heading = _label(exhibit.headings.get(name, name))
        columns.append(_aligned([heading, *texts], left=dtype.kind == "O"))
    for row in zip(*columns, strict=True):
        yield ("  " + "  ".join(row)).rstrip()
    if remark:
        yield f"  {remark}"


def _label(label: object) -> str:
    return name_text(label, LONGEST_LABEL)


def _aligned(texts: list[str], left: bool) -> list[str]:
    texts = [harmless(text) for text in texts]
    widest = max(map(text_width, texts))
    pads = (" " * (widest - text_width(text)) for text in texts)
    return [text + pad if left else pad + text for text, pad in zip(texts, pads, strict=True)]
