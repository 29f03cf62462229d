"""The figures of a fit as a report offers them: each with its guide and its menus."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.cells import name_text
from eigenlens.present.document import Chart, Choices
from eigenlens.present.figures.cloud import axis_count
from eigenlens.present.figures.matrix import matrix_plot
from eigenlens.present.figures.ordination import Ordination
from eigenlens.present.figures.scree import scree_plot
from eigenlens.present.readings import NOTABLE_SHARE, spectrum_positions

MOST_COLOURINGS = 4
MOST_CONTRIBUTION_CHARTS = 10


def has_matrix(fit: Interpretation) -> bool:
    """A loaded model has it only if it holds every component."""
    return fit.analysis.problem is not None or fit.model.rank is not None


def matrix_charts(fit: Interpretation) -> Iterator[Chart]:
    if len(fit.model.variables) > 1 and has_matrix(fit):
        yield Chart(
            "matrix",
            "Correlations between the variables",
            "Red pairs rise together, and blue pairs move against each other. Blocks of strong "
            "colour are what the components summarise.",
            partial(matrix_plot, fit),
        )


def scree_charts(fit: Interpretation) -> Iterator[Chart]:
    if len(fit.model.variables) > 1:
        yield Chart(
            "scree",
            "Scree plot",
            "A bar is a component's variance. Each rule keeps the leading bars above its line; "
            "the lower panel adds up their shares.",
            partial(scree_plot, fit.analysis),
        )


def variable_charts(fit: Interpretation) -> Iterator[Chart]:
    draw, model = Ordination(fit), fit.model
    if len(model.variables) == 1:
        return
    if axis_count(model) > 1:
        yield Chart(
            "circle",
            "Correlation circle",
            "An arrow's tip is the variable's correlation with each axis. Among long arrows, "
            "those that point alike are correlated, and those at right angles are not. A short "
            "arrow (low cos2) is poorly shown on this plane.",
            draw.circle,
            choices=lambda: {"Axes": _planes(fit)},
        )
    yield Chart(
        "loadings",
        "Loadings",
        "How far each variable moves, in the units analysed, when a component rises by one "
        "standard deviation.",
        draw.loadings,
    )
    yield Chart(
        "contributions",
        "Contributions of the variables",
        "The variables beyond the dashed line do more than their even part to form the component.",
        draw.contributions,
        choices=lambda: {"Component": _components(fit)},
    )
    if spectrum_positions(model.variables) is None:
        yield Chart(
            "diagram",
            "Components and their main variables",
            "The thicker a link, the larger the loading.",
            draw.diagram,
        )


def row_charts(fit: Interpretation) -> Iterator[Chart]:
    draw, count = Ordination(fit), axis_count(fit.model)

    def menus() -> Choices:
        return {"Axes": _planes(fit), "Colour": _colourings(fit)}

    if count == 1:
        yield Chart(
            "scores",
            "Scores",
            "Each point is a row, at its score on the only component.",
            draw.scores,
            choices=lambda: {"Colour": _colourings(fit)},
        )
        return
    yield Chart(
        "scores",
        "Scores",
        "Each point is a row: near points are alike on these components, and those far from the "
        "centre are unusual.",
        draw.scores,
        choices=menus,
    )
    yield Chart(
        "biplot",
        "Biplot",
        "A row that lies far along an arrow is high in that variable, and one that lies the "
        "opposite way is low.",
        draw.biplot,
        choices=menus,
    )
    if count > 2:
        yield Chart(
            "space",
            "Three components",
            "Drag to turn it. The tinted plane is the score plot, and each row's stalk is what "
            "that plot loses along the third component.",
            draw.space,
            choices=lambda: {"Colour": _colourings(fit)},
        )


def _planes(fit: Interpretation) -> dict[str, dict[str, Any]]:
    return plane_menu(fit.model.component_names(axis_count(fit.model)))


def plane_menu(names: Sequence[Hashable]) -> dict[str, dict[str, Any]]:
    return {
        f"{name_text(x, 60)} and {name_text(y, 60)}": {"x": x, "y": y}
        for x, y in combinations(names, 2)
    }


def _components(fit: Interpretation) -> dict[str, dict[str, Any]]:
    names = fit.model.component_names()[:MOST_CONTRIBUTION_CHARTS]
    return {name_text(name, 60): {"component": name} for name in names}


def _colourings(fit: Interpretation) -> dict[str, dict[str, Any]]:
    """The columns most related to the components. A category that divides the rows comes first."""
    shown = fit.supplementary
    categories = shown.categories.eta2.max(axis=1).nlargest(MOST_COLOURINGS)
    numbers = shown.variables.correlations.abs().max(axis=1).nlargest(MOST_COLOURINGS)
    entries = {name_text(name, 60): {"color": name} for name in (*categories.index, *numbers.index)}
    if axis_count(fit.model) > 1:
        entries.setdefault("how well shown (cos2)", {"color": "cos2"})
    plain = {"no colour": {"color": None}}
    return entries | plain if (categories >= NOTABLE_SHARE).any() else plain | entries
