"""Telling R's gap among categories from a level that is called NA, such as North America."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from eigenlens.data.guesses import has_few_levels
from eigenlens.data.table import Part, Table
from eigenlens.words import named


def with_category_gaps(table: Table) -> Table:
    """NA is a gap if some of its rows lack numbers too, and no other level is in capitals."""
    frame = table.frame

    def marks_gaps(column: pd.Series) -> bool:
        marked = column.array.isin(["NA"])
        return bool(
            marked.any()
            and has_few_levels(column)
            and not column[~marked].str.isupper().any()
            and frame.select_dtypes("number")
            .dropna(axis=1, how="all")[marked]
            .isna()
            .any(axis=None)
        )

    types = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    texts = [name for name, dtype in types if dtype.kind == "O" and dtype == "str"]
    names = [name for name in texts if marks_gaps(frame[name])]
    if not names:
        return table
    return replace(
        table,
        frame=_emptied(frame, names),
        parts=[partial(_read_emptied, part, names) for part in table.parts],
        notes=(*table.notes, f"NA in {named(names)} is taken for a gap, not a category."),
    )


def _emptied(frame: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    return frame.replace({name: {"NA": float("nan")} for name in names if name in frame})


def _read_emptied(part: Part, names: list[Hashable], wanted: Sequence[Hashable]) -> pd.DataFrame:
    return _emptied(part(wanted), names)
