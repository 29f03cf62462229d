"""The one number grammar, applied to many cells at a time.

A cell such as 1,234 has no value until the decimal mark is known, so each is read both ways.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eigenlens.arrays import Floats, Mask

type Texts = Any
"""An Arrow array of strings."""
type Codes = NDArray[np.uint32]

BLANK, MARKER, NUMBER, BOUND, TEXT = range(5)
"""What a cell holds. A bound is a number in spirit only, such as <0.5 or inf."""

MARKERS = (
    *("NA", "N/A", "N.A.", "<NA>", "NaN", "-NaN", "null", "\\N"),
    *(".", "..", "...", "…", "-", "--", "---", "–", "—", "−", "?", ":"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
    *("#N/D", "#NV", "#Н/Д", "#ДЕЛ/0!", "#¡DIV/0!"),
)
"""Missing values, in any letter case."""

PADDING = " \t\r\n\0\x1a\xa0\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"

_GAP = "[ '’\xa0\u2009\u202f]"
_EXPONENT = r"([eE][-+]?\d+)?"
_PLAIN = {mark: rf"^[-+]?(\d+[{mark}]?\d*|[{mark}]\d+){_EXPONENT}$" for mark in ".,"}
_GROUPED = {
    # The last form is India's: 12,34,567.
    ".": rf"^[-+]?[1-9](\d?\d?((,\d{{3}})+|({_GAP}\d{{3}})+)|\d?(,\d\d)+,\d{{3}})(\.\d*)?$",
    ",": rf"^[-+]?[1-9]\d?\d?((\.\d{{3}})+|({_GAP}\d{{3}})+)(,\d*)?$",
}
_DRESSED = (
    rf"^(?P<before>\D{{0,8}}?)(?P<digits>[.,]?\d(?:[\d.,]|{_GAP}\d)*(?:[eE][-+]?\d+|[dD][-+]\d+)?)"
    r"(?P<after>\D{0,8})$"
)
_CODE = r"EUR|USD|GBP|CHF|JPY|CNY|RMB|UAH|PLN|INR|kr\.?|zł|Kč|грн\.?|руб\.?"
_DOLLAR = r"(?:US|R|A|C|HK|NZ)?\$"
_SYMBOL = rf"{_DOLLAR}|[¢£¥\u20a0-\u20c0]"
_UNIT = re.compile(rf"(?:{_SYMBOL}|%|(?:{_CODE})\s)(?=.*0)|(?<=0)\s?(?:{_SYMBOL}|{_CODE}|[%‰元円])")
_MAY_BE_DRESSED = rf"(?s)^(?:\d|(?:[^A-Za-z\d]|{_CODE}|{_DOLLAR}).*\d)|[！-～￥]"
_SIGNS = {"0": "", "+0": "", "'0": "", "-0": "-", "(0)": "-", "0-": "-"}
# Python's None is a gap, but 'none' may well mean zero.
_MARKER = f"^(None|(?i:{'|'.join(map(re.escape, MARKERS))}))$"
_BOUND = r"(?i)^([<>≤≥]=?\s*-?[.,]?\d[\d.,e-]*|[-+]?(inf|infinity|∞|[\d.,]+e\+?\d{3,}))$"


@dataclass(frozen=True, eq=False)
class Cells:
    """A run of cells. Every member has an entry for each."""

    text: Texts
    kinds: NDArray[np.uint8]
    with_point: Floats
    """The value if the decimal mark is a point, or NaN."""
    with_comma: Floats
    units: Codes
    """The code point of a number's currency or percent sign, or 0."""


def read_cells(text: Texts, stored: Floats | None = None) -> Cells:
    """Classify and read cells. `stored` has the values that a workbook holds as numbers, or NaN."""
    text = bare_cells(text)
    values = np.full((2, len(text)), np.nan) if stored is None else np.stack([stored, stored])
    kinds = np.where(pc.binary_length(text).to_numpy() > 0, NUMBER, BLANK).astype(np.uint8)
    units = np.zeros(len(text), np.uint32)

    def unread() -> NDArray[np.intp]:
        return np.flatnonzero(np.isnan(values[0]) & np.isnan(values[1]) & (kinds != BLANK))

    if stored is None:
        values = _both_ways(text)
    else:
        rest = unread()
        values[:, rest] = _both_ways(text.take(rest))
    rest = unread()
    # Capturing the pieces of a cell is slow, and most words plainly have none.
    dressed = rest[matches(text.take(rest), _MAY_BE_DRESSED)]
    if len(dressed):
        bare, units[dressed] = _undressed(text.take(dressed))
        values[:, dressed] = _both_ways(bare)
        rest = unread()
        units[rest] = 0
    kinds[rest] = _kinds_of_words(text.take(rest))
    return Cells(text, kinds, values[0], values[1], units)


def bare_cells(text: Texts) -> Texts:
    """Without padding, and without the ="..." by which exporters keep a spreadsheet from typing."""
    text = pc.utf8_trim(text, PADDING)
    if pc.any(pc.starts_with(text, '="')).as_py():
        text = pc.utf8_trim(pc.replace_substring_regex(text, '^="([^"]*)"$', r"\1"), PADDING)
    return text


def matches(text: Texts, pattern: str) -> Mask:
    """Which cells hold the pattern, in which \\pL may stand only between square brackets."""
    if not len(text):
        return np.zeros(0, bool)
    # Arrow compiles the pattern on each call, and all the world's letters take milliseconds.
    if r"\pL" in pattern and is_ascii(text):
        pattern = pattern.replace(r"\pL", "A-Za-z")
    found = pc.match_substring_regex(text, pattern)
    found = found.fill_null(False) if found.null_count else found
    return np.asarray(found.to_numpy(zero_copy_only=False))


def is_ascii(text: Texts) -> bool:
    return bool(pc.all(pc.string_is_ascii(text), min_count=0).as_py())


def _both_ways(text: Texts) -> Floats:
    with_point, with_comma = values = np.full((2, len(text)), np.nan)
    plain = _read_with(".", text, with_point)
    # Without a point, a plain number is the same both ways. With one, three digits must follow.
    point = pc.find_substring(text, ".").to_numpy()
    np.copyto(with_comma, with_point, where=plain & (point < 0))
    places = pc.binary_length(text).to_numpy() - point - 1
    rest = np.flatnonzero(~plain | ((point > 0) & (places == 3)))
    reading = with_comma[rest]
    _read_with(",", text.take(rest), reading)
    with_comma[rest] = reading
    values[np.isinf(values)] = np.nan
    return values


def _read_with(mark: str, text: Texts, reading: Floats) -> Mask:
    """Put the numbers with this decimal mark into `reading`. Returns which of them are plain."""
    plain = matches(text, _PLAIN[mark])
    if plain.any():
        reading[plain] = _floats(text.filter(plain), mark)
    grouped = np.flatnonzero(~plain)
    grouped = grouped[matches(text.take(grouped), _GROUPED[mark])]
    if len(grouped):
        digits = pc.replace_substring(text.take(grouped), "," if mark == "." else ".", "")
        if matches(digits, _GAP).any():
            digits = pc.replace_substring_regex(digits, _GAP, "")
        reading[grouped] = _floats(digits, mark)
    return plain


def _floats(text: Texts, mark: str) -> Floats:
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    return np.asarray(text.cast(pa.float64()).to_numpy())


def _undressed(text: Texts) -> tuple[Texts, Codes]:
    """Each cell as a signed run of digits, or as nothing, and its unit."""
    # Normalising every cell would turn 10² into 102.
    full_width = matches(text, "^[ -~！-～￥]*[！-～￥][ -~！-～￥]*$")
    if full_width.any():
        text = pc.if_else(full_width, pc.utf8_normalize(text, "NFKC"), text)
    pieces = pc.extract_regex(pc.replace_substring_regex(text, "[−–‐‑‒]", "-"), _DRESSED)
    before, digits, after = (piece.fill_null("") for piece in pieces.flatten())
    # However many the cells, they are dressed in few ways, such as ($0) and 0 %.
    shapes = pc.binary_join_element_wise(before, after, "0").dictionary_encode()
    signs, units = zip(*map(_sign_and_unit, shapes.dictionary.to_pylist()), strict=True)
    digits = pc.replace_substring_regex(digits, "[dD]", "e")
    bare = pc.binary_join_element_wise(pa.array(signs).take(shapes.indices), digits, "")
    return bare, np.array(units, np.uint32)[shapes.indices.to_numpy()]


def _sign_and_unit(shape: str) -> tuple[str, int]:
    unit = _UNIT.search(shape)
    signs = "".join(_UNIT.sub("", shape, count=1).split())
    return _SIGNS.get(signs, "not a number"), ord(unit[0].strip()[0]) if unit else 0


def _kinds_of_words(text: Texts) -> NDArray[Any]:
    return np.select([matches(text, _MARKER), matches(text, _BOUND)], [MARKER, BOUND], TEXT)
