"""The fitted record of a tensor, and going between observations and scores."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlens.arrays import Floats, Mask, masked_as_gaps, ratio
from eigenlens.errors import InputError
from eigenlens.methods.tensor.algebra import patterns
from eigenlens.words import counted

type Method = Literal["cp", "greedy", "tucker"]

_VALUES_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class TensorModel:
    method: Method
    centred: bool
    center: Floats
    """In the shape of one observation; zeros if the tensor was not centred."""
    scores: Floats
    factors: list[Floats]
    """For axes 1, 2, ...: length x components, with unit columns."""
    core: Floats | None
    shares: Floats
    """Each component's own sum of squares over the total."""
    cumulative_shares: Floats
    """What the first 1, 2, ... components explain together."""
    converged: bool
    n_gaps: int
    notes: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.scores), *self.center.shape)

    @property
    def ranks(self) -> tuple[int, ...]:
        return tuple(matrix.shape[1] for matrix in (self.scores, *self.factors))

    def project(self, new: ArrayLike) -> Floats:
        values = as_numbers(new)
        if values.shape == self.center.shape:
            values = values[np.newaxis]
        if values.shape[1:] != self.center.shape:
            raise InputError(
                f"Each observation must have the shape {self.center.shape}, but the new array "
                f"has the shape {values.shape}. Put the observations on axis 0."
            )
        missing = find_gaps(values, axes=[0])
        rows = np.where(missing, 0, values - self.center).reshape(len(values), self.center.size)
        components = patterns(self.factors, self.core)
        return best_scores(rows, missing.reshape(rows.shape), components, self.method == "greedy")

    def reconstruct(self, scores: ArrayLike | None = None) -> Floats:
        given = self.scores if scores is None else as_numbers(scores)
        if given.ndim not in (1, 2) or given.shape[-1] != self.scores.shape[1]:
            raise InputError(
                f"scores must have {counted(self.scores.shape[1], 'column')}, one for each "
                f"component, but their shape is {given.shape}."
            )
        rows = given @ patterns(self.factors, self.core)
        rows += self.center.reshape(-1)
        return np.asarray(rows.reshape(*given.shape[:-1], *self.center.shape))


def as_numbers(array: ArrayLike) -> NDArray[Any]:
    """The array as it is, except that masked cells become gaps."""
    try:
        values = np.asarray(masked_as_gaps(array))
    except ValueError as error:
        raise InputError("The observations differ in shape. Pad them with NaN.") from error
    if values.dtype.kind not in "biuf":
        raise InputError(
            f"A tensor must be an array of real numbers, with NaN for gaps, not "
            f"{type(array).__name__} of {values.dtype}."
        )
    return values


def find_gaps(values: NDArray[Any], axes: list[int]) -> Mask:
    """Where cells are missing. Refuses infinities, and slices across `axes` that are all gaps."""
    if (infinite := np.isinf(values)).any():
        place = np.argwhere(infinite)[0].tolist()
        raise InputError(f"The cell at {place} is infinite. Correct it, or make it NaN.")
    missing = np.isnan(values)
    for axis in axes:
        others = tuple(other for other in range(values.ndim) if other != axis)
        for position in np.flatnonzero(missing.all(axis=others)):
            raise InputError(
                f"Position {position} on axis {axis} (both counted from 0) holds nothing but gaps, "
                "so nothing can be learned about it. Remove that slice."
            )
    return np.asarray(missing)


def best_scores(rows: Floats, missing: Mask | None, components: Floats, in_turn: bool) -> Floats:
    """Least squares on each row's observed cells; `rows` hold 0 in the others.

    `in_turn` fits each component to what those before it left, as the greedy method does.
    """
    products = (components @ rows.T).T
    scores = _solved((components @ components.T)[np.newaxis], products, in_turn)
    if missing is None:
        return scores
    incomplete = np.flatnonzero(missing.any(axis=1))
    count = max(1, _VALUES_AT_ONCE // components.size)
    for start in range(0, len(incomplete), count):
        chosen = incomplete[start : start + count]
        grams = (components * ~missing[chosen, np.newaxis]) @ components.T
        scores[chosen] = _solved(grams, products[chosen], in_turn)
    return scores


def _solved(grams: Floats, products: Floats, in_turn: bool) -> Floats:
    """`grams` holds one matrix for each row of `products`, or one for all."""
    if not in_turn:
        inverses = np.linalg.pinv(grams, rtol=1e-13, hermitian=True)
        return np.asarray((inverses @ products[..., np.newaxis])[..., 0])
    scores = np.zeros(products.shape)
    for index in range(products.shape[1]):
        taken = (grams[:, index, :index] * scores[:, :index]).sum(axis=1)
        scores[:, index] = ratio(products[:, index] - taken, grams[:, index, index])
    return scores
