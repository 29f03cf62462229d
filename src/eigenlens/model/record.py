"""All that a fit knows without its rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.new_rows import Schema
from eigenlens.data.scaling import Scaling
from eigenlens.model.conditional import ALWAYS_BY_PRECISION, Gaussian, with_ridge
from eigenlens.options import (
    DEFAULT_MIN_SHARE,
    MissingMethod,
    NamedPairWeights,
    NamedScale,
    Rule,
    WeightKind,
)
from eigenlens.spectrum.finish import Spectrum

type PairKind = Literal[NamedPairWeights, "classes", "matrix"]


@dataclass(frozen=True)
class Method:
    """How a model was made, in plain values."""

    scale: NamedScale | Literal["given"]
    center: Literal["mean", "median", "none", "known", "unknown"]
    """A matrix does not tell its variables' means, so they are unknown."""
    ddof: int = 1
    weights: WeightKind | None = None
    from_matrix: bool = False
    rule: Rule | None = None
    """What chose the number of components, unless the user did."""
    min_share: float = DEFAULT_MIN_SHARE
    seed: int = 0
    missing: MissingMethod | None = None
    """How gaps were treated, if the fitted rows had any."""
    pairs: PairKind | None = None
    """How pairs of rows were weighted, if they were."""
    within: float = 0.0

    @property
    def robust(self) -> bool:
        """Whether outliers were damped, in the scales too."""
        return self.pairs in ("inverse-distance", "inverse-square")

    @property
    def off_mean(self) -> bool:
        """Whether rows were taken about zero or given centres, so the matrix is no covariance."""
        return self.center in ("none", "known") and not self.from_matrix

    @property
    def balanced(self) -> bool:
        """Whether the scales give each variable an equal say among the pairs."""
        return self.pairs == "inverse-square" and self.scale == "standard"


@dataclass(frozen=True, eq=False)
class Statistics:
    """Each variable by itself, in original units."""

    mean: Floats
    deviation: Floats
    gaps: Indices


@dataclass(frozen=True, eq=False)
class Basis:
    """What is known before the matrix is decomposed."""

    schema: Schema
    method: Method
    scaling: Scaling
    statistics: Statistics
    diagonal: Floats
    """Of the matrix analysed."""
    n_observations: int | None
    """The rows of positive weight, or the sum of frequency weights."""
    n_effective: float | None
    """The n of tests and limits: how many complete, equally weighted rows would tell as much."""
    n_parallel: float | None = None
    """With gaps or relative weights, the plain rows whose chance eigenvalues are as large."""
    filling: Gaussian | None = None
    """What fills the gaps of scaled rows, where the spectrum does not describe those rows."""

    @property
    def total_variance(self) -> float:
        return float(self.diagonal.sum())


@dataclass(frozen=True, eq=False)
class ScoreMoments:
    """Of the scores on every component that has an eigenvector."""

    mean: Floats
    covariance: Floats
    correlations: Floats
    """Variables x components."""


@dataclass(frozen=True, eq=False)
class Model:
    basis: Basis
    spectrum: Spectrum
    """Every computed component, retained or not."""
    n_components: int
    notes: tuple[str, ...] = ()
    given_names: tuple[tuple[int, Hashable], ...] = ()
    """The components that the user has named, by position."""
    score_moments: ScoreMoments | None = None
    """Where the eigenvalues do not tell them: with pair weights, and after NIPALS."""
    overlaps: Floats | None = None
    """After NIPALS: entry (i, j) is the multiple of score i that is taken out of score j > i."""

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return self.basis.schema.variables

    @property
    def rank(self) -> int | None:
        return len(self.spectrum.eigenvalues) if self.spectrum.following is None else None

    @property
    def has_gaps(self) -> bool:
        """Whether the fitted rows are incomplete, so that their moments alone cannot refit them."""
        return self.basis.method.missing not in (None, "drop")

    @property
    def residual_variance(self) -> float:
        """The sum of the eigenvalues that are not retained."""
        if self.rank is not None:
            return float(self.spectrum.eigenvalues[self.n_components :].sum())
        return max(self.basis.total_variance - float(self.eigenvalues.sum()), 0.0)

    @property
    def eigenvalues(self) -> Floats:
        """Of the retained components."""
        return self.spectrum.eigenvalues[: self.n_components]

    @property
    def eigenvectors(self) -> Floats:
        """Variables x retained components."""
        return self.spectrum.eigenvectors[:, : self.n_components]

    @property
    def loadings(self) -> Floats:
        return self.eigenvectors * np.sqrt(self.eigenvalues)

    @property
    def score_coefficients(self) -> Floats:
        """Variables x retained components: a complete scaled row times these gives its scores."""
        if self.overlaps is None:
            return self.eigenvectors
        k = self.n_components
        return self.eigenvectors @ np.linalg.inv(np.eye(k) + self.overlaps[:k, :k])  # type: ignore[no-any-return]

    @property
    def score_mean(self) -> Floats:
        """What t2 and standardised scores are measured from. It is 0 but for pair weights."""
        moments, k = self.score_moments, self.n_components
        return np.zeros(k) if moments is None else moments.mean[:k]

    @property
    def score_covariance(self) -> Floats:
        """Of the retained scores. It holds just the eigenvalues but for pair weights."""
        moments, k = self.score_moments, self.n_components
        return np.diag(self.eigenvalues) if moments is None else moments.covariance[:k, :k]

    @cached_property
    def gaussian(self) -> Gaussian:
        """Of the scaled rows: every eigenpair, and what those leave of each variable's variance."""
        if self.basis.filling is not None:
            return self.basis.filling
        vectors, diagonal = self.spectrum.eigenvectors, self.basis.diagonal
        n, rank = self.basis.n_effective or np.inf, vectors.shape[1]
        if n - 1 <= rank and len(diagonal) < 4 * n:
            # About as many factors as measured cells would fit those exactly, and fill wildly.
            vectors = vectors[:, : max(self.n_components, int(n) // 3)]
        factors = vectors * np.sqrt(self.spectrum.eigenvalues[: vectors.shape[1]])
        noise = np.maximum(diagonal - np.square(factors).sum(axis=1), 0)
        if rank + 1 < n < 2 * rank and not self.basis.statistics.gaps.any():
            factors = with_ridge(factors, trusted=int(n) // 3)
        about_centre = Gaussian(np.zeros(len(diagonal)), factors, noise)
        if self.basis.method.center != "none" or len(diagonal) > ALWAYS_BY_PRECISION:
            return about_centre
        # An uncentred matrix is the covariance plus a multiple of the mean's outer product.
        statistics, scale = self.basis.statistics, self.basis.scaling.scale
        apart = np.sqrt(np.maximum(diagonal - np.square(statistics.deviation / scale), 0))
        apart *= np.sign(statistics.mean)
        return Gaussian.of(
            statistics.mean / scale, about_centre.covariance - np.outer(apart, apart)
        )

    def component_names(self, count: int | None = None) -> list[Hashable]:
        """Of the first `count` components, or else of the retained ones."""
        given = dict(self.given_names)
        count = self.n_components if count is None else count
        return [given.get(position, f"PC{position + 1}") for position in range(count)]
