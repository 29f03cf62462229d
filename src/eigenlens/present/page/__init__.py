"""Sections as HTML: the report, and the display in a notebook."""
