"""Fitting batch by batch: their moments merge, and are decomposed like any others."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlens.arrays import Floats, Values
from eigenlens.data.census import take_census
from eigenlens.data.dataset import Dataset
from eigenlens.data.moments import Moments
from eigenlens.data.survey import Survey, survey
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import decompose
from eigenlens.fitting.estimate import estimate
from eigenlens.fitting.retention import Rules
from eigenlens.fitting.run import full_matrix
from eigenlens.fitting.screening import Screened
from eigenlens.options import Options
from eigenlens.sklearn.dimension import Wanted
from eigenlens.sklearn.solution import (
    Solution,
    dataset_of,
    padded,
    require_counts,
    without_variance,
)
from eigenlens.words import quoted

LEAST_VALUE = 1e-140
OUT_OF_RANGE = "The values are too large or too small to square. Change their units, or use fit."


@dataclass(frozen=True, eq=False)
class Batches:
    """What `partial_fit` has seen, and how it was asked to decompose that."""

    moments: Moments
    dataset: Dataset
    """It describes the columns, and holds no rows."""
    options: Options
    wanted: Wanted
    most: int
    kind: Any

    def solved(self) -> Solution:
        moments, options, source = self.moments, self.options, self.dataset.source
        if moments.count > 1:
            require_counts(moments.weight)
        if moments.count < 2 or not (moments.squares > 0).any():
            return without_variance(moments.mean, moments.weight, self.wanted, self.most)
        columns = np.arange(len(moments.mean))
        screened = Screened(Survey(moments, source, [], None), moments, columns, source, source)
        found = estimate(self.dataset, screened, options)
        problem, rules = replace(found.problem, rows=None), Rules(found.basis)
        model = decompose(problem, rules, options.n_components, ())
        analysis = Analysis(model, rules, options, problem)
        return padded(analysis, moments.weight, self.wanted, self.most)


def batch_moments(values: Values, weights: Floats | None, names: tuple[Hashable, ...]) -> Moments:
    source = dataset_of(values, names, weights).source
    moments = survey(source.with_block_rows(8 * len(names)), full=True).moments
    if not np.isfinite(moments.squares).all():
        census = take_census(source, names)
        for column in np.flatnonzero(census.observed < census.rows)[:1]:
            raise InputError(
                f"Column {quoted(names[column])} holds NaN, but partial_fit is exact only for "
                "complete rows. Drop or fill the gaps, or pass all the rows to fit."
            )
    faint = np.flatnonzero((moments.squares < LEAST_VALUE**2) & (abs(moments.mean) < LEAST_VALUE))
    if len(faint) and 0 < float(abs(values[:, faint]).max()) < LEAST_VALUE:
        raise InputError(OUT_OF_RANGE)
    return moments


def refuse_overflow(moments: Moments) -> None:
    if not np.isfinite(moments.squares).all():
        raise InputError(OUT_OF_RANGE)


def moments_behind(solution: Solution, rows: int) -> Moments:
    """The moments of the `rows` that were fitted, so that batches can be added to them."""
    scaling, varying, analysis = solution.scaling, solution.varying, solution.analysis
    scatter = np.zeros((len(scaling.scale),) * 2)
    if analysis is not None:
        matrix = None if analysis.model.basis.statistics.gaps.any() else full_matrix(analysis)
        if matrix is None:
            raise InputError(
                "partial_fit cannot go on exactly from a fit that had gaps or found only leading "
                "components. Start from a new estimator, and pass every batch to partial_fit."
            )
        scale = scaling.scale[varying]
        scatter[np.ix_(varying, varying)] = matrix * np.outer(scale, scale) * (solution.n - 1)
    return Moments(rows, solution.n, solution.n, scaling.center, scaling.remainder, scatter)
