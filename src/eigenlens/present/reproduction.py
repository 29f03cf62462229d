"""The command, or else the calls, that reproduce a fit and the results made from it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.fitting.analysis import Analysis
from eigenlens.options import Options, as_names

MOST_WRITTEN_VALUES = 200
MOST_WRITTEN_LABELS = 10
_NAME_LISTS = ("columns", "exclude", "supplementary", "categories", "supplementary_rows")
_PER_VARIABLE = ("scale", "center")
_WITHOUT_EFFECT = ("threads", "progress")


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a result came from a fit."""

    analysis: Analysis
    calls: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The methods called one upon another, with their arguments; `...` stands for data."""

    def then(self, call: str, /, **arguments: Any) -> Recipe:
        written = {name: _written(value) for name, value in arguments.items()}
        return Recipe(self.analysis, {**self.calls, call: written})


def reproduction(analysis: Analysis, recipes: Sequence[Recipe] = ()) -> list[str]:
    """Lines to type: a command where one can say it all. Only a file's own name appears."""
    if command := _command(analysis, recipes):
        return [command]
    lines = [f"fit = {_fitting_call(analysis)}"]
    for recipe in recipes:
        start = other_fit(recipe, analysis) or "fit"
        lines.append(".".join([start, *(_call(*call) for call in recipe.calls.items())]))
    return lines


def other_fit(recipe: Recipe | None, analysis: Analysis) -> str | None:
    """The call that made the recipe's fit, unless that is `analysis`."""
    if recipe is None or _same(recipe.analysis, analysis):
        return None
    return _fitting_call(recipe.analysis)


def _same(one: Analysis, other: Analysis) -> bool:
    rows = [analysis.training and analysis.training.dataset for analysis in (one, other)]
    return rows[0] is rows[1] and _fitting_call(one) == _fitting_call(other)


def _fitting_call(analysis: Analysis) -> str:
    from_matrix = analysis.model.basis.method.from_matrix
    data = repr(Path(analysis.path).name) if analysis.path else "matrix" if from_matrix else "data"
    return _call(f"eigenlens.pca{'_from_matrix' * from_matrix}", _arguments(analysis), data)


def _call(name: str, arguments: Mapping[str, Any], *first: str) -> str:
    given = ((key, value) for key, value in arguments.items() if value is not None)
    keywords = (f"{key}={key if value is ... else repr(value)}" for key, value in given)
    return f"{name}({', '.join([*first, *keywords])})"


def _command(analysis: Analysis, recipes: Sequence[Recipe]) -> str | None:
    results = {[*recipe.calls][-1]: recipe.calls for recipe in recipes}
    # A command makes one result of each kind, all from the one fit.
    if not analysis.path or len(results) < len(recipes):
        return None
    if not all(_same(recipe.analysis, analysis) for recipe in recipes):
        return None
    given = _arguments(analysis)
    if regression := results.get("regress"):
        # It regresses on the rotated components if, and only if, it rotates.
        if regression.get("rotate") != results.get("rotate", {}).get("rotate"):
            return None
        others = [n for n in given.pop("supplementary", ()) if n != regression["regress"]["y"]]
        given |= {"supplementary": others} if others else {}
    flags = [_flag(option, value) for option, value in given.items()]
    flags += [_result_flags(kind, calls[kind], analysis) for kind, calls in results.items()]
    if not all(flags):
        return None
    matrix = ["--matrix"] * analysis.model.basis.method.from_matrix
    words = (word for flag in flags for word in flag)
    return shlex.join(["eigenlens", "analyze", Path(analysis.path).name, *matrix, *words])


def _result_flags(kind: str, arguments: Mapping[str, Any], analysis: Analysis) -> list[str]:
    """Empty where the command line cannot say it."""
    match kind, arguments:
        case "rotate", {"method": method, "normalize": True}:
            return ["--rotate", method]
        case "regress", {"y": str(y), **rest} if not any(rest.values()):
            return _flag("regress", y)
        case "cluster", {"n_clusters": count, "method": method, "on": "scores"}:
            return ["--cluster", method, *(_flag("n_clusters", count) if count else ())]
        case "bootstrap", {"draws": 1000, "confidence": 0.95, "seed": analysis.options.seed}:
            return ["--bootstrap"]
        case ("sensitivity", {"drop": None}) | ("monitor", {"new": None, "confidence": 0.95}):
            return [f"--{kind}"]
    return []


def _arguments(analysis: Analysis) -> dict[str, Any]:
    basis, given = analysis.model.basis, _given(analysis.options)
    counted = basis.method.from_matrix and basis.n_observations
    return {"n_observations": basis.n_observations, **given} if counted else given


def _given(options: Options) -> dict[str, Any]:
    """The options that differ from their defaults, in plain values; `...` for one too large."""
    given = {}
    for option in fields(options):
        value = getattr(options, option.name)
        if option.name in _NAME_LISTS:
            value = [_plain(name) for name in as_names(value)] or option.default
        elif option.name in _PER_VARIABLE and not isinstance(value, str | bool | None):
            named = isinstance(value, Mapping | pd.Series)
            value = (
                {_plain(k): float(v) for k, v in value.items()} if named else [*map(float, value)]
            )
            value = value if len(value) <= MOST_WRITTEN_VALUES else ...
        else:
            value = _written(value)
        if value != option.default and option.name not in _WITHOUT_EFFECT:
            given[option.name] = value
    return given


def _written(value: Any) -> Any:
    """A value as it can be typed, or `...` for data."""
    if isinstance(value, list | tuple) and len(value) <= MOST_WRITTEN_LABELS:
        items = [_written(item) for item in value]
        return ... if ... in items else items
    value = _plain(value)
    return value if isinstance(value, str | Real | None) else ...


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _flag(option: str, value: Any) -> list[str]:
    """Empty where the command line cannot say it."""
    flag = option.replace("_", "-")
    if value is ... or (isinstance(value, list) and option not in (*_NAME_LISTS, *_PER_VARIABLE)):
        return []
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    if isinstance(value, dict | list):
        parts = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        if any(re.search(r",(?!\s)|^\s", str(part)) for part in parts):
            return []
        value = ",".join(map(str, parts))
    return [f"--{flag}={value}"] if str(value).startswith("-") else [f"--{flag}", str(value)]
