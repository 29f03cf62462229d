"""How far a fit depends on the rows that it happened to get."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from eigenlens.api.result import Result
from eigenlens.arrays import Floats
from eigenlens.methods.stability.bootstrap import Intervals
from eigenlens.methods.stability.sensitivity import STABLE_ANGLE, Comparison
from eigenlens.present.document import Section
from eigenlens.present.figures.stability import loading_intervals, loadings_compared
from eigenlens.present.figures.style import Figure
from eigenlens.present.sections.bootstrap import bootstrap_section, swap_notes
from eigenlens.present.sections.sensitivity import (
    components_compared,
    loadings_side_by_side,
    sensitivity_section,
)
from eigenlens.writing import PathLike


# `Fit` makes these results, so it cannot be imported here: `NewFit` stands for it.
@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity[NewFit](Result):
    """A fit beside the same analysis without some rows. Angles are in degrees."""

    _found: Comparison
    fit: NewFit
    """The fit without the rows, with its own order and signs."""

    @property
    def dropped(self) -> list[Hashable]:
        """The labels of the rows left out. It is empty if no row is influential."""
        return list(self._found.dropped)

    @property
    def angles(self) -> pd.Series:
        """How far each retained component turns. One that only changes places is followed."""
        return self.variance["angle"]

    @property
    def subspace_angle(self) -> float:
        """The largest principal angle between the two retained subspaces."""
        return self._found.subspace_angle

    @property
    def threshold(self) -> float:
        """The largest angle of a stable component."""
        return STABLE_ANGLE

    @property
    def stable(self) -> bool:
        """Whether none of the `angles` exceeds `threshold`."""
        return self._found.stable

    @property
    def variance(self) -> pd.DataFrame:
        """Components x `eigenvalue` and `share`, each also `_without` the rows, and `angle`."""
        return components_compared(self._found)

    @property
    def loadings(self) -> pd.DataFrame:
        """Variables x `PC1`, `PC1 without`, ...: components matched and signs aligned."""
        return loadings_side_by_side(self._found)

    def _figure(self) -> Figure:
        return loadings_compared(self._found)

    def _inputs(self) -> list[PathLike | None]:
        return [self._found.after.path]

    def _sections(self) -> list[Section]:
        return [sensitivity_section(self._found)]


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """Confidence intervals from refitting on rows drawn with replacement."""

    _found: Intervals
    _path: str | None = None

    @property
    def draws(self) -> int:
        """How many samples were drawn."""
        return self._found.draws

    @property
    def confidence(self) -> float:
        """The part of samples in which each interval is meant to hold its true value."""
        return self._found.confidence

    @property
    def eigenvalues(self) -> pd.DataFrame:
        """Retained components x `low` and `high`."""
        return pd.DataFrame(self._found.eigenvalues.T, self._components, ["low", "high"], copy=True)

    @property
    def loadings_low(self) -> pd.DataFrame:
        """Variables x retained components: the lower end of each loading's interval."""
        return self._by_variable(self._found.loadings[0])

    @property
    def loadings_high(self) -> pd.DataFrame:
        """Variables x retained components: the upper end of each loading's interval."""
        return self._by_variable(self._found.loadings[1])

    @property
    def swaps(self) -> pd.Series:
        """For each component, the part of the draws in which another place holds its nearest."""
        return pd.Series(1 - self._found.swaps.diagonal(), self._components, name="swaps")

    @property
    def notes(self) -> list[str]:
        """Which components swap places, if any do in 5% of the draws."""
        return swap_notes(self._found)

    @property
    def _components(self) -> pd.Index:
        return pd.Index(self._found.model.component_names())

    def _by_variable(self, values: Floats) -> pd.DataFrame:
        variables = pd.Index(list(self._found.model.variables))
        return pd.DataFrame(values, variables, self._components, copy=True)

    def _figure(self) -> Figure:
        return loading_intervals(self._found)

    def _inputs(self) -> list[PathLike | None]:
        return [self._path]

    def _sections(self) -> list[Section]:
        return [bootstrap_section(self._found)]
