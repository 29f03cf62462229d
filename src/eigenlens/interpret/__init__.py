"""Labelled tables that say what a model means."""
