"""Cross-validating by a whole new fit for each fold, which fills its gaps and pairs anew."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlens.arrays import Floats, Indices, Mask
from eigenlens.data.block import Block
from eigenlens.data.moments import moments_of
from eigenlens.data.source import Source
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.refit import left_out
from eigenlens.fitting.run import analyse, keeping, with_count
from eigenlens.methods.chance import places
from eigenlens.methods.regression.folds import Deal, deal, require_training
from eigenlens.methods.regression.response import answering_weights, response_of
from eigenlens.methods.regression.solving import nested, predicted
from eigenlens.methods.reweighting import places_in
from eigenlens.model.projection import project
from eigenlens.model.record import Basis, Model


def errors_afresh(analysis: Analysis, source: Source, count: int, folds: int | None) -> Floats:
    """Weighted sums of squared errors with 0 to `count` components. No `folds` leaves one out."""
    silent = np.array(source.reduce(lambda b: places(b)[np.isnan(response_of(b))].tolist()))
    if folds is None:
        chosen = source.reduce(lambda b: places(b)[answering_weights(b) > 0].tolist())
        parts = [_Fold(np.asarray, place, silent, single=True) for place in chosen]
    else:
        dealt = partial(deal, folds, analysis.model.basis.method.seed)
        parts = [_Fold(dealt, fold, silent, single=False) for fold in range(folds)]
    return sum((_errors(analysis, source, count, fold) for fold in parts), np.zeros(count + 1))


@dataclass(frozen=True, eq=False)
class _Fold:
    dealt: Deal
    number: int
    silent: Indices
    """The places of the rows without a response, which always stay."""
    single: bool

    def holds(self, block: Block) -> Mask:
        return (self.dealt(places(block)) == self.number) & ~np.isin(places(block), self.silent)

    def training(self, basis: Basis, block: Block) -> Block:
        held, weights = self.holds(block), block.weights
        if weights is None or not self.single:
            return block.rows(~held)
        weights = weights - held * left_out(basis, weights)
        return replace(block, weights=weights).rows(~held | (weights > 0))


def _errors(analysis: Analysis, source: Source, count: int, fold: _Fold) -> Floats:
    whole = analysis.model
    dataset = analysis.require_rows("Cross-validation").dataset
    without = partial(fold.training, whole.basis)
    dataset = replace(dataset, source=dataset.source.numbered().then(without), held_out=None)
    first = min(count, whole.n_components) if whole.rank is None else 1
    refitted = analyse(dataset, with_count(analysis.options, first))
    model = keeping(refitted, min(count, refitted.model.rank or count)).model
    joint = partial(_scores_and_response, whole, model, count)
    moments = source.then(without).reduce(lambda block: moments_of(*joint(block)))
    require_training(moments.count)
    equations = nested(moments.mean[None], moments.scatter[None])[0]

    def errors(block: Block) -> Floats:
        rows, weights = joint(block.rows(fold.holds(block)))
        return weights @ np.square(predicted(rows[:, :-1], equations) - rows[:, -1:])  # type: ignore[no-any-return]

    return source.reduce(errors)


def _scores_and_response(
    whole: Model, model: Model, count: int, block: Block
) -> tuple[Floats, Floats]:
    """With their weights. A fold's model may have lost variables and components."""
    block = block.rows(answering_weights(block) > 0)
    if len(model.variables) < len(whole.variables):
        block = block.variables(places_in(whole, model))
    rows = np.zeros((len(block), count + 1))
    rows[:, : model.n_components], rows[:, -1] = project(model, block).scores, response_of(block)
    return rows, block.row_weights()
