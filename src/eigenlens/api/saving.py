"""Between a fit with its results and what a saved model holds of them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.api.clusters import Clusters
from eigenlens.api.regression import Regression
from eigenlens.api.result import Result
from eigenlens.api.rotation import Rotation
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.retention import Rules
from eigenlens.interpret.advice import advice
from eigenlens.methods.clustering.record import ClusterRecord
from eigenlens.methods.regression.record import RegressionRecord
from eigenlens.methods.rotation.record import RotationRecord
from eigenlens.methods.saved import (
    MOST_RESULTS,
    Contents,
    ResultRecord,
    read_contents,
    write_contents,
)
from eigenlens.model.calibration import Calibration
from eigenlens.model.projection import reconstruct
from eigenlens.model.record import Model
from eigenlens.model.saved.notes import without_rows
from eigenlens.options import Options
from eigenlens.writing import PathLike

Savable = Rotation | Regression | Clusters
KINDS: dict[type, Any] = {
    RotationRecord: Rotation,
    RegressionRecord: Regression,
    ClusterRecord: Clusters,
}
LONE_ROWS = (
    "A saved model holds no rows, so the means of a cluster of one row are those that its scores "
    "reconstruct."
)


def save(
    path: PathLike, analysis: Analysis, calibration: Calibration | None, results: Sequence[Result]
) -> None:
    _check_path(path)
    if len(results) > MOST_RESULTS:
        raise InputError(f"A saved model holds up to {MOST_RESULTS} results. Pass fewer.")
    records = tuple(_record_of(result, analysis.model) for result in results)
    # A loaded model may replace its own file, but no fit may replace its data.
    loaded = analysis.problem is None and analysis.training is None
    contents = Contents(_without_rows(analysis), calibration, records)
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
    return _without_lone_rows(record, model) if isinstance(record, ClusterRecord) else record


def _without_lone_rows(clusters: ClusterRecord, model: Model) -> ClusterRecord:
    """The means of a cluster of one row are that row, so only what its scores show is saved."""
    lone = clusters.sizes == 1
    if not lone.any() or LONE_ROWS in clusters.notes:
        return clusters
    if clusters.on == "data" or model.n_components == model.rank:
        raise InputError(
            f"Cluster {lone.argmax() + 1} has a single row, which its centre would give away, and "
            "a saved model holds no rows. Ask for fewer clusters, or cluster the scores of fewer "
            "components."
        )
    means = np.where(lone[:, None], reconstruct(model, clusters.centres), clusters.means)
    return replace(clusters, means=means, notes=(*clusters.notes, LONE_ROWS))


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A saved model needs the path of a file, not a {type(path).__name__}.")


def _without_rows(analysis: Analysis) -> Model:
    """The advice that took rows to give joins the notes; the rest is given anew on loading."""
    model, training = analysis.model, analysis.training
    renewed = advice(replace(analysis, training=None))
    notes = [*model.notes, *(note for note in advice(analysis) if note not in renewed)]
    if training is not None:
        roles = training.dataset.roles
        columns = [*roles.variables, *roles.extras, roles.label, roles.weights]
        # Those on the columns' roles name no rows, but may name columns that have none.
        notes = [
            kept
            for note in notes
            for kept in ([note] if note in roles.notes else without_rows([note], columns))
        ]
    return replace(model, notes=tuple(notes))
