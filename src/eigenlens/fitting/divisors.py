"""What each variable is centred on and divided by."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.data.opening import as_frame
from eigenlens.errors import InputError
from eigenlens.options import NamedScale, Options
from eigenlens.words import counted, named, quoted


def scale_kind(options: Options, sparse: bool = False) -> NamedScale | Literal["given"]:
    if options.scale is None:
        return "none" if sparse else "standard"
    return options.scale if isinstance(options.scale, str) else "given"


def divisors(kind: str, spread: Floats, given: Floats | None = None) -> Floats:
    """The divisors for variables of this spread. Takes a stack of spreads too."""
    if kind == "standard":
        return spread
    if kind == "pareto":
        return np.sqrt(spread)
    return np.ones_like(spread) * (given if kind == "given" and given is not None else 1.0)


def given_divisors(options: Options, names: Sequence[Hashable], kept: Indices) -> Floats | None:
    if options.scale is None or isinstance(options.scale, str):
        return None
    given = per_variable(options.scale, names, kept, "scale")
    for place in np.flatnonzero(given <= 0)[:1]:
        raise InputError(
            f"scale for {quoted(names[kept[place]])} is {given[place]:g}, but a divisor must be "
            "above 0."
        )
    return given


def per_variable(values: Any, names: Sequence[Hashable], kept: Indices, option: str) -> Floats:
    """A mapping or a sequence over `names`, as an array over those that are `kept`."""
    wanted = [names[place] for place in kept]
    if getattr(values, "shape", ())[:-1] == (1,):
        frame = as_frame(values)
        values = np.asarray(values)[0] if frame is None else frame.iloc[0]
    if isinstance(values, pd.Series) and isinstance(values.index, pd.RangeIndex):
        values = values.to_numpy()
    if isinstance(values, Mapping | pd.Series):
        by_name = {str(name): value for name, value in values.items()}
        absent = [name for name in wanted if str(name) not in by_name]
        if absent:
            raise InputError(
                f"{option} has no value for {named(absent)}. Give one for each variable."
            )
        values = [by_name[str(name)] for name in wanted]
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{option} must give a number for each variable: {error}.") from error
    if array.shape == (len(names),):
        array = array[kept]
    if array.shape != (len(kept),):
        raise InputError(
            f"{option} gives {counted(array.size, 'value')}, but there are "
            f"{counted(len(names), 'variable')}: {named(names)}."
        )
    for place in np.flatnonzero(~np.isfinite(array))[:1]:
        raise InputError(f"{option} for {quoted(wanted[place])} is {array[place]}, not a number.")
    return array
