"""How far sampling alone could move the eigenvalues and loadings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from eigenlens.methods.stability.bootstrap import Intervals
from eigenlens.present.cells import level_text
from eigenlens.present.document import Chart, Depth, Exhibit, Item, Prose, Section
from eigenlens.present.figures.stability import eigenvalue_intervals, loading_intervals
from eigenlens.present.readings import names_text
from eigenlens.words import counted, joined

NOTED_SWAPS = 0.05
FEW_ROWS = 20


def bootstrap_section(found: Intervals) -> Section:
    level = level_text(found.confidence)
    items: list[Item] = [
        Prose(lambda: [" ".join(_verdict(found)), *swap_notes(found), *_cautions(found)]),
        Exhibit(
            "bootstrap_eigenvalues",
            f"{level} intervals",
            f"In {level} of the draws a component stays within the angle.",
            lambda: _components(found),
            depth=Depth.SUMMARY,
            headings={"angle": "angle (degrees)"},
        ),
        Chart(
            "eigenvalue_intervals",
            f"Eigenvalues with {level} intervals",
            "Components whose intervals overlap much may be mixtures of each other.",
            lambda: eigenvalue_intervals(found),
        ),
        Chart(
            "stability",
            f"Loadings with {level} intervals",
            "Name a component only by the variables whose intervals stay clear of 0.",
            lambda: loading_intervals(found),
        ),
        Exhibit(
            "bootstrap_loadings",
            "Intervals of the loadings",
            "Each draw's components are matched to the fit's, and their signs aligned.",
            lambda: _loadings(found),
            "fixed",
        ),
    ]
    method = (
        f"{level} intervals came from {found.draws:,} bootstrap draws of the rows, each with its "
        "scaling refitted and its components aligned. Percentile intervals were expanded for the "
        "sample size and mirrored about the estimate."
    )
    return Section(
        "Sampling error",
        items,
        lambda: [" ".join(_verdict(found))],
        lambda: [method],
    )


def swap_notes(found: Intervals) -> list[str]:
    names = found.model.component_names(found.swaps.shape[1])
    pairs: dict[tuple[int, int], float] = {}
    for one, other in np.argwhere(found.swaps >= NOTED_SWAPS).tolist():
        if one != other:
            pair = (min(one, other), max(one, other))
            pairs[pair] = max(pairs.get(pair, 0), found.swaps[one, other])
    if not pairs:
        return []
    swaps = joined(f"{names[a]} with {names[b]} in {part:.0%}" for (a, b), part in pairs.items())
    return [
        f"Components swap places: {swaps} of the draws. Their eigenvalues are too close to tell "
        "them apart, so read them together rather than singly."
    ]


def _verdict(found: Intervals) -> Iterator[str]:
    model = found.model
    clear = (found.loadings[0] > 0) | (found.loadings[1] < 0)
    draws = counted(found.draws, "bootstrap draw")
    if not clear.any():
        yield f"In {draws}, no loading stays clear of 0: more rows are needed to name a component."
        return
    yield f"In {draws}, these loadings stay clear of 0:"
    parts = []
    for j, name in enumerate(model.component_names()):
        order = [i for i in np.argsort(-abs(model.loadings[:, j])) if clear[i, j]]
        which = names_text(model.variables[i] for i in order) if order else "none"
        parts.append(f"on {name}, {'all' if clear[:, j].all() else which}")
    yield f"{'; '.join(parts[:4])}."


def _cautions(found: Intervals) -> Iterator[str]:
    if (found.model.basis.n_effective or 0) < FEW_ROWS:
        yield f"With fewer than {FEW_ROWS} rows to draw from, the intervals are only a rough guide."


def _components(found: Intervals) -> pd.DataFrame:
    columns = {
        "eigenvalue": found.model.eigenvalues,
        "low": found.eigenvalues[0],
        "high": found.eigenvalues[1],
        "angle": found.angles,
    }
    return pd.DataFrame(columns, pd.Index(found.model.component_names()))


def _loadings(found: Intervals) -> pd.DataFrame:
    model = found.model
    values = np.stack([model.loadings, *found.loadings], axis=2).reshape(len(model.variables), -1)
    names = model.component_names()
    columns = [each for name in names for each in (name, f"{name} low", f"{name} high")]
    return pd.DataFrame(values, pd.Index(list(model.variables)), columns)
