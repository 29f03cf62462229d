"""The summary as HTML for a notebook, which styles it."""

from collections.abc import Iterable

from eigenlens.present.document import Depth, Exhibit, Prose, Section
from eigenlens.present.page.markup import prose_block, table_block, templates
from eigenlens.present.terminal import MOST_COLUMNS, MOST_ROWS


def notebook_html(sections: Iterable[Section]) -> str:
    shown = []
    for section in sections:
        blocks = []
        for item in section.up_to(Depth.SUMMARY):
            if isinstance(item, Prose):
                blocks.append(prose_block(item))
            elif isinstance(item, Exhibit):
                blocks.append(table_block(item, MOST_ROWS, MOST_COLUMNS))
        if any(blocks):
            shown.append((section.title, [block for block in blocks if block]))
    return templates().get_template("notebook.html").render(sections=shown)
