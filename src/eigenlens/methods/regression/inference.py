"""The standard errors and tests of a regression."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.methods.regression.record import RegressionRecord
from eigenlens.options import check_fraction


@dataclass(frozen=True, eq=False)
class Inference:
    """Without residual degrees of freedom, whatever needs them is NaN."""

    record: RegressionRecord

    @property
    def count(self) -> int:
        return len(self.record.names)

    @property
    def freedom(self) -> float:
        return max(self.record.n - self.count - 1, 0.0)

    @property
    def r2(self) -> float:
        return max(1 - self.record.residual_squares / self.record.total_squares, 0.0)

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.record.residual_squares / (self.freedom or np.nan)))

    @property
    def adjusted_r2(self) -> float:
        return 1 - (self.sigma / self.record.deviation) ** 2

    @property
    def f(self) -> float:
        explained = self.r2 * self.record.total_squares / self.count
        return explained / self.sigma**2 if self.sigma else float("inf")

    @property
    def f_p_value(self) -> float:
        return float(_special().fdtrc(self.count, self.freedom or np.nan, self.f))

    def critical_t(self, confidence: float) -> float:
        check_fraction("confidence", confidence)
        return float(_special().stdtrit(self.freedom or np.nan, (1 + confidence) / 2))

    def critical_f(self, confidence: float) -> float:
        check_fraction("confidence", confidence)
        return float(_special().fdtri(self.count, self.freedom or np.nan, confidence))

    def table(self) -> pd.DataFrame:
        estimates, errors = self.record.estimates, self.sigma * self.record.unit_errors
        with np.errstate(divide="ignore", invalid="ignore"):
            t = estimates / errors
        p_values = 2 * _special().stdtr(self.freedom or np.nan, -abs(t))
        columns = {"estimate": estimates, "se": errors, "t": t, "p_value": p_values}
        return pd.DataFrame(columns, ["intercept", *self.record.names], copy=True)

    def statistics(self) -> pd.DataFrame:
        values = {
            "n": self.record.n,
            "r": self.r2**0.5,
            "r2": self.r2,
            "adjusted_r2": self.adjusted_r2,
            "sigma": self.sigma,
            "degrees_of_freedom": self.freedom,
            "f": self.f,
            "f_p_value": self.f_p_value,
            "critical_f": self.critical_f(0.95),
            "critical_t": self.critical_t(0.95),
        }
        cells = [int(v) if float(v).is_integer() and v > 1 else v for v in values.values()]
        return pd.DataFrame({"value": pd.Series(cells, list(values), dtype=object)})


def _special() -> Any:
    """SciPy's distributions, which take too long to import for those who only predict."""
    from scipy import special

    return special
