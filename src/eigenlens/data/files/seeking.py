"""Finding the starts of rows, and their line numbers, in the middle of a text file."""

import re

import numpy as np

from eigenlens.data.files import limits
from eigenlens.data.files.opening import Opened, line_too_long

_LINE_END = re.compile(rb"\r\n?|\n")
_REST_OF_QUOTED_CELL = re.compile(rb'(?:[^"]++|"")*+"[,;|\t\r\n]')


def next_row(file: Opened, offset: int) -> int:
    """The start of a later line that is outside quotes, found without reading from the top.

    A line is outside if the next quote cannot be the one that closes a cell.
    """
    start = first = _next_line(file, offset)
    for _ in range(20):
        closing = _REST_OF_QUOTED_CELL.match(file.read(start, start + limits.LONGEST_CELL))
        if closing is None:
            return start
        start = _next_line(file, start + closing.end() - 1)
    # Inch marks on every line, presumably. If not, the run that ends here finds its quote unclosed.
    return first


def _next_line(file: Opened, offset: int) -> int:
    step = 2**16
    for start in range(offset, file.size, step):
        if start - offset > limits.LONGEST_LINE:
            raise line_too_long()
        end = _LINE_END.search(file.read(start, start + step + 1))
        if end and end.start() < step:
            return start + end.end()
    return file.size


def line_at(file: Opened, offset: int) -> int:
    """The number of the line that starts here. It reads all that comes before."""
    line = 1
    for start in range(0, offset, limits.PART_BYTES):
        size = min(limits.PART_BYTES, offset - start)
        data = np.frombuffer(file.read(start, start + size + 1).ljust(size + 1), np.uint8)
        feeds = data == ord("\n")
        line += int(np.count_nonzero(feeds[:-1] | ((data[:-1] == ord("\r")) & ~feeds[1:])))
    return line
