"""The one pass over the fitted rows that a summary needs, which figures can share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from eigenlens.data.block import Block
from eigenlens.data.roles import Roles
from eigenlens.data.source import add_each
from eigenlens.fitting.analysis import Analysis
from eigenlens.interpret.column_sums import ColumnSums, column_sums
from eigenlens.interpret.extremes import Extremes
from eigenlens.model.projection import Projected, project
from eigenlens.model.record import Model


@dataclass(frozen=True, eq=False)
class Overview:
    extremes: Extremes
    columns: ColumnSums

    def __add__(self, other: Overview) -> Overview:
        return Overview(self.extremes + other.extremes, self.columns + other.columns)


_KNOWN: WeakKeyDictionary[Analysis, Overview] = WeakKeyDictionary()


def overview(analysis: Analysis) -> Overview:
    if analysis not in _KNOWN:
        along_with_overviews([analysis], lambda block, rows: 0)
    return _KNOWN[analysis]


def along_with_overviews[Found](
    analyses: Sequence[Analysis], look: Callable[[Block, Projected], Found]
) -> Found:
    """The sum of `look` over the blocks, in a pass that also makes any overview still missing.

    The analyses are of the same rows, which `look` gets on the components of the last.
    """
    training = analyses[0].require_rows("Row results")
    missing = [analysis for analysis in dict.fromkeys(analyses) if analysis not in _KNOWN]
    models = [analysis.model for analysis in missing]
    of_block = partial(_of_block, training.dataset.roles, models, analyses[-1].model, look)
    found: Found
    found, *overviews = training.source.reduce(of_block, add_each)
    _KNOWN.update(zip(missing, overviews, strict=True))
    return found


def _of_block(
    roles: Roles,
    models: Sequence[Model],
    last: Model,
    look: Callable[[Block, Projected], Any],
    block: Block,
) -> tuple[Any, ...]:
    seen = project(last, block)

    def overview_on(model: Model) -> Overview:
        rows = seen if model is last else project(model, block)
        return Overview(Extremes.of(model, block, rows), column_sums(roles, block, rows))

    return look(block, seen), *map(overview_on, models)
