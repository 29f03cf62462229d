"""Whether the data suit a PCA."""

from collections.abc import Iterator

import pandas as pd

from eigenlens.errors import InputError
from eigenlens.interpret.adequacy import Adequacy
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.present.cells import formatted, p_value_text
from eigenlens.present.document import Depth, Exhibit, Item, Prose, Section
from eigenlens.present.readings import names_text
from eigenlens.present.sections.charts import matrix_charts

# Kaiser's own words for KMO, from the lower bound of each.
_GRADES = (
    (0.9, "marvellous"),
    (0.8, "meritorious"),
    (0.7, "middling"),
    (0.6, "mediocre"),
    (0.5, "miserable"),
    (0.0, "unacceptable"),
)
_MEASURES = (
    "kmo",
    "bartlett_chi2",
    "bartlett_df",
    "bartlett_p_value",
    "determinant",
    "condition_number",
)
# Past this the measures cost more than the fit did, so they wait until they are asked for.
MOST_VARIABLES_UNASKED = 1000


def adequacy_section(fit: Interpretation) -> Section:
    title, adequacy = "Do the data suit a PCA?", fit.adequacy
    if len(fit.model.variables) > MOST_VARIABLES_UNASKED:
        return Section(title, [*matrix_charts(fit)])
    try:
        _ = adequacy.kmo
    except InputError as error:
        reason = str(error)
        return Section(title, [Prose(lambda: [reason]), *matrix_charts(fit)])
    items: list[Item] = [
        Prose(lambda: [" ".join(_reading(adequacy))]),
        *matrix_charts(fit),
        Exhibit(
            "adequacy",
            "Adequacy",
            "Measures of the whole correlation matrix.",
            lambda: _measures(adequacy),
            depth=Depth.EXPORT,
        ),
        Exhibit(
            "adequacy_by_variable",
            "Adequacy by variable",
            "A KMO below 0.5 marks a variable that shares little with the others as a group. "
            "A VIF above 10 marks one that they nearly determine.",
            lambda: pd.concat([adequacy.kmo_by_variable, adequacy.vif], axis=1),
            styles={"kmo": "fixed"},
            headings={"kmo": "KMO", "vif": "VIF"},
            priority=lambda table: -table["kmo"],
        ),
    ]
    return Section(title, items)


def _reading(adequacy: Adequacy) -> Iterator[str]:
    try:
        p = adequacy.bartlett_p_value
    except InputError as error:
        yield str(error)
    else:
        test = f"chi-square {formatted(adequacy.bartlett_chi2)}, {adequacy.bartlett_df:,} df"
        outcome = "are correlated" if p < 0.05 else "may well be uncorrelated"
        yield f"The variables {outcome} (Bartlett's test: {test}, {p_value_text(p)})."
    kmo, by_variable, vif = adequacy.kmo, adequacy.kmo_by_variable, adequacy.vif
    grade = next(word for least, word in _GRADES if round(kmo, 2) >= least)
    yield f"KMO is {kmo:.2f}, {grade} on Kaiser's scale."
    if round(kmo, 2) >= 0.5 and (by_variable < 0.495).any():
        yield f"It is below 0.5 for {names_text(by_variable.index[by_variable < 0.495])}."
    if (vif > 10).any():
        yield f"Other variables nearly determine {names_text(vif.index[vif > 10])} (VIF above 10)."


def _measures(adequacy: Adequacy) -> pd.DataFrame:
    values = {}
    for name in _MEASURES:
        try:
            values[name] = getattr(adequacy, name)
        except InputError:
            continue
    return pd.DataFrame({"value": values})
