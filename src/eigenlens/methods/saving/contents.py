"""All that a saved model holds: the model, what its control limits need, and results."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.errors import InputError
from eigenlens.methods.clustering.record import ClusterRecord
from eigenlens.methods.clustering.space import dimensions
from eigenlens.methods.regression.record import RegressionRecord
from eigenlens.methods.rotation.record import RotationRecord
from eigenlens.model.calibration import Calibration
from eigenlens.model.record import Model
from eigenlens.model.saved import container
from eigenlens.model.saved.fields import CALIBRATION, MODEL, NOTES, are_distinct
from eigenlens.model.saved.forms import (
    FLAG,
    NUMBER,
    SIZE,
    Array,
    Many,
    Maybe,
    OneOf,
    Plain,
    Reader,
    Record,
    Writer,
    choice,
    whole,
)
from eigenlens.model.saved.names import NAME
from eigenlens.writing import PathLike

type ResultRecord = RotationRecord | RegressionRecord | ClusterRecord

MOST_RESULTS = 100


@dataclass(frozen=True, eq=False)
class Contents:
    model: Model
    calibration: Calibration | None
    results: tuple[ResultRecord, ...]


ROTATION = Record(
    RotationRecord,
    {
        "method": choice("varimax", "quartimax", "promax", "oblimin"),
        "normalize": FLAG,
        "matrix": Array("components x components"),
        "names": Many(NAME, "components"),
        "notes": NOTES,
    },
    {
        "the names differ": lambda rotation: rotation.names and are_distinct(rotation.names),
        "the matrix has an inverse": lambda rotation: np.linalg.cond(rotation.matrix) < 1e15,
    },
)

REGRESSION = Record(
    RegressionRecord,
    {
        "response": NAME,
        "names": Many(NAME, "terms"),
        "estimates": Array("estimates"),
        "unit_errors": Array("estimates", "above 0"),
        "term_deviations": Array("terms", "above 0"),
        "level": NUMBER,
        "weights": Array("terms"),
        "slopes": Array("variables"),
        "n": Plain(float, "a number above 1", lambda n: 1 < n < 1e300),
        "mean": NUMBER,
        "total_squares": Plain(float, "a number above 0", lambda squares: 0 < squares < np.inf),
        "residual_squares": SIZE,
        "left_out": whole(),
        "notes": NOTES,
    },
    {"each term has an estimate": lambda fit: 1 < len(fit.estimates) == len(fit.names) + 1},
)

CLUSTERS = Record(
    ClusterRecord,
    {
        "method": choice("ward", "single", "complete", "average", "centroid"),
        "on": choice("scores", "data"),
        "chosen": FLAG,
        "centres": Array("clusters x coordinates"),
        "sizes": Array("clusters", "from 0 up", "<i8"),
        "shares": Array("clusters", "from 0 up"),
        "means": Array("clusters x variables"),
        "between_share": NUMBER,
        "notes": NOTES,
    },
    {"the shares sum to 1": lambda clusters: abs(clusters.shares.sum() - 1) < 1e-6},
)


def _fits(model: Model, result: ResultRecord) -> bool:
    if isinstance(result, ClusterRecord):
        return bool(result.centres.shape[1] == dimensions(model, result.on))
    return isinstance(result, RegressionRecord) or len(result.names) == model.n_components


RESULT = OneOf({"rotation": ROTATION, "regression": REGRESSION, "clusters": CLUSTERS})
CONTENTS = Record(
    Contents,
    {"model": MODEL, "calibration": Maybe(CALIBRATION), "results": Many(RESULT)},
    {
        f"there are at most {MOST_RESULTS} results": lambda file: len(file.results) <= MOST_RESULTS,
        "the results have the model's components": lambda file: all(
            _fits(file.model, result) for result in file.results
        ),
    },
)


def write_contents(path: PathLike, contents: Contents, inputs: Sequence[PathLike | None]) -> None:
    writer = Writer()
    description = CONTENTS.write(contents, writer)
    container.write(path, description, writer.arrays, inputs)


def read_contents(path: PathLike) -> Contents:
    try:
        description, arrays = container.read(path)
        contents: Contents = CONTENTS.read(description, Reader(arrays), "file")
    except container.DamageError as error:
        raise InputError(
            f"The saved model {path} is damaged: {error}. Copy it again, as a "
            "binary file, or save it anew."
        ) from error
    return contents
