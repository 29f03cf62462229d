"""How far sampling alone could move the eigenvalues and loadings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from eigenlens.arrays import Mask
from eigenlens.methods.stability.bootstrap import Intervals
from eigenlens.present.cells import level_text
from eigenlens.present.document import Chart, Depth, Exhibit, Item, Prose, Section
from eigenlens.present.figures.stability import eigenvalue_intervals, loading_intervals
from eigenlens.present.readings import MOST_DESCRIBED, names_text
from eigenlens.words import counted, joined

NOTED_SWAPS = 0.05
FEW_ROWS = 20


def bootstrap_section(found: Intervals) -> Section:
    level = level_text(found.confidence)
    items: list[Item] = [
        Prose(lambda: _verdict(found)),
        Prose(lambda: _clear_names(found), bullets=True),
        Prose(lambda: [*swap_notes(found), *_cautions(found)]),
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
        lambda: _verdict(found),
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


def _clear(found: Intervals) -> Mask:
    """Variables x components: whether the loading's interval leaves out 0."""
    return np.asarray((found.loadings[0] > 0) | (found.loadings[1] < 0))


def _verdict(found: Intervals) -> list[str]:
    clear, draws = _clear(found), counted(found.draws, "bootstrap draw")
    if not clear.any():
        return [f"In {draws}, no loading stays clear of 0: naming a component needs more rows."]
    counts = (f"{count:,}" if count else "none" for count in clear.sum(axis=0).tolist())
    first, *others = zip(counts, found.model.component_names(), strict=True)
    opening = f"{first[0]} of the {len(clear):,} loadings on {first[1]}"
    parts = joined([opening, *(f"{count} on {name}" for count, name in others)])
    return [f"In {draws}, these stay clear of 0: {parts}."]


def _clear_names(found: Intervals) -> Iterator[str]:
    model, clear = found.model, _clear(found)
    for j, name in enumerate(model.component_names()[:MOST_DESCRIBED]):
        if 0 < clear[:, j].sum() < len(clear):
            order = (i for i in np.argsort(-abs(model.loadings[:, j])) if clear[i, j])
            yield f"On {name}: {names_text(model.variables[i] for i in order)}."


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
