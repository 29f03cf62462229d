"""How gaps change the distributions of t2 and q.

A row with gaps is placed at its conditional mean, so its covariance is the model's less C, the
conditional covariance of the empty cells. Both statistics stay weighted sums of squared normals,
and the power sums of the weights follow from matrices no larger than the gaps or the components.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.arrays import Floats, Indices, Mask, is_sparse
from eigenlens.data.block import Block
from eigenlens.methods.monitoring.quantiles import of_weighted_squares
from eigenlens.model.conditional import gap_groups, precision_of
from eigenlens.model.record import Model

MOST_VARIABLES = 500
# A row with next to nothing measured keeps this much of a limit, so that rounding is no alarm.
LEAST_PART = 1e-6


def gaps_in(block: Block) -> tuple[Indices, Mask]:
    """The places of the incomplete rows, and which of their cells are empty."""
    values = block.values
    if is_sparse(values):
        places = np.unique(np.searchsorted(values.indptr, np.isnan(values.data).nonzero()[0] + 1))
        return places - 1, np.isnan(values[places - 1].toarray())
    gaps = np.isnan(values)
    places = np.flatnonzero(gaps.any(axis=1)) if gaps.any() else np.zeros(0, np.intp)
    return places, gaps[places]


@dataclass(frozen=True, eq=False)
class Incomplete:
    model: Model
    new_rows: bool

    def limits(
        self, gaps: Mask, t2: float, q: float, usual_q: float, confidence: float
    ) -> tuple[Floats, Floats]:
        """For each row of `gaps`, from the limits and the mean q of a complete row."""
        if not self._conditional:
            part = self._measured_part(gaps)
            return np.full(len(gaps), t2), usual_q * part + (q - usual_q) * np.sqrt(part)
        powers, which = self._powers(gaps)
        # As one expression without these annotations, this stalls mypy.
        quantiles: Floats = np.stack([of_weighted_squares(each, confidence) for each in powers])
        complete: Floats = np.maximum(quantiles[:, :1], 1e-300)
        parts = np.maximum(quantiles / complete, LEAST_PART)
        return t2 * parts[0, which], q * parts[1, which]

    def as_if_complete(self, gaps: Mask, q: Floats) -> Floats:
        """The q of a complete row that lies as many deviations from its mean.

        NaN for a wide row that measures too little of q to tell.
        """
        if self._conditional:
            (_, powers), which = self._powers(gaps)
            mean, variance = np.maximum(powers[:2, which] / powers[:2, :1], LEAST_PART)
        else:
            basis, part = self.model.basis, self._measured_part(gaps)
            usual = self._measured_part(basis.statistics.gaps / (basis.n_observations or 1))
            mean = variance = np.where(part < usual / 2, np.nan, part)
        total = self.model.residual_variance
        return np.asarray(np.maximum(total + (q - total * mean) / np.sqrt(variance), 0))

    @property
    def _conditional(self) -> bool:
        """Else the rows are wide: gaps barely move the scores, and only take terms out of q."""
        n, p = self.model.basis.n_effective or np.inf, len(self.model.variables)
        return bool(p <= MOST_VARIABLES and p <= n - 2)

    def _measured_part(self, gaps: Mask | Floats) -> Floats:
        left = np.maximum(self.model.basis.diagonal - np.square(self.model.loadings).sum(axis=1), 0)
        return np.asarray(np.maximum(1 - gaps @ left / (left.sum() or 1), LEAST_PART))

    @cached_property
    def _matrices(self) -> tuple[Floats, Floats, float]:
        """The precision; three powers of the residual covariance over its trace; that trace."""
        model = self.model
        vectors = model.spectrum.eigenvectors
        factors = vectors * np.sqrt(model.spectrum.eigenvalues[: vectors.shape[1]])
        noise = np.diag(np.maximum(model.basis.diagonal - np.square(factors).sum(axis=1), 0))
        outside = np.eye(len(noise)) - model.eigenvectors @ model.eigenvectors.T
        rest = factors[:, model.n_components :]
        left = rest @ rest.T + outside @ noise @ outside
        total = model.residual_variance or 1.0
        left /= total
        powers = np.stack([left, left @ left, left @ left @ left])
        return precision_of(factors @ factors.T + noise), powers, total

    def _powers(self, gaps: Mask) -> tuple[Floats, Indices]:
        """(t2, q) x powers x patterns, of which the first is complete; each row's pattern."""
        gaps = np.vstack([np.zeros_like(gaps[:1]), gaps])
        packed = np.packbits(np.ascontiguousarray(gaps), axis=1)
        keys = packed.view(f"V{packed.shape[1]}")[:, 0]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        k, whole = self.model.n_components, _trace(self._matrices[1])
        powers = np.tile(np.stack([np.full(3, k), whole])[:, :, None], len(first))
        for group in gap_groups(gaps[first], width=k):
            powers[:, :, group.rows] = self._powers_without(group.columns.T)
        return powers, which[1:]

    def _powers_without(self, empty: Indices) -> Floats:
        """For patterns x empty variables."""
        precision, left, total = self._matrices
        rows, columns = empty[:, :, None], empty[:, None]
        vectors, identity = self.model.eigenvectors[empty], np.eye(self.model.n_components)
        lost = vectors.mT @ np.linalg.solve(precision[rows, columns], vectors)
        lost *= self._net_loss(len(precision) - empty.shape[1])
        roots = np.sqrt(self.model.eigenvalues)
        scores = identity - lost / roots / roots[:, None]
        for_t2 = [_trace(scores), _trace(scores, scores), _trace(scores @ scores, scores)]

        # On the measured cells the residuals have the covariance R - V lost V', and R V = 0.
        lost /= total
        one, two, three = left[:, rows, columns]
        plain = lost @ (identity - vectors.mT @ vectors)
        once = lost @ vectors.mT @ one @ vectors
        squared = one @ one
        twice = lost @ vectors.mT @ (two - squared) @ vectors
        taken = [
            _trace(one) + _trace(plain),
            _trace(2 * two - squared) + 2 * _trace(once) - _trace(plain, plain),
            3 * _trace(three)
            - _trace(3 * two - squared, one)
            + 3 * (_trace(twice) - _trace(plain, once))
            + _trace(plain @ plain, plain),
        ]
        powers: Floats = np.array([for_t2, _trace(left)[:, None] - taken])
        return np.maximum(powers, 0)

    def _net_loss(self, measured: int) -> float:
        """The multiple of C that a new row lacks.

        Regressing on so many variables understates C, and its errors put variance back.
        """
        n = self.model.basis.n_effective
        if n is None or not self.new_rows:
            return 1.0
        return (n - 1) / (n - 1 - measured) * (1 - measured / (n - measured - 2))


def _trace(left: Floats, right: Floats | None = None) -> Floats:
    """Of each matrix in a stack, or of each product."""
    if right is None:
        return np.einsum("...ii->...", left)  # type: ignore[no-any-return]
    return np.einsum("...ij,...ji->...", left, right)  # type: ignore[no-any-return]
