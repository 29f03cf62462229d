"""Putting loadings, names and rows into words."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.interpret.advice import LEAST_SPECTRUM_POINTS, ordered_positions
from eigenlens.interpret.variables import in_deviations
from eigenlens.model.record import Model
from eigenlens.present.cells import name_text
from eigenlens.words import counted, joined

MOST_NAMED = 4
MOST_DESCRIBED = 6
# From these, a column's share of a component and a level's v-test are worth a sentence.
NOTABLE_SHARE = 0.1
NOTABLE_V = 2.0
# A variable helps to form a component if it weighs this part of the weightiest one.
MAIN_FRACTION = 0.55
# Names that merely count, as x1, x2, ..., are read as a spectrum only if there are this many.
LEAST_COUNTED_POINTS = 100


def names_text(names: Iterable[object]) -> str:
    return joined(map(name_text, names), MOST_NAMED + 1)


def rows_text(labels: Iterable[object]) -> str:
    """'rows 2 and 4', but 'Alaska and Ohio': a name needs no noun."""
    texts = [name_text(label, 30) for label in labels]
    names = all(sum(map(str.isalpha, text)) > 2 for text in texts)
    return ("" if names else "row " if len(texts) == 1 else "rows ") + joined(texts)


def telling(model: Model, loadings: pd.DataFrame) -> pd.DataFrame:
    """The loadings that components, rotated or not, are described by.

    They are in deviations of each variable, so that units do not decide. The points of a spectrum
    share their unit, and standardising them would bring up its flat stretches.
    """
    if spectrum_positions(model.variables) is not None:
        return loadings
    return in_deviations(model, loadings)


def strongest(table: pd.DataFrame) -> pd.Series:
    """A priority for the rows that lets every column bring its own largest."""
    return -table.abs().rank(ascending=False, method="first").min(axis=1)


def main_variables(loadings: Floats) -> Indices:
    """The places of the variables that form a component, the weightiest first."""
    sizes = abs(loadings) / (abs(loadings).max() or 1)
    order = np.argsort(-sizes.round(12), kind="stable")
    return order[: np.count_nonzero(sizes >= MAIN_FRACTION)]


def spectrum_positions(names: Sequence[Hashable]) -> Floats | None:
    """The numbers in the variables' names, if they are the points of a spectrum or curve."""
    return _spectrum_positions(tuple(names))


@lru_cache(maxsize=1)
def _spectrum_positions(names: tuple[Hashable, ...]) -> Floats | None:
    positions = ordered_positions(names) if len(names) >= LEAST_SPECTRUM_POINTS else None
    if positions is None or (positions.min() in (0, 1) and len(names) < LEAST_COUNTED_POINTS):
        return None
    return positions


def component_sentences(
    model: Model, loadings: pd.DataFrame, shares: Iterable[float], most: int = MOST_DESCRIBED
) -> Iterator[str]:
    """'PC1 (68.8%) rises with a and b.', for `most` columns, and then how many are left."""
    described = telling(model, loadings.iloc[:, :most])
    for (name, column), share in zip(described.items(), shares, strict=False):
        yield f"{name_text(name)} ({share:.1%}) {component_reading(column)}."
    if left := len(loadings.columns[most:]):
        yield f"For {counted(left, 'more component')}, see the loadings."


def component_reading(loadings: pd.Series) -> str:
    """'rises with a and b, and falls with c': the main variables of one component, by direction."""
    values, names = loadings.to_numpy(), loadings.index
    main = main_variables(values)
    if len(main) == len(values) > 2 and (values > 0).all():
        most = names_text(names[main[:3]])
        return f"rises with all the variables, most with {most}: an overall level"
    sides = {"rises": main[values[main] > 0], "falls": main[values[main] < 0]}
    return ", and ".join(
        f"{verb} with {_bands(names, side) or names_text(names[side])}"
        for verb, side in sides.items()
        if len(side)
    )


def _bands(names: pd.Index, places: Indices) -> str:
    """'1650 to 1700', where the places form a few runs in a spectrum."""
    ordered = np.sort(places)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    if len(places) < 2 * len(runs) or spectrum_positions(names.tolist()) is None:
        return ""
    ends = (dict.fromkeys(map(name_text, names[run[[0, -1]]])) for run in runs)
    return joined((" to ".join(pair) for pair in ends), MOST_NAMED + 1)
