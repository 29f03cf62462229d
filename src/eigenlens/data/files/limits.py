"""The sizes past which a file is refused, or read in parts instead of held."""

MEGABYTE = 2**20

MOST_COLUMNS = 1_000_000
LONGEST_LINE = 32 * MEGABYTE
LONGEST_CELL = 128 * 1024
"""The longest quoted cell. It is also the limit of Python's `csv` module."""
LARGEST_WORKBOOK = 1024 * MEGABYTE
"""Unpacked."""
MOST_CELLS = 100_000_000
"""Of a sheet, or of a text file that has to be held, empty cells included."""

SAMPLE_BYTES = MEGABYTE // 8
"""A longer text file has its layout found from this much of each end."""
PART_BYTES = 4 * MEGABYTE
HELD_BYTES = 32 * MEGABYTE
HELD_WIDE_BYTES = 256 * MEGABYTE
"""A table with more columns than rows is read by columns, which a text file does badly."""
SAMPLE_ROWS = 5000
