"""Results as strict JSON."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.cells import label_text
from eigenlens.present.document import Section, exhibits


def fit_fields(fit: Interpretation) -> dict[str, Any]:
    model = fit.model
    return {
        "n_observations": model.basis.n_observations,
        "n_components": model.n_components,
        "variables": [label_text(name) for name in model.variables],
        "center": _plain_rows(model.basis.scaling.center),
        "scale": _plain_rows(model.basis.scaling.scale),
        "eigenvalues": _plain_rows(model.spectrum.eigenvalues),
        "notes": list(fit.notes),
    }


def json_text(fields: dict[str, Any], sections: Iterable[Section], per_row: bool = False) -> str:
    """One object of `fields` and `tables`."""
    tables = {
        exhibit.name: _table(exhibit.whole())
        for exhibit in exhibits(sections)
        if per_row or not exhibit.per_row
    }
    return json.dumps({**fields, "tables": tables}, allow_nan=False)


def _table(table: pd.DataFrame) -> dict[str, Any]:
    floats = all(dtype == np.float64 for dtype in set(table.dtypes))
    return {
        "rows": [label_text(label) for label in table.index.tolist()],
        "columns": [label_text(label) for label in table.columns.tolist()],
        "values": _plain_rows(table.to_numpy(float if floats else object)),
    }


def _plain_rows(values: Any) -> Any:
    if values.dtype == np.float64 and np.isfinite(values).all():
        return values.tolist()
    return np.frompyfunc(_plain, 1, 1)(values).tolist()


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA:
        return None
    return value if isinstance(value, int | str) else label_text(value)
