"""All that a fit knows without its rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.new_rows import Schema
from eigenlens.data.scaling import Scaling
from eigenlens.options import DEFAULT_MIN_SHARE, NamedScale, Rule, WeightKind
from eigenlens.spectrum.finish import Spectrum


@dataclass(frozen=True)
class Method:
    """How a model was made, in plain values."""

    scale: NamedScale | Literal["given"]
    center: Literal["mean", "none", "known", "unknown"]
    """A matrix does not tell its variables' means, so they are unknown."""
    ddof: int = 1
    weights: WeightKind | None = None
    from_matrix: bool = False
    rule: Rule | None = None
    """What chose the number of components, unless the user did."""
    min_share: float = DEFAULT_MIN_SHARE
    seed: int = 0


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

    @property
    def total_variance(self) -> float:
        return float(self.diagonal.sum())


@dataclass(frozen=True, eq=False)
class Model:
    basis: Basis
    spectrum: Spectrum
    """Every computed component, retained or not."""
    n_components: int
    notes: tuple[str, ...] = ()
    given_names: tuple[tuple[int, Hashable], ...] = ()
    """The components that the user has named, by position."""

    @property
    def variables(self) -> tuple[Hashable, ...]:
        return self.basis.schema.variables

    @property
    def rank(self) -> int | None:
        return len(self.spectrum.eigenvalues) if self.spectrum.following is None else None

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

    def component_names(self, count: int | None = None) -> list[Hashable]:
        """Of the first `count` components, or else of the retained ones."""
        given = dict(self.given_names)
        count = self.n_components if count is None else count
        return [given.get(position, f"PC{position + 1}") for position in range(count)]
