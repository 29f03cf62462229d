"""What the columns of a table seem to be, where the user does not say."""

import re
from collections.abc import Collection, Hashable
from enum import Enum

import numpy as np
import pandas as pd

from eigenlens.data.table import Table

MOST_LEVELS = 24
MOST_YEARS = 12
LEAST_COUNTED_ROWS = 10
GLIMPSE_ROWS = 32

_IDENTIFIER = re.compile(
    r"(?i:id|uid|no|nr|num|number|n°|nº|#|№|index|idx|row|obs|observation|case|sample|subject"
    r"|record|serial|rownames?|номер|№ п/п|序号|编号|(?:.+[\W_](?:id|no|nr|#)|id[\W_].+))\.?"
    r"|.*[a-z](?:ID|Id)"
)
# The formula of nitric oxide, and words that may as well name a count.
_DOUBTFUL = re.compile(r"(?:.*[\W_])?NO|(?i:num|number)")
_BLANK = re.compile(r"Unnamed: \d+|\s*")


class Kind(Enum):
    """Why a column is no measurement."""

    TEXT = "text"
    DATES = "dates"
    FLAGS = "true or false"
    CODES = "coded categories"
    YEARS = "calendar years"
    IDENTIFIERS = "row numbers or identifiers"


def guess_kinds(table: Table, spoken_for: Collection[Hashable] = ()) -> dict[Hashable, Kind]:
    """The columns that are no measurements, in order. Those `spoken_for` go by type alone."""
    frame = table.frame
    names = frame.columns.tolist()
    types = frame.dtypes.tolist()
    kind_by_type = {dtype: _kind_of_type(dtype) for dtype in set(types)}
    kinds = [kind_by_type[dtype] for dtype in types]
    numeric = [position for position, kind in enumerate(kinds) if kind is None]
    # A look at the first rows clears nearly every column, however wide the table.
    head = frame.iloc[:GLIMPSE_ROWS]
    head = head.take(numeric, axis=1) if len(numeric) < len(names) else head
    glimpse = head.to_numpy(float, na_value=np.nan)
    whole = ~(glimpse != np.floor(glimpse)).any(axis=0, where=~np.isnan(glimpse))
    like_years = ~((glimpse < 1900) | (glimpse > 2100)).any(axis=0)
    for place in np.flatnonzero(whole):
        position = numeric[place]
        name = names[position]
        if name in spoken_for:
            continue
        # The row numbers that R and pandas put in front do not change which column comes first.
        numbered = kinds[0] is Kind.IDENTIFIERS and _is_unnamed(table, names[0])
        if _holds_identifiers(table, name, comes_first=position == int(numbered)):
            kinds[position] = Kind.IDENTIFIERS
        elif like_years[place] and _holds_years(frame[name]):
            kinds[position] = Kind.YEARS
    return {name: kind for name, kind in zip(names, kinds, strict=True) if kind}


def guess_label(table: Table, kinds: dict[Hashable, Kind]) -> Hashable | None:
    """The column of row labels, if the frame has no index of its own."""
    frame = table.frame
    if has_own_index(frame):
        return None
    first = frame.columns[0]
    if kinds.get(first) in (Kind.TEXT, Kind.DATES) and _all_differ(frame[first]):
        return first  # type: ignore[no-any-return]
    return next((name for name, kind in kinds.items() if kind is Kind.IDENTIFIERS), None)


def names_labels(name: Hashable) -> bool:
    """Whether a column is beyond doubt one of identifiers, among which '4a' is no stray cell."""
    return bool(_IDENTIFIER.fullmatch(str(name)) and not _DOUBTFUL.fullmatch(str(name)))


def has_own_index(frame: pd.DataFrame) -> bool:
    index = frame.index
    return any(name is not None for name in index.names) or not index.equals(
        pd.RangeIndex(len(frame))
    )


def has_few_levels(column: pd.Series) -> bool:
    if column.iloc[: 20 * MOST_LEVELS].nunique() > MOST_LEVELS:
        return False
    return bool(1 < column.nunique() <= min(MOST_LEVELS, column.count() - 1))


def may_be_codes(column: pd.Series) -> bool:
    """Whether it holds a few whole numbers, each about thrice or more."""
    if not has_few_levels(column):
        return False
    levels = column.dropna().unique()
    return 3 * len(levels) <= column.count() and all(float(v).is_integer() for v in levels)


def are_years(values: Collection[float]) -> bool:
    """Of the distinct values of a column."""
    return 0 < len(values) <= MOST_YEARS and all(1900 <= v <= 2100 and v % 1 == 0 for v in values)


def _holds_years(column: pd.Series) -> bool:
    years = column.dropna().unique()
    return len(years) < column.count() and are_years(years)


def _kind_of_type(dtype: np.dtype) -> Kind | None:
    if isinstance(dtype, pd.CategoricalDtype):
        return Kind.CODES
    if dtype.kind in "iuf":
        return None
    return {"b": Kind.FLAGS, "M": Kind.DATES, "m": Kind.DATES}.get(dtype.kind, Kind.TEXT)


def named_as_labels(table: Table, name: Hashable) -> bool:
    return _is_unnamed(table, name) or bool(_IDENTIFIER.fullmatch(str(name).strip()))


def may_be_saved_index(table: Table, name: Hashable) -> bool:
    """Whether a numeric column is as pandas and R write an index: first, whole and unnamed."""
    frame = table.frame
    if name != frame.columns[0] or not _is_unnamed(table, name):
        return False
    return frame[name].dtype.kind in "iuf" and not (frame[name] % 1 > 0).any()


def _is_unnamed(table: Table, name: Hashable) -> bool:
    return name in table.unnamed or bool(_BLANK.fullmatch(str(name)))


def counts_rows(column: pd.Series) -> bool:
    return bool((np.diff(column.to_numpy(float, na_value=np.nan)) == 1).all())


def _holds_identifiers(table: Table, name: Hashable, comes_first: bool) -> bool:
    if not named_as_labels(table, name):
        long_enough = len(table.frame) >= LEAST_COUNTED_ROWS
        return comes_first and long_enough and counts_rows(table.frame[name])
    column = table.frame[name]
    if not are_whole_and_differ(column) or _answers_no(name, table.frame.columns):
        return False
    # Numbering, even shuffled or thinned out, leaves fewer holes than measurements that all differ.
    return not _DOUBTFUL.fullmatch(str(name).strip()) or bool(
        column.is_monotonic_increasing
        or float(column.max()) - float(column.min()) < 2 * len(column)
    )


def _answers_no(name: Hashable, columns: pd.Index) -> bool:
    """As votes_no does beside votes_yes."""
    yes = re.sub(r"no$", "yes", str(name).lower())
    return yes != str(name).lower() and any(str(other).lower() == yes for other in columns)


def are_whole_and_differ(column: pd.Series) -> bool:
    return _all_differ(column) and not (column % 1 != 0).any()


def _all_differ(column: pd.Series) -> bool:
    return bool(column.iloc[:1000].is_unique and not column.hasnans and column.is_unique)
