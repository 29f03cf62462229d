"""Reading SPSS and Stata files."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import pyreadstat

from eigenlens.data.files.opening import Opened, reading
from eigenlens.data.files.stored_text import numbers_from_text
from eigenlens.data.table import Table
from eigenlens.options import ReadOptions
from eigenlens.words import named


def read_statistical(file: Opened, options: ReadOptions) -> Table:
    """Values declared missing are gaps, and codes with value labels are categories."""
    spss = file.format == "sav"
    read: Any = pyreadstat.read_sav if spss else pyreadstat.read_dta
    with reading(file.name, "an SPSS file" if spss else "a Stata file"):
        frame, meta = read(str(file.path), encoding=options.encoding)
    codes: dict[Hashable, pd.Series] = {}
    partly = []
    for name, storage in meta.readstat_variable_types.items():
        if storage == "string":
            frame[name] = frame[name].astype("str").replace("", None)
        elif storage == "float" and frame[name].dtype.kind == "f":
            frame[name] = frame[name].astype("float32")
        elif frame[name].dtype == object and pd.api.types.infer_dtype(frame[name]) in _NUMBERS:
            frame[name] = frame[name].astype(float)
    for name, labels in meta.variable_value_labels.items():
        present = sorted(frame[name].dropna().unique())
        labelled = sum(value in labels for value in present)
        # A label on a top age, or on the two ends of a scale, does not make a category.
        if labelled > len(present) / 2:
            if frame[name].dtype.kind in "iuf":
                codes[name] = frame[name]
            frame[name] = _categories(frame[name], present, labels)
        elif labelled and frame[name].dtype.kind in "iuf":
            partly.append(name)
    table = numbers_from_text(frame, options.decimal)
    note = f"Read {named(partly)} as numbers: only some of the values have labels."
    notes = (*table.notes, note) if partly else table.notes
    return replace(table, path=file.name, notes=notes, codes=codes)


_NUMBERS = ("integer", "floating", "mixed-integer-float", "empty")


def _categories(column: pd.Series, present: list[Any], labels: Mapping[Any, str]) -> pd.Series:
    names = {value: labels.get(value, str(value).removesuffix(".0")) for value in present}
    return column.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values()))))
