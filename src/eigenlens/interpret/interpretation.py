"""Every view of one analysis, each made when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.adequacy import Adequacy
from eigenlens.interpret.advice import advice
from eigenlens.interpret.extremes import Extremes
from eigenlens.interpret.observations import Observations
from eigenlens.interpret.overview import overview
from eigenlens.interpret.supplementary import Supplementary
from eigenlens.interpret.variables import Variables
from eigenlens.model.record import Model


@dataclass(frozen=True, eq=False)
class Interpretation:
    analysis: Analysis

    @property
    def model(self) -> Model:
        return self.analysis.model

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.model.notes, *advice(self.analysis)]))

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.analysis)

    @cached_property
    def observations(self) -> Observations:
        return Observations(self.analysis, self.analysis.require_rows("Row results").source)

    @cached_property
    def supplementary(self) -> Supplementary:
        return Supplementary(self.analysis)

    @cached_property
    def adequacy(self) -> Adequacy:
        return Adequacy(self.analysis)

    @property
    def extremes(self) -> Extremes:
        return overview(self.analysis).extremes
