"""Whether the components survive the loss of their most influential rows."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.data.block import Block
from eigenlens.methods.stability.influence import Influence
from eigenlens.methods.stability.sensitivity import STABLE_ANGLE, Comparison, dominant_share
from eigenlens.model.projection import Projected
from eigenlens.present.document import (
    Chart,
    Depth,
    Exhibit,
    Item,
    Prose,
    RowTable,
    Section,
    Style,
    row_exhibit,
)
from eigenlens.present.figures.stability import influence_bars, loadings_compared
from eigenlens.present.readings import rows_text
from eigenlens.words import joined

LISTED_ROWS = 10
# A reader who looks only at the shares would take a change below this for none.
SAME_SHARE = 0.03


def sensitivity_section(found: Comparison) -> Section:
    items: list[Item] = [Prose(lambda: [" ".join(_verdict(found)), " ".join(_reasons(found))])]
    if found.dropped:
        styles: dict[object, Style] = {"share": "percent", "share_without": "percent"}
        items += [
            Exhibit(
                "sensitivity",
                "With and without",
                "The angle is how far a component turns when the rows are dropped.",
                lambda: components_compared(found),
                styles=styles,
                headings={
                    "eigenvalue_without": "without",
                    "share_without": "without",
                    "angle": "angle (degrees)",
                },
                depth=Depth.SUMMARY,
            ),
            Chart(
                "sensitivity",
                "Loadings with and without the dropped rows",
                "A long line means that the component's meaning depends on those rows.",
                lambda: loadings_compared(found),
            ),
            Exhibit(
                "sensitivity_loadings",
                "Loadings",
                "Each component beside itself without the dropped rows, with signs aligned.",
                lambda: loadings_side_by_side(found),
                "fixed",
                depth=Depth.SUMMARY,
                priority=lambda loadings: loadings.abs().max(axis=1),
            ),
        ]
    if (influence := found.influence) is not None:
        items += _influence_items(influence, found)
    return Section(
        "Sensitivity to single rows",
        items,
        lambda: [" ".join(_verdict(found))],
        lambda: _method(found),
    )


def components_compared(found: Comparison) -> pd.DataFrame:
    before, after = found.before.model, found.after.model
    columns = {
        "eigenvalue": before.eigenvalues,
        "eigenvalue_without": found.eigenvalues,
        "share": before.eigenvalues / before.basis.total_variance,
        "share_without": found.eigenvalues / after.basis.total_variance,
        "angle": found.angles,
    }
    return pd.DataFrame(columns, pd.Index(before.component_names()), copy=True)


def loadings_side_by_side(found: Comparison) -> pd.DataFrame:
    model = found.before.model
    values = np.stack([model.loadings, found.loadings], axis=2).reshape(len(model.variables), -1)
    columns = [each for name in model.component_names() for each in (name, f"{name} without")]
    return pd.DataFrame(values, pd.Index(list(model.variables)), columns)


def _influence_items(influence: Influence, found: Comparison) -> Iterator[Item]:
    guide = (
        "How each eigenvalue changes when the row alone is left out, and the angle in degrees by "
        "which the retained components turn as a whole. One of them may turn more."
    )

    def leading() -> pd.DataFrame:
        rows = pd.DataFrame(influence.effects, influence.labels, pd.Index(influence.columns))
        return rows.assign(largest_turn=influence.turns).nlargest(LISTED_ROWS, "largest_turn")

    if len(influence.model.variables) > 1:
        yield Chart(
            "influence",
            "Influence of single rows",
            "A row whose bar stands far out decides much of what the components mean.",
            lambda: influence_bars(influence, found.dropped),
        )
    yield Exhibit(
        "most_influential",
        "Most influential rows",
        guide,
        leading,
        "fixed",
        per_row=True,
        headings={"largest_turn": "largest turn"},
    )
    source = found.before.require_rows("Influence").source
    table = RowTable(found.before.model, source, partial(_influence_columns, influence))
    yield row_exhibit("influence", "Influence", guide, lambda: table)


def _influence_columns(found: Influence, block: Block, rows: Projected) -> dict[Hashable, Any]:
    return dict(pd.DataFrame(found.of_block(block), None, list(found.types)).astype(found.types))


def _verdict(found: Comparison) -> Iterator[str]:
    if not found.dropped:
        yield "No row was dropped." if found.named_by_user else "Stable: no row is influential."
        return
    table, rows = components_compared(found), rows_text(found.dropped)
    if found.stable:
        most = f"{max(found.angles.max(), 0.1):.2g}"
        yield f"Stable: without {rows}, no component turns by more than {most} degrees."
        return
    turned = table[table["angle"] > STABLE_ANGLE]
    turns = joined(
        (f"{name} {'by' if place else 'turns by'} {angle:.0f}{'' if place else ' degrees'}")
        for place, (name, angle) in enumerate(turned["angle"].items())
    )
    yield f"Not stable: without {rows}, {turns}."
    before, after = turned[["share", "share_without"]].iloc[0]
    if abs(after - before) < SAME_SHARE:
        yield (
            f"The share of {turned.index[0]} hardly moves ({before:.0%} to {after:.0%}), but its "
            "meaning does."
        )


def _reasons(found: Comparison) -> Iterator[str]:
    model = found.before.model
    names = model.component_names()
    if found.dropped:
        yield f"A component counts as stable if it turns by {STABLE_ANGLE:.0f} degrees or less."
    if not found.stable and found.subspace_angle <= STABLE_ANGLE:
        yield (
            f"Together the components turn by only {found.subspace_angle:.0f} degrees: the map of "
            "the rows holds, but the axes on it should not be interpreted one by one."
        )
    elif not found.stable:
        yield (
            f"Even together the components turn by {found.subspace_angle:.0f} degrees, so the map "
            "of the rows changes too. Check those rows before you rely on the result."
        )
    if moved := [f"{names[j]} is number {to + 1}" for j, to in enumerate(found.places) if to != j]:
        yield f"The order changes: in the new fit {joined(moved)}."
    if not found.named_by_user:
        share = dominant_share(model.basis.n_effective or 1)
        turning = f", or alone turns one by over {STABLE_ANGLE:.0f} degrees"
        counts = model.basis.method.weights == "frequency"
        unit = "one of its observations" if counts else "it"
        yield (
            f"A row is influential if {unit} makes over {share:.0%} of the retained "
            f"components{turning if found.influence else ''}."
        )
    if found.influence is not None and not found.dropped:
        angle = found.influence.turns.max()
        yield f"Here the largest such turn is {angle:.2g} degrees."


def _method(found: Comparison) -> Iterator[str]:
    if found.dropped:
        yield (
            f"The analysis was repeated without {rows_text(found.dropped)}, and a component was "
            f"called stable if it turned by {STABLE_ANGLE:.0f} degrees or less."
        )
