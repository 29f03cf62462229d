"""A model together with what it was fitted on."""

from dataclasses import dataclass

from eigenlens.arrays import Floats
from eigenlens.data.dataset import Dataset
from eigenlens.data.moments import Moments
from eigenlens.data.source import Source
from eigenlens.errors import InputError
from eigenlens.fitting.retention import Rules
from eigenlens.model.calibration import Calibration
from eigenlens.model.record import Model
from eigenlens.options import Options
from eigenlens.spectrum.problem import Problem


@dataclass(frozen=True, eq=False)
class Training:
    dataset: Dataset
    """As it was given, for a refit."""
    source: Source
    """The rows that have results, with the model's variables."""
    held_out: Source | None
    """The supplementary rows, with the model's variables."""
    moments: Moments
    """Of the model's variables. Fit for correlations, but in other units if values are extreme."""
    preview: Floats | None
    """A few rows of the model's variables, for advice that should not cost a pass."""
    last_row: Floats | None


@dataclass(frozen=True, eq=False)
class Analysis:
    model: Model
    rules: Rules
    options: Options
    problem: Problem | None = None
    """What was decomposed. A loaded model has none."""
    training: Training | None = None
    """A fit of a matrix and a loaded model have none."""
    losses: tuple[str, ...] = ()
    """Those of the model's notes that tell of data left out or filled in."""
    path: str | None = None
    calibration: Calibration | None = None
    """For control limits, where the rows that would give it are gone, as in a loaded model."""

    @property
    def matrix(self) -> Floats | None:
        """The matrix analysed, if the fit formed it."""
        return None if self.problem is None else self.problem.matrix

    def require_rows(self, what: str) -> Training:
        if self.training is not None:
            return self.training
        if self.model.basis.method.from_matrix:
            raise InputError(f"{what} cannot be had from a matrix. Fit the rows themselves.")
        raise InputError(
            f"{what} cannot be had from a saved model, which holds no rows. "
            "Pass rows to project instead."
        )
