"""Reading tables, arrays and matrices from files as people save them."""

from eigenlens.data.files.columns import numbers_from_text
from eigenlens.data.files.formats import read_array, read_matrix, read_table

__all__ = ["numbers_from_text", "read_array", "read_matrix", "read_table"]
