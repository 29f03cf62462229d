"""What the control limits need beyond the model itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """How q is spread, as a rule on rows that the fit has not seen. It serves any confidence.

    The moments are those of the fourth root of q, which is close to normal.
    """

    n_components: int
    """The number of components that it holds for."""
    count: float
    """The effective number of held-out rows; 0 if no residual space is left to calibrate."""
    mean: float = 0.0
    deviation: float = 0.0
    skewness: float = 0.0
