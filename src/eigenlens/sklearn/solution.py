"""A fit in scikit-learn's shapes: every column kept, and components beyond the rank."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.arrays import Floats, Indices, Values, dense, is_sparse
from eigenlens.data.dataset import Dataset
from eigenlens.data.layout import precision_of
from eigenlens.data.per_row import with_weights
from eigenlens.data.roles import Roles
from eigenlens.data.scaling import Scaling
from eigenlens.data.sources import borrowed
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.run import analyse
from eigenlens.methods.reweighting import places_of
from eigenlens.options import Options
from eigenlens.sklearn.dimension import Wanted, chosen_count
from eigenlens.spectrum.finish import signs
from eigenlens.threads import allowed_threads

# A fit's own options hold its weights, which a pickled estimator must not carry.
NO_OPTIONS = Options()


@dataclass(frozen=True, eq=False)
class Solution:
    analysis: Analysis | None
    """Of the columns that vary, without its rows. None if no column varies."""
    varying: Indices
    scaling: Scaling
    """Of every column."""
    eigenvalues: Floats
    """Of the retained components, with 0 for those beyond the rank."""
    eigenvectors: Floats
    total_variance: float
    noise_variance: float
    """The mean of the eigenvalues that are not retained."""
    n: float
    """The number of rows, or the sum of their weights."""


def dataset_of(values: Values, names: tuple[Hashable, ...], weights: Floats | None) -> Dataset:
    """The array as it is: no column is taken for anything but a variable."""
    source = replace(borrowed(values), threads=allowed_threads(), progress=False)
    return Dataset(
        source if weights is None else with_weights(source, weights),
        Roles(names),
        precision_of([values.dtype]).repeat(len(names)),
        sparse=is_sparse(values),
    )


def require_counts(total: float) -> None:
    """Shares may sum to 1 plus rounding, and n - 1 would then be that rounding."""
    if total < 1 + 1e-5:
        raise InputError(
            f"sample_weight counts how often each row occurs, but it sums to {total:g}, "
            "no more than one sample. Multiply it so that it sums to the number of rows."
        )


def analyse_rows(
    values: Values, weights: Floats | None, names: tuple[Hashable, ...], options: Options
) -> Analysis | None:
    """None where every column is constant, which is no error in scikit-learn."""
    if weights is not None:
        require_counts(weights.sum())
    try:
        return analyse(dataset_of(values, names, weights), options)
    except InputError:
        if _constants(values, weights) is None:
            raise
        return None


def solution_of(
    analysis: Analysis | None, values: Values, weights: Floats | None, wanted: Wanted, most: int
) -> Solution:
    """`analysis` is what `analyse_rows` made of these values and weights."""
    if analysis is None:
        n = values.shape[0] if weights is None else weights.sum()
        return without_variance(np.array(_constants(values, weights), float), n, wanted, most)
    assert analysis.training is not None
    return padded(analysis, analysis.training.moments.weight, wanted, most)


def padded(analysis: Analysis, n: float, wanted: Wanted, most: int) -> Solution:
    model = analysis.model
    schema, spectrum, total = model.basis.schema, model.spectrum, model.basis.total_variance
    p, varying = len(schema.columns), places_of(schema.variables, schema.columns)
    count = chosen_count(wanted, spectrum.eigenvalues, n, most)
    values, vectors = spectrum.eigenvalues[:count], spectrum.eigenvectors[:, :count]
    # A sum of the rest keeps the digits that a difference from the total would lose.
    rest = total - values.sum() if model.rank is None else spectrum.eigenvalues[count:].sum()
    unretained = min(round(n), p) - count

    scaling = model.basis.scaling
    if len(varying) < p:
        constants = np.nan_to_num([schema.set_aside.get(name, 0.0) for name in schema.columns])
        parts = np.array([constants, np.zeros(p), np.ones(p), np.zeros(p)])
        parts[:, varying] = scaling.center, scaling.remainder, scaling.scale, scaling.spread
        scaling = Scaling(*parts)
    problem = None if analysis.problem is None else replace(analysis.problem, rows=None)
    return Solution(
        replace(analysis, training=None, problem=problem, options=NO_OPTIONS),
        varying,
        scaling,
        np.concatenate([values, np.zeros(count - len(values))]),
        _completed(vectors, varying, p, count),
        total,
        max(float(rest), 0.0) / unretained if unretained > 0 else 0.0,
        n,
    )


def _constants(values: Values, weights: Floats | None) -> Floats | None:
    """The row that all rows are equal to, if there is one."""
    counted = values if weights is None else values[weights > 0]
    if is_sparse(counted):
        low, high = dense(counted.min(axis=0)).ravel(), dense(counted.max(axis=0)).ravel()
    else:
        low, high = np.fmin.reduce(counted), np.fmax.reduce(counted)
    return low if (np.isfinite(low) & (low == high)).all() else None


def without_variance(constants: Floats, n: float, wanted: Wanted, most: int) -> Solution:
    p, count = len(constants), chosen_count(wanted, np.zeros(0), n, most)
    scaling = Scaling(constants, np.zeros(p), np.ones(p), np.zeros(p))
    return Solution(None, np.arange(0), scaling, np.zeros(count), np.eye(p, count), 0.0, 0.0, n)


def _completed(vectors: Floats, varying: Indices, p: int, count: int) -> Floats:
    """`count` orthonormal columns over all p variables, of which `vectors` are the first."""
    rank = vectors.shape[1]
    if rank == count and len(varying) == p:
        return vectors
    result = np.zeros((p, count))
    result[varying if len(varying) < p else slice(None), :rank] = vectors
    # The directions without variance are the constant columns, and then any outside `vectors`.
    constant = np.delete(np.arange(p), varying)[: count - rank]
    filled = rank + len(constant)
    result[constant, np.arange(rank, filled)] = 1
    if filled < count:
        # The first few variables have room for them, which spares wide data a product with all.
        few = rank + count - filled
        others = np.linalg.qr(vectors[:few], mode="complete")[0][:, rank:]
        result[varying[:few], filled:] = others * signs(others)
    return result
