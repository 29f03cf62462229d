"""A paragraph fit for a paper, and the command or call that reproduces the fit."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.decompose import known_eigenvalues
from eigenlens.interpret.components import shares
from eigenlens.options import Options, as_names
from eigenlens.present.document import Depth, Item, Prose, Section
from eigenlens.present.sections.data import size_text, treatment
from eigenlens.version import __version__
from eigenlens.words import counted

_NAME_LISTS = ("columns", "exclude", "supplementary", "supplementary_rows")
_PER_VARIABLE = ("scale", "center")
_WITHOUT_EFFECT = ("threads", "progress")
MOST_WRITTEN_VALUES = 200
_RULES = {
    "parallel": "Horn's parallel analysis (95th percentile)",
    "kaiser": "Kaiser's rule (eigenvalues at or above their mean)",
    "elbow": "the elbow of the scree plot",
    "broken-stick": "the broken-stick rule",
    "majority": "the median of the variance, Kaiser and elbow rules",
    "all": "the rank of the data",
}
_PAIRS = {
    "classes": "1 if its rows differ in class and {:g} otherwise",
    "inverse-distance": "by the inverse of its distance",
    "inverse-square": "by the inverse of its squared distance",
    "matrix": "by a given matrix",
}
_GAPS = {
    "em": "estimated by expectation-maximisation under a Gaussian model",
    "nipals": "passed over by the NIPALS algorithm",
    "pairwise": "handled by computing each covariance from the rows that have both variables",
    "mean": "replaced by the variable's mean",
}


def method_section(analysis: Analysis, sections: Sequence[Section]) -> Section:
    def paragraph() -> list[str]:
        further = (sentence for section in sections for sentence in section.method())
        return [" ".join([*_sentences(analysis), *further])]

    items: list[Item] = [Prose(paragraph, depth=Depth.REPORT)]
    if analysis.problem is not None or analysis.training is not None:
        flags = [flag for section in sections for flag in section.flags]
        items += [
            Prose(lambda: ["To reproduce the fit:"], depth=Depth.REPORT),
            Prose(lambda: [reproduction(analysis, flags)], depth=Depth.REPORT, code=True),
        ]
    return Section("Method", items)


def _sentences(analysis: Analysis) -> Iterator[str]:
    model = analysis.model
    method, size = model.basis.method, size_text(model)
    yield (
        f"A principal component analysis of {size[0].lower()}{size[1:]} was computed with "
        f"Eigenlens {__version__}."
    )
    yield treatment(method)
    gaps = int(model.basis.statistics.gaps.sum())
    if method.missing in _GAPS:
        yield f"Missing values ({gaps:,}) were {_GAPS[method.missing]}."
    elif analysis.options.missing == "drop":
        yield "Rows with a missing value were left out."
    if method.pairs:
        weight = _PAIRS[method.pairs].format(method.within)
        yield f"The components spread the pairs of rows apart, each weighted {weight}."
    count = model.n_components
    kept = f"{counted(count, 'component')}, holding {min(shares(model)[:count].sum(), 1):.1%}"
    yield f"The analysis retained {kept} of the total variance; {_choice(analysis)}."
    yield (
        "Loadings are eigenvectors times the square root of the eigenvalue, and each component is "
        "signed so that its largest loading is positive."
    )


def _choice(analysis: Analysis) -> str:
    model, rules = analysis.model, analysis.rules
    rule, spectrum = model.basis.method.rule, known_eigenvalues(model.spectrum)
    if rule is None:
        return "that number was set by the analyst"
    if model.rank == 1:
        return "the data have no more"
    rule = rules.basis_of_auto(*spectrum) if rule == "auto" else rule
    goal = f"the goal of {100 * model.basis.method.min_share:g}% of the variance"
    name, found = _RULES.get(rule, goal), rules.verdict(rule, *spectrum).count or 0
    if found >= model.n_components:
        return f"that number was chosen by {name}"
    purpose = "to give a plane" if model.n_components == 2 else "as the least that can be kept"
    return f"{name} supported {found or 'none'}, which was raised to {model.n_components} {purpose}"


def reproduction(analysis: Analysis, flags: Sequence[str] = ()) -> str:
    """A command where one can say it all, and else a call. Only the file's own name appears."""
    given, basis = _given(analysis.options), analysis.model.basis
    from_matrix = basis.method.from_matrix
    if from_matrix and basis.n_observations:
        given = {"n_observations": basis.n_observations, **given}
    name = Path(analysis.path).name if analysis.path else None
    words = [_flag(option, value) for option, value in given.items()]
    if name and all(words):
        command = ["eigenlens", "analyze", name, *["--matrix"] * from_matrix]
        return shlex.join([*command, *(word for flag in words for word in flag), *flags])
    data = repr(name) if name else "matrix" if from_matrix else "data"
    arguments = [f"{key}={key if value is ... else repr(value)}" for key, value in given.items()]
    return (
        f"eigenlens.{'pca_from_matrix' if from_matrix else 'pca'}({', '.join([data, *arguments])})"
    )


def _given(options: Options) -> dict[str, Any]:
    """The options that differ from their defaults, in plain values; `...` for one too large."""
    given = {}
    for field in fields(options):
        value = getattr(options, field.name)
        if field.name in _NAME_LISTS:
            value = [_plain(name) for name in as_names(value)] or field.default
        elif field.name in _PER_VARIABLE and not isinstance(value, str | bool | None):
            named = isinstance(value, Mapping | pd.Series)
            value = (
                {_plain(k): float(v) for k, v in value.items()} if named else [*map(float, value)]
            )
            value = value if len(value) <= MOST_WRITTEN_VALUES else ...
        elif not isinstance(value := _plain(value), str | Real | None):
            value = ...
        if value != field.default and field.name not in _WITHOUT_EFFECT:
            given[field.name] = value
    return given


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _flag(option: str, value: Any) -> list[str]:
    """Empty where the command line cannot say it."""
    flag = option.replace("_", "-")
    if value is ...:
        return []
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    if isinstance(value, dict | list):
        parts = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        if any(re.search(r",(?!\s)|^\s", str(part)) for part in parts):
            return []
        value = ",".join(map(str, parts))
    return [f"--{flag}={value}"] if str(value).startswith("-") else [f"--{flag}", str(value)]
