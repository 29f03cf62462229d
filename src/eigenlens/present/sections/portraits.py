"""A paragraph on each component: its variables, the rows at its ends, and what goes with it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from eigenlens.interpret.components import shares, verdict
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.cells import name_text
from eigenlens.present.document import Depth, Prose
from eigenlens.present.figures.cloud import MOST_AXES, cloud_of
from eigenlens.present.readings import (
    MOST_NAMED,
    NOTABLE_SHARE,
    NOTABLE_V,
    component_reading,
    component_sentences,
    main_variables,
    names_text,
    rows_text,
    spectrum_positions,
    telling,
)
from eigenlens.words import joined

# A row or level stands at an end of a component from this many deviations out.
FAR = 0.8
MOST_READ = 12


def portraits(fit: Interpretation) -> Iterator[Prose]:
    model = fit.model
    for place, name in enumerate(model.component_names()[:MOST_AXES]):
        yield Prose(
            partial(_paragraph, fit, place),
            depth=Depth.REPORT,
            heading=f"{name_text(name)}: {shares(model)[place]:.1%} of the variance",
        )
    if model.n_components > MOST_AXES:
        yield Prose(partial(_further, fit), True, Depth.REPORT, "Further components")


def _further(fit: Interpretation) -> Iterator[str]:
    sentences = component_sentences(fit.model, fit.variables.loadings, shares(fit.model), MOST_READ)
    return islice(sentences, MOST_AXES, None)


def _paragraph(fit: Interpretation, place: int) -> list[str]:
    sentences = [*_variables(fit, place)]
    if fit.analysis.training is not None:
        sentences += [*_rows(fit, place), *_numbers(fit, place), *_categories(fit, place)]
    count = verdict(fit.analysis, "parallel").count
    if count is not None and place >= count and len(fit.model.variables) > 1:
        sentences.append(
            "Parallel analysis does not set this component apart from chance, so read it with care."
        )
    return [" ".join(sentences)]


def _variables(fit: Interpretation, place: int) -> Iterator[str]:
    loadings = telling(fit.model, fit.variables.loadings.iloc[:, [place]]).iloc[:, 0]
    correlations = fit.variables._telling_correlations.iloc[:, place].to_numpy()
    values, names = loadings.to_numpy(), loadings.index
    main = main_variables(values)
    if len(values) == 1:
        yield f"With one variable, the component is {name_text(names[0])} itself."
        return
    if spectrum_positions(fit.model.variables) is not None:
        peak = f"{name_text(names[main[0]])} (r = {correlations[main[0]]:z.2f})"
        yield f"It {component_reading(loadings)}. Its largest loading is at {peak}."
        return
    high, low = (
        joined((f"{name_text(names[i])} (r = {correlations[i]:z.2f})" for i in side), MOST_NAMED)
        for side in (main[values[main] > 0], main[values[main] < 0])
    )
    if high and low:
        yield "This is a contrast."
    elif len(main) == len(values) > 2:
        yield "This is an overall level."
    sides = (f"{word} in {side}" for word, side in (("high", high), ("low", low)) if side)
    yield f"A row that scores high tends to be {', and '.join(sides)}."
    vector = fit.model.eigenvectors[:, place]
    forming = main_variables(vector)
    part = f"{vector[forming] @ vector[forming]:.0%} of the component"
    if set(forming) != set(main):
        verb = "makes" if len(forming) == 1 else "make"
        yield f"In the units analysed, though, {names_text(names[forming])} {verb} up {part}."
    elif len(main) < len(values):
        subject = "That variable makes" if len(main) == 1 else f"These {len(main):,} variables make"
        yield f"{subject} up {part}."


def _rows(fit: Interpretation, place: int) -> Iterator[str]:
    cloud = cloud_of(fit.analysis)
    scores = cloud.scores[:, place] / np.sqrt(fit.model.eigenvalues[place])
    ends = []
    for word, signed in (("highest", scores), ("lowest", -scores)):
        rows = np.argsort(-signed, kind="stable")[:3]
        labels = cloud.labels[rows[signed[rows] >= FAR]]
        if len(labels):
            ends.append(f"{word} for {rows_text(labels)}")
    if ends:
        yield f"Scores are {', and '.join(ends)}."


def _numbers(fit: Interpretation, place: int) -> Iterator[str]:
    correlations = fit.supplementary.variables.correlations.iloc[:, place]
    notable = correlations[correlations**2 >= NOTABLE_SHARE].sort_values(key=abs, ascending=False)
    parts = [
        f"{name_text(name)} {'rises' if r > 0 else 'falls'} with it (r = {r:.2f})"
        for name, r in notable.iloc[:3].items()
    ]
    if parts:
        yield f"Of the columns that were not fitted, {joined(parts)}."


def _categories(fit: Interpretation, place: int) -> Iterator[str]:
    categories = fit.supplementary.categories
    parts = categories.eta2.iloc[:, place].nlargest(2)
    if not (parts >= NOTABLE_SHARE).any():
        return
    means, v_tests = categories.scores.iloc[:, place], categories.v_tests.to_numpy()[:, place]
    levels = sorted(zip(means.index, means, v_tests, strict=True), key=lambda row: -abs(row[1]))
    for name, share in parts[parts >= NOTABLE_SHARE].items():
        own = [(name_text(level), v) for (column, level), _, v in levels if column == name]
        sides = [
            f"{word} for {joined(side, MOST_NAMED)}"
            for word, sign in (("high", 1), ("low", -1))
            if (side := [level for level, v in own if sign * v >= NOTABLE_V])
        ]
        if sides:
            yield (
                f"The levels of {name_text(name)} account for {share:.0%} of its variance: it is "
                f"{' and '.join(sides)}."
            )
