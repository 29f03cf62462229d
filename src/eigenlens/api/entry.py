"""The calls that make a fit."""

import warnings
from dataclasses import replace
from typing import Any

from eigenlens.api.fit import Fit
from eigenlens.data.dataset import open_dataset
from eigenlens.errors import DataWarning
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.matrix import analyse_matrix
from eigenlens.fitting.run import analyse
from eigenlens.options import Options
from eigenlens.writing import PathLike


def pca(data: Any, **options: Any) -> Fit:
    """Analyse a table: read it, standardise it, fill its gaps and choose how many components.

    `data` is a path, a pandas or polars DataFrame, an Arrow table, a 2-D array or memory map, a
    SciPy sparse matrix, or a Dask array or DataFrame, with a row for each observation.

    The commonest options are `n_components`, `scale`, `columns`, `exclude`, `supplementary`,
    `missing` and `weights`. docs/api.md describes them all.
    """
    chosen = Options.from_keywords(options)
    dataset = open_dataset(data, chosen)
    if chosen.pair_weights is not None:
        chosen = replace(chosen, pair_weights=dataset.per_pair(chosen.pair_weights))
    return _announced(analyse(dataset, chosen))


def pca_from_matrix(matrix: Any, n_observations: int | None = None, **options: Any) -> Fit:
    """Analyse a covariance or correlation matrix, given as an array, a DataFrame or a path.

    With the default `scale`, covariances become correlations. Parallel analysis and Bartlett's
    test need `n_observations`.
    """
    return _announced(analyse_matrix(matrix, n_observations, Options.from_keywords(options)))


def load(path: PathLike) -> Fit:
    """Open a model written by `Fit.save`. It has no rows, and opening it runs no code."""
    from eigenlens.api import saving

    return Fit(*saving.load(path))


def _announced(analysis: Analysis) -> Fit:
    if analysis.losses:
        warnings.warn(" ".join(analysis.losses), DataWarning, stacklevel=3)
    return Fit(analysis)
