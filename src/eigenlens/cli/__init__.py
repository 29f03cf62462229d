"""The command line: parse, call, print."""

from eigenlens.cli.app import main

__all__ = ["main"]
