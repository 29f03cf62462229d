"""Between a fit with its results and what a saved model holds of them."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenlens.api.clusters import Clusters
from eigenlens.api.regression import Regression
from eigenlens.api.result import Result
from eigenlens.api.rotation import Rotation
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.retention import Rules
from eigenlens.methods.clustering.record import ClusterRecord
from eigenlens.methods.regression.record import RegressionRecord
from eigenlens.methods.rotation.record import RotationRecord
from eigenlens.methods.saving.contents import (
    MOST_RESULTS,
    Contents,
    ResultRecord,
    read_contents,
    write_contents,
)
from eigenlens.methods.saving.without_rows import clusters_without_rows, model_without_rows
from eigenlens.model.calibration import Calibration
from eigenlens.model.record import Model
from eigenlens.options import Options
from eigenlens.writing import PathLike

Savable = Rotation | Regression | Clusters
KINDS: dict[type, Any] = {
    RotationRecord: Rotation,
    RegressionRecord: Regression,
    ClusterRecord: Clusters,
}


def save(
    path: PathLike, analysis: Analysis, calibration: Calibration | None, results: Sequence[Result]
) -> None:
    _check_path(path)
    if len(results) > MOST_RESULTS:
        raise InputError(f"A saved model holds up to {MOST_RESULTS} results. Pass fewer.")
    records = tuple(_record_of(result, analysis.model) for result in results)
    # A loaded model may replace its own file, but no fit may replace its data.
    loaded = analysis.problem is None and analysis.training is None
    contents = Contents(model_without_rows(analysis), calibration, records)
    write_contents(path, contents, [] if loaded else [analysis.path])


def load(path: PathLike) -> tuple[Analysis, tuple[Result, ...]]:
    _check_path(path)
    contents = read_contents(path)
    model, method = contents.model, contents.model.basis.method
    options = Options(ddof=method.ddof, seed=method.seed)
    analysis = Analysis(
        model, Rules(model.basis), options, path=os.fspath(path), calibration=contents.calibration
    )
    return analysis, tuple(KINDS[type(record)](analysis, record) for record in contents.results)


def _record_of(result: Result, model: Model) -> ResultRecord:
    if not isinstance(result, Savable):
        raise InputError(
            "A model is saved with the results of rotate, regress or cluster, "
            f"not with a {type(result).__name__}."
        )
    own = result._analysis.model
    pairs = [(own.basis.scaling.center, model.basis.scaling.center)]
    pairs += [(own.basis.scaling.scale, model.basis.scaling.scale)]
    # A regression carries its own slopes, so it may use any number of components.
    pairs += [] if isinstance(result, Regression) else [(own.eigenvectors, model.eigenvectors)]
    same = all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
    if own.variables != model.variables or not same:
        raise InputError(
            f"The {type(result).__name__.lower()} came from another fit, or from another number of "
            "components. Call save on the fit that gave the result."
        )
    record = result._record
    return clusters_without_rows(record, model) if isinstance(record, ClusterRecord) else record


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A saved model needs the path of a file, not a {type(path).__name__}.")
