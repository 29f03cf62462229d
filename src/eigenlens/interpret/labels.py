"""Putting the user's names back on arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import pandas as pd

from eigenlens.arrays import Floats
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.model.record import Model
from eigenlens.words import named, quoted, suggestion


@dataclass(frozen=True, eq=False, repr=False)
class View:
    """A group of results. Each access makes a fresh table, so that none can be changed."""

    _analysis: Analysis

    def __repr__(self) -> str:
        members = ", ".join(name for name in dir(type(self)) if not name.startswith("_"))
        return f"<{type(self).__name__}: {members}>"

    @property
    def _model(self) -> Model:
        return self._analysis.model

    @cached_property
    def _variable_index(self) -> pd.Index:
        return index_of(self._model.variables)

    def _by_variable(self, values: Floats, name: str) -> pd.Series:
        return pd.Series(values, self._variable_index.copy(), name=name, copy=True)

    def _by_component(self, values: Floats) -> pd.DataFrame:
        return self._variable_table(values, index_of(self._model.component_names()))

    def _variable_table(
        self, values: Floats, columns: Sequence[Hashable] | pd.Index
    ) -> pd.DataFrame:
        # pandas would transpose as it copies, which takes three times as long.
        return pd.DataFrame(values.copy(), self._variable_index.view(), columns, copy=False)


def index_of(names: Sequence[Hashable]) -> pd.Index:
    """Making an index of text takes longer than a small fit, so short ones are remembered."""
    if len(names) <= 64 and all(type(name) is str for name in names):
        return _text_index(*names).view()
    return pd.Index(list(names))


@lru_cache(maxsize=32)
def _text_index(*names: str) -> pd.Index:
    return pd.Index(list(names))


def component_position(names: Sequence[Hashable], component: Hashable) -> int:
    """The position, from 0, of a component given by its name or by its number from 1."""
    if component in names:
        return names.index(component)
    if str(component).isdecimal() and 1 <= int(str(component)) <= len(names):
        return int(str(component)) - 1
    raise InputError(f"There is no component {quoted(component)}. {suggestion(component, names)}")


def axis_positions(names: Sequence[Hashable], wanted: Sequence[Hashable | None]) -> list[int]:
    """The positions of different components. None is the first one left, if any is."""
    given = [None if name is None else component_position(names, name) for name in wanted]
    free = (place for place in range(len(names)) if place not in given)
    places = [next(free, None) if place is None else place for place in given]
    axes = [place for place in places if place is not None]
    if len(set(axes)) < len(axes):
        raise InputError(f"A figure needs different components, not {named(wanted)}.")
    return axes
