"""From an array and options to a fitted tensor model: checks, centring and shares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlens.arrays import Floats, Mask, ratio
from eigenlens.data.chunks import deviations
from eigenlens.data.moments import moments_of
from eigenlens.errors import InputError
from eigenlens.methods.tensor.algebra import patterns
from eigenlens.methods.tensor.alternating import Cells, Terms
from eigenlens.methods.tensor.cp import fit_cp, fit_greedy
from eigenlens.methods.tensor.model import Method, TensorModel, as_numbers, best_scores, find_gaps
from eigenlens.methods.tensor.notes import fit_notes, gap_notes
from eigenlens.methods.tensor.ranks import checked_ranks, is_matrix
from eigenlens.methods.tensor.tucker import fit_tucker
from eigenlens.options import check_choice, check_flag, check_whole
from eigenlens.threads import blas_limit
from eigenlens.words import counted

_WORTH_THREADS = 1 << 20


def fit_tensor(
    array: ArrayLike, n_components: int | Sequence[int], method: Method, center: bool, seed: int
) -> TensorModel:
    check_choice("method", method, Method)
    check_flag("center", center)
    check_whole("seed", seed, least=0)
    values = as_numbers(array)
    if values.ndim < 2 or values.size == 0 or len(values) < 1 + center:
        raise InputError(
            f"A tensor needs two or more axes, with {counted(1 + center, 'observation')} or more "
            f"on axis 0. This array has the shape {values.shape}."
        )
    ranks, notes = checked_ranks(n_components, method, values.shape)
    means, cells, missing = _centred(values, center)
    with blas_limit(1 if values.size < _WORTH_THREADS else None):
        terms = _terms(cells, ranks, method, np.random.default_rng(seed))
    components = patterns(terms.factors, terms.core)
    rows = cells.values.reshape(len(values), -1)
    if missing is not None:
        shift = np.reshape(terms.shift, -1)
        rows = np.where(missing, 0, rows - shift)
        means += shift
        notes += gap_notes(missing, center)
        if center:
            _fill_unseen_means(means, missing, components)
    scores = best_scores(rows, missing, components, method == "greedy")
    own, together = _squares(rows, missing, scores, components, cells.total)
    model = TensorModel(
        method=method,
        centred=center,
        center=means.reshape(values.shape[1:]),
        scores=scores,
        factors=terms.factors,
        core=terms.core,
        shares=own / cells.total,
        cumulative_shares=np.minimum(together / cells.total, 1),
        converged=terms.converged,
        n_gaps=0 if cells.gaps is None else len(cells.gaps),
        notes=(),
    )
    return replace(model, notes=(*notes, *fit_notes(model)))


def _centred(values: NDArray[Any], center: bool) -> tuple[Floats, Cells, Mask | None]:
    """The mean of each cell, the tensor without them, and observations x cells that are gaps."""
    rows = values.reshape(len(values), -1)
    moments, missing = moments_of(rows, full=False), None
    means = moments.mean
    if not np.isfinite(means).all():
        missing = find_gaps(values, list(range(values.ndim))).reshape(rows.shape)
    with np.errstate(all="ignore"):
        if missing is not None:
            # Going through one observed value gives a constant cell exactly its value.
            first = np.nan_to_num(rows[missing.argmin(axis=0), np.arange(len(means))], nan=0.0)
            first = first.astype(np.float64)
            means = first + ratio(
                np.nansum(rows - first, axis=0), (~missing).sum(axis=0, dtype=float)
            )
        origin = means if center else np.zeros_like(means)
        centred = deviations(rows, origin, out=np.empty(rows.shape))
        if missing is not None:
            centred[missing] = 0
        total = float(np.vdot(centred, centred))
    if not 1e-280 < total < 1e280:
        raise InputError(
            "The values are too large or too small to square. Rescale them."
            if centred.any()
            else "The observations do not vary, so they have no components."
        )
    if missing is None:
        return origin, Cells(centred.reshape(values.shape), total), None
    np.copyto(centred, means - origin, where=missing)
    cells = Cells(centred.reshape(values.shape), total, np.flatnonzero(missing), center)
    return origin, cells, missing


def _terms(cells: Cells, ranks: list[int], method: Method, random: np.random.Generator) -> Terms:
    shape, count = cells.values.shape, ranks[0]
    if method == "tucker":
        return fit_tucker(cells, ranks)
    if not is_matrix(shape) or (method == "greedy" and cells.gaps is not None):
        return (fit_cp if method == "cp" else fit_greedy)(cells, count, random)
    # Any rotation of a matrix's terms fits as well. The orthogonal one is ordinary PCA.
    terms = fit_tucker(cells, [min(count, size) for size in shape])
    vectors = patterns(terms.factors, terms.core).T
    factors = [vectors if size > 1 else np.ones((1, count)) for size in shape[1:]]
    return replace(terms, factors=factors, core=None)


def _fill_unseen_means(means: Floats, missing: Mask, components: Floats) -> None:
    """Continue the mean into cells that no observation has, as a level plus the components."""
    unseen = np.asarray(missing.all(axis=0))
    if unseen.any():
        design = np.vstack([np.ones(len(means)), components]).T
        means[unseen] = design[unseen] @ np.linalg.lstsq(design[~unseen], means[~unseen])[0]


def _squares(
    rows: Floats, missing: Mask | None, scores: Floats, components: Floats, total: float
) -> tuple[Floats, Floats]:
    """Over the observed cells: each term's sum of squares, and what the first k explain."""
    if missing is None:
        overlaps = (scores.T @ scores) * (components @ components.T)
        matched = np.einsum("kc,kc->k", scores.T @ rows, components)
        gains = 2 * matched - overlaps.diagonal() - 2 * np.tril(overlaps, -1).sum(axis=1)
        return overlaps.diagonal().copy(), np.cumsum(gains)
    own, together, rest = [], [], rows.copy()
    for score, component in zip(scores.T, components, strict=True):
        term = np.outer(score, component)
        term[missing] = 0
        rest -= term
        own.append(np.vdot(term, term))
        together.append(total - np.vdot(rest, rest))
    return np.array(own), np.array(together)
