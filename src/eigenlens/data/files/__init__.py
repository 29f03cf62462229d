"""Reading tables, arrays and matrices from files as people save them."""

from eigenlens.data.files.formats import read_array, read_matrix, read_table
from eigenlens.data.files.stored_text import (
    is_worded,
    numbers_from_text,
    shows_measurements,
    strict_numbers,
)

__all__ = [
    "is_worded",
    "numbers_from_text",
    "read_array",
    "read_matrix",
    "read_table",
    "shows_measurements",
    "strict_numbers",
]
