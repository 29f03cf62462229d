"""Cross-validating linear equations by subtracting the moments of the rows that are held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any, Literal

import numpy as np

from eigenlens.arrays import Floats, Indices, Mask
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.moments import Moments, moments_of
from eigenlens.data.source import Source, add_each
from eigenlens.errors import InputError
from eigenlens.fitting.refit import CANCELLED, Sums, batches, left_out
from eigenlens.methods.chance import places, uniform
from eigenlens.methods.regression.response import answering_weights, response_of
from eigenlens.methods.regression.solving import predicted
from eigenlens.model.record import Basis

type Folds = int | Literal["loo"]
type Deal = Callable[[Indices], Indices]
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


@dataclass(frozen=True, eq=False)
class Assessment:
    equations: Floats
    """Fitted to all rows."""
    fitted: Floats
    held_out: Floats
    """Both are each equation's weighted sum of squared errors."""


def deal(folds: int, seed: int, positions: Indices) -> Indices:
    """Each run of `folds` rows is dealt out in a random order, so that the folds are even."""
    runs, which = np.unique(positions // folds, return_inverse=True)
    keys = uniform(runs[:, None] * folds + np.arange(folds), seed)
    return keys.argsort(axis=1)[which, positions % folds]


def assess(
    learners: Sequence[Learner], source: Source, dealt: Deal, folds: int
) -> list[Assessment]:
    """One pass sums the folds for all the learners, and a second scores them."""
    cells = sum(learner.width**2 for learner in learners)
    require_memory(64.0 * (folds + 2) * cells, "Cross-validation", "Use fewer folds.")
    moments = _summed(source, [partial(_moments, each, dealt, folds) for each in learners])
    fits = [(each, _equations(each, parts)) for each, parts in zip(learners, moments, strict=True)]
    errors = _summed(source, [partial(_errors, *fit, dealt) for fit in fits])
    return [Assessment(fit[1][-1], *pair) for fit, pair in zip(fits, errors, strict=True)]


def leave_one_out_errors(learner: Learner, source: Source) -> Floats:
    [(answering, others)] = _summed(source, [partial(_moments, learner, never, 0)])
    totals = Sums.of([answering + others]), Sums.of([answering])
    errors, wild = source.reduce(partial(_each_left_out, learner, *totals), add_each)
    if wild:
        # Subtracting these rows would leave only rounding, so each becomes a fold.
        [alone] = assess([learner], source, partial(_own_folds, sorted(wild)), len(wild))
        errors = errors + alone.held_out
    return errors  # type: ignore[no-any-return]


def require_training(count: int) -> None:
    if count < 1:
        raise InputError(
            "One fold holds every row that has a response, so none is left to fit. "
            "Make folds 'loo'."
        )


def never(positions: Indices) -> Indices:
    return np.full(len(positions), -1)


def _own_folds(chosen: list[int], positions: Indices) -> Indices:
    return np.where(np.isin(positions, chosen), np.searchsorted(chosen, positions), -1)


def _summed(source: Source, functions: Sequence[Callable[[Block], Any]]) -> Any:
    """The total of each function's tuple, over runs of rows short enough to be made dense."""

    def merge(left: Any, right: Any) -> Any:
        return [add_each(*pair) for pair in zip(left, right, strict=True)]

    def of_block(block: Block) -> Any:
        runs = block.runs(RUN_CELLS // block.values.shape[1])
        return reduce(merge, ([function(run) for function in functions] for run in runs))

    return source.reduce(of_block, merge)


def _moments(learner: Learner, dealt: Deal, folds: int, run: Block) -> tuple[Moments, ...]:
    """Of each fold, of the rows that are never held out, and of those without a response."""
    rows, groups = learner.rows(run), dealt(places(run)) % (folds + 1)
    silent = np.isnan(rows[:, -1])
    groups[silent], rows[silent, -1] = folds + 1, 0
    members = (groups == group for group in range(folds + 2))
    return tuple(
        moments_of(rows[member], None if run.weights is None else run.weights[member])
        for member in members
    )


def _equations(learner: Learner, moments: Sequence[Moments]) -> Floats:
    """Fitted without each fold in turn, and lastly to all rows."""
    *parts, others = moments
    total, training = reduce(add, parts), []
    for fold, part in enumerate(parts[:-1]):
        require_training(total.count - part.count)
        rest = total - part
        if (rest.squares < CANCELLED * total.squares).any():
            rest = reduce(add, parts[:fold] + parts[fold + 1 :])
        training.append(rest)
    training.append(total)
    stacks = (training[run] for run in batches(len(training), learner.width**2))
    return np.concatenate(
        [learner.solve(Sums.of([rest + others for rest in some]), Sums.of(some)) for some in stacks]
    )


def _errors(learner: Learner, equations: Floats, dealt: Deal, run: Block) -> tuple[Floats, Floats]:
    """On the fitted rows, and on held-out ones."""
    run = run.rows(answering_weights(run) > 0)
    rows, groups = learner.rows(run), dealt(places(run))
    y, weights = response_of(run), run.row_weights()

    def squares(equation: Floats, member: Mask | slice) -> Any:
        guesses = learner.restore(predicted(rows[member, :-1], equation))
        return weights[member] @ np.square(guesses - y[member, None])

    held_out = [squares(equation, groups == fold) for fold, equation in enumerate(equations[:-1])]
    return squares(equations[-1], slice(None)), sum(held_out, np.zeros(equations.shape[2]))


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
