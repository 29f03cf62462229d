"""How q is spread over some rows, from sums that merge across blocks and folds."""

from dataclasses import dataclass

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.data.block import Block
from eigenlens.methods.monitoring.incomplete import Incomplete, gaps_in
from eigenlens.methods.monitoring.quantiles import ROOT
from eigenlens.model.calibration import Calibration
from eigenlens.model.projection import project
from eigenlens.model.record import Model


@dataclass(frozen=True, eq=False)
class Spread:
    """Weighted sums of q over the model's residual variance, which is about its mean."""

    rows: float
    weight_squares: float
    total: float
    powers: Floats
    """Powers 0 to 3 of the root less 1."""

    @classmethod
    def of(cls, model: Model, q: Floats, weights: Floats) -> Spread:
        known = ~np.isnan(q)
        relative, weights = q[known] / model.residual_variance, weights[known]
        roots = relative ** (1 / ROOT) - 1
        powers = np.array([weights @ roots**power for power in range(4)])
        rows = powers[0] if model.basis.method.weights == "frequency" else np.count_nonzero(weights)
        return cls(float(rows), float(weights @ weights), float(weights @ relative), powers)

    def __add__(self, other: Spread) -> Spread:
        return Spread(
            self.rows + other.rows,
            self.weight_squares + other.weight_squares,
            self.total + other.total,
            self.powers + other.powers,
        )

    @property
    def weight(self) -> float:
        return float(self.powers[0])

    def calibration(self, model: Model, factor: float = 1.0) -> Calibration:
        """For `factor` times these values of q."""
        n = self.weight
        if self.rows and model.basis.method.weights != "frequency":
            n = n**2 / self.weight_squares
        if n < 2.5:
            return Calibration(model.n_components, 0.0)
        mean, second, third = self.powers[1:] / self.weight
        variance = max(second - mean**2, 0) * n / (n - 1)
        moment = (third - 3 * mean * second + 2 * mean**3) * n**2 / ((n - 1) * (n - 2))
        unit = (factor * model.residual_variance) ** (1 / ROOT)
        return Calibration(
            model.n_components,
            n,
            float((1 + mean) * unit),
            float(np.sqrt(variance) * unit),
            float(moment / variance**1.5) if variance > 1e-10 else 0.0,
        )


def q_as_if_complete(model: Model, block: Block, new_rows: bool) -> Floats:
    """Each row's q, on one footing whatever its gaps, or NaN where they leave too little."""
    q = project(model, block).q
    incomplete, empty = gaps_in(block)
    if len(incomplete) and model.residual_variance:
        q[incomplete] = Incomplete(model, new_rows).as_if_complete(empty, q[incomplete])
    return q
