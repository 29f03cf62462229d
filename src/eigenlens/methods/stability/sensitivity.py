"""The same analysis without some rows, beside the original."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.arrays import Floats, Indices
from eigenlens.data.block import Block
from eigenlens.data.dataset import holding_out
from eigenlens.errors import InputError
from eigenlens.fitting.analysis import Analysis
from eigenlens.fitting.refit import left_out
from eigenlens.fitting.run import analyse, with_count
from eigenlens.methods.stability.comparing import (
    SPARE_COMPONENTS,
    components_of,
    matched,
    subspace_angles,
)
from eigenlens.methods.stability.influence import Influence, influence
from eigenlens.model.projection import project
from eigenlens.options import as_names
from eigenlens.words import named

STABLE_ANGLE = 18.0
"""Its cosine is 0.95, the congruence above which two components are commonly taken as equal."""
MOST_TURNING_ROWS = 10


@dataclass(frozen=True, eq=False)
class Comparison:
    before: Analysis
    after: Analysis
    dropped: tuple[Hashable, ...]
    named_by_user: bool
    influence: Influence | None
    """None where the rows were named, or the fit is too large for it."""
    places: Indices
    """For each retained component, its place in the new fit."""
    eigenvalues: Floats
    """Of the new fit, matched to the retained components."""
    eigenvectors: Floats
    angles: Floats
    subspace_angle: float

    @property
    def loadings(self) -> Floats:
        return self.eigenvectors * np.sqrt(self.eigenvalues)

    @property
    def stable(self) -> bool:
        return bool((self.angles <= STABLE_ANGLE).all())


def dominant_share(n: float) -> float:
    """The part of the retained components' variance at which one of n rows is influential.

    In small tables that is twice the average, and in large ones ten times, but never under 1%.
    """
    return max(2 / n, min(0.15, 10 / n), 0.01)


def sensitivity(analysis: Analysis, drop: Any) -> Comparison:
    dataset, model = analysis.require_rows("A sensitivity analysis").dataset, analysis.model
    found = None
    if drop is None:
        with suppress(InputError):
            found = influence(analysis)
        rows = _dominant_rows(analysis) | _turning_rows(found)
        labels, positions = [rows[position] for position in sorted(rows)], list(rows)
        # By position, since an innocent row may have the same label.
        source = dataset.source.numbered().then(
            lambda b: b.rows(~np.isin(np.asarray(b.positions), positions))
        )
    else:
        labels = list(dict.fromkeys(as_names(drop)))
        source = holding_out(dataset, labels, "drop").source if labels else dataset.source
    after, k = analysis, model.n_components
    if labels:
        try:
            after = analyse(replace(dataset, source=source), with_count(analysis.options, k))
        except InputError as error:
            raise InputError(f"Without {named(labels)} the fit fails. {error}") from error
    values, vectors = components_of(model, after.model, k + SPARE_COMPONENTS)
    places, aligned, cosines = (part[0] for part in matched(model.eigenvectors, vectors))
    sines = np.linalg.norm(model.eigenvectors - aligned * cosines, axis=0)
    return Comparison(
        analysis,
        after,
        tuple(labels),
        drop is not None,
        found,
        places,
        values[0, places],
        aligned,
        np.degrees(np.arctan2(sines, cosines)),
        float(subspace_angles(model.eigenvectors, vectors[:, :, :k])[0]),
    )


def _dominant_rows(analysis: Analysis) -> dict[int, Hashable]:
    training, model = analysis.require_rows("A sensitivity analysis"), analysis.model
    least = dominant_share(model.basis.n_effective or 1)

    def inertia(block: Block) -> Floats:
        return np.asarray(np.square(project(model, block).scores).sum(axis=1))

    total = training.source.reduce(lambda block: block.row_weights() @ inertia(block))

    def look(block: Block) -> list[tuple[int, Hashable]]:
        own = left_out(model.basis, block.row_weights()) * inertia(block)
        rows = block.rows(np.flatnonzero(own > least * total * (1 + 1e-9)))
        return _pairs(rows.positions, rows.labels)

    return dict(training.source.reduce(look))


def _turning_rows(found: Influence | None) -> dict[int, Hashable]:
    """Where components nearly tie, many rows turn them: the worst few make the point."""
    if found is None:
        return {}
    angles = found.turns
    most = int(np.clip((found.model.basis.n_observations or 0) // 10, 1, MOST_TURNING_ROWS))
    worst = np.argsort(-angles, kind="stable")[:most]
    worst = worst[angles[worst] > STABLE_ANGLE]
    return dict(_pairs(found.positions[worst], found.labels[worst]))


def _pairs(positions: pd.Index, labels: pd.Index) -> list[tuple[int, Hashable]]:
    return list(zip(positions.tolist(), labels.tolist(), strict=True))
