"""Telling the user where the gaps were, and what became of them."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from eigenlens.arrays import Indices
from eigenlens.data.census import Census
from eigenlens.fitting.missing.rows import GappedRows
from eigenlens.options import MissingMethod
from eigenlens.words import counted, joined, quoted

MOST_COMPARED = 2000
MOST_LISTED = 12
FEW_VALUES = 5

_FATES = {
    "em": "Estimated {} by EM",
    "nipals": "NIPALS skipped {}",
    "pairwise": "Pairwise deletion skipped {}",
    "mean": "Filled {} with column means, which weakens correlations",
}


def gap_notes(census: Census, names: Sequence[Hashable], method: MissingMethod) -> Iterator[str]:
    gaps, rows, incomplete = census.gaps, census.rows - census.empty_rows, census.incomplete_rows
    order = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    by_column = joined((f"{quoted(names[j])} {gaps[j]:,}" for j in order), MOST_LISTED)
    if len(order) > MOST_LISTED:
        by_column = f"{len(order):,} have gaps, {quoted(names[order[0]])} the most ({gaps.max():,})"
    if method != "drop":
        share = 100 * gaps.sum() / (rows * len(names))
        what = f"{counted(int(gaps.sum()), 'gap')} ({share:.2g}% of the cells) in "
        yield f"{_FATES[method].format(what + counted(incomplete, 'row'))}. By column: {by_column}."
        yield from _scarce_notes(rows - gaps, rows, names)
        return
    yield f"Dropped {incomplete:,} of {rows:,} rows for their gaps. By column: {by_column}."
    if incomplete > rows / 2:
        yield (
            f"Most rows were dropped ({incomplete / rows:.0%}), and the rest may not be typical. "
            "To use them all, make missing 'em'."
        )


def _scarce_notes(counts: Indices, rows: int, names: Sequence[Hashable]) -> Iterator[str]:
    scarce = np.flatnonzero((counts <= FEW_VALUES) & (counts < rows / 2))
    if len(scarce):
        which = joined((f"{quoted(names[j])} has {counts[j]}" for j in scarce.tolist()), 4)
        yield (
            f"Too few values to tell a variable's correlations: {which}. The loadings and filled "
            "values of such a variable are a guess, so consider excluding it."
        )


def unpaired_notes(rows: GappedRows, names: Sequence[Hashable]) -> Iterator[str]:
    # Two variables that each have values in most rows must meet.
    sparse = np.flatnonzero(rows.observed + rows.observed.min() <= rows.weight * (1 + 1e-9))
    sparse = sparse[np.argsort(rows.observed[sparse], kind="stable")[:MOST_COMPARED]]
    if len(sparse) < 2:
        return
    sparse.sort()
    (together,) = rows.total(lambda run: (run.scatter(run.seen[:, sparse]),))
    apart = sparse[np.argwhere(np.triu(together == 0))].tolist()
    if apart:
        pairs = joined((f"{quoted(names[j])} with {quoted(names[k])}" for j, k in apart), 4)
        yield (
            f"Never seen together in a row: {pairs}. The data do not tell how such variables "
            "are correlated, so the components rest partly on a guess."
        )
