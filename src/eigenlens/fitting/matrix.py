"""A fit of a covariance or correlation matrix, as a paper prints it."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices, Mask, dense
from eigenlens.data.layout import FrameLayout, precision_of
from eigenlens.data.new_rows import Schema
from eigenlens.data.opening import array_names, opened, path_of
from eigenlens.data.roles import Roles, assign_roles
from eigenlens.data.scaling import Scaling
from eigenlens.data.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import decompose
from eigenlens.fitting.divisors import divisors, given_divisors, per_variable
from eigenlens.fitting.estimate import method_of, set_aside_notes
from eigenlens.fitting.missing.pairwise import is_definite, valid_roots
from eigenlens.fitting.retention import Rules
from eigenlens.model.record import Basis, Statistics
from eigenlens.options import Options, as_names, check_whole
from eigenlens.spectrum.problem import Problem
from eigenlens.words import quoted

NAMES_FOR_ROWS = ("supplementary", "categories", "supplementary_rows")
OPTIONS_FOR_ROWS = (*NAMES_FOR_ROWS, "weights", "classes", "pair_weights")
# The most by which printing to two decimals moves a correlation.
PRINTED_ROUNDING = 0.005


def analyse_matrix(data: Any, n_observations: int | None, options: Options) -> Analysis:
    _check_options(n_observations, options)
    given, precision, notes = _read(data, options)
    names = assign_roles(given.columns.tolist(), replace(options, id=None), None).variables
    places = given.columns.get_indexer(list(names))
    covariance = _checked(_among(given.to_numpy(np.float64), places), names, precision)
    kept = np.flatnonzero(covariance.diagonal() > 0)
    if not len(kept):
        raise InputError("Every variance in the matrix is 0, so there is nothing to analyse.")
    set_aside = {names[j]: 0.0 for j in np.flatnonzero(covariance.diagonal() == 0)}
    deviation = np.sqrt(covariance.diagonal()[kept])
    correlations = _among(covariance, kept) / deviation / deviation[:, None]
    correlations, repair_notes = _without_rounding_faults(correlations, precision)

    method = replace(method_of(options), from_matrix=True)
    center = np.full(len(kept), np.nan)
    if method.center == "known":
        center = per_variable(options.center, names, kept, "center")
    else:
        method = replace(method, center="unknown")
    scale = divisors(method.scale, deviation, given_divisors(options, names, kept))
    scaled = deviation / scale
    basis = Basis(
        Schema(names, tuple(names[j] for j in kept), set_aside),
        method,
        Scaling(center, np.zeros(len(kept)), scale, deviation),
        Statistics(center, deviation, np.zeros(len(kept), np.intp)),
        scaled**2,
        n_observations,
        n_observations,
    )
    noise = 2 * np.sqrt(len(kept)) * precision * basis.diagonal
    problem = Problem(
        correlations * scaled * scaled[:, None], None, basis.diagonal, noise, len(kept)
    )
    rules, losses = Rules(basis), tuple(set_aside_notes(set_aside))
    model = decompose(problem, rules, options.n_components, (*notes, *losses, *repair_notes))
    return Analysis(model, rules, options, problem, losses=losses, path=path_of(data))


def _among(matrix: Floats, places: Indices) -> Floats:
    everything = np.array_equal(places, np.arange(len(matrix)))
    return matrix if everything else matrix[np.ix_(places, places)]


def _check_options(n_observations: int | None, options: Options) -> None:
    if n_observations is not None:
        check_whole("n_observations", n_observations, least=2)
    for option in OPTIONS_FOR_ROWS:
        value = getattr(options, option)
        if value is not None and (option not in NAMES_FOR_ROWS or as_names(value)):
            raise InputError(f"{option} needs the rows, which a matrix does not have.")
    if options.center is False:
        raise InputError("A matrix is analysed as it is, so center cannot be turned off.")


def _read(data: Any, options: Options) -> tuple[pd.DataFrame, float, tuple[str, ...]]:
    """The matrix, the relative rounding of its type, and notes."""
    notes: tuple[str, ...] = ()
    if isinstance(data, str | os.PathLike):
        from eigenlens.data.files import read_matrix

        frame, notes = read_matrix(data, options)
    elif isinstance(content := opened(data, options), Table):
        frame = content.frame
        if frame.shape[1] == len(frame) + 1 and frame.dtypes.iloc[0].kind == "O":
            frame = frame.set_index(frame.columns[0])
        frame = FrameLayout(Roles(tuple(frame.columns))).numeric(frame)
    else:
        frame = pd.DataFrame(dense(content), columns=array_names(content.shape[1]))
    if frame.shape[0] != frame.shape[1]:
        raise InputError(
            f"A covariance or correlation matrix is square, but this one is {frame.shape[0]} x "
            f"{frame.shape[1]}. To analyse rows of data, do not pass them as a matrix."
        )
    if set(frame.index) == set(frame.columns):
        frame = frame.loc[frame.columns]
    return frame, float(precision_of(frame.dtypes.tolist()).max()), notes


def _checked(matrix: Floats, names: Sequence[Hashable], precision: float) -> Floats:
    def cell(row: int, column: int) -> str:
        return f"({quoted(names[row])}, {quoted(names[column])}) is {matrix[row, column]:g}"

    def first(wrong: Mask) -> list[tuple[int, int]]:
        return [divmod(int(wrong.argmax()), len(wrong))] if wrong.any() else []

    # Papers print one triangle only.
    blank = np.isnan(matrix)
    matrix = np.where(blank, matrix.T, matrix) if blank.any() else matrix
    for row, column in first(~np.isfinite(matrix)):
        raise InputError(f"The matrix entry {cell(row, column)}. Every entry must be a number.")
    for row in np.flatnonzero(matrix.diagonal() < 0)[:1].tolist():
        raise InputError(f"The matrix entry {cell(row, row)}, but a variance cannot be negative.")
    deviation = np.sqrt(matrix.diagonal())
    tolerance = max(1e-9, 100 * precision) * np.outer(deviation, deviation)
    for row, column in first(abs(matrix - matrix.T) > tolerance):
        raise InputError(
            f"The matrix is not symmetric: {cell(row, column)}, but {cell(column, row)}. "
            "Mend the entry that is wrong."
        )
    for row, column in first((matrix != 0) & (tolerance == 0)):
        raise InputError(f"The matrix entry {cell(row, column)}, though one variance is 0.")
    return (matrix + matrix.T) / 2


def _without_rounding_faults(correlations: Floats, precision: float) -> tuple[Floats, list[str]]:
    p, rounding = len(correlations), max(precision, 1e-15)
    # The sum of squares is at most p times the first eigenvalue.
    if is_definite(correlations, rounding * float(np.vdot(correlations, correlations))):
        return correlations, []
    eigenvalues, roots = valid_roots(correlations)
    least = eigenvalues[-1]
    if least >= -p * rounding * eigenvalues[0]:
        return correlations, []
    if least < -PRINTED_ROUNDING * min(p - 1, 2 * np.sqrt(p)):
        raise InputError(
            f"No data can have this matrix: as correlations it has the negative eigenvalue "
            f"{least:.3g}, more than rounding explains. Look for a wrong entry or sign."
        )
    repaired = roots @ roots.T
    return repaired, [
        f"The matrix had a slightly negative eigenvalue ({least:.2g}), as rounding can cause. "
        f"It was repaired, moving correlations by up to {abs(repaired - correlations).max():.2g}."
    ]
