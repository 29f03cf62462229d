"""Which rows belong together."""

from collections.abc import Hashable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from eigenlens.data.block import Block
from eigenlens.fitting.analysis import Analysis
from eigenlens.methods.clustering.linkage import count_at_largest_jump
from eigenlens.methods.clustering.record import Membership
from eigenlens.methods.clustering.tables import ClusterTables
from eigenlens.model.projection import Projected
from eigenlens.present.cells import formatted, label_text, name_text
from eigenlens.present.document import (
    Chart,
    Depth,
    Exhibit,
    Item,
    Prose,
    RowTable,
    Section,
    row_exhibit,
)
from eigenlens.present.figures.clusters import cluster_scores, dendrogram
from eigenlens.present.readings import strongest
from eigenlens.words import counted, joined

MOST_DESCRIBED = 8
LAST_MERGES = 10
MOST_ROWS_LISTED = 200


def clusters_section(analysis: Analysis, tables: ClusterTables) -> Section:
    record = tables.record
    items: list[Item] = [
        Prose(lambda: [_opening(tables), *_choice(tables), *record.notes]),
        Prose(lambda: _portraits(analysis, tables), bullets=True),
        *(_tree_items(analysis, tables) if tables.tree is not None else ()),
        Exhibit(
            "cluster_means",
            "Means by cluster",
            "Each variable in its own units, beside its mean over all rows.",
            lambda: _by_variable(tables.means()).assign(all=tables.overall),
            priority=lambda _: strongest(tables.contrasts().T),
        ),
        Exhibit(
            "cluster_contrasts",
            "What sets each cluster apart",
            "How many standard deviations a cluster's mean lies above or below that of all rows.",
            lambda: _by_variable(tables.contrasts()),
            style="fixed",
            priority=strongest,
            dim_below=0.3,
        ),
        Exhibit(
            "cluster_profiles",
            "Profiles",
            "Each cluster's size, means, main traits and most typical rows.",
            lambda: tables.profiles().map(_plain),
            depth=Depth.EXPORT,
        ),
    ]
    return Section(
        "Which rows belong together",
        items,
        lambda: _findings(analysis, tables),
        lambda: _method(tables),
    )


def _tree_items(analysis: Analysis, tables: ClusterTables) -> Iterator[Item]:
    yield Chart(
        "dendrogram",
        "Dendrogram",
        "Rows that join near the left are alike. A long stretch without a merge marks real groups.",
        lambda: dendrogram(tables),
    )
    yield Chart(
        "cluster_scores",
        "Clusters on the components",
        "Clusters that overlap here may still differ on the other components.",
        lambda: cluster_scores(analysis, tables),
    )
    yield Prose(lambda: _members(tables), bullets=True, depth=Depth.REPORT)
    yield Exhibit(
        "cluster_merges",
        "The last merges",
        "The height at which so many clusters become one fewer. A large rise speaks for keeping "
        "them apart.",
        lambda: _last_merges(tables),
    )
    yield Exhibit(
        "cluster_schedule",
        "Agglomeration schedule",
        "Branches from 0 are the rows in their order, or their small groups. Each merge forms the "
        "next branch.",
        tables.schedule,
        depth=Depth.EXPORT,
        per_row=int(tables.record.sizes.sum()) > MOST_ROWS_LISTED,
    )
    source = analysis.require_rows("Cluster labels").source
    columns = partial(cluster_columns, tables.require_tree("Cluster labels").membership)
    yield row_exhibit(
        "cluster_labels",
        "Cluster of each row",
        "Clusters are numbered from the largest.",
        lambda: RowTable(analysis.model, source, columns),
    )


def cluster_columns(membership: Membership, block: Block, rows: Projected) -> dict[Hashable, Any]:
    return {"cluster": membership.numbers(block)}


def _space(tables: ClusterTables) -> str:
    width = tables.record.centres.shape[1]
    noun = "component" if tables.record.on == "scores" else "scaled variable"
    return noun if width == 1 else counted(width, noun)


def _opening(tables: ClusterTables) -> str:
    record = tables.record
    sizes = joined((f"{size:,}" for size in record.sizes), MOST_DESCRIBED)
    return (
        f"The rows fall into {counted(len(record.sizes), 'cluster')}, of {sizes} rows. Differences "
        f"between the clusters make up {record.between_share:.0%} of the variance on the "
        f"{_space(tables)}."
    )


def _choice(tables: ClusterTables) -> Iterator[str]:
    if tables.tree is None or len(heights := tables.tree.merges[:, 2]) < 2:
        return
    record, best = tables.record, count_at_largest_jump(heights)
    if not record.chosen:
        if best != len(record.sizes):
            yield f"That number was given. The largest jump in merge height would give {best:,}."
        return
    jump = f"from {formatted(heights[-best])} to {formatted(heights[1 - best])}"
    rises = np.diff(heights)[::-1]
    largest, rises[best - 2] = rises[best - 2], -np.inf
    close = rises.max() > 0.75 * largest
    rival = f" The jump for {rises.argmax() + 2} clusters is nearly as large." if close else ""
    yield (
        f"The tree is cut where the merge height jumps most, {jump}.{rival} Any rows can be "
        "cut into clusters, so this is no proof of separate groups."
    )
    if record.shares[0] > 0.9 and record.method != "ward":
        yield "The cut only splits off a few outlying rows. Ward's method gives more even clusters."


def _traits(analysis: Analysis, tables: ClusterTables, values: bool) -> Iterator[str]:
    """For each cluster: 'high on a and b, and low on c'."""
    overall, names = tables.overall, analysis.model.variables
    for means, places in zip(tables.record.means, tables.traits(), strict=True):
        sides: dict[str, list[str]] = {}
        for j in places if values else places[:3]:
            against = _told_apart(means[j], overall[j]) + ("" if sides else " overall")
            figures = f" ({against})" if values else ""
            side = "high" if means[j] > overall[j] else "low"
            sides.setdefault(side, []).append(name_text(names[j]) + figures)
        parts = (f"{side} on {joined(texts)}" for side, texts in sides.items())
        yield ", and ".join(parts) or "near the overall mean on every variable"


def _told_apart(mean: float, overall: float) -> str:
    """'3.5 against 2.0', with the decimals that the difference needs."""
    decimals = max(0, 1 - int(np.floor(np.log10(abs(mean - overall) or 1))))
    if decimals > 6 or max(abs(mean), abs(overall)) > 1e12:
        return f"{formatted(mean)} against {formatted(overall)}"
    return f"{mean:z,.{decimals}f} against {overall:z,.{decimals}f}"


def _portraits(analysis: Analysis, tables: ClusterTables) -> Iterator[str]:
    sizes, tree = tables.record.sizes, tables.tree
    for j, traits in zip(range(MOST_DESCRIBED), _traits(analysis, tables, True), strict=False):
        text = f"Cluster {j + 1} ({counted(sizes[j], 'row')}) is {traits}."
        if tree is not None:
            lead = "It holds" if len(tree.typical[j]) == sizes[j] else "Most typical:"
            text += f" {lead} {joined(map(name_text, tree.typical[j]))}."
        yield text
    if len(sizes) > MOST_DESCRIBED:
        yield f"The profiles describe all {len(sizes):,} clusters."


def _members(tables: ClusterTables) -> Iterator[str]:
    tree = tables.require_tree("Cluster labels")
    if tree.leaf_labels is None or len(tree.leaf_labels) > MOST_ROWS_LISTED:
        return
    for j in range(len(tables.record.sizes)):
        labels = [tree.leaf_labels[leaf] for leaf in np.flatnonzero(tree.leaf_clusters == j)]
        yield f"Cluster {j + 1} holds {joined(_in_runs(labels), MOST_ROWS_LISTED)}."


def _in_runs(labels: list[Hashable]) -> Iterator[str]:
    """Numbers that count up are shortened: 1, 4 to 9, 12."""
    numbers = [int(label) for label in labels if isinstance(label, int | np.integer)]
    if len(numbers) < len(labels):
        yield from map(name_text, labels)
        return
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        yield from [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run


def _findings(analysis: Analysis, tables: ClusterTables) -> Iterator[str]:
    sizes = tables.record.sizes
    described = zip(sizes[:3], _traits(analysis, tables, False), strict=False)
    parts = "; ".join(f"{size:,} {'is' if size == 1 else 'are'} {text}" for size, text in described)
    opening = f"The rows fall into {counted(len(sizes), 'cluster')}"
    yield f"{opening}{'. In the largest three,' if len(sizes) > 3 else ':'} {parts}."


def _method(tables: ClusterTables) -> Iterator[str]:
    record = tables.record
    linkage = "Ward's method" if record.method == "ward" else f"{record.method} linkage"
    cut = "at the largest jump in height" if record.chosen else f"at {len(record.sizes):,} clusters"
    yield (
        f"The rows were clustered by {linkage} on Euclidean distances over the {_space(tables)}, "
        f"and the tree was cut {cut}."
    )


def _last_merges(tables: ClusterTables) -> pd.DataFrame:
    merges = tables.schedule()[["height", "size"]]
    merges["rise"] = merges["height"].diff()
    last = merges.iloc[::-1].iloc[:LAST_MERGES]
    return last.set_axis([f"{count} clusters" for count in range(2, len(last) + 2)])


def _by_variable(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis([f"cluster {number}" for number in table.index]).T


def _plain(cell: object) -> object:
    return ", ".join(map(label_text, cell)) if isinstance(cell, list) else cell
