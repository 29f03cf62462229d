"""The rows that stand out, and the tables of all rows."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any

from eigenlens.arrays import Floats
from eigenlens.data.block import Block
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.interpret.observations import row_contributions, row_cos2
from eigenlens.model.projection import Projected, t2
from eigenlens.model.record import Model
from eigenlens.present.cells import formatted, name_text
from eigenlens.present.document import (
    Exhibit,
    Item,
    Prose,
    RowColumns,
    RowTable,
    Section,
    row_exhibit,
)
from eigenlens.present.parts import component_columns
from eigenlens.present.readings import rows_text
from eigenlens.present.sections.charts import row_charts
from eigenlens.words import joined

# Rows dominate when each weighs this many times the average row, and this much of the whole.
DOMINANT_MULTIPLE = 2.0
DOMINANT_SHARE = 0.25


def observations_section(fit: Interpretation) -> Section:
    items: list[Item] = [
        Prose(lambda: [" ".join([*_weightiest(fit), *_dominance(fit), *_worst_shown(fit)])]),
        *row_charts(fit),
        Exhibit(
            "weightiest_rows",
            "Rows that weigh most",
            "Contribution is a row's part in the kept components together. t2 is its distance "
            "from the centre within them, and q its squared distance from them.",
            lambda: fit.extremes.weightiest,
            styles={"contribution": "small percent"},
            per_row=True,
        ),
        *_row_tables(fit),
    ]
    return Section("The observations", items, lambda: _dominance(fit))


def _row_tables(fit: Interpretation) -> Iterator[Exhibit]:
    model, source = fit.model, fit.analysis.require_rows("Row results").source

    def table(columns: RowColumns) -> RowTable:
        return RowTable(model, source, columns, fit.extremes.count)

    def by_component(pick: Callable[[Projected], Floats]) -> RowTable:
        return table(partial(component_columns, model.component_names(), pick))

    yield row_exhibit(
        "scores",
        "Scores",
        "Each row's place on each component.",
        lambda: by_component(attrgetter("scores")),
    )
    yield row_exhibit(
        "row_cos2",
        "Cos2 of the rows",
        "The part of each row that a component shows.",
        lambda: by_component(row_cos2),
        "percent",
    )
    yield row_exhibit(
        "row_contributions",
        "Contributions of the rows",
        "Each row's part in a component.",
        lambda: by_component(partial(row_contributions, fit.extremes.inertias)),
        "small percent",
    )
    yield row_exhibit(
        "distances",
        "Distances",
        "From the centre, and within and from the components.",
        lambda: table(partial(_distances, model)),
    )


def _distances(model: Model, block: Block, rows: Projected) -> dict[Hashable, Any]:
    return {"squared_distance": rows.squared_distances, "t2": t2(model, rows.scores), "q": rows.q}


def _weightiest(fit: Interpretation) -> Iterator[str]:
    parts = fit.extremes.weightiest["contribution"].iloc[:3]
    rows = joined(f"{name_text(label)} ({_percent(part)})" for label, part in parts.items())
    average = _percent(1 / fit.extremes.fitted)
    stand = "lie farthest out on" if fit.model.basis.method.robust else "weigh most in"
    yield f"The rows that {stand} the kept components are {rows}; the average is {average}."


def _dominance(fit: Interpretation) -> Iterator[str]:
    parts = fit.extremes.weightiest["contribution"]
    heavy = parts[parts >= max(DOMINANT_MULTIPLE / fit.extremes.fitted, DOMINANT_SHARE * 0.6)]
    if heavy.sum() < DOMINANT_SHARE:
        return
    if fit.model.basis.method.robust:
        yield (
            f"{heavy.sum():.0%} of the scores' sum of squares comes from {rows_text(heavy.index)} "
            "alone. The pair weights damp the pull of such outliers on the components."
        )
    else:
        yield (
            f"{heavy.sum():.0%} of the kept components comes from {rows_text(heavy.index)} alone: "
            "a sensitivity analysis tells whether the result depends on that."
        )


def _worst_shown(fit: Interpretation) -> Iterator[str]:
    q, mean = fit.extremes.leaders["q"], fit.extremes.total_q / fit.extremes.weight
    if mean > 1e-12 * fit.model.basis.total_variance:
        yield (
            f"Farthest from the components lies {rows_text([q.idxmax()])} "
            f"(q = {formatted(q.max())}, against an average of {formatted(mean)})."
        )


def _percent(fraction: float) -> str:
    return formatted(fraction, "small percent")
