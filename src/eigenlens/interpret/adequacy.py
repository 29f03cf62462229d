"""Whether the variables are related enough, and not too much, for components to be useful."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, ratio
from eigenlens.data.moments import moments_of
from eigenlens.errors import InputError
from eigenlens.fitting.missing.chance import (
    correlations_of,
    mean_filled_correlations,
    mean_filled_n,
)
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.fitting.run import full_matrix
from eigenlens.interpret.labels import View
from eigenlens.spectrum.symmetric import eigenpairs

MOST_VARIABLES = 2000
SINGULAR = 1e-13


@dataclass(frozen=True, eq=False, repr=False)
class Adequacy(View):
    """Measures of the Pearson correlation matrix R, whatever the scaling of the fit.

    One that does not exist, as on singular data, raises `InputError` with the reason.
    """

    @property
    def kmo(self) -> float:
        """Kaiser-Meyer-Olkin: squared correlations over those plus the squared partial ones."""
        plain, partial = self._off_diagonal_squares
        return float(ratio(plain.sum(), plain.sum() + partial.sum()))

    @property
    def kmo_by_variable(self) -> pd.Series:
        """The same measure, over each variable's own pairs."""
        plain, partial = self._off_diagonal_squares
        return self._by_variable(ratio(plain, plain + partial), "kmo")

    @property
    def bartlett_chi2(self) -> float:
        """Bartlett's statistic against uncorrelated variables: -(n - 1 - (2p + 5) / 6) ln det R.

        With gaps, R is that of the table filled with means, to which gaps add no correlation.
        """
        self._require_pairs()
        n, eigenvalues = self._tested
        factor = n - 1 - (2 * len(eigenvalues) + 5) / 6
        logarithm = np.log(eigenvalues).sum()
        if factor <= 0:
            raise InputError("Bartlett's test needs more rows for this many variables.")
        return float(max(-factor * logarithm, 0))

    @property
    def bartlett_df(self) -> int:
        """p (p - 1) / 2."""
        return math.comb(len(self._model.variables), 2)

    @property
    def bartlett_p_value(self) -> float:
        """The chance of correlations this strong, were the variables uncorrelated."""
        return chi_square_tail(self.bartlett_chi2, self.bartlett_df)

    @property
    def determinant(self) -> float:
        """Of R: 1 for uncorrelated variables, and 0 where some determine another."""
        return 0.0 if self._singularity else float(np.exp(np.log(self._eigenpairs[0]).sum()))

    @property
    def condition_number(self) -> float:
        """The largest eigenvalue of R over the smallest."""
        eigenvalues = self._regular_eigenpairs[0]
        return float(eigenvalues[0] / eigenvalues[-1])

    @property
    def vif(self) -> pd.Series:
        """Variance inflation factors: 1 / (1 - R²) of each variable on all the others."""
        return self._by_variable(self._inverse.diagonal(), "vif")

    @cached_property
    def _tested(self) -> tuple[float, Floats]:
        """The n and the eigenvalues that Bartlett's test goes by."""
        basis = self._model.basis
        if basis.n_effective is None:
            raise InputError("Bartlett's test needs n_observations.")
        if not basis.statistics.gaps.any():
            return basis.n_effective, self._regular_eigenpairs[0]
        # A pairwise matrix is singular once repaired, which says nothing of the data.
        pairwise = basis.method.missing in ("pairwise", "nipals")
        if not pairwise or basis.n_effective <= len(basis.diagonal):
            _ = self._regular_eigenpairs
        scaling, source = basis.scaling, self._analysis.require_rows("Bartlett's test").source
        source = source.then(lambda block: replace(block, values=scaling.apply(block.values)))
        near = (basis.statistics.mean - scaling.center) / scaling.scale
        rows = GappedRows.of(source, near, basis.method.weights == "frequency")
        eigenvalues = eigenpairs(mean_filled_correlations(rows))[0]
        return mean_filled_n(rows), np.maximum(eigenvalues, SINGULAR)

    @cached_property
    def _correlations(self) -> Floats:
        analysis, p = self._analysis, len(self._model.variables)
        if p > MOST_VARIABLES:
            raise InputError(f"Adequacy is measured for up to {MOST_VARIABLES:,} variables.")
        training = analysis.training
        if training is not None:
            matrix = training.moments.scatter
            if matrix.ndim == 1:
                source, basis = training.source, self._model.basis
                if basis.statistics.gaps.any():
                    rows = None if analysis.problem is None else analysis.problem.rows
                    if rows is None or basis.method.pairs:
                        raise InputError("This fit has no correlation matrix to measure.")
                    source = rows.source
                matrix = source.reduce(lambda b: moments_of(b.values, b.weights)).scatter
        else:
            method = self._model.basis.method
            centred = (method.center == "mean" and not method.pairs) or method.from_matrix
            found = full_matrix(analysis) if centred else None
            if found is None:
                analysis.require_rows("Adequacy")
            assert found is not None
            matrix = found
        return correlations_of(matrix)

    @cached_property
    def _eigenpairs(self) -> tuple[Floats, Floats]:
        return eigenpairs(self._correlations)

    @cached_property
    def _singularity(self) -> str | None:
        model, p = self._model, len(self._model.variables)
        n = model.basis.n_observations
        if n is not None and n <= p and not model.basis.method.from_matrix:
            return f"there are {p:,} variables but only {n:,} rows"
        eigenvalues = self._eigenpairs[0]
        method = model.basis.method
        deficient = method.scale == "standard" and not method.pairs and (model.rank or p) < p
        if deficient or eigenvalues[-1] < SINGULAR * eigenvalues[0]:
            if method.missing in ("pairwise", "nipals"):
                return "its pairwise entries disagree, or some variables are combinations of others"
            return "some variables are combinations of others"
        return None

    @property
    def _regular_eigenpairs(self) -> tuple[Floats, Floats]:
        if self._singularity:
            raise InputError(
                f"The correlation matrix is singular, since {self._singularity}, "
                "so KMO, Bartlett's test and VIF do not exist."
            )
        return self._eigenpairs

    @cached_property
    def _inverse(self) -> Floats:
        values, vectors = self._regular_eigenpairs
        return (vectors / values) @ vectors.T  # type: ignore[no-any-return]

    @cached_property
    def _off_diagonal_squares(self) -> tuple[Floats, Floats]:
        """For each variable, the sums of its squared correlations and partial correlations."""
        self._require_pairs()
        roots = np.sqrt(self._inverse.diagonal())
        others = ~np.eye(len(roots), dtype=bool)
        partial = self._inverse / roots / roots[:, None]
        plain = np.square(self._correlations).sum(axis=0, where=others)
        return plain, np.square(partial).sum(axis=0, where=others)

    def _require_pairs(self) -> None:
        if len(self._model.variables) < 2:
            raise InputError("KMO and Bartlett's test need at least 2 variables.")


def chi_square_tail(statistic: float, freedom: int) -> float:
    """The finite series for whole degrees of freedom: importing SciPy would double a small run."""
    if statistic <= 0:
        return 1.0
    x, odd = statistic / 2, freedom % 2 / 2
    powers = odd + np.arange(freedom // 2)
    steps = np.log(x / np.maximum(powers, 1))
    steps[:1] = odd * math.log(x) - x - math.lgamma(odd + 1)
    return min(float(np.exp(steps.cumsum()).sum()) + (math.erfc(math.sqrt(x)) if odd else 0), 1.0)
