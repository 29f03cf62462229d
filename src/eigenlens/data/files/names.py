"""Making the cells of a header into names that differ."""

import re
import unicodedata
from collections import Counter

from eigenlens.words import named


def tidy_names(cells: list[str]) -> list[str]:
    """Each name on one line, with its accents composed."""
    names = [unicodedata.normalize("NFC", re.sub(r"\s*[\r\n]\s*", " ", cell)) for cell in cells]
    return [re.sub(r"^#\s+", "", names[0]), *names[1:]] if names else []


def unique_names(names: list[str]) -> tuple[list[str], list[str]]:
    """Name blank columns by position and number the repeats. Also gives the notes."""
    wanted = [name or f"x{position}" for position, name in enumerate(names, 1)]
    if len(set(wanted)) == len(wanted):
        return wanted, []
    from_file, counts, unique = set(names), Counter[str](), []
    taken, renamed = set(wanted), []
    for given, name in zip(names, wanted, strict=True):
        new = name
        if counts[name] or (not given and name in from_file):
            while new in taken:
                counts[name] += 1
                new = f"{name}_{counts[name]}"
            renamed += [new] if given else []
        if new == name:
            counts[name] = 1
        taken.add(new)
        unique.append(new)
    return unique, [f"Numbered the repeated column names: {named(renamed)}."] if renamed else []
