"""Estimating the moments of rows that have gaps."""
