"""Reading tables, arrays and matrices from files as people save them."""

from eigenlens.data.files.formats import read_array, read_matrix, read_table
from eigenlens.data.files.stored_text import numbers_from_text

__all__ = ["numbers_from_text", "read_array", "read_matrix", "read_table"]
