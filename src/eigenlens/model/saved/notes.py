"""A fit's notes without the labels and cells of rows, which a saved model must not give away."""

import re
from collections.abc import Hashable, Iterable, Iterator

from eigenlens.words import quoted

# Notes put in quotes whatever they take from the data.
_OPENING = re.compile(r"(?<!\w)'")
_CLOSING = re.compile(r"'(?!\w)")
_CLAUSE_END = re.compile(r"[:.;] | \(")
LONGEST_QUOTED = 64


def without_rows(notes: Iterable[str], allowed: Iterable[Hashable]) -> Iterator[str]:
    """Each note up to the clause that first quotes anything but an `allowed` name."""
    known = set(map(quoted, allowed))
    for note in notes:
        cut = _first_stranger(note, known)
        if cut is None:
            yield note
        elif ends := [end.start() for end in _CLAUSE_END.finditer(note, 0, cut)]:
            yield note[: ends[-1]] + "."


def _first_stranger(note: str, known: set[str]) -> int | None:
    place = 0
    while opening := _OPENING.search(note, place):
        start = opening.start()
        ends = (end.end() for end in _CLOSING.finditer(note, start + 1, start + LONGEST_QUOTED))
        place = max((end for end in ends if note[start:end] in known), default=0)
        if not place:
            return start
    return None
