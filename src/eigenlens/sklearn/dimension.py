"""What scikit-learn's `n_components` may be, and how many components each form stands for."""

from numbers import Integral, Real
from typing import Literal

import numpy as np
from scipy.special import gammaln

from eigenlens.arrays import EPSILON, Floats, ratio
from eigenlens.errors import InputError

type Wanted = int | float | Literal["mle"] | None


def most_needed(wanted: object, rows: int, columns: int) -> int:
    """How many components must be computed to settle `wanted`."""
    side = min(rows, columns)
    if isinstance(wanted, Integral):
        if not 0 <= int(wanted) <= side:
            raise InputError(
                f"n_components={wanted} must be between 0 and min(n_samples, n_features)={side}."
            )
        return int(wanted)
    if isinstance(wanted, str) and wanted == "mle":
        if rows < columns:
            raise InputError("n_components='mle' is only supported if n_samples >= n_features.")
    elif wanted is not None and not (isinstance(wanted, Real) and 0 < float(wanted) < 1):
        raise InputError(
            "n_components must be a whole number, a fraction between 0 and 1, 'mle' or None, "
            f"not {wanted!r}."
        )
    return side


def chosen_count(wanted: Wanted, eigenvalues: Floats, n: float, most: int) -> int:
    """Unless `wanted` is a count, `eigenvalues` are all that are above zero."""
    if wanted is None or isinstance(wanted, Integral):
        return most
    rank = len(eigenvalues)
    if isinstance(wanted, str):
        # Where the rows lie in a subspace, its dimension is infinitely more likely than any other.
        return max(rank, 1) if rank < max(most, 2) else _most_likely(eigenvalues, n)
    reached = ratio(eigenvalues.cumsum(), eigenvalues.sum())
    return min(int(np.count_nonzero(reached <= wanted)) + 1, max(rank, 1))


def _most_likely(eigenvalues: Floats, n: float) -> int:
    """Minka's Laplace approximation to the evidence (NIPS 2000), for every count at once."""
    values, p = eigenvalues / eigenvalues[0], len(eigenvalues)
    k = np.arange(1, p)
    noise = values[::-1].cumsum()[::-1][1:] / (p - k)
    logs = np.log(values)

    def log_apart(larger: Floats, smaller: Floats) -> Floats:
        return np.log(np.maximum(larger - smaller, EPSILON * larger))

    # The determinant of the Hessian has a factor for each pair i < j in which i is retained.
    apart = np.triu(log_apart(values[:, None], values), 1)
    inverses_apart = np.triu(apart - logs[:, None] - logs, 1)
    above_noise = np.tril(log_apart(1 / noise[:, None], 1 / values[:-1])).sum(axis=1)
    angles = p * k - k * (k + 1) / 2
    hessian = (apart.sum(axis=1) + inverses_apart.sum(axis=0)).cumsum()[:-1]
    hessian += (p - k) * above_noise + angles * np.log(n)

    halves = (p - k + 1) / 2
    prior = np.cumsum(gammaln(halves) - halves * np.log(np.pi) - np.log(2))
    likelihood = -n / 2 * (logs.cumsum()[:-1] + (p - k) * np.log(noise))
    volume = (angles + k) / 2 * np.log(2 * np.pi) - hessian / 2 - k / 2 * np.log(n)
    return int(k[np.argmax(prior + likelihood + volume)])
