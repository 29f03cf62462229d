"""Results as strict JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import orjson
import pandas as pd

from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.cells import label_text
from eigenlens.present.document import Document, Exhibit, exhibits
from eigenlens.present.parts import table_parts

PIECE = 2**20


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


def json_text(document: Document, per_row: bool = False) -> str:
    """For printing, where tables about single rows are left out unless asked for."""
    tables = [table for table in exhibits(document.sections) if per_row or not table.per_row]
    return b"".join(json_pieces(document.fields(), tables)).decode()


def json_pieces(
    fields: dict[str, Any], tables: Sequence[Exhibit], scratch: str | None = None
) -> Iterator[bytes]:
    """One object of `fields` and `tables`, with null for what is not a finite number.

    The parts of tables arrive mixed, so they wait in memory or, if long, in the folder `scratch`.
    """
    with ExitStack() as stack:

        def spool() -> IO[bytes]:
            return stack.enter_context(SpooledTemporaryFile(PIECE if scratch else 0, dir=scratch))

        lists, columns = {table.name: (spool(), spool()) for table in tables}, {}
        for name, part in table_parts(tables):
            columns[name] = _labels(part.columns)
            for file, items in zip(lists[name], (_labels(part.index), _values(part)), strict=True):
                file.writelines([b"," if file.tell() else b"", items[1:-1]])
        yield _dumps({**fields, "tables": {}}).removesuffix(b"}}")
        for number, (name, (rows, values)) in enumerate(lists.items()):
            yield b'%s%s:{"rows":[' % (b"," if number else b"", _dumps(name))
            yield from _pieces(rows)
            yield b'],"columns":%s,"values":[' % columns[name]
            yield from _pieces(values)
            yield b"]}"
        yield b"}}"


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, PIECE), b"")


def _labels(labels: pd.Index) -> bytes:
    return _dumps([label_text(label) for label in labels.tolist()])


def _values(table: pd.DataFrame) -> bytes:
    floats = all(dtype == np.float64 for dtype in set(table.dtypes))
    return _dumps(np.ascontiguousarray(table.to_numpy(float if floats else object)))


def _dumps(value: Any) -> bytes:
    data = orjson.dumps(value, _plain, orjson.OPT_SERIALIZE_NUMPY)
    if data.isascii():
        return data
    # Escaped, it reads the same whatever the encoding of the terminal or pipe.
    return re.sub(r"[^\x00-\x7f]+", lambda m: json.dumps(m[0])[1:-1], data.decode()).encode()


def _plain(value: Any) -> Any:
    """What the serialiser does not know: arrays of objects or with strides, and odd labels."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return None if value is pd.NA else label_text(value)
