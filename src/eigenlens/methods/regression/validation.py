"""How well a regression on 0, 1, 2, ... components predicts rows that it has not seen.

In every fold the centres, scales and components are refitted, as well as the regression.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from eigenlens.arrays import Floats, ratio
from eigenlens.data.block import Block
from eigenlens.data.capacity import require_memory
from eigenlens.data.moments import Moments, moments_of
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.refit import Sums, batches, left_out, refit, refit_copies
from eigenlens.methods.chance import places
from eigenlens.methods.regression import folds as folding
from eigenlens.methods.regression.afresh import errors_afresh
from eigenlens.methods.regression.folds import Assessment, Folds, Learner
from eigenlens.methods.regression.response import Response, answering_weights, response_of
from eigenlens.methods.regression.solving import nested, on_components, predicted
from eigenlens.model.projection import completed
from eigenlens.model.record import Basis, Model
from eigenlens.options import check_whole
from eigenlens.threads import blas_limit
from eigenlens.words import counted

DEFAULT_FOLDS = 10
MOST_TRIED = 50
"""Cross-validation chooses among at most so many components."""
LARGEST_MATRIX = 2000
MOST_DENSE_CELLS = 10**8
MOST_FRESH_FITS = 500
FILLED_ONCE_ABOVE = 20_000
# Folds x (side + 10)³, for the eigenproblems: some minutes of work.
MOST_WORK = 2e11


@dataclass(frozen=True, eq=False)
class Validation:
    analysis: Analysis
    response: Response
    complete: bool = False
    """Whether every fitted row is known to have a response."""

    @cached_property
    def moments(self) -> Moments:
        """For the count and weight of the rows with a response."""
        if self.complete:
            return self.analysis.require_rows("Cross-validation").moments
        return self.response.source.reduce(_response_moments)

    @property
    def refits_afresh(self) -> bool:
        """Whether the fit is no function of the rows' moments, which a fold could leave."""
        model = self.analysis.model
        # With very many rows, the gaps would be filled all but the same without a fold.
        many = self.moments.count > max(FILLED_ONCE_ABOVE, 100 * len(model.variables))
        return model.basis.method.pairs is not None or (model.has_gaps and not many)

    def most_components(self, most: int) -> int:
        """At most `most`, and no more than the data or a fold of them can have."""
        model, n = self.analysis.model, self.moments.count
        in_fold = n - -(-n // DEFAULT_FOLDS) - 1
        return max(1, min(most, model.rank or len(model.variables), in_fold))

    def fold_count(self, folds: Folds) -> int | None:
        """None where each row is left out by itself."""
        if self.moments.count < 3:
            raise InputError("Cross-validation needs at least 3 rows with a response.")
        if isinstance(folds, str) and folds == "loo":
            return None
        check_whole("folds", folds, least=2, hint="To leave out one row at a time, give 'loo'.")
        return int(folds) if int(folds) < self.moments.count else None

    def rmsep(self, count: int, folds: Folds, rivals: Sequence[Learner] = ()) -> Floats:
        """The root mean squared error of prediction, with 0 to `count` components.

        `rivals`, which will be wanted next, are assessed in the same passes if they can be.
        """
        model, source = self.analysis.model, self.response.source
        n, p, number = source.n_rows or 0, len(model.variables), self.fold_count(folds)
        side, cells = min(n, p), n * p
        by_rows = n < p and cells <= MOST_DENSE_CELLS and not source.distributed
        if self.refits_afresh or side > LARGEST_MATRIX or (p > LARGEST_MATRIX and not by_rows):
            self._require_time(number, MOST_WORK / MOST_FRESH_FITS)
            return self._root_mean(errors_afresh(self.analysis, source, count, number))
        if by_rows:
            return self._root_mean(self._through_rows(count, number))
        basis = model.basis
        learner = Learner(
            basis, partial(scaled_rows, model), partial(_solve, basis, count, self._hidden)
        )
        return self._root_mean(self.assess([learner, *rivals], number)[0].held_out)

    def assess(self, learners: Sequence[Learner], number: int | None) -> list[Assessment]:
        """With `number` folds, which may be 0, or else leaving out each row."""
        known = self._assessments.setdefault(number, {})
        if new := [learner for learner in learners if learner not in known]:
            known.update(zip(new, self._assess(new, number), strict=True))
        return [known[learner] for learner in learners]

    def equations(self, learners: Sequence[Learner]) -> list[Floats]:
        """Fitted to all rows, which an assessment with any folds has done."""
        done = (n for n, known in self._assessments.items() if known.keys() >= set(learners))
        return [found.equations for found in self.assess(learners, next(done, 0))]

    @cached_property
    def _hidden(self) -> Floats | None:
        """For each unit of weight, the scatter that the fit has and its filled rows lack."""
        model, source = self.analysis.model, self.response.source
        if not model.has_gaps or (matrix := self.analysis.matrix) is None:
            return None
        filled = source.reduce(lambda block: moments_of(completed(model, block), block.weights))
        divisor = filled.divisor(model.basis.method.ddof, model.basis.method.weights == "frequency")
        hidden = matrix - model.basis.scaling.matrix(filled, divisor)
        return np.pad(hidden * divisor / filled.weight, (0, 1))

    @cached_property
    def _assessments(self) -> dict[int | None, dict[Learner, Assessment]]:
        return {}

    def _assess(self, learners: Sequence[Learner], number: int | None) -> list[Assessment]:
        source, width = self.response.source, learners[0].width
        if number != 0:
            self._require_time(number, (width + 10.0) ** 3)
        dealt = self._deal(number) if number else folding.never
        found = folding.assess(learners, source, dealt, number or 0)
        if number is not None:
            return found
        # Small matrices are decomposed faster without BLAS's threads.
        with blas_limit(1 if width < 200 else None):
            errors = [folding.leave_one_out_errors(learner, source) for learner in learners]
        return [replace(each, held_out=error) for each, error in zip(found, errors, strict=True)]

    def _root_mean(self, squares: Floats) -> Floats:
        return np.sqrt(squares / self.moments.weight)

    def _deal(self, number: int) -> folding.Deal:
        return partial(folding.deal, number, self.analysis.model.basis.method.seed)

    def _require_time(self, number: int | None, work: float) -> None:
        fits = number or self.moments.count
        if fits > DEFAULT_FOLDS and fits * work > MOST_WORK:
            most = max(DEFAULT_FOLDS, int(MOST_WORK / work))
            raise InputError(
                f"Cross-validation would refit these data {counted(fits, 'time')}, which takes "
                f"too long. Give at most {most:,} folds."
            )

    def _through_rows(self, count: int, number: int | None) -> Floats:
        """For more variables than rows: each fold's components come from its Gram matrix."""
        basis, source = self.analysis.model.basis, self.response.source
        n, p = source.n_rows or 0, len(basis.diagonal)
        self._require_time(number, (n + 10.0) ** 2 * (n + p / 10))
        require_memory(40.0 * n * p, "Cross-validation")
        block = source.gather()
        rows, weights = basis.scaling.apply(block.values), block.row_weights()
        y, answering = np.nan_to_num(response_of(block)), answering_weights(block)
        groups = np.arange(len(y)) if number is None else self._deal(number)(places(block))
        held = (groups == np.unique(groups[answering > 0])[:, None]) & (answering > 0)
        folding.require_training(self.moments.count - int(held.sum(axis=1).max()))
        leaving = 1.0 if number else ratio(left_out(basis, weights), weights)
        errors = np.zeros(count + 1)
        for run in batches(len(held), rows.size):
            copies = 1 - held[run] * leaving
            scores = refit_copies(basis, rows, weights, copies, min(count, len(y))).scores(rows)
            both = np.zeros((*copies.shape, count + 1))
            both[:, :, : scores.shape[2]], both[:, :, -1] = scores, y
            sums = Sums.of_copies(both, answering, copies)
            misses = predicted(both[:, :, :-1], nested(sums.mean, sums.scatter)) - y[:, None]
            errors += np.einsum("bi,bij->j", held[run] * answering, misses**2)
        return errors


def scaled_rows(model: Model, block: Block) -> Floats:
    """The scaled variables, with any gaps filled by the model, then the response."""
    values = completed(model, block) if model.has_gaps else block.values
    return np.column_stack([model.basis.scaling.apply(values), response_of(block)])


def best_count(rmsep: Floats) -> int:
    """The fewest components, from 1, whose error is the lowest but for rounding."""
    return 1 + int(np.argmax(rmsep[1:] <= rmsep[1:].min() + 1e-9 * rmsep[0]))


def _solve(
    basis: Basis, count: int, hidden: Floats | None, everything: Sums, answering: Sums
) -> Floats:
    if hidden is not None:
        scatter = everything.scatter + everything.weight[:, None, None] * hidden
        everything = replace(everything, scatter=scatter)
    return on_components(refit(basis, everything, count), answering)


def _response_moments(block: Block) -> Moments:
    block = block.rows(answering_weights(block) > 0)
    return moments_of(response_of(block)[:, None], block.weights)
