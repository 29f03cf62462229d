"""Printing sections to standard output."""

import os
import shutil
import sys
from collections.abc import Iterable

from eigenlens.present import terminal
from eigenlens.present.document import Section


def print_sections(sections: Iterable[Section]) -> None:
    on_terminal = sys.stdout.isatty()
    width = (
        min(shutil.get_terminal_size().columns, terminal.WIDTH) if on_terminal else terminal.WIDTH
    )
    print(
        terminal.render(sections, max(width, 40), bold=on_terminal and "NO_COLOR" not in os.environ)
    )
