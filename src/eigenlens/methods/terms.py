"""Named combinations of the retained scores: as they are, standardised or rotated."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats, may_overflow
from eigenlens.model.record import Model


@dataclass(frozen=True, eq=False)
class Terms:
    names: tuple[Hashable, ...]
    origin: Floats
    turn: Floats

    @classmethod
    def of_components(cls, model: Model, standardized: bool) -> Terms:
        names, turn = model.component_names(), np.eye(model.n_components)
        if standardized:
            return cls.of_unit_variance(model, names, turn)
        return cls(tuple(names), np.zeros(len(names)), turn)

    @classmethod
    def of_unit_variance(cls, model: Model, names: Sequence[Hashable], turn: Floats) -> Terms:
        variances = (turn * (model.score_covariance @ turn)).sum(axis=0)
        return cls(tuple(names), model.score_mean, turn / np.sqrt(variances))

    @may_overflow
    def of(self, scores: Floats) -> Floats:
        return (scores - self.origin) @ self.turn  # type: ignore[no-any-return]
