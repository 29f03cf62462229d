"""Results as strict JSON."""

import json
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import orjson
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
        "center": model.basis.scaling.center,
        "scale": model.basis.scaling.scale,
        "eigenvalues": model.spectrum.eigenvalues,
        "notes": list(fit.notes),
    }


def json_text(fields: dict[str, Any], sections: Iterable[Section], per_row: bool = False) -> str:
    """One object of `fields` and `tables`, with null for what is not a finite number."""
    tables = {
        exhibit.name: _table(exhibit.whole())
        for exhibit in exhibits(sections)
        if per_row or not exhibit.per_row
    }
    text = orjson.dumps({**fields, "tables": tables}, _plain, orjson.OPT_SERIALIZE_NUMPY).decode()
    # Escaped, it reads the same whatever the encoding of the terminal or pipe.
    return (
        text if text.isascii() else re.sub(r"[^\x00-\x7f]+", lambda m: json.dumps(m[0])[1:-1], text)
    )


def _table(table: pd.DataFrame) -> dict[str, Any]:
    floats = all(dtype == np.float64 for dtype in set(table.dtypes))
    return {
        "rows": [label_text(label) for label in table.index.tolist()],
        "columns": [label_text(label) for label in table.columns.tolist()],
        "values": table.to_numpy(float if floats else object),
    }


def _plain(value: Any) -> Any:
    """What the serialiser does not know: arrays of objects or with strides, and odd labels."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return None if value is pd.NA else label_text(value)
