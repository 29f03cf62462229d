"""Sums of rank-one terms: all refined together (CP), or found one after another (greedy)."""

import math
from dataclasses import replace

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.methods.tensor.algebra import along, compressed, patterns, principal_axes
from eigenlens.methods.tensor.alternating import Cells, Terms, alternate
from eigenlens.spectrum.finish import signs

_STARTS = 5
_AGREEING_STARTS, _SAME_FIT = 3, 1e-4
_SPARE_DIRECTIONS = 3
_CHEAP_CELLS = 100_000
_TRIAL_TOLERANCE, _TRIAL_SWEEPS = 1e-5, 100
_NOTHING_MISSED = 0.05
_RIDGE = 1e-14
"""Keeps the equations solvable when there are more terms than the data need."""


def fit_cp(cells: Cells, count: int, random: np.random.Generator) -> Terms:
    """The least-squares sum of `count` terms, with unit factors that follow the sign rule."""
    start = _start(cells.values, count, random)
    if cells.gaps is not None and cells.values.size <= _CHEAP_CELLS:
        # That start took the first guesses for data, which can mislead it.
        start = _best_trial(cells, [start, *_random_starts(cells.values.shape, count, random)])
    terms = alternate(_sweep, cells, start)
    scores, factors = terms.scores, []
    for factor in terms.factors:
        scale = np.linalg.norm(factor, axis=0) * signs(factor)
        scores = scores * scale
        factors.append(factor / scale)
    order = np.argsort(-np.linalg.norm(scores, axis=0), kind="stable")
    return replace(terms, scores=scores[:, order], factors=[f[:, order] for f in factors])


def fit_greedy(cells: Cells, count: int, random: np.random.Generator) -> Terms:
    """The best single term, then the best for what it leaves, and so on."""
    found = [fit_cp(cells, 1, random)]
    while len(found) < count:
        rest = found[-1].fitted().reshape(cells.values.shape)
        np.subtract(cells.values, rest, out=rest)
        if cells.gaps is not None:
            rest -= found[-1].shift
            rest.reshape(-1)[cells.gaps] = 0
        # Only the first term moves the means, or later ones would change the scores before them.
        cells = Cells(rest, float(np.vdot(rest, rest)), cells.gaps)
        found.append(fit_cp(cells, 1, random))
    return Terms(
        np.hstack([term.scores for term in found]),
        [np.hstack(columns) for columns in zip(*(term.factors for term in found), strict=True)],
        None,
        found[-1].residual,
        found[0].shift,
        all(term.converged for term in found),
    )


def _start(values: Floats, count: int, random: np.random.Generator) -> list[Floats]:
    """The best of several starts, tried where sweeps are cheap: on the leading subspaces."""
    ranks = [min(size, count + _SPARE_DIRECTIONS) for size in values.shape]
    small, bases = compressed(values, ranks[1:])
    small = along(small, 0, principal_axes(small, 0, ranks[0]))
    cells = Cells(small, float(np.vdot(small, small)))
    leading, *others = _random_starts(small.shape, count, random)
    for factor in leading:
        factor[:, : len(factor)] = np.eye(len(factor))[:, :count]
    factors = _best_trial(cells, [leading, *others])
    if values.size > _CHEAP_CELLS:
        factors = alternate(_sweep, cells, factors, most_sweeps=5 * _TRIAL_SWEEPS).factors
    return [basis @ factor for basis, factor in zip(bases, factors, strict=True)]


def _random_starts(
    shape: tuple[int, ...], count: int, random: np.random.Generator
) -> list[list[Floats]]:
    return [[random.standard_normal((size, count)) for size in shape[1:]] for _ in range(_STARTS)]


def _best_trial(cells: Cells, starts: list[list[Floats]]) -> list[Floats]:
    trials = []
    for start in starts:
        trial = alternate(_sweep, cells, start, _TRIAL_TOLERANCE, _TRIAL_SWEEPS)
        trials.append(trial)
        # No other start can find a better term if what is left is small beside the weakest.
        weakest = np.linalg.eigvalsh(math.prod(m.T @ m for m in (trial.scores, *trial.factors)))[0]
        if trial.converged and trial.residual < _NOTHING_MISSED * weakest:
            break
        # Nor is one likely to, once most have met at the best place so far.
        near = (1 + _SAME_FIT) * min(each.residual for each in trials)
        if sum(each.residual <= near for each in trials) == _AGREEING_STARTS:
            break
    # Among equally good trials the first wins, so that rounding does not choose.
    enough = min(trial.residual for trial in trials) + 1e-12 * cells.total
    return next(trial.factors for trial in trials if trial.residual <= enough)


def _sweep(values: Floats, total: float, factors: list[Floats]) -> Terms:
    """Two passes over the tensor: one for the scores, and one that serves all the other axes."""
    rows = values.reshape(len(values), -1)
    factors = list(factors)
    grams = [factor.T @ factor for factor in factors]
    scores = _solved(math.prod(grams[1:], start=grams[0]), (patterns(factors) @ rows.T).T)
    weighted = scores.T @ rows
    count, explained = len(weighted), 0.0
    for axis, old in enumerate(factors):
        products = weighted[:, np.newaxis]
        if axis:
            before = patterns(factors[:axis])[:, np.newaxis]
            products = before @ weighted.reshape(count, before.shape[2], -1)
        products = products.reshape(count, len(old), -1)
        if axis + 1 < len(factors):
            products = products @ patterns(factors[axis + 1 :])[..., np.newaxis]
        gram = math.prod(grams[:axis] + grams[axis + 1 :], start=scores.T @ scores)
        new = _solved(gram, products[..., 0].T)
        explained = float(np.vdot(new, 2 * products[..., 0].T - new @ gram))
        lengths = np.sqrt(np.einsum("ij,ij->j", new, new))
        factors[axis] = (
            new / lengths if lengths.all() else np.where(lengths, ratio(new, lengths), old)
        )
        grams[axis] = factors[axis].T @ factors[axis]
        scores, weighted = scores * lengths, weighted * lengths[:, np.newaxis]
    return Terms(scores, factors, None, total - explained)


def _solved(gram: Floats, products: Floats) -> Floats:
    """X such that X gram = products."""
    ridged = gram.copy()
    diagonal = ridged.reshape(-1)[:: len(gram) + 1]
    diagonal += _RIDGE * diagonal + (diagonal == 0)
    return np.asarray(np.linalg.solve(ridged, products.T).T)
