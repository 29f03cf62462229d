"""What came of applying a saved model to new rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.methods.application import DRAWN_COMPONENTS, Outcome
from eigenlens.methods.monitoring.limits import Limits
from eigenlens.methods.monitoring.tally import Tally
from eigenlens.model.record import Model
from eigenlens.present.cells import label_text
from eigenlens.present.document import Chart, Depth, Document, Exhibit, Item, Prose, Section
from eigenlens.present.figures.new_scores import TITLE, new_score_plot
from eigenlens.present.sections.charts import plane_menu
from eigenlens.present.sections.monitoring import monitoring_section
from eigenlens.words import counted


def application_document(
    model: Model,
    limits: Limits | None,
    outcome: Outcome,
    notes: Sequence[str],
    paths: tuple[str, str],
) -> Document:
    """`paths` are those of the saved model and of the new rows."""
    saved, data = ("standard input" if path == "-" else Path(path).name for path in paths)
    if outcome.empty_rows:
        notes = [
            *notes,
            f"Found {counted(outcome.empty_rows, 'row')} with no values. Such a row is placed at "
            "the centre.",
        ]
    n = model.basis.n_observations
    description = (
        f"{counted(outcome.rows, 'row')} from {data}, placed on the "
        f"{counted(model.n_components, 'component')} of {saved}, a model of "
        f"{counted(len(model.variables), 'variable')}"
        + (f" fitted on {counted(n, 'observation')}." if n else ".")
    )
    items = [Prose(lambda: [description]), Prose(lambda: notes, bullets=True), *_tables(outcome)]
    monitored = []
    if limits is not None and outcome.tally is not None:
        items += [_score_chart(limits, outcome.tally)] if outcome.rows else []
        monitored = [monitoring_section(limits, outcome.tally)]
    sections = [Section("What was scored", items), *monitored]
    fields = partial(_fields, model, limits, outcome, notes)
    return Document(f"{data} under the model {saved}", sections, fields, paths)


def with_model(document: Document, sections: Sequence[Section]) -> Document:
    """The model's own sections follow, marked so that none is taken to be about the new rows."""
    marked = [replace(s, title=f"The model: {s.title}", findings=tuple) for s in sections]
    return replace(document, sections=[*document.sections, *marked])


def _score_chart(limits: Limits, found: Tally) -> Chart:
    planes = plane_menu(limits.model.component_names()[:DRAWN_COMPONENTS])
    return Chart(
        "new_scores",
        TITLE,
        "A row beyond the line exceeds the limit for t2. One within it may still raise an alarm, "
        "for what these axes do not show.",
        partial(new_score_plot, limits, found),
        choices=lambda: {"Axes": planes} if planes else {},
    )


def _tables(outcome: Outcome) -> Iterator[Item]:
    if not outcome.rows:
        return
    yield Exhibit(
        "new_rows",
        "The new rows",
        "Scores are measured from the model's centre, so a mean far from 0 shows a drift.",
        partial(_range_table, outcome),
        depth=Depth.SUMMARY,
    )
    if outcome.counts:
        yield Exhibit(
            "new_rows_by_cluster",
            "New rows in each cluster",
            "Each row goes to the cluster whose centre is nearest.",
            partial(_cluster_table, outcome),
            "count",
            corner="Cluster",
            depth=Depth.SUMMARY,
        )


def _range_table(outcome: Outcome) -> pd.DataFrame:
    values = np.array(list(outcome.ranges.values())) / [outcome.rows, 1, 1]
    # The fitted rows themselves have a mean of 0, which rounding would show as 1e-17.
    values[abs(values) < 1e-12 * abs(values).max(axis=1, keepdims=True)] = 0
    return pd.DataFrame(values, pd.Index(list(outcome.ranges)), ["mean", "lowest", "highest"])


def _cluster_table(outcome: Outcome) -> pd.DataFrame:
    table = pd.DataFrame(outcome.counts).fillna(0).astype(int).sort_index().rename_axis("cluster")
    return table if len(outcome.counts) > 1 else table.set_axis(["rows"], axis=1)


def _fields(
    model: Model, limits: Limits | None, outcome: Outcome, notes: Sequence[str]
) -> dict[str, Any]:
    found = outcome.tally
    return {
        "n_observations": outcome.rows,
        "n_components": model.n_components,
        "variables": [label_text(name) for name in model.variables],
        "confidence": limits and limits.confidence,
        "t2_limit": limits and limits.t2,
        "q_limit": limits.q if limits and limits.judges_q else None,
        "alarms": found and found.alarms,
        "t2_alarms": found and found.t2_alarms,
        "q_alarms": found and found.q_alarms,
        "notes": list(notes),
    }
