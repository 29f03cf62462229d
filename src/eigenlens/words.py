"""Small pieces of English, for notes, errors and summaries."""

import re
from collections.abc import Iterable
from datetime import datetime
from difflib import get_close_matches

LONGEST_NAME = 60

# Control characters, and those that reverse the direction of what follows them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# A line never breaks inside "n - 1" or "p < 0.001", which would also look like a bullet.
_BREAK = re.compile(r"(?<! [-*=<>]) (?![-*=<>] )")


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def shortened(name: object, longest: int = LONGEST_NAME) -> str:
    text = str(name).removesuffix(" 00:00:00") if isinstance(name, datetime) else str(name)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def quoted(name: object) -> str:
    return f"'{shortened(name)}'"


def joined(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    """'a, b and c'; past `most` items, 'a, b and 7 more'."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts = [*texts[: most - 1], f"{len(texts) - most + 1:,} more"]
    return f"{', '.join(texts[:-1])} {last} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def named(names: Iterable[object], most: int = 6, last: str = "and") -> str:
    """As `joined`, with each name in quotes."""
    return joined(map(quoted, names), most, last)


def suggestion(wrong: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest of the known names, or lists them."""
    by_lower_case = {str(name).lower(): name for name in known}
    close = get_close_matches(str(wrong).lower(), by_lower_case, n=1)
    if close:
        return f"Did you mean {quoted(by_lower_case[close[0]])}?"
    return f"Choose from {named(by_lower_case.values(), most=10, last='or')}."


def harmless(text: str) -> str:
    """Text in which nothing can steer a terminal: an escape code shows as \\x1b."""
    return _UNSAFE.sub(lambda match: ascii(match.group())[1:-1], text)


def unbreakable_parts(text: str) -> list[str]:
    """The words and formulas of a text, between which a line may end."""
    return _BREAK.split(text)
