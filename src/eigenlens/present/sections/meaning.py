"""What each component means."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from eigenlens.interpret.components import equations, shares
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.cells import name_text
from eigenlens.present.document import Depth, Exhibit, Item, Prose, Section
from eigenlens.present.readings import MOST_NAMED, component_sentences, strongest
from eigenlens.present.sections.charts import has_matrix, variable_charts
from eigenlens.present.sections.portraits import portraits
from eigenlens.words import counted, joined

# Less than half, also once it is rounded.
POORLY_SHOWN = 0.495
MOST_VARIABLES_IN_A_MATRIX = 200


def meaning_section(fit: Interpretation) -> Section:
    variables = fit.variables
    items: list[Item] = [
        Prose(lambda: _readings(fit), bullets=True, summary_only=True),
        *portraits(fit),
        *variable_charts(fit),
        *_correlations(fit),
        Prose(lambda: _representation(fit)),
        Exhibit(
            "communalities",
            "Communalities",
            "The part of each variable that the kept components show together.",
            lambda: variables.communalities.to_frame(),
            style="percent",
            priority=lambda table: -table["communality"],
        ),
        Exhibit(
            "variable_contributions",
            "Contributions of the variables",
            "Each variable's part in a component. A column sums to 100%.",
            lambda: variables.contributions,
            style="percent",
            depth=Depth.EXPORT,
        ),
        *_further_tables(fit),
    ]
    return Section("What the components mean", items, lambda: islice(_readings(fit), 3))


def _correlations(fit: Interpretation) -> list[Exhibit]:
    pearson = Exhibit(
        "correlations",
        "Correlations with the components",
        "How closely each variable follows each component, from -1 to 1.",
        lambda: fit.variables.correlations,
        style="fixed",
        depth=Depth.SUMMARY,
        priority=strongest,
        dim_below=0.3,
        corner="Correlation with",
    )
    if not fit.model.basis.method.robust:
        return [pearson]
    robust = replace(
        pearson,
        name="robust_correlations",
        title="Robust correlations with the components",
        guide=f"{pearson.guide} They are taken over the weighted pairs, which damps outliers.",
        build=lambda: fit.variables._telling_correlations,
        corner="Robust correlation with",
    )
    return [robust, replace(pearson, depth=Depth.EXPORT)]


def _readings(fit: Interpretation) -> Iterator[str]:
    return component_sentences(fit.model, fit.variables.loadings, shares(fit.model))


def _representation(fit: Interpretation) -> Iterator[str]:
    communalities = fit.variables.communalities.sort_values(kind="stable")
    poor = communalities[communalities < POORLY_SHOWN]
    if len(poor):
        listed = (f"{name_text(name)} ({part:.0%})" for name, part in poor.items())
        yield (
            f"The kept components represent {counted(len(poor), 'variable')} poorly, showing less "
            f"than half of {joined(listed, MOST_NAMED)}."
        )
    elif communalities.iloc[0] < 0.995:
        name, part = name_text(communalities.index[0]), communalities.iloc[0]
        yield f"The least well represented variable is {name}, of which {part:.0%} is shown."


def _further_tables(fit: Interpretation) -> Iterator[Exhibit]:
    variables, model = fit.variables, fit.model
    tables = {
        "eigenvectors": ("Eigenvectors", "The unit direction of each component.", "eigenvectors"),
        "loadings": ("Loadings", "Eigenvectors times the root of the eigenvalue.", "loadings"),
        "variable_cos2": ("Cos2 of the variables", "The part that a component shows.", "cos2"),
    }
    if len(model.variables) <= MOST_VARIABLES_IN_A_MATRIX and has_matrix(fit):
        tables |= {
            "matrix": ("Matrix analysed", "Covariances of the scaled variables.", "matrix"),
            "reproduced": ("Reproduced matrix", "What the kept components give.", "reproduced"),
            "residual_matrix": ("Residual matrix", "What they leave.", "residual_matrix"),
        }
    for name, (title, guide, member) in tables.items():
        yield Exhibit(name, title, guide, partial(getattr, variables, member), depth=Depth.EXPORT)
    if model.basis.method.center != "unknown":
        yield Exhibit(
            "equations",
            "Equations",
            "A score is the intercept plus each variable, in its own units, times its coefficient.",
            lambda: equations(model),
        )
