"""Rotating the retained components until they can be named."""
