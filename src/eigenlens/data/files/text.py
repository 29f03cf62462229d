"""Reading a text file: whole if it is short, and otherwise by a plan made from its two ends."""

import codecs
import re
from dataclasses import replace

from eigenlens.data.files import limits
from eigenlens.data.files.encoding import decode, encoding_notes, find_encoding
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.layout import table_of_grid
from eigenlens.data.files.long_text import read_long_text
from eigenlens.data.files.opening import Opened, reading, spool
from eigenlens.data.files.seeking import next_row
from eigenlens.data.files.separator import find_dialect
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.options import ReadOptions
from eigenlens.words import quoted

_OTHER_TEXT = re.compile(
    rb"(?i)(?:\xef\xbb\xbf)?\s*(?:(?P<HTML><(?:!doctype|html|table))|(?P<XML><\?xml)|(?P<PDF>%PDF)"
    rb'|(?P<JSON>\[\s*[\[{]|\{\s*"))'
)


def read_text(file: Opened, options: ReadOptions) -> Table:
    if other := _OTHER_TEXT.match(file.read(0, 200)):
        raise InputError(
            f"{quoted(file.name.name)} holds {other.lastgroup}, which Eigenlens does not read. "
            "Save the table as CSV, xlsx or Parquet."
        )
    if file.size > 2 * limits.SAMPLE_BYTES and not options.transpose:
        file, options = _with_plain_line_ends(file, options)
        try:
            table = read_long_text(file, options)
            if table and (not table.faults or file.size > limits.HELD_BYTES):
                return table
        except InputError:
            # Seen whole, a late surprise may be no fault, or one in a column that nobody uses.
            if file.size > limits.HELD_BYTES:
                raise
    grid, separator, notes = grid_of_text(file, options)
    return table_of_grid(grid, file.name, options, separator, notes)


def grid_of_text(file: Opened, options: ReadOptions) -> tuple[Grid, str, list[str]]:
    """All the cells of a file, its separator, and the notes."""
    if file.size > limits.HELD_WIDE_BYTES:
        raise InputError(
            f"{quoted(file.name.name)} would have to be held whole, and is over the limit of "
            f"{limits.HELD_WIDE_BYTES // limits.MEGABYTE} MB for that. Save it as .npy or Parquet."
        )
    next_row(file, 0)  # Refuses a first line that is past the limit.
    data = file.read(0, file.size)
    found = None if options.encoding else find_encoding(data)
    text = decode(data, options.encoding or found)
    dialect = find_dialect(text[: 4 * limits.MEGABYTE], options.separator)
    return Grid.of(*dialect.split(text, first_line=1)), dialect.separator, encoding_notes(found)


def _with_plain_line_ends(file: Opened, options: ReadOptions) -> tuple[Opened, ReadOptions]:
    """UTF-16 and UTF-32 cannot be cut at the byte for a line end, so they are copied as UTF-8."""
    start = file.read(0, 4096)
    encoding = options.encoding or (find_encoding(start) if b"\0" in start else None)
    if encoding is None or not codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
        return file, options
    with reading(file.name, f"{encoding} text"), file.path.open(encoding=encoding) as stream:
        path = spool(iter(lambda: stream.read(limits.MEGABYTE).encode(), b""))
    return Opened.of(file.name, path, "text"), replace(options, encoding="utf-8")
