"""Between a fit with its results and what a saved model holds of them."""

import os
from dataclasses import replace

from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.retention import Rules
from eigenlens.interpret.advice import advice
from eigenlens.methods.saved import Contents, read_contents, write_contents
from eigenlens.model.calibration import Calibration
from eigenlens.model.record import Model
from eigenlens.model.saved.notes import without_rows
from eigenlens.options import Options
from eigenlens.writing import PathLike


def save(path: PathLike, analysis: Analysis, calibration: Calibration | None) -> None:
    _check_path(path)
    # A loaded model may replace its own file, but no fit may replace its data.
    loaded = analysis.problem is None and analysis.training is None
    contents = Contents(_without_rows(analysis), calibration)
    write_contents(path, contents, [] if loaded else [analysis.path])


def load(path: PathLike) -> Analysis:
    _check_path(path)
    contents = read_contents(path)
    model, method = contents.model, contents.model.basis.method
    options = Options(ddof=method.ddof, seed=method.seed)
    return Analysis(
        model, Rules(model.basis), options, path=os.fspath(path), calibration=contents.calibration
    )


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
        notes = list(without_rows(notes, columns))
    return replace(model, notes=tuple(notes))
