"""Regressing a response on components, and judging how well that predicts."""
