"""What is said of a tensor PCA."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from eigenlens.methods.tensor.model import TensorModel
from eigenlens.methods.tensor.tables import component_table, core_table, variance_table
from eigenlens.present.document import Chart, Depth, Document, Exhibit, Item, Prose, Section
from eigenlens.present.figures.tensor import factor_plot, scree_plot, tensor_score_plot
from eigenlens.present.readings import MOST_DESCRIBED
from eigenlens.words import counted, joined

_METHODS = {
    "cp": "CP, which refines all terms together",
    "greedy": "the greedy method, which fits each term to what those before it left",
    "tucker": "Tucker's method, which gives each axis orthogonal components",
}


def tensor_sections(model: TensorModel) -> list[Section]:
    described = [Prose(lambda: [_description(model)]), Prose(lambda: model.notes, bullets=True)]
    return [
        Section("What was analysed", described),
        _shares_section(model),
        _factors_section(model),
        _scores_section(model),
    ]


def tensor_document(model: TensorModel, sections: list[Section]) -> Document:
    return Document("Tensor PCA", sections, partial(_fields, model))


def _fields(model: TensorModel) -> dict[str, Any]:
    return {
        "method": model.method,
        "shape": model.shape,
        "n_observations": model.shape[0],
        "n_components": model.ranks[0],
        "ranks": model.ranks,
        "share": model.cumulative_shares[-1],
        "converged": model.converged,
        "notes": model.notes,
    }


def _description(model: TensorModel) -> str:
    size = " x ".join(f"{length:,}" for length in model.shape[1:])
    centring = "centred on their mean" if model.centred else "not centred"
    ranks = f", with the ranks {model.ranks}" if model.method == "tucker" else ""
    return (
        f"{counted(model.shape[0], 'observation')} of {size} values, {centring}. "
        f"They were fitted by {_METHODS[model.method]}{ranks}."
    )


def _shares_section(model: TensorModel) -> Section:
    count = model.ranks[0]
    finding = (
        f"{counted(count, 'component')} explain{'s' * (count == 1)} "
        f"{model.cumulative_shares[-1]:.1%} of the {'centred ' * model.centred}sum of squares."
    )
    overlap = abs(model.shares.sum() - model.cumulative_shares[-1]) > 2e-3
    overlapping = (
        " They overlap, so a component's own share tells its size, not what it explains, and the "
        "shares do not add up."
    )
    items: list[Item] = [
        Prose(lambda: [finding + overlapping * int(overlap)]),
        Exhibit(
            "variance",
            "Explained",
            "Each component's own share, and what it explains together with those before it.",
            partial(variance_table, model),
            style="percent",
            headings={"cumulative_share": "cumulative share"},
            depth=Depth.SUMMARY,
        ),
        Chart(
            "scree",
            "Shares",
            "Once the line levels off, further components add little.",
            partial(scree_plot, model),
        ),
    ]
    return Section("How much is explained", items, lambda: [finding, *model.notes])


def _factors_section(model: TensorModel) -> Section:
    items: list[Item] = [Prose(lambda: _peaks(model), bullets=True)]
    for axis, factor in enumerate(model.factors, start=1):
        items.append(
            Chart(
                f"factors_axis_{axis}",
                f"Factors of axis {axis}",
                "A component is strongest where its curve is farthest from zero.",
                partial(factor_plot, model, axis),
            )
        )
        items.append(
            Exhibit(
                f"factors_axis_{axis}",
                f"Factors of axis {axis}",
                "The weight of each position in each component. Each column has unit length.",
                partial(component_table, factor),
                style="fixed",
                depth=Depth.EXPORT,
            )
        )
    if model.core is not None:
        items.append(
            Exhibit(
                "core",
                "Core",
                "How much of each combination of the axes' components a score of 1 adds.",
                partial(core_table, model.core),
                style="fixed",
                priority=lambda table: table.abs().max(axis=1),
            )
        )
    return Section("Where the components lie", items)


def _peaks(model: TensorModel) -> Iterator[str]:
    for axis, factor in enumerate(model.factors, start=1):
        peaks = np.argmax(factor[:, :MOST_DESCRIBED], axis=0)
        places = joined(f"PC{number} at {peak}" for number, peak in enumerate(peaks, start=1))
        yield f"Peaks on axis {axis} (positions 0 to {len(factor) - 1}): {places}."


def _scores_section(model: TensorModel) -> Section:
    scores = Exhibit(
        "scores",
        "Scores",
        "How much of each component an observation holds, in the data's units.",
        partial(component_table, model.scores),
        depth=Depth.EXPORT,
        per_row=True,
    )
    chart = Chart(
        "scores",
        "Scores",
        "Observations that lie close together are alike. They are numbered from 0.",
        partial(tensor_score_plot, model),
    )
    return Section("The observations", [chart, scores])
