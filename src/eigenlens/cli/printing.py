"""Printing a document to standard output."""

import os
import shutil
import sys

from eigenlens.present import terminal
from eigenlens.present.document import Document
from eigenlens.present.json_form import json_text

NARROWEST = 40


def print_document(document: Document, json: bool, per_row: bool = False) -> None:
    """Its summary, or else JSON. `per_row` adds to that the tables about single rows."""
    if json:
        print(json_text(document, per_row))
    elif sys.stdout.isatty():
        width = max(min(shutil.get_terminal_size().columns, terminal.WIDTH), NARROWEST)
        print(terminal.render(document.sections, width, bold="NO_COLOR" not in os.environ))
    else:
        print(terminal.render(document.sections))
