"""Grouping the rows by agglomeration."""
