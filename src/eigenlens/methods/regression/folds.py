"""Cross-validating linear equations by subtracting the moments of the rows that are held out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Literal, TypeAlias

import numpy as np

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.moments import Moments, moments_of
from eigenlens.data.source import Source, add_each
from eigenlens.errors import InputError
from eigenlens.fitting.refit import Sums, batches, left_out
from eigenlens.methods.chance import places, uniform
from eigenlens.methods.regression.response import answering_weights, response_of
from eigenlens.methods.regression.solving import predicted
from eigenlens.model.record import Basis

Folds: TypeAlias = int | Literal["loo"]
Deal: TypeAlias = Callable[[Indices], Indices]
"""From the rows' places to their folds; -1 for a row that is never held out."""

RUN_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class Learner:
    """A way to fit one or more equations from moments."""

    basis: Basis
    rows: Callable[[Block], Floats]
    """A predictor for each variable, then the response, which is NaN where there is none."""
    solve: Callable[[Sums, Sums], Floats]
    """The equations, from the sums of all training rows and of those with a response."""
    restore: Callable[[Floats], Floats] = np.asarray
    """From what the equations give to the response's own scale."""

    @property
    def width(self) -> int:
        return len(self.basis.diagonal) + 1


def deal(folds: int, seed: int, positions: Indices) -> Indices:
    """Each run of `folds` rows is dealt out in a random order, so that the folds are even."""
    runs, which = np.unique(positions // folds, return_inverse=True)
    keys = uniform(runs[:, None] * folds + np.arange(folds), seed)
    return keys.argsort(axis=1)[which, positions % folds]


def whole_equations(learner: Learner, source: Source) -> Floats:
    """Fitted to all rows."""
    answering, others = _moments(learner, source, _never, 0)
    return learner.solve(Sums.of([answering + others]), Sums.of([answering]))[0]  # type: ignore[no-any-return]


def fitted_errors(learner: Learner, source: Source, equations: Floats) -> Floats:
    """The weighted sum of squared errors of each equation."""
    return _errors(learner, source, np.zeros_like, equations[None])


def fold_errors(learner: Learner, source: Source, dealt: Deal, folds: int) -> Floats:
    """The same for held-out rows. One pass sums the folds, and a second scores them."""
    require_memory(64.0 * folds * learner.width**2, "Cross-validation", "Use fewer folds.")
    *parts, others = _moments(learner, source, dealt, folds)
    total = reduce(add, parts)
    training = []
    for fold, part in enumerate(parts[:folds]):
        require_training(total.count - part.count)
        rest = total - part
        if Sums.of([total]).without(Sums.of([part])).cancelled[0]:
            rest = reduce(add, parts[:fold] + parts[fold + 1 :])
        training.append(rest)
    equations = [
        learner.solve(Sums.of([rest + others for rest in training[run]]), Sums.of(training[run]))
        for run in batches(folds, learner.width**2)
    ]
    return _errors(learner, source, dealt, np.concatenate(equations))


def leave_one_out_errors(learner: Learner, source: Source) -> Floats:
    answering, others = _moments(learner, source, _never, 0)
    totals = Sums.of([answering + others]), Sums.of([answering])
    errors, wild = source.reduce(partial(_each_left_out, learner, *totals), add_each)
    if wild:
        # Subtracting these rows would leave only rounding, so each becomes a fold.
        errors = errors + fold_errors(learner, source, partial(_own_folds, sorted(wild)), len(wild))
    return errors  # type: ignore[no-any-return]


def require_training(count: int) -> None:
    if count < 1:
        raise InputError(
            "One fold holds every row that has a response, so none is left to fit. "
            "Make folds 'loo'."
        )


def _never(positions: Indices) -> Indices:
    return np.full(len(positions), -1)


def _own_folds(chosen: list[int], positions: Indices) -> Indices:
    return np.where(np.isin(positions, chosen), np.searchsorted(chosen, positions), -1)


def _runs(block: Block) -> list[Block]:
    """Short enough to be made dense. There is at least one."""
    step = max(1, RUN_CELLS // block.values.shape[1])
    return [block.rows(slice(start, start + step)) for start in range(0, len(block) or 1, step)]


def _moments(learner: Learner, source: Source, dealt: Deal, folds: int) -> tuple[Moments, ...]:
    """Of each fold, of the rows that are never held out, and of those without a response."""

    def of_run(run: Block) -> tuple[Moments, ...]:
        rows, groups = learner.rows(run), dealt(places(run)) % (folds + 1)
        silent = np.isnan(rows[:, -1])
        groups[silent], rows[silent, -1] = folds + 1, 0
        members = (groups == group for group in range(folds + 2))
        return tuple(
            moments_of(rows[member], None if run.weights is None else run.weights[member])
            for member in members
        )

    return source.reduce(lambda block: reduce(add_each, map(of_run, _runs(block))), add_each)


def _errors(learner: Learner, source: Source, dealt: Deal, equations: Floats) -> Floats:
    def of_run(run: Block) -> Floats:
        run = run.rows(answering_weights(run) > 0)
        rows, groups = learner.rows(run), dealt(places(run))
        y, weights, errors = response_of(run), run.row_weights(), np.zeros(equations.shape[2])
        for fold, equation in enumerate(equations):
            member = groups == fold
            guesses = learner.restore(predicted(rows[member, :-1], equation))
            errors += weights[member] @ np.square(guesses - y[member, None])
        return errors

    return source.reduce(lambda block: reduce(add, map(of_run, _runs(block))))


def _each_left_out(
    learner: Learner, everything: Sums, answering: Sums, block: Block
) -> tuple[Floats | float, list[int]]:
    block = block.rows(answering_weights(block) > 0)
    errors: Floats | float = 0.0
    wild: list[int] = []
    for run in batches(len(block), learner.width**2):
        part = block.rows(run)
        rows, weights = learner.rows(part), part.row_weights()
        each = Sums.of_each(rows, left_out(learner.basis, weights))
        rest = answering.without(each)
        same = everything.weight[0] == answering.weight[0]
        equations = learner.solve(rest if same else everything.without(each), rest)
        lost = rest.cancelled
        guesses = learner.restore(predicted(rows[:, None, :-1], equations)[~lost, 0])
        errors = errors + weights[~lost] @ np.square(guesses - response_of(part)[~lost, None])
        wild += places(part)[lost].tolist()
    return errors, wild
