"""Reading delimited and aligned text."""

from eigenlens.data.files.dialect import UnclosedQuoteError, decode, find_dialect, find_encoding
from eigenlens.data.files.grid import Grid
from eigenlens.data.files.layout import table_of_grid
from eigenlens.data.files.opening import Opened
from eigenlens.data.table import Table
from eigenlens.options import ReadOptions


def read_text(file: Opened, options: ReadOptions) -> Table:
    data = file.read(0, file.size)
    text = decode(data, options.encoding or find_encoding(data))
    dialect = find_dialect(text[:300_000], options.separator)
    try:
        cells, widths, lines = dialect.split(text)
    except UnclosedQuoteError as error:
        raise error.explained(1) from None
    return table_of_grid(
        Grid.of(cells, widths, lines + 1), file.name, options, dialect.separator, []
    )
