"""What the rotated components mean."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from eigenlens.arrays import Floats
from eigenlens.interpret.interpretation import Interpretation
from eigenlens.methods.rotation.record import RotationRecord, rotated_terms
from eigenlens.methods.rotation.tables import RotationTables
from eigenlens.methods.terms import Terms
from eigenlens.model.projection import Projected
from eigenlens.model.record import Model
from eigenlens.present.cells import name_text
from eigenlens.present.document import (
    Chart,
    Choices,
    Depth,
    Exhibit,
    Item,
    Prose,
    RowColumns,
    RowTable,
    Section,
    row_exhibit,
)
from eigenlens.present.figures.cloud import MOST_AXES
from eigenlens.present.figures.rotation import RotatedFigures
from eigenlens.present.parts import component_columns
from eigenlens.present.readings import component_sentences, strongest
from eigenlens.present.sections.charts import plane_menu
from eigenlens.words import counted, joined

TITLE = "What the rotated components mean"
SMALL_LOADING = 0.3
# A variable belongs to every component on which its standardised loading is this large.
CLEAR_LOADING = 0.45


def rotation_section(fit: Interpretation, tables: RotationTables) -> Section:
    record = tables.record
    if len(record.names) == 1:
        return Section(TITLE, [Prose(lambda: record.notes)], lambda: record.notes)
    figures = RotatedFigures(fit, tables)
    standard = fit.model.basis.method.scale == "standard"
    items: list[Item] = [
        Prose(lambda: [_opening(fit.model, tables)]),
        Prose(lambda: _readings(fit.model, tables), bullets=True),
        Exhibit(
            "rotated_loadings" if standard else "rotated_standardized_loadings",
            "Rotated loadings" if standard else "Standardised rotated loadings",
            "Each variable stands under its main component. Name a component after its variables.",
            lambda: tables.for_reading(tables.loadings()),
            style="fixed",
            depth=Depth.SUMMARY,
            priority=strongest,
            dim_below=SMALL_LOADING,
        ),
        Prose(lambda: [*_cautions(tables), *record.notes]),
        Exhibit(
            "rotated_variance",
            "Before and after",
            "A rotation shares the same variance out anew. Both sides are in order of size.",
            tables.before_and_after,
            styles={"share_before": "percent", "share_after": "percent"},
            headings={
                f"{what}_{when}": f"{what} {when}"
                for what in ("variance", "share")
                for when in ("before", "after")
            },
            depth=Depth.SUMMARY,
        ),
        Chart(
            "rotated_circle",
            "Rotated circle",
            "An arrow that lies along an axis belongs to that component alone.",
            figures.circle,
            choices=lambda: _planes(tables),
        ),
        *_oblique_tables(tables),
        Exhibit(
            "rotation_matrix",
            "Rotation matrix",
            "The unrotated loadings times this matrix are the rotated ones.",
            tables.matrix,
            depth=Depth.EXPORT,
        ),
    ]
    if not standard:
        guide = "In the units of the matrix analysed."
        items.append(
            Exhibit(
                "rotated_loadings", "Rotated loadings", guide, tables.loadings, depth=Depth.EXPORT
            )
        )
    if fit.analysis.training is not None:
        items += _row_items(fit, tables, figures)
    return Section(TITLE, items, lambda: _findings(fit.model, tables), lambda: _method(tables))


def rotated_columns(model: Model, record: RotationRecord) -> RowColumns:
    return partial(component_columns, record.names, partial(_turned, rotated_terms(model, record)))


def _turned(terms: Terms, rows: Projected) -> Floats:
    return terms.of(rows.scores)


def _opening(model: Model, tables: RotationTables) -> str:
    record, share = tables.record, tables.variance()["cumulative_share"].iloc[-1]
    method = model.basis.method
    pearson = method.pairs is None and not method.off_mean
    kept = "stay uncorrelated" if pearson else "stay at right angles"
    kind = "may now correlate" if record.oblique else kept
    return (
        f"{record.method.title()} turns the {len(record.names)} components so that each follows "
        f"fewer variables. They {kind}, and together still show {share:.1%} of the variance."
    )


def _readings(model: Model, tables: RotationTables) -> Iterator[str]:
    return component_sentences(model, tables.loadings(), tables.variance()["share"])


def _findings(model: Model, tables: RotationTables) -> Iterator[str]:
    yield f"After {tables.record.method} rotation, {' '.join(islice(_readings(model, tables), 4))}"


def _cautions(tables: RotationTables) -> Iterator[str]:
    clear = tables.standardized(tables.loadings()).abs() >= CLEAR_LOADING
    shared = [name_text(name) for name in clear.index[clear.sum(axis=1) > 1]]
    if shared:
        verb = "loads" if len(shared) == 1 else "load"
        yield f"No single component holds {joined(shared, 5, 'or')}, which {verb} on several."
    if tables.record.oblique:
        phi, names = np.triu(tables.record.phi, 1), tables.record.names
        i, j = np.unravel_index(abs(phi).argmax(), phi.shape)
        pair = f"{names[i]} and {names[j]} correlate at {phi[i, j]:z.2f}"
        verdict = ": little enough for varimax to do as well" if abs(phi[i, j]) < 0.3 else ""
        yield f"{pair}{', the most of any pair' * (len(names) > 2)}{verdict}."


def _oblique_tables(tables: RotationTables) -> Iterator[Exhibit]:
    if not tables.record.oblique:
        return
    yield Exhibit(
        "rotated_phi",
        "Correlations (phi)",
        "How closely the rotated components follow each other.",
        tables.phi,
        style="fixed",
    )
    yield Exhibit(
        "rotated_structure",
        "Structure",
        "Each variable's correlation with each component. The loadings give its own part alone.",
        lambda: tables.for_reading(tables.structure()),
        style="fixed",
        priority=strongest,
        dim_below=SMALL_LOADING,
    )


def _row_items(fit: Interpretation, tables: RotationTables, figures: RotatedFigures) -> list[Item]:
    source = fit.analysis.require_rows("Rotated scores").source
    return [
        Chart(
            "rotated_scores",
            "Rotated scores",
            "Each row on the rotated components, in standard deviations.",
            figures.scores,
            choices=lambda: _planes(tables),
        ),
        row_exhibit(
            "rotated_scores",
            "Rotated scores",
            "Each has variance 1.",
            lambda: RowTable(fit.model, source, rotated_columns(fit.model, tables.record)),
        ),
    ]


def _planes(tables: RotationTables) -> Choices:
    planes = plane_menu(tables.record.names[: MOST_AXES - 1])
    return {"Axes": planes} if len(planes) > 1 else {}


def _method(tables: RotationTables) -> Iterator[str]:
    record = tables.record
    name = {"promax": "promax (power 4)", "oblimin": "direct oblimin (gamma 0)"}
    yield (
        f"The {counted(len(record.names), 'component')} were rotated by "
        f"{name.get(record.method, record.method)}, {'with' if record.normalize else 'without'} "
        "Kaiser normalisation."
    )
